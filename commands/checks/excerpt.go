package checks

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	// OutputBytesMax bounds Outcome.Output.
	OutputBytesMax = 16 << 10
	headBytesMax   = 4 << 10
	// gapBytesMax is the room for the line that stands for the middle.
	gapBytesMax = 64
)

// excerpt keeps the start and the end of a text of any length.
type excerpt struct {
	head, tail []byte
	total      int64
}

func (e *excerpt) add(text []byte) {
	e.total += int64(len(text))
	e.head = append(e.head, text[:min(len(text), headBytesMax-len(e.head))]...)
	e.tail = append(e.tail, text...)
	if len(e.tail) > 2*OutputBytesMax {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-OutputBytesMax:]...)
	}
}

// text gives the whole text if it fits. Otherwise it cuts at line ends, except
// where a line is so long that this would lose more than half of a part.
func (e *excerpt) text() (text string, truncated bool) {
	if e.total <= OutputBytesMax {
		return wholeCharacters(e.tail), false
	}
	head := e.head
	if at := bytes.LastIndexByte(head, '\n'); at >= len(head)/2 {
		head = head[:at+1]
	}
	tail := e.tail[len(e.tail)-(OutputBytesMax-headBytesMax-gapBytesMax):]
	if at := bytes.IndexByte(tail[:len(tail)/2], '\n'); at >= 0 {
		tail = tail[at+1:]
	}
	start, end := wholeCharacters(head), wholeCharacters(tail)
	gap := fmt.Sprintf("[... %d bytes left out ...]\n", e.total-int64(len(start)+len(end)))
	return strings.TrimSuffix(start, "\n") + "\n" + gap + end, true
}

// wholeCharacters drops the pieces of characters that a cut left.
func wholeCharacters(text []byte) string { return strings.ToValidUTF8(string(text), "") }
