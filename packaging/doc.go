// Package packaging holds the release recipes. Its tests check what they build:
// `make ci-release` and `make systemd-check`.
package packaging
