package journal

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// copySyncDelay is how long a write to the copy may stay unsynced. The stream
// is synced before every acknowledgement, so the copy need not hold one up.
const copySyncDelay = 500 * time.Millisecond

// safetyCopy is a plain file of every line in the stream.
type safetyCopy struct {
	path string
	file *os.File

	mu      sync.Mutex
	pending *time.Timer
	syncErr error
}

// openCopy returns the copy, the end of its last whole message, and the length
// of the file up to there. What follows is a write that a crash cut short.
func openCopy(path string) (*safetyCopy, Head, int64, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, Head{}, 0, err
	}
	head, length, err := lastMessageEnd(file)
	if err != nil {
		return nil, Head{}, 0, errors.Join(err, file.Close())
	}
	return &safetyCopy{path: path, file: file}, head, length, nil
}

func lastMessageEnd(file *os.File) (Head, int64, error) {
	info, err := file.Stat()
	if err != nil {
		return Head{}, 0, err
	}
	for end := info.Size(); end > 0; {
		text, err := lineBefore(file, end)
		if err != nil {
			return Head{}, 0, err
		}
		l, ok := parseLine(text)
		switch whole := text[len(text)-1] == '\n'; {
		case whole && !ok:
			return Head{}, 0, damaged("the end of the journal's safety copy is unreadable")
		case whole && l.end:
			return l.Head, end, nil
		}
		end -= int64(len(text))
	}
	return Head{}, 0, nil
}

// lineBefore returns the line that ends at offset end, which must be positive.
func lineBefore(file *os.File, end int64) ([]byte, error) {
	for size := int64(16 << 10); ; size *= 4 {
		text := make([]byte, min(size, end))
		if _, err := file.ReadAt(text, end-int64(len(text))); err != nil {
			return nil, err
		}
		start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
		if start > 0 || size >= end || size > lineBytesMax {
			return text[start:], nil
		}
	}
}

func (c *safetyCopy) truncate(length int64) error {
	if info, err := c.file.Stat(); err != nil || info.Size() == length {
		return err
	}
	return platform.Truncate(c.file, length)
}

func (c *safetyCopy) append(message []byte) error {
	if _, err := c.file.Write(message); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		c.pending = time.AfterFunc(copySyncDelay, c.sync)
	}
	return c.syncErr
}

func (c *safetyCopy) sync() {
	c.mu.Lock()
	c.pending = nil
	c.mu.Unlock()
	if err := c.file.Sync(); err != nil {
		c.mu.Lock()
		c.syncErr = err
		c.mu.Unlock()
	}
}

func (c *safetyCopy) close() error {
	c.mu.Lock()
	if c.pending != nil {
		c.pending.Stop()
	}
	c.mu.Unlock()
	return errors.Join(c.file.Sync(), c.file.Close())
}

// ScanCopy calls visit with each event of the safety copy, as far as that is whole. It needs no lock and no server.
func (d Dir) ScanCopy(visit func(schemas.Event) error) error {
	file, err := os.Open(d.Copy())
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = verifyLines(newLineScanner(file), copyPlace, func(_ []byte, l line) error { return l.visitEvent(visit) })
	return err
}
