package viewer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/projections/wording"
	"coordinate-agents/sessions"
)

// painter works out what to write so that a terminal shows a frame.
type painter struct {
	frame    sessions.Frame
	size     sessions.Size
	readOnly bool
	// notice is laid over the first blank space at the right edge.
	notice string

	// What the terminal has been given.
	rows   []string
	cursor string
	modes  []ansi.DECMode
}

func (p *painter) resize(size sessions.Size) { p.size, p.rows = size, nil }

// update gives only what has changed.
func (p *painter) update() string {
	var out strings.Builder
	if p.rows == nil {
		out.WriteString(ansi.EraseEntireScreen)
	}
	rows, top := p.layOut()
	for y := range max(len(rows), len(p.rows)) {
		if row := rowAt(rows, y); row != rowAt(p.rows, y) {
			out.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseEntireLine + row + ansi.ResetStyle)
		}
	}
	cursor := ansi.CursorPosition(p.frame.CursorColumn+1, p.frame.CursorRow-top+1) + wording.When(!p.frame.CursorHidden, ansi.SetModeTextCursorEnable)
	changes := wording.When(out.Len() > 0 || cursor != p.cursor, ansi.ResetModeTextCursorEnable+out.String()+cursor)
	p.rows, p.cursor = rows, cursor
	if p.readOnly {
		// Its pastes are marked only so that none is taken for keys.
		return p.setModes([]ansi.DECMode{ansi.ModeBracketedPaste}) + changes
	}
	return p.setModes(p.frame.Modes) + changes
}

func rowAt(rows []string, y int) string {
	if y < len(rows) {
		return rows[y]
	}
	return ""
}

// layOut crops the frame to the terminal. One that is too short shows the last
// rows that hold anything, where agents ask their questions.
func (p *painter) layOut() (rows []string, top int) {
	columns, height := cmp.Or(p.size.Columns, p.frame.Columns), cmp.Or(p.size.Rows, p.frame.Rows)
	lines := p.frame.Lines
	for len(lines) > max(height, p.frame.CursorRow+1) && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	top = max(0, len(lines)-height)
	rows = []string{}
	notice := p.notice
	for _, line := range lines[top:] {
		row := ansi.Truncate(line, columns, "")
		if room := columns - ansi.StringWidth(row) - len(notice); notice != "" && room > 0 {
			row += ansi.ResetStyle + strings.Repeat(" ", room) + ansi.Style{}.Reverse(true).Styled(notice)
			notice = ""
		}
		rows = append(rows, row)
	}
	return rows, top
}

func (p *painter) setModes(wanted []ansi.DECMode) (changes string) {
	// Resets go first, as ending one way of reporting the mouse ends them all.
	for _, mode := range p.modes {
		if !slices.Contains(wanted, mode) {
			changes += ansi.ResetMode(mode)
		}
	}
	if !slices.Equal(wanted, p.modes) {
		for _, mode := range wanted {
			changes += ansi.SetMode(mode)
		}
	}
	p.modes = wanted
	return changes
}

// restore undoes the modes that frames have set.
func (p *painter) restore() string {
	return p.setModes(nil) + ansi.ResetStyle + ansi.SetModeTextCursorEnable
}

// Painter returns a function that gives what to write, for each frame in turn,
// to a terminal that has that frame's own size.
func Painter(readOnly bool) func(sessions.Frame) string {
	p := painter{readOnly: readOnly}
	return func(frame sessions.Frame) string {
		p.frame = frame
		if frame.Size != p.size {
			p.resize(frame.Size)
		}
		return p.update()
	}
}
