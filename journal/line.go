package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"coordinate-agents/schemas"
)

// Every event is stored as one line, the same in the stream, the safety copy
// and an export:
//
//	{"sequence":7,"message":3,"end":true,"event":{…},"hash":"…"}
//
// A message is the lines of one append; "end" marks its last. The hash is
// SHA-256 over the previous line's hash, as hex text, followed by this line up
// to `,"hash"`. The first line has no previous hash.
const (
	hashPrefix   = `,"hash":"`
	hashTailLen  = len(hashPrefix) + 2*sha256.Size + len(`"}`)
	lineBytesMax = MessageBytesMax
)

// appendBytesMax bounds one append: JetStream's files take no record above 32 MiB, subject and headers included.
const appendBytesMax = 32<<20 - headerBytesMax

// MessageBytesMax bounds what the embedded server carries. It is above the largest graph, even one
// whose every character needs an escape.
const MessageBytesMax = 60 << 20

// Head is the end of a history. The zero Head is the empty history.
type Head struct {
	Sequence uint64 `json:"sequence"`
	Message  uint64 `json:"message"`
	Hash     string `json:"hash"`
}

// line is a parsed line. Its slices point into the text that it came from.
type line struct {
	Head
	end    bool
	event  []byte
	hashed []byte
}

// encode returns the message that follows head, and the head after it.
func encode(head Head, events []schemas.Event) ([]byte, Head, error) {
	var message []byte
	head.Message++
	for i, event := range events {
		head.Sequence++
		if event.Sequence != head.Sequence {
			return nil, Head{}, fmt.Errorf("event %d cannot be appended as %d", event.Sequence, head.Sequence)
		}
		data, err := schemas.Marshal(event)
		if err != nil {
			return nil, Head{}, fmt.Errorf("encode event %d: %w", event.Sequence, err)
		}
		start := len(message)
		message = fmt.Appendf(message, `{"sequence":%d,"message":%d,"end":%t,"event":%s`,
			head.Sequence, head.Message, i == len(events)-1, data)
		head.Hash = chainHash(head.Hash, message[start:])
		message = append(message, hashPrefix+head.Hash+"\"}\n"...)
	}
	return message, head, nil
}

func chainHash(previous string, hashed []byte) string {
	digest := sha256.New()
	digest.Write([]byte(previous))
	digest.Write(hashed)
	return hex.EncodeToString(digest.Sum(nil))
}

// parseLine reads the frame of a line without decoding its event.
func parseLine(text []byte) (l line, ok bool) {
	text = bytes.TrimRight(text, "\r\n")
	cut := len(text) - hashTailLen
	if cut < 0 || !bytes.HasPrefix(text[cut:], []byte(hashPrefix)) || !bytes.HasSuffix(text, []byte(`"}`)) {
		return l, false
	}
	l.hashed, l.Hash = text[:cut], string(text[cut+len(hashPrefix):len(text)-2])
	rest := l.hashed
	l.Sequence, rest, ok = cutNumber(rest, `{"sequence":`)
	if !ok {
		return l, false
	}
	l.Message, rest, ok = cutNumber(rest, `"message":`)
	if !ok {
		return l, false
	}
	l.event, l.end = bytes.CutPrefix(rest, []byte(`"end":true,"event":`))
	if l.end {
		return l, true
	}
	l.event, ok = bytes.CutPrefix(rest, []byte(`"end":false,"event":`))
	return l, ok
}

func cutNumber(text []byte, prefix string) (number uint64, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(text, []byte(prefix))
	if !ok {
		return 0, nil, false
	}
	digits, rest, ok := bytes.Cut(rest, []byte(","))
	number, err := strconv.ParseUint(string(digits), 10, 64)
	return number, rest, ok && err == nil
}

// endOf gives the head after a message's lines, or the zero Head if there are none.
func endOf(lines []line) Head {
	if len(lines) == 0 {
		return Head{}
	}
	return lines[len(lines)-1].Head
}

// visitEvents decodes each line, and calls visit with its event.
func visitEvents(lines []line, visit func(schemas.Event) error) error {
	for _, l := range lines {
		event := schemas.Event{Message: l.Message}
		if err := event.UnmarshalJSON(l.event); err != nil {
			return err
		}
		if err := visit(event); err != nil {
			return err
		}
	}
	return nil
}

// chain checks lines one after another.
type chain struct {
	head Head
	// open is true in the middle of a message.
	open bool
}

// next accepts text only if it is the line that follows c.head.
func (c *chain) next(text []byte) (line, bool) {
	message := c.head.Message
	if !c.open {
		message++
	}
	l, ok := parseLine(text)
	if !ok || l.Sequence != c.head.Sequence+1 || l.Message != message || chainHash(c.head.Hash, l.hashed) != l.Hash {
		return l, false
	}
	c.head, c.open = l.Head, !l.end
	return l, true
}

// broken is the error for a chain that cannot go on in the named place.
func (c *chain) broken(place string) *schemas.Error {
	err := damaged("%s is damaged at event %d: the event is missing or does not match its hash", place, c.head.Sequence+1)
	err.Sequence = c.head.Sequence + 1
	return err
}

func damaged(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeJournalDamaged, format, args...).
		WithHint("run \"coordinate-agents journal repair\"; it keeps the damaged files")
}

// newLineScanner reads lines with their line ends, so that callers can count
// bytes and tell a torn last line.
func newLineScanner(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), lineBytesMax)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if len(data) > 0 && (atEOF || len(data) >= lineBytesMax) {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return scanner
}

// verifyHistory checks that r holds a whole history, and calls visit, if it is not nil,
// with each message once that is complete. Its lines end in "\n", whatever they ended in.
func verifyHistory(r io.Reader, place string, visit func(message []byte, lines []line) error) (Head, error) {
	var c chain
	var message []byte
	var lines []line
	scanner := newLineScanner(r)
	for scanner.Scan() {
		start := len(message)
		message = append(message, bytes.TrimRight(scanner.Bytes(), "\r\n")...)
		message = append(message, '\n')
		l, ok := c.next(message[start:])
		if !ok {
			return c.head, c.broken(place)
		}
		lines = append(lines, l)
		if !l.end {
			continue
		}
		if visit != nil {
			if err := visit(message, lines); err != nil {
				return c.head, err
			}
		}
		message, lines = message[:0], lines[:0]
	}
	if err := scanner.Err(); err != nil {
		return c.head, errors.Join(c.broken(place), err)
	}
	if c.open {
		return c.head, c.broken(place)
	}
	return c.head, nil
}

// verifyFile is verifyHistory for the file at path.
func verifyFile(path, place string, visit func(message []byte, lines []line) error) (Head, error) {
	file, err := os.Open(path)
	if err != nil {
		return Head{}, err
	}
	defer file.Close()
	return verifyHistory(file, place, visit)
}
