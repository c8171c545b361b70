// Package hostile tests that no one device, within the stated limits, can take the real agent past its memory or keep the others out.
//
// make test runs the named cases at a small size, and a few seeds of a search over configs and messages. In full:
//
//	go test ./internal/testing/hostile -timeout 0 -v -full -seeds 100
package hostile
