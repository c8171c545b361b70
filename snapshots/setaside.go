package snapshots

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"
)

// SetAsideName is the file, in the state directory, of lines that an upstream refused.
const SetAsideName = "set-aside.txt"

const (
	olderSetAsideName = "set-aside.old.txt"
	setAsideMax       = 4 << 20 // for each of the two
)

// setAsideFile holds each line under a comment, so that the file can be mended and sent by hand.
type setAsideFile struct {
	disk  Disk
	lock  sync.Mutex
	named bool // the file's name is durable
}

func (f *setAsideFile) add(upstream string, line []byte, reason string) error {
	entry := fmt.Appendf(nil, "# %s upstream %q: %.1000q\n%s\n",
		time.Now().UTC().Format(time.RFC3339), upstream, reason, bytes.TrimSuffix(line, []byte("\n")))
	f.lock.Lock()
	defer f.lock.Unlock()
	fits, err := f.append(entry)
	if err == nil && !fits {
		f.named = false
		if err = f.disk.Rename(SetAsideName, olderSetAsideName); err == nil {
			_, err = f.append(entry)
		}
	}
	if err != nil {
		return fmt.Errorf("set a line aside: %w", err)
	}
	return nil
}

func (f *setAsideFile) append(entry []byte) (fits bool, err error) {
	file, err := f.disk.Open(SetAsideName)
	if err != nil {
		return false, err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil || size > 0 && size+int64(len(entry)) > setAsideMax {
		return false, err
	}
	last := []byte{'\n'}
	if size > 0 {
		if _, err := file.ReadAt(last, size-1); err != nil {
			return false, err
		}
	}
	if last[0] != '\n' { // a power cut tore the entry before
		entry = append([]byte{'\n'}, entry...)
	}
	if _, err := file.WriteAt(entry, size); err != nil {
		return false, errors.Join(err, file.Truncate(size))
	}
	if err = file.Sync(); err == nil && (!f.named || size == 0) {
		err = f.disk.Sync()
		f.named = err == nil
	}
	return true, err
}
