package sessions

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"sort"
	"strconv"
	"time"
)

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

// markWriter dates one segment.
type markWriter struct {
	file    *os.File
	written int64
	last    time.Time
}

func openMarks(dir string, start int64) markWriter {
	file, _ := os.OpenFile(marksPath(dir, start), os.O_WRONLY|os.O_CREATE, 0o600) // Without it, output only lacks its times.
	return markWriter{file: file}
}

// note says that the segment's bytes from offset on come now.
func (w *markWriter) note(offset int64, size Size) {
	now := time.Now()
	if now.Sub(w.last) < markGap || w.written > offset+marksSlack {
		return
	}
	mark := binary.BigEndian.AppendUint64(make([]byte, 0, markBytes), uint64(now.UnixMilli()))
	mark = binary.BigEndian.AppendUint32(mark, uint32(offset))
	mark = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(mark, uint16(size.Columns)), uint16(size.Rows))
	if _, err := w.file.WriteAt(mark, w.written); err == nil {
		w.written, w.last = w.written+markBytes, now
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
