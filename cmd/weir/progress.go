package main

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

const progressEvery = 250 * time.Millisecond

// progressReader shows on the terminal how much of a file has been read.
type progressReader struct {
	file       *os.File
	visible    bool
	read, size int64
	shown      time.Time
}

func showProgress(file *os.File) *progressReader {
	p := &progressReader{file: file, shown: time.Now(), visible: term.IsTerminal(int(os.Stderr.Fd()))}
	if info, err := file.Stat(); err == nil {
		p.size = info.Size()
	}
	return p
}

func (p *progressReader) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	p.read += int64(n)
	if p.visible && time.Since(p.shown) >= progressEvery {
		p.shown = time.Now()
		share := ""
		if p.size >= p.read && p.size > 0 {
			share = fmt.Sprintf(" (%d%%)", 100*p.read/p.size)
		}
		// The cursor goes back to the margin, so that results overwrite this line.
		fmt.Fprintf(os.Stderr, "\x1b[Kread %d MB%s\r", p.read/1e6, share)
	}
	return n, err
}

func (p *progressReader) clear() {
	if p.visible {
		fmt.Fprint(os.Stderr, "\x1b[K")
	}
}
