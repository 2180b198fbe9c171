package redact

import "encoding/binary"

// triggerTable finds the places at which a match can be recognised, by their first
// three bytes. Each kind of match has a bit, set for the bytes that it allows in
// each position, so any other text costs only three look-ups a byte.
type triggerTable [3][256]uint32

var triggers = newTriggerTable()

// The two bits after the shapes' must fit too.
const _ = uint32(1 << (len(tokenShapes) + 1))

func newTriggerTable() (t triggerTable) {
	const dashes, sign = 1 << len(tokenShapes), 2 << len(tokenShapes)
	for position := range t {
		for i, shape := range &tokenShapes {
			t[position][shape.prefix[position]] |= 1 << i
		}
		t[position]['-'] |= dashes
	}
	t[0][':'], t[0]['='] = sign, sign
	for b := range 256 {
		t[1][b], t[2][b] = t[1][b]|sign, t[2][b]|sign
	}
	return t
}

// next returns the first such place from at on, or at least len(text).
func (t *triggerTable) next(text []byte, at int) int {
	if at+2 < len(text) {
		// The kinds that allow the last byte as their first, and the last two as their first two.
		one, two := t[0][text[at+1]], t[0][text[at]]&t[1][text[at+1]]
		for i, b := range text[at+2:] {
			if two&t[2][b] != 0 {
				return at + i
			}
			one, two = t[0][b], one&t[1][b]
		}
		at = len(text) - 2
	}
	// At the end, a match may have only begun.
	for at < len(text) && t[0][text[at]] == 0 {
		at++
	}
	return at
}

// quads has a bit for each run of four bytes in a text. Several runs share a bit.
type quads [1 << 10]uint64

// Quad hashes the first four bytes of text.
func Quad(text []byte) uint16 { return uint16(binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> 16) }

func quadsOf(text []byte) *quads {
	var q quads
	for ; len(text) >= 4; text = text[1:] {
		bit := Quad(text)
		q[bit/64] |= 1 << (bit % 64)
	}
	return &q
}

// mayHold is false only if the text lacks value, which has four bytes or more.
func (q *quads) mayHold(value []byte) bool {
	first, last := Quad(value), Quad(value[len(value)-4:])
	return q[first/64]>>(first%64)&(q[last/64]>>(last%64))&1 != 0
}
