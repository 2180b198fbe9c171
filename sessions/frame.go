package sessions

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/sessions/redact"
)

// Frame is a session's screen at one instant, with secrets masked.
type Frame struct {
	Size
	// Lines hold text, colours and styles, and no other escape sequence: what an
	// agent prints cannot drive a viewer's terminal, or make it answer a query.
	Lines        []string `json:"lines"`
	CursorColumn int      `json:"cursorColumn"`
	CursorRow    int      `json:"cursorRow"`
	CursorHidden bool     `json:"cursorHidden,omitzero"`
	// Modes are those that the agent has set for keys, pastes and the mouse.
	Modes []ansi.DECMode `json:"modes,omitempty"`
}

// inputModes change what a terminal sends for a key, a paste or the mouse.
var inputModes = []ansi.DECMode{
	ansi.ModeCursorKeys, ansi.ModeMouseNormal, ansi.ModeMouseButtonEvent, ansi.ModeMouseAnyEvent,
	ansi.ModeMouseExtSgr, ansi.ModeBracketedPaste,
}

// Text is the screen as plain text, less the blank space to its right and below.
func (f Frame) Text() string {
	rows := make([]string, len(f.Lines))
	for y, line := range f.Lines {
		rows[y] = strings.TrimRight(ansi.Strip(line), " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

// frame gives the screen as it is, with secrets not yet masked.
func (s *screen) frame() Frame {
	s.draw()
	cursor := s.emulator.CursorPosition()
	frame := Frame{Size: s.size(), CursorColumn: cursor.X, CursorRow: cursor.Y, CursorHidden: s.emulator.CursorHidden()}
	keepPrintable := func(r rune) rune {
		if unicode.IsControl(r) && r != escape && r != '\n' {
			return -1
		}
		return r
	}
	frame.Lines = strings.Split(strings.Map(keepPrintable, s.emulator.Render()), "\n")
	for _, mode := range inputModes {
		if s.modes[mode] {
			frame.Modes = append(frame.Modes, mode)
		}
	}
	return frame
}

func (t *terminal) frame() Frame {
	t.mu.Lock()
	began := time.Now()
	frame := t.screen.frame()
	holding := t.stream.Holding()
	t.lookCost = time.Since(began)
	t.mu.Unlock()
	logged := plainTail(t.log.dir, t.redactor)
	frame.mask(t.redactor, logged, holding || strings.Contains(logged, redact.Mask))
	return frame
}

// mask hides the secrets on the screen. One may be wrapped, or have its beginning
// scrolled away. So if the log has hidden anything, whatever looks like part of a
// key is masked too, unless the log shows it.
func (f *Frame) mask(redactor *redact.Redactor, logged string, logHides bool) {
	rows := make([]string, len(f.Lines))
	var unwrapped strings.Builder
	for y, line := range f.Lines {
		rows[y] = ansi.Strip(line)
		unwrapped.WriteString(rows[y])
		if ansi.StringWidth(rows[y]) < f.Columns {
			unwrapped.WriteByte('\n')
		}
	}
	safe := redactor.String(unwrapped.String())
	if safe == unwrapped.String() && !logHides {
		return
	}
	for y, row := range rows {
		words := strings.Split(redactor.String(row), " ")
		for i, word := range words {
			partOfSecret := !strings.Contains(safe, word)
			hiddenInLog := logHides && looksLikeKey(word) && !strings.Contains(logged, word)
			if (partOfSecret || hiddenInLog) && !strings.Contains(word, redact.Mask) {
				words[i] = redact.Mask
			}
		}
		if masked := strings.Join(words, " "); masked != row {
			f.Lines[y] = ansi.Truncate(masked, f.Columns, "")
		}
	}
}

// looksLikeKey spots a long run of the characters that keys are written in.
func looksLikeKey(word string) bool {
	const withDigitMin, withoutDigitMin = 8, 20
	isOther := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+/=_-", r)
	}
	return slices.ContainsFunc(strings.FieldsFunc(word, isOther), func(run string) bool {
		return len(run) >= withoutDigitMin || len(run) >= withDigitMin && strings.ContainsAny(run, "0123456789")
	})
}

// Screen returns what the session's terminal shows. Without a host to ask, as
// after the session's end, it is drawn from the end of the log.
func (h Host) Screen(ctx context.Context) (Frame, error) {
	if answer, err := h.call(ctx, request{Operation: opScreen}, statusPatience); err == nil && answer.Frame != nil {
		return *answer.Frame, nil
	}
	if err := ctx.Err(); err != nil {
		return Frame{}, err
	}
	return h.ScreenAt(time.Time{})
}

// ScreenAt draws from the log what the terminal showed at a moment, in the size
// that it had then. The zero time gives the log's end in the default size.
func (h Host) ScreenAt(moment time.Time) (Frame, error) {
	page, err := h.Read(ReadOptions{MaxBytes: readBytesMax, MaxLines: readBytesMax, Until: moment})
	replayed := screen{answer: func([]byte) {}}
	if !moment.IsZero() {
		segments, _ := listSegments(h.Dir) // Read has already returned any error.
		_, replayed.resized = asOf(h.Dir, segments, moment)
	}
	defer replayed.close()
	replayed.write([]byte(page.Output))
	frame := replayed.frame()
	frame.mask(redact.New(nil), "", false)
	return frame, err
}
