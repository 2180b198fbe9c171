package sessions

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The terminal's size while nobody who can type is attached, and its bounds.
const (
	columnsDefault, rowsDefault = 120, 30
	columnsMin, rowsMin         = 20, 5
	columnsMax, rowsMax         = 500, 200
)

// Size is that of a terminal.
type Size struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

// within returns the largest size that fits both. A zero size fits anything.
func (s Size) within(other Size) Size {
	if s == (Size{}) || other == (Size{}) {
		return cmp.Or(s, other)
	}
	return Size{Columns: min(s.Columns, other.Columns), Rows: min(s.Rows, other.Rows)}
}

func (s Size) bounded() Size {
	if s.Columns <= 0 || s.Rows <= 0 {
		return Size{}
	}
	return Size{Columns: min(max(s.Columns, columnsMin), columnsMax), Rows: min(max(s.Rows, rowsMin), rowsMax)}
}

func (s *screen) size() Size {
	return cmp.Or(s.resized, Size{Columns: columnsDefault, Rows: rowsDefault})
}

// resize reports whether the size changed. The emulator cuts off what no longer
// fits, so the text of a program that will not repaint is laid out again.
func (s *screen) resize(size Size, repaints bool) bool {
	before := s.size()
	s.draw()
	s.resized = size
	if s.size() == before {
		return false
	}
	size = s.size()
	cursor, rows := s.emulator.CursorPosition(), strings.Split(s.emulator.Render(), "\n")
	switch {
	case s.emulator.IsAltScreen():
	case !repaints:
		rows = rows[:cursor.Y+1]
		rows[cursor.Y] += strings.Repeat(" ", max(0, cursor.X-ansi.StringWidth(rows[cursor.Y])))
		s.backlog = append(s.backlog, ansi.CursorHomePosition+ansi.EraseEntireScreen+strings.Join(rows, "\r\n")...)
		s.linesFrom = len(s.backlog)
	case cursor.Y >= size.Rows:
		_, _ = s.emulator.WriteString(ansi.ScrollUp(cursor.Y + 1 - size.Rows))
	}
	s.emulator.Resize(size.Columns, size.Rows)
	return true
}
