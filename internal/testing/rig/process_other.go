//go:build !linux

package rig

import "os/exec"

// Only Linux can tie a child's life to its parent's. Elsewhere, the test's cleanup ends it.
func dieWithParent(*exec.Cmd) {}
