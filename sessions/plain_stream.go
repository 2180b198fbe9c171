package sessions

import (
	"bytes"
)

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
