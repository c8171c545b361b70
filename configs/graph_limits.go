package configs

import "cmp"

// One key is one record, which must be in memory whole while it is used. These keep any one within a part of memory_limit.
// They depend on the settings alone, since recovery must refuse the same. A job of format 1 had none of them.

// maxKeyBytes is 0 for no limit.
func (p *part) maxKeyBytes() int {
	if p.ofFormat1 {
		return 0
	}
	return int(min(max(p.memoryLimit, 64<<20)/4, 1<<30))
}

// maxFields is limits.fields, or fewer where one reading can open thousands of slices or windows.
func (p *part) maxFields() int {
	const cellBytes, least = 64, 64
	step := cmp.Or(p.Window.Slide.nominal(), p.Window.Size.nominal())
	if p.maxKeyBytes() == 0 || step <= 0 {
		return p.limits.Fields
	}
	windows := max(p.Window.overlap(), int64(p.Hold/step), 1)
	return min(p.limits.Fields, max(int(2*int64(p.maxKeyBytes())/cellBytes/windows), least))
}

// maxDevices is limits.keys, or fewer under top, where every key is in one record.
func (p *part) maxDevices() int {
	const memberBytes = 160
	if p.Top == nil || p.maxKeyBytes() == 0 {
		return p.limits.Keys
	}
	return min(p.limits.Keys, p.maxKeyBytes()/memberBytes)
}
