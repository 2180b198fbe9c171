package sessions

import (
	"bytes"
	"unicode/utf8"
)

// overpaint takes out of a backlog the text that later output paints over, so that
// of many repaints only the last is drawn. Styles and cursor moves all stay.
//
// It follows the cursor through strokes: what is printed on one row, from an
// absolute move or a carriage return up to the next. A stroke that sets every cell
// of its row makes the earlier ones there needless. Whatever else may move the
// cursor or the rows, or read them, is a barrier across which nothing is taken out.
// The screen must have no margins.
type overpaint struct {
	size    Size
	backlog []byte
	// The backlog up to read has been dealt with, and what is left of it ends at written.
	read, written int

	// row is -1 while the cursor's place is not known, and column is the most that it can be.
	row, column int
	strokeAt    int
	// gapless is true while the stroke has set every cell before column.
	gapless bool
	// pieces are the texts and erasures since the last barrier.
	pieces []piece
	// coveredAt has, for each row and then for the whole screen, where the last stroke that covers it begins.
	coveredAt [rowsMax + 1]int
}

type piece struct{ from, to, row int32 }

// skip shortens backlog in place. Its sequences are whole.
func (o *overpaint) skip(backlog []byte, size Size) []byte {
	*o = overpaint{size: size, backlog: backlog, row: -1, pieces: o.pieces[:0]}
	at := 0
	for at < len(backlog) && !utf8.RuneStart(backlog[at]) {
		at++ // The last backlog ended inside this character.
	}
	for at < len(backlog) {
		switch b := backlog[at]; {
		case b == escape:
			at = o.sequence(at)
			continue
		case b >= ' ':
			at = o.text(at)
			continue
		case b == '\r' && o.row >= 0:
			o.begin(at, o.row, 0)
		case b == '\n' && o.row >= 0 && o.column == 0 && o.row < size.Rows-1:
			o.begin(at, o.row+1, 0)
		default:
			o.barrier()
		}
		at++
	}
	o.barrier()
	return append(backlog[:o.written], backlog[o.read:]...)
}

func (o *overpaint) begin(at, row, column int) {
	o.row, o.column, o.strokeAt, o.gapless = row, column, at, column == 0
}

func (o *overpaint) barrier() {
	for _, p := range o.pieces {
		if int(p.to) <= max(o.coveredAt[p.row], o.coveredAt[o.size.Rows]) {
			o.written += copy(o.backlog[o.written:], o.backlog[o.read:p.from])
			o.read = int(p.to)
		}
	}
	o.pieces, o.row = o.pieces[:0], -1
}

// note adds a piece to the stroke, which may thereby cover a row.
func (o *overpaint) note(from, to, row int, covers bool) {
	o.pieces = append(o.pieces, piece{int32(from), int32(to), int32(row)})
	if covers {
		o.coveredAt[row] = o.strokeAt
	}
}

// text returns the end of the printable run at from.
func (o *overpaint) text(from int) (to int) {
	backlog, column := o.backlog, o.column
	for to = from; to < len(backlog) && backlog[to] >= ' '; {
		if backlog[to] <= '~' {
			to, column = to+1, column+1
			continue
		}
		r, length := utf8.DecodeRune(backlog[to:])
		if r < 0xa0 || r == utf8.RuneError {
			// The emulator may take these for a control, or swallow what follows them.
			o.barrier()
			return len(backlog)
		}
		to, column = to+length, column+1
		if !oneCellWide(r) {
			column, o.gapless = column+1, false
		}
	}
	o.column = column
	if o.row < 0 || column > o.size.Columns {
		o.barrier()
	} else {
		o.note(from, to, o.row, o.gapless && column == o.size.Columns)
	}
	return to
}

// oneCellWide is true of the letters, punctuation, arrows, lines and dots that screens are mostly drawn with.
func oneCellWide(r rune) bool {
	return r >= 0xb0 && r < 0x250 || r >= 0x2010 && r <= 0x2027 || r >= 0x2190 && r <= 0x2193 || r >= 0x2500 && r < 0x25a0 || r >= 0x2800 && r <= 0x28ff
}

// sequence returns the end of the sequence at from, or of as much of it as matters.
func (o *overpaint) sequence(from int) (to int) {
	length := csiLength(o.backlog[from:])
	if length == 0 {
		o.barrier()
		return from + 1
	}
	to = from + length
	switch parameters, final := o.backlog[from+2:to-1], o.backlog[to-1]; {
	case final == 'm':
	case (final == 'h' || final == 'l') && (string(parameters) == "?25" || string(parameters) == "?2026"):
	case final == 'H':
		rowDigits, columnDigits, _ := bytes.Cut(parameters, []byte(";"))
		if row, column := ordinal(rowDigits, o.size.Rows), ordinal(columnDigits, o.size.Columns); row > 0 && column > 0 {
			o.begin(from, row-1, column-1)
		} else {
			o.barrier()
		}
	case o.row >= 0 && final == 'K' && (len(parameters) == 0 || string(parameters) == "0"):
		o.note(from, to, o.row, o.gapless)
	case o.row >= 0 && final == 'K' && string(parameters) == "2":
		o.note(from, to, o.row, true)
	case o.row >= 0 && final == 'J' && string(parameters) == "2":
		o.note(from, to, o.size.Rows, true)
	default:
		o.barrier()
	}
	return to
}

// ordinal reads a row or a column, which is 1 if left out. It is 0 unless from 1 to limit.
func ordinal(digits []byte, limit int) (n int) {
	if len(digits) == 0 {
		return 1
	}
	for _, digit := range digits {
		n = 10*n + int(digit-'0')
		if digit < '0' || digit > '9' || n > limit {
			return 0
		}
	}
	return n
}
