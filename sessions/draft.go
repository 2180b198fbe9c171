package sessions

import (
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

const (
	// draftVanished is how long after the last key a draft may be found gone from the screen.
	draftVanished = time.Second
	// draftUnseen is how long keys that never showed count as a draft, once the person has left.
	draftUnseen   = 10 * time.Second
	draftRunesMax = 4 << 10
)

// draft follows the line that a person is typing, so that nothing of ours joins
// or submits it. Where it cannot tell, the line is taken to be there.
type draft struct {
	// line is what the keys have typed.
	line []rune
	// opaque is true once a paste or the program's history has put in what we cannot follow.
	opaque, pasting bool
	// canonical is how the program read its terminal, and before what that showed, at the first key.
	canonical bool
	before    string
	// shown is true once the line has been seen on the screen.
	shown bool
}

func (d *draft) open() bool { return len(d.line) > 0 || d.opaque }

// note follows keys that are typed at a terminal that looks as seen.
func (d *draft) note(keys string, seen look) {
	if !d.open() {
		*d = draft{canonical: seen.canonical, before: seen.picture, pasting: d.pasting}
	}
	// An input box takes a line feed, and Enter after Alt, as a new line of one message.
	if !seen.bracketedPaste || seen.canonical {
		keys = strings.ReplaceAll(keys, "\n", "\r")
	}
	var parser escapeParser
	parser.parse([]byte(strings.NewReplacer("\x1b\r", "\n", "\x1bO", "\x1b[").Replace(keys)), draftKeys{d})
}

// draftKeys edits a draft as a line editor would.
type draftKeys struct{ *draft }

func (d draftKeys) text(run []byte) {
	for _, r := range string(run) {
		switch line := d.line; {
		case d.pasting:
		case r == '\r' && !d.canonical && len(line) > 0 && line[len(line)-1] == '\\':
			d.line = append(d.line, '\n')
		case r == '\r' || r == ansi.ETX || r == ansi.EOT && d.canonical:
			d.line, d.opaque = nil, false
		case r == ansi.NAK: // Ctrl-U
			d.line, d.opaque = []rune(string(line)[:max(0, strings.LastIndexByte(string(line), '\n'))]), false
		case r == ansi.ETB: // Ctrl-W
			d.line = []rune(strings.TrimRightFunc(strings.TrimRight(string(line), " "), unicode.IsLetter))
		case r == ansi.DEL || r == ansi.BS:
			d.line = d.line[:max(0, len(d.line)-1)]
		case len(d.line) == draftRunesMax:
			d.opaque = true
		case r == '\n' || d.canonical && r == '\t' || !unicode.IsControl(r):
			d.line = append(d.line, r)
		}
	}
}

func (d draftKeys) control(sequence []byte) {
	switch string(sequence) {
	case ansi.BracketedPasteStart:
		d.opaque, d.pasting = true, true
	case ansi.BracketedPasteEnd:
		d.pasting = false
	case "\x1b[A":
		d.opaque = true
	}
}

func (draftKeys) command([]byte) {}

// stands reports whether the draft is still there, quiet being the time since the
// last key. A program may clear its input box for keys that only it knows, and
// may take a key as a command.
func (d *draft) stands(seen look, quiet time.Duration, hasTypingViewer bool) bool {
	const tellingBytes = 16
	if d.canonical != seen.canonical {
		*d = draft{}
	}
	if !d.open() || d.canonical || seen.Question != "" {
		return d.open()
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	telling := tail(squeeze(string(d.line)), tellingBytes)
	visible := seen.picture != d.before &&
		(d.opaque || telling == "" || strings.Count(squeeze(seen.picture), telling) > strings.Count(squeeze(d.before), telling))
	gone := seen.picture == d.before || !visible && !strings.Contains(squeeze(seen.picture), tail(telling, tellingBytes/4))
	d.shown = d.shown || visible
	if d.shown && gone && quiet >= draftVanished || !d.shown && !hasTypingViewer && quiet >= draftUnseen {
		*d = draft{}
	}
	return d.open()
}
