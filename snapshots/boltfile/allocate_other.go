//go:build !linux

package boltfile

import "errors"

func allocate(uintptr, int64) error { return errors.ErrUnsupported }
