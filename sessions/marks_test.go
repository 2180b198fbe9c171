//go:build unix

package sessions

import (
	"os"
	"strings"
	"testing"
	"time"
)

// between returns a moment that no mark shares with the output before or after it.
func between() time.Time {
	time.Sleep(markGap)
	defer time.Sleep(markGap)
	return time.Now()
}

func TestTheLogIsReadAsOfAMoment(t *testing.T) {
	h := Host{Dir: t.TempDir()}
	log := logWriter{dir: h.Dir, screen: Size{Columns: 40, Rows: 10}}
	want := func(moment time.Time, end int64, size Size) {
		t.Helper()
		page, err := h.Read(ReadOptions{Until: moment})
		frame, frameErr := h.ScreenAt(moment)
		if err != nil || frameErr != nil || page.NextCursor != end || frame.Size != size {
			t.Errorf("the log ends at %d on %v, want %d on %v (%v, %v)", page.NextCursor, frame.Size, end, size, err, frameErr)
		}
	}
	small, large, usual := log.screen, Size{Columns: 80, Rows: 24}, Size{Columns: columnsDefault, Rows: rowsDefault}
	segment := []byte(strings.Repeat("a line\r\n", segmentBytesMax/8))
	before := between()
	log.write([]byte("one"))
	first := between()
	log.screen = large
	log.write(segment)
	second := between()
	log.write([]byte("two"))
	want(before, 0, usual)
	want(first, 3, small)
	want(second, 3+segmentBytesMax, large)

	log.write(segment)
	if _, err := os.Stat(marksPath(h.Dir, 0)); err == nil {
		t.Error("marks outlast their segment")
	}
	want(first, segmentBytesMax, usual)

	// An earlier release wrote no marks.
	for _, start := range []int64{segmentBytesMax, 2 * segmentBytesMax} {
		if err := os.Remove(marksPath(h.Dir, start)); err != nil {
			t.Fatal(err)
		}
	}
	want(first, segmentBytesMax, usual)
	want(time.Now().Add(time.Minute), 6+2*segmentBytesMax, usual)
}
