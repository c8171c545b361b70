package boltfile

import (
	"encoding/binary"
	"hash/crc32"
)

// Each value is followed by the transaction that wrote it and a checksum over key and all.
// bbolt itself checks only its two meta pages.
const trailerSize = 8

func checksum(key, stamped []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, stamped)
}

func seal(key, value []byte, stamp uint32) []byte {
	return sealInPlace(key, append(make([]byte, 0, len(value)+trailerSize), value...), stamp)
}

// sealInPlace writes to the room after value.
func sealInPlace(key, value []byte, stamp uint32) []byte {
	b := binary.BigEndian.AppendUint32(value, stamp)
	return binary.BigEndian.AppendUint32(b, checksum(key, b))
}

func unseal(key, stored []byte) (value []byte, sound bool) {
	n := len(stored) - trailerSize
	if n < 0 || checksum(key, stored[:n+4]) != binary.BigEndian.Uint32(stored[n+4:]) {
		return nil, false
	}
	return stored[:n:n], true
}

func stampOf(stored []byte) uint32 { return binary.BigEndian.Uint32(stored[len(stored)-trailerSize:]) }
