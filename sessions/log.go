package sessions

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	segmentPrefix = "output."
	// A log is the segment being written and the full one before it.
	segmentBytesMax = 4 << 20

	readLinesDefault = 100
	readBytesDefault = 32 << 10
	readBytesMax     = 1 << 20
)

func segmentPath(dir string, start int64) string {
	return filepath.Join(dir, segmentPrefix+strconv.FormatInt(start, 10))
}

// logWriter appends to a capped log. What a full disk refuses is dropped, as the
// agent must go on.
type logWriter struct {
	dir                   string
	file                  *os.File
	previous, start, size int64
	marks                 markWriter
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
		_, _ = os.Remove(segmentPath(w.dir, w.previous)), os.Remove(marksPath(w.dir, w.previous))
	}
	file, err := os.OpenFile(segmentPath(w.dir, w.start+w.size), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, _ = w.file.Close(), w.marks.file.Close()
	w.marks = openMarks(w.dir, w.start+w.size)
	w.file, w.previous, w.start, w.size = file, w.start, w.start+w.size, 0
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

// ReadOptions choose a page of output. A limit of zero means its default.
type ReadOptions struct {
	// Cursor is the byte to read on from. Without one, the page is the tail.
	Cursor             *int64
	MaxLines, MaxBytes int
	// Until, if set, leaves out what was printed after it.
	Until time.Time
}

// Read returns a page of the redacted output, also after the session has ended.
// Following NextCursor gives every byte once, and no page splits a character.
func (h Host) Read(opts ReadOptions) (api.Output, error) {
	const attemptsMax = 20
	if opts.Cursor != nil && *opts.Cursor < 0 || opts.MaxLines < 0 || opts.MaxBytes < 0 {
		return api.Output{}, schemas.Errorf(schemas.CodeInvalidArgument, "a cursor or limit is negative").
			WithHint("pass the nextCursor of an earlier read, or 0 to read from the start")
	}
	opts.MaxLines = cmp.Or(opts.MaxLines, readLinesDefault)
	opts.MaxBytes = min(cmp.Or(opts.MaxBytes, readBytesDefault), readBytesMax)
	page, err := h.readPage(opts)
	// Under a flood, a segment can go between listing and reading.
	for attempt := 1; errors.Is(err, fs.ErrNotExist) && attempt < attemptsMax; attempt++ {
		page, err = h.readPage(opts)
	}
	if err != nil {
		return api.Output{}, schemas.Errorf(schemas.CodeSessionRuntimeError, "the session's output cannot be read: %v", err).
			WithHint("mend that cause, then read again")
	}
	return page, nil
}

func (h Host) readPage(opts ReadOptions) (api.Output, error) {
	_, unfinished := os.Stat(filepath.Join(h.Dir, exitFile))
	segments, err := listSegments(h.Dir)
	if err != nil || len(segments) == 0 {
		return api.Output{Cursor: opts.Cursor}, err
	}
	if !opts.Until.IsZero() {
		segments, _ = asOf(h.Dir, segments, opts.Until)
	}
	first, end := segments[0].start, segments[len(segments)-1].end
	from := max(first, end-int64(opts.MaxBytes))
	if opts.Cursor != nil {
		from = min(max(first, *opts.Cursor), end)
	}
	to := min(end, from+int64(opts.MaxBytes)+utf8.UTFMax)
	data, err := readRange(h.Dir, segments, from, to)
	if err != nil {
		return api.Output{}, err
	}
	for skipped := 1; from > 0 && len(data) > 0 && !utf8.RuneStart(data[0]) && skipped < utf8.UTFMax && !at(opts.Cursor, from); skipped++ {
		from, data = from+1, data[1:]
	}
	if (unfinished != nil || !opts.Until.IsZero()) && to == end {
		data = data[:wholeRunes(data)] // The rest of the character is still to come.
	}
	page, readable := api.Output{Cursor: opts.Cursor, BufferedBytes: end - first}, len(data)
	if opts.Cursor == nil {
		data = lastLines(data, opts.MaxLines)
		from += int64(readable - len(data))
		page.Truncated = from > 0
	} else {
		data = firstLines(firstBytes(data, opts.MaxBytes), opts.MaxLines)
		page.Gap = max(0, from-*opts.Cursor)
		page.Truncated, page.More = page.Gap > 0, len(data) < readable || to < end
	}
	page.Output, page.NextCursor = string(data), from+int64(len(data))
	return page, nil
}

func at(cursor *int64, offset int64) bool { return cursor != nil && *cursor == offset }

func readRange(dir string, segments []segment, from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	for _, part := range segments {
		start, end := max(from, part.start), min(to, part.end)
		if start >= end {
			continue
		}
		file, err := os.Open(segmentPath(dir, part.start))
		if err != nil {
			return nil, err
		}
		_, err = io.ReadFull(io.NewSectionReader(file, start-part.start, end-start), data[start-from:end-from])
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// wholeRunes returns the length of data without an unfinished character at its end.
func wholeRunes(data []byte) int {
	for i := len(data) - 1; i >= 0 && i > len(data)-utf8.UTFMax; i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

// firstBytes cuts data between characters. It keeps at least one, so that a reader advances.
func firstBytes(data []byte, limit int) []byte {
	if len(data) <= limit {
		return data
	}
	_, firstSize := utf8.DecodeRune(data)
	return data[:max(firstSize, wholeRunes(data[:limit]))]
}

func firstLines(data []byte, limit int) []byte {
	size := 0
	for line := range bytes.Lines(data) {
		size += len(line)
		limit--
		if limit == 0 {
			break
		}
	}
	return data[:size]
}

func lastLines(data []byte, limit int) []byte {
	start := len(data)
	for ; limit > 0 && start > 0; limit-- {
		start = bytes.LastIndexByte(data[:start-1], '\n') + 1
	}
	return data[start:]
}
