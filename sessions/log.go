package sessions

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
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
	// marks dates the segment. It has marksSize bytes, the last of them from markedAt.
	marks     *os.File
	marksSize int64
	markedAt  time.Time
	// screen is the size of the terminal that the output is for.
	screen Size
}

func (w *logWriter) write(p []byte) {
	for len(p) > 0 {
		if (w.file == nil || w.size == segmentBytesMax) && w.rotate() != nil {
			return
		}
		w.mark()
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
	marks, _ := os.OpenFile(marksPath(w.dir, start), os.O_WRONLY|os.O_CREATE, 0o600) // Without it, output only lacks its times.
	_ = errors.Join(w.file.Close(), w.marks.Close())
	*w = logWriter{dir: w.dir, screen: w.screen, file: file, marks: marks, previous: w.start, start: start}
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

// Beside each segment of a log lie its marks, which say when its bytes came. A
// mark is the time in milliseconds, the offset in the segment, and the terminal's size.
const (
	marksPrefix = "marks."
	markBytes   = 8 + 4 + 2 + 2
	// markGap is how exactly output is dated.
	markGap = 5 * time.Millisecond
	// marksSlack is how much larger than their segment marks may be. Output that trickles is dated more coarsely.
	marksSlack = 64 << 10
)

func marksPath(dir string, start int64) string {
	return filepath.Join(dir, marksPrefix+strconv.FormatInt(start, 10))
}

// mark says that the segment's next bytes come now.
func (w *logWriter) mark() {
	now := time.Now()
	if now.Sub(w.markedAt) < markGap || w.marksSize > w.size+marksSlack {
		return
	}
	mark := binary.BigEndian.AppendUint64(make([]byte, 0, markBytes), uint64(now.UnixMilli()))
	mark = binary.BigEndian.AppendUint32(mark, uint32(w.size))
	mark = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(mark, uint16(w.screen.Columns)), uint16(w.screen.Rows))
	if _, err := w.marks.WriteAt(mark, w.marksSize); err == nil {
		w.marksSize, w.markedAt = w.marksSize+markBytes, now
	}
}

// asOf cuts a log back to what had been printed by a moment, and gives the
// terminal's size then, if that is known. A segment without marks counts whole or not at all.
func asOf(dir string, segments []segment, moment time.Time) (kept []segment, size Size) {
	for _, part := range segments {
		marks, _ := os.ReadFile(marksPath(dir, part.start))
		count := len(marks) / markBytes
		later := sort.Search(count, func(i int) bool { return int64(binary.BigEndian.Uint64(marks[i*markBytes:])) > moment.UnixMilli() })
		if later > 0 {
			last := marks[(later-1)*markBytes:]
			size = Size{Columns: int(binary.BigEndian.Uint16(last[12:])), Rows: int(binary.BigEndian.Uint16(last[14:]))}.bounded()
		}
		switch {
		case later < count:
			part.end = min(part.end, part.start+int64(binary.BigEndian.Uint32(marks[later*markBytes+8:])))
		case count == 0 && part.written.After(moment):
			part.end = part.start
		default:
			kept = append(kept, part)
			continue
		}
		return append(kept, part), size
	}
	return kept, size
}
