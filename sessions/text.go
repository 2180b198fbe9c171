package sessions

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"coordinate-agents/sessions/redact"
)

const (
	lastOutputBytesMax = 4 << 10
	// lastOutputRawBytes is how much of the log is searched for that much text.
	lastOutputRawBytes = 128 << 10
)

// PlainText strips escape sequences and control characters from terminal output.
// It keeps lines and tabs, and parts words that a move of the cursor parted.
func PlainText(raw string) string {
	var plain plainWriter
	var parser escapeParser
	parser.parse([]byte(raw), &plain)
	return strings.Map(dropControl, string(plain.out))
}

func dropControl(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

type plainWriter struct {
	out []byte
	// gap goes before the next text, unless a line ends first.
	gap byte
}

func (w *plainWriter) text(run []byte) {
	for _, b := range run {
		if b == '\r' {
			w.gap = '\n'
			continue
		}
		if w.gap != 0 && b != '\n' && len(w.out) > 0 && w.out[len(w.out)-1] != '\n' {
			w.out = append(w.out, w.gap)
		}
		w.out, w.gap = append(w.out, b), 0
	}
}

func (w *plainWriter) control(sequence []byte) {
	switch final := sequence[len(sequence)-1]; {
	case sequence[1] != '[':
	case strings.IndexByte("ABEFHdf", final) >= 0:
		w.gap = '\n'
	case (final == 'C' || final == 'G') && w.gap == 0:
		w.gap = ' '
	}
}

func (w *plainWriter) command([]byte) {}

// plainTail gives the end of a log as plain text. It is redacted once more,
// because stripping can join the parts of a secret.
func plainTail(dir string, redactor *redact.Redactor) string {
	page, _ := Host{Dir: dir}.Read(ReadOptions{MaxBytes: lastOutputRawBytes, MaxLines: lastOutputRawBytes})
	return redactor.String(PlainText(page.Output))
}

func lastOutput(dir string, redactor *redact.Redactor) string {
	return tail(strings.TrimSpace(plainTail(dir, redactor)), lastOutputBytesMax)
}

// maskWordsNotIn masks each word of text that shown does not hold.
func maskWordsNotIn(shown, text string) string {
	return regexp.MustCompile(`[^ \n]+`).ReplaceAllStringFunc(text, func(word string) string {
		if strings.Contains(shown, word) {
			return word
		}
		return redact.Mask
	})
}

// tail keeps the whole characters in the last bytes of s.
func tail(s string, bytesMax int) string {
	s = s[max(0, len(s)-bytesMax):]
	for s != "" && !utf8.RuneStart(s[0]) {
		s = s[1:]
	}
	return s
}

// asText makes typed text harmless. Each control character becomes its visible
// symbol, so none can end a paste, raise a signal or edit the line.
func asText(s string) string {
	const symbolForNull, symbolForDelete = '\u2400', '\u2421'
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			return r
		case r == '\r':
			return '\n'
		case r < ' ':
			return symbolForNull + r
		case r == unicode.MaxASCII:
			return symbolForDelete
		default:
			return unicode.ReplacementChar
		}
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// PlainStream does what PlainText does, to output that arrives in pieces and in
// constant memory. What it gives out is valid UTF-8. The zero value is ready.
type PlainStream struct {
	parser escapeParser
	writer plainWriter
	// given is 1 once text has been given out: the writer keeps its last byte, to know whether a line has ended.
	given int
}

// Append takes the next piece, and appends to dst all but an unfinished character.
func (s *PlainStream) Append(dst, piece []byte) []byte {
	s.parser.parse(piece, &s.writer)
	return s.give(dst, s.given+wholeRunes(s.writer.out[s.given:]))
}

// End appends all that is left.
func (s *PlainStream) End(dst []byte) []byte { return s.give(dst, len(s.writer.out)) }

func (s *PlainStream) give(dst []byte, end int) []byte {
	text := s.writer.out
	dst = append(dst, bytes.Map(dropControl, text[s.given:end])...)
	s.given = min(1, end)
	s.writer.out = append(s.writer.out[:0], text[end-s.given:]...)
	return dst
}
