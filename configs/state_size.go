package configs

import "math/bits"

// defaultStateSize has room for a million ordinary devices. A 32-bit machine must keep its whole database
// under about 512 MiB, of which the outbox and history may take 384, and merging the keys makes a copy of them.
func defaultStateSize() Size {
	if bits.UintSize == 32 {
		return 64 << 20
	}
	return 256 << 20
}
