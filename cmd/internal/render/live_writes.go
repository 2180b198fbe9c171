package render

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// lineDown moves the cursor down, and scrolls at the bottom of the screen.
const lineDown = "\x1bD"

// frameWrites returns the writes that clear the cursor's line, put lines below
// it, and erase the rest of the screen.
//
// On Ctrl-C a terminal's driver throws away the output that it still holds. It
// passes a short write on in one piece, unless that has a newline. So each write
// is one line, has no newline, and puts the cursor back: any of them may be lost.
func frameWrites(lines []string) []string {
	var writes []string
	for row, line := range append([]string{""}, lines...) {
		// Without wrapping, a character that is wider than expected cannot add a line.
		writes = append(writes, ansi.ResetModeAutoWrap+strings.Repeat(lineDown, row)+"\r"+ansi.EraseLineRight+line+
			when(row == len(lines), ansi.EraseScreenBelow)+"\r"+when(row > 0, ansi.CursorUp(row))+ansi.SetModeAutoWrap)
	}
	return writes
}
