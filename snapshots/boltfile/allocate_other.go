//go:build !linux

package boltfile

import "errors"

func allocate(uintptr, int64) error { return errors.ErrUnsupported }

func punch(uintptr, int64, int64) error { return errors.ErrUnsupported }
