package acp

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/adapters"
)

// The states of OSC 7501.
const (
	stateIdle    = "idle"
	stateWorking = "working"
	stateBlocked = "blocked"
	stateError   = "error"
)

const indent = "  "

// display is the only writer of the terminal. It prints whole lines, which scroll,
// over one row for input. It never breaks a line, so redaction sees every secret whole.
type display struct {
	out     io.Writer
	pending strings.Builder
	// row and state are what the terminal was last given.
	row, state string
}

// print adds lines of anybody's text. The first has prefix before it, and the rest as much space.
func (d *display) print(prefix, text string) {
	for _, line := range linesOf(text) {
		d.line(prefix + safe(line))
		prefix = strings.Repeat(" ", ansi.StringWidth(prefix))
	}
}

// line adds a line that is safe already.
func (d *display) line(text string) {
	d.setRow("")
	d.pending.WriteString(text + "\r\n")
}

func (d *display) setRow(row string) {
	added, grown := strings.CutPrefix(row, d.row)
	if !grown {
		added = "\r" + ansi.EraseScreenBelow + row
	}
	d.pending.WriteString(added)
	d.row = row
}

// show writes what was added, then the input row, and last the state, so that
// whoever sees the state finds the screen that goes with it.
func (d *display) show(row, state string) {
	d.setRow(row)
	if state != d.state {
		d.pending.WriteString("\x1b]7501;state=" + state + ":app=coordinate-agents\x1b\\")
		d.state = state
	}
	if d.pending.Len() > 0 {
		_, _ = io.WriteString(d.out, d.pending.String()) // A terminal that is gone ends the keys too.
		d.pending.Reset()
	}
}

// safe spells out whatever a terminal, or a reader's eye, could take for more than
// text: controls, changes of direction, and the mark of our dialogs.
func safe(line string) string {
	var out strings.Builder
	for _, r := range line {
		switch {
		case r == adapters.ACPDialogMark:
			out.WriteRune('♦')
		case r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)):
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip shortens text at the end of a word, because redaction cannot know a part of a secret.
func clip(text string, bytesMax int) string {
	if len(text) <= bytesMax {
		return text
	}
	return text[:strings.LastIndexAny(text[:bytesMax], " \t\n\"/,")+1] + "…"
}

func linesOf(text string) []string {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}
