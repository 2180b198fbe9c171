package sessions

import (
	"bytes"
	"io"
	"reflect"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"coordinate-agents/adapters"
)

const (
	// backlogBytesMax bounds the output that waits to be drawn.
	backlogBytesMax = 128 << 10
	// cellBytesMax is more than text takes to fill one cell of the screen.
	cellBytesMax = 9
	// transcriptBytesMax bounds the output remembered since a person's answer.
	transcriptBytesMax = 4 << 10
	controlBytesMax    = 96
)

// screen is what the agent's terminal shows. The emulator is slow, so output
// waits in a backlog until somebody looks, and lines that would scroll away
// unseen are never drawn. It is not safe for concurrent use.
type screen struct {
	parser   escapeParser
	emulator *vt.Emulator
	// answer takes the emulator's replies to queries. It must not block.
	answer func([]byte)

	backlog []byte
	// From linesFrom on, the backlog never moves the cursor up.
	linesFrom int
	// hasMargins is true once the agent may have made only part of the screen scroll.
	hasMargins bool

	// resized is zero while the screen has its own size.
	resized Size
	// modes holds those that are set.
	modes         map[ansi.Mode]bool
	title, report string
	// reports is true once the agent has reported its state, or asked whether it may.
	reports bool
	// turns counts the agent's own reports of work or of a question.
	turns int

	// transcript is the text printed since mark, while transcribing: until the
	// agent repaints, or prints a great deal.
	transcript   []byte
	transcribing bool
}

func (s *screen) write(p []byte) {
	s.parser.parse(p, s)
	if len(s.backlog) > backlogBytesMax {
		s.skipScrolled()
	}
	if len(s.backlog) > backlogBytesMax/2 && s.linesFrom > backlogBytesMax/4 {
		s.draw()
	}
}

func (s *screen) text(run []byte) {
	s.backlog = append(s.backlog, run...)
	s.transcribing = s.transcribing && len(s.transcript)+len(run) <= transcriptBytesMax
	if s.transcribing {
		s.transcript = append(s.transcript, run...)
	}
}

func (s *screen) control(sequence []byte) {
	if len(sequence) > controlBytesMax || hasHugeCount(sequence) {
		return
	}
	s.backlog = append(s.backlog, sequence...)
	if final := sequence[len(sequence)-1]; sequence[1] != '[' || final != 'm' && final != 'K' && final != 'G' {
		s.linesFrom, s.hasMargins = len(s.backlog), s.hasMargins || final == 'r'
		s.transcribing = s.transcribing && (final == 'h' || final == 'l') && !bytes.Contains(sequence, []byte("1049"))
	}
}

// hasHugeCount spots a count that would keep the emulator looping.
func hasHugeCount(sequence []byte) bool {
	const digitsMax = 4
	for digits := range bytes.FieldsFuncSeq(sequence, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(digits) > digitsMax {
			return true
		}
	}
	return false
}

// command keeps titles from the emulator, which ends them at a byte that many symbols hold.
func (s *screen) command(payload []byte) {
	switch number, value, _ := strings.Cut(string(payload), ";"); {
	case number == "0" || number == "2":
		s.title = value
	case number == "7501" && value == "?":
		// An agent reports its state only to a terminal that echoes this query.
		s.reports = true
		s.answer([]byte("\x1b]7501;?\x1b\\"))
	case number == "7501":
		s.noteReport(value)
	case value == "?" && (number == "10" || number == "11" || number == "12"):
		s.backlog = append(s.backlog, "\x1b]"+number+";?\a"...)
		s.linesFrom = len(s.backlog)
	}
}

func (s *screen) noteReport(fields string) {
	for field := range strings.SplitSeq(fields, ":") {
		if state, ok := strings.CutPrefix(field, "state="); ok {
			s.report, s.reports = state, true
			if state == "working" || state == "blocked" {
				s.turns++
			}
		}
	}
}

// skipScrolled drops the backlog's lines that later ones push off the screen.
func (s *screen) skipScrolled() {
	lines, size := s.backlog[s.linesFrom:], s.size()
	kept := lastLines(lines[max(0, len(lines)-cellBytesMax*size.Columns*size.Rows):], 2*size.Rows)
	switch last := lastLines(kept, size.Rows); {
	case len(kept) == len(lines):
	case s.hasMargins || len(last) == len(kept):
		s.backlog = append(s.backlog[:s.linesFrom], kept...)
	default:
		// Each scroll costs as much as a whole screen, so the last lines are drawn from the top.
		s.backlog = append(s.backlog[:s.linesFrom], ansi.CursorHomePosition+ansi.EraseEntireScreen+string(last)...)
	}
}

func (s *screen) draw() {
	s.skipScrolled()
	if s.emulator == nil {
		s.modes = map[ansi.Mode]bool{}
		s.open()
	}
	backlog := s.backlog
	s.backlog, s.linesFrom = s.backlog[:0], 0
	defer func() {
		// Output that breaks the emulator costs the picture, never the session.
		if recover() != nil {
			s.close()
			s.open()
		}
	}()
	_, _ = s.emulator.Write(backlog)
}

func (s *screen) open() {
	emulator := vt.NewEmulator(s.size().Columns, s.size().Rows)
	shrink(emulator)
	emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { s.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { delete(s.modes, mode) },
	})
	s.emulator = emulator
	go func() { // Ends with close. Without it, the emulator blocks on the first query.
		for reply := make([]byte, 256); ; {
			n, err := emulator.Read(reply)
			if err != nil {
				return
			}
			s.answer(bytes.Clone(reply[:n]))
		}
	}()
}

// shrink frees memory for which the emulator has no setting: the history of both screens,
// which can grow past 100 MB, and the 4 MB for the payload of a string sequence, of which
// it is sent only short queries. It panics if another version of the emulator lacks the fields.
func shrink(emulator *vt.Emulator) {
	private := func(name string) any {
		field := reflect.ValueOf(emulator).Elem().FieldByName(name)
		return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface()
	}
	screens, parser := private("scrs").(*[2]vt.Screen), *private("parser").(**ansi.Parser)
	screens[0].SetScrollback(nil)
	screens[1].SetScrollback(nil)
	parser.SetDataSize(sequenceBytesMax)
}

// close ends the replies. The emulator's own Close races with its Read.
func (s *screen) close() {
	if s.emulator != nil {
		_ = s.emulator.InputPipe().(io.Closer).Close()
	}
}

func (s *screen) view() adapters.View {
	if s.emulator == nil && len(s.backlog) == 0 {
		return adapters.View{Title: s.title, Report: s.report}
	}
	s.draw()
	return adapters.View{
		Lines:        strings.Split(s.emulator.String(), "\n"),
		CursorRow:    s.emulator.CursorPosition().Y,
		CursorHidden: s.emulator.CursorHidden(),
		Title:        s.title,
		Report:       s.report,
	}
}

func (s *screen) bracketedPaste() bool { return s.modes[ansi.ModeBracketedPaste] }

// mark starts a transcript.
func (s *screen) mark() { s.transcript, s.transcribing = s.transcript[:0], true }
