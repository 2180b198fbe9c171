package sessions

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	readLinesDefault = 100
	readBytesDefault = 32 << 10
	readBytesMax     = 1 << 20
)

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
	ended := platform.Exists(filepath.Join(h.Dir, exitFile))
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
	// Unless it starts at the caller's own cursor, the page may start inside a character.
	if from > 0 && (opts.Cursor == nil || *opts.Cursor != from) {
		for skipped := 1; skipped < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); skipped++ {
			from, data = from+1, data[1:]
		}
	}
	if (!ended || !opts.Until.IsZero()) && to == end {
		data = data[:wholeRunes(data)] // The rest of the character is still to come.
	}
	page := api.Output{Cursor: opts.Cursor, BufferedBytes: end - first}
	readable := len(data)
	if opts.Cursor == nil {
		data = lastLines(data, opts.MaxLines)
		from += int64(readable - len(data))
		page.Truncated = from > 0
	} else {
		data = firstLines(firstBytes(data, opts.MaxBytes), opts.MaxLines)
		page.Gap = max(0, from-*opts.Cursor)
		page.Truncated = page.Gap > 0
		page.More = len(data) < readable || to < end
	}
	page.Output, page.NextCursor = string(data), from+int64(len(data))
	return page, nil
}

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
		_, err = file.ReadAt(data[start-from:end-from], start-part.start)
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
