package sketch

import (
	"cmp"
	"slices"
)

// unionSize counts the different items of two ascending lists.
func unionSize[T cmp.Ordered](a, b []T) int {
	size := len(a) + len(b)
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, size = a[1:], b[1:], size-1
		}
	}
	return size
}

func resize[T cmp.Ordered](list []T, size int) []T {
	return slices.Grow(list, max(size-len(list), 0))[:size]
}
