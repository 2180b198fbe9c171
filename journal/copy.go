package journal

import (
	"bytes"
	"errors"
	"os"
	"sync/atomic"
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

	// syncDue is true from a write until the sync that covers it begins.
	syncDue   atomic.Bool
	syncFault latestFault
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
	if !c.syncDue.Swap(true) {
		time.AfterFunc(copySyncDelay, c.sync)
	}
	return c.syncFault.get()
}

// sync may come after close, which has synced; nobody then asks for its fault.
func (c *safetyCopy) sync() {
	c.syncDue.Store(false)
	if err := c.file.Sync(); err != nil {
		_ = c.syncFault.note(err)
	}
}

func (c *safetyCopy) close() error { return errors.Join(c.file.Sync(), c.file.Close()) }

// ScanCopy calls visit with each event of the safety copy, as far as that is whole. It needs no lock and no server.
func (d Dir) ScanCopy(visit func(schemas.Event) error) error {
	_, err := verifyFile(d.Copy(), copyPlace, func(_ []byte, lines []line) error { return visitEvents(lines, visit) })
	return err
}
