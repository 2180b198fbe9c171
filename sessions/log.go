package sessions

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	segmentPrefix = "output."
	// A log is the segment being written and the full one before it.
	segmentBytesMax = 4 << 20
)

func segmentPath(dir string, start int64) string {
	return filepath.Join(dir, segmentPrefix+strconv.FormatInt(start, 10))
}

// logWriter appends to a capped log. What a full disk refuses is dropped, as the
// agent must go on.
type logWriter struct {
	dir  string
	file *os.File
	// previous and start are where the last segment and this one begin in the log.
	previous, start int64
	size            int64
	marks           markWriter
	// screen is the size of the terminal that the output is for.
	screen Size
}

func (w *logWriter) write(p []byte) {
	for len(p) > 0 {
		if (w.file == nil || w.size == segmentBytesMax) && w.rotate() != nil {
			return
		}
		w.marks.note(w.size, w.screen)
		n, err := w.file.Write(p[:min(int64(len(p)), segmentBytesMax-w.size)])
		w.size += int64(n)
		if err != nil {
			return
		}
		p = p[n:]
	}
}

func (w *logWriter) rotate() error {
	if w.previous != w.start {
		_ = os.Remove(segmentPath(w.dir, w.previous))
		_ = os.Remove(marksPath(w.dir, w.previous))
	}
	start := w.start + w.size
	file, err := os.OpenFile(segmentPath(w.dir, start), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_ = errors.Join(w.file.Close(), w.marks.file.Close())
	*w = logWriter{dir: w.dir, screen: w.screen, file: file, marks: openMarks(w.dir, start), previous: w.start, start: start}
	return nil
}

// segment is a file that holds the log's bytes from start to end.
type segment struct {
	start, end int64
	written    time.Time
}

// listSegments returns the log's files, oldest first.
func listSegments(dir string) ([]segment, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var segments []segment
	for _, entry := range entries {
		number, isSegment := strings.CutPrefix(entry.Name(), segmentPrefix)
		start, err := strconv.ParseInt(number, 10, 64)
		if !isSegment || err != nil {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		segments = append(segments, segment{start: start, end: start + info.Size(), written: info.ModTime()})
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.start, b.start) })
	return segments, nil
}

func lastWritten(dir string) time.Time {
	segments, _ := listSegments(dir)
	if len(segments) == 0 {
		return time.Time{}
	}
	return segments[len(segments)-1].written
}
