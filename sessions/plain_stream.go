package sessions

import (
	"bytes"
	"unicode/utf8"
)

// PlainStream does what PlainText does, to output that arrives in pieces and in
// constant memory. What it gives out is valid UTF-8. The zero value is ready.
type PlainStream struct {
	parser escapeParser
	writer plainWriter
	// given counts the bytes of the writer that are given out, and kept only as its context.
	given int
}

// Append takes the next piece, and appends to dst all but an unfinished character.
func (s *PlainStream) Append(dst, piece []byte) []byte {
	s.parser.parse(piece, &s.writer)
	text := s.writer.out
	for at := len(text) - 1; at >= max(s.given, len(text)-utf8.UTFMax); at-- {
		if utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
			return s.give(dst, at)
		}
	}
	return s.give(dst, len(text))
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
