// Package render words results for people.
//
// All text reaches a stream through a page, which makes it safe: nothing that a
// user or an agent wrote can drive the terminal or begin a line of a table.
package render

import (
	"cmp"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

// program begins every command that is suggested.
const program = "coordinate-agents "

// runGoal is the command to suggest where there is no work yet.
const runGoal = program + `run "GOAL"`

// Printer writes results to one stream, and errors and progress to another.
type Printer struct {
	// Root is the top of the working tree that results are about.
	Root string

	out, err stream
	now      func() time.Time
	// told holds the terms and the warnings that any live view has shown.
	told []note
}

// New returns a printer. It sends the terminal no query.
func New(stdout, stderr io.Writer, env []string) *Printer {
	return &Printer{out: newStream(stdout, env), err: newStream(stderr, env), now: time.Now}
}

// stream is a place to write, and what it can show.
type stream struct {
	io.Writer
	terminal, color bool
	// redraws is true if the cursor can be moved.
	redraws bool
	// size gives zeros where lines may be of any length.
	size func() (columns, rows int)
	// foreground is false while a shell has the terminal.
	foreground func() bool
}

func newStream(w io.Writer, env []string) stream {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return stream{Writer: w, size: func() (int, int) { return 0, 0 }}
	}
	fd, capable := int(file.Fd()), adapters.Getenv(env, "TERM") != "dumb"
	return stream{
		Writer: w, terminal: true, redraws: capable, color: capable && adapters.Getenv(env, "NO_COLOR") == "",
		foreground: func() bool { return inForeground(fd) },
		size: func() (int, int) {
			columns, rows, _ := term.GetSize(fd)
			return cmp.Or(max(columns, 0), 80), cmp.Or(max(rows, 0), 24)
		},
	}
}

func (p *Printer) page(s stream) *page {
	columns, _ := s.size()
	return &page{terminal: s.terminal, color: s.color, width: columns, now: p.now(), root: p.Root}
}

// print writes one page to s, in one write.
func (p *Printer) print(s stream, fill func(*page)) {
	pg := p.page(s)
	fill(pg)
	if pg.out.Len() > 0 {
		_, _ = io.WriteString(s, pg.out.String())
	}
}

// Result prints a pointer to the result of the named command. Remarks on a
// result that may be piped into a program go to the other stream.
func (p *Printer) Result(command string, result any) {
	aside := p.page(p.err)
	p.print(p.out, func(pg *page) {
		pg.aside = aside
		if !pg.result(command, result) {
			data, _ := schemas.MarshalIndent(result)
			pg.block(string(data))
		}
	})
	p.print(p.err, func(pg *page) { pg.out.WriteString(aside.out.String()) })
}

// Error prints an error with its next step.
func (p *Printer) Error(err *schemas.Error) {
	p.print(p.err, func(pg *page) {
		goesOn := err.Code == schemas.CodeDetached || err.Code == schemas.CodeWaitTimeout
		label := either(goesOn, span{"Note: ", caution}, span{"Error: ", bad})
		first, rest, _ := strings.Cut(strings.TrimRight(err.Message, "\n"), "\n")
		first, introduces := strings.CutSuffix(first, ":")
		pg.hang(label, plain(first+" ["+string(err.Code)+"]"+when(introduces, ":")))
		for line := range strings.Lines(rest) {
			pg.hang(span{indent + "- ", faint}, plain(strings.TrimSpace(line)))
		}
		pg.errorDetails(err, detailLinesMax)
		if err.Next != "" {
			pg.line(span{"Next: ", strong}, span{err.Next, accent})
		} else if err.Hint != "" {
			pg.hint(span{"Hint: ", strong}, err.Hint)
		}
	})
}

// Notice prints a remark that goes with any answer, if there is one.
func (p *Printer) Notice(text string) {
	if text != "" {
		p.print(p.err, func(pg *page) { pg.hang(span{"Note: ", caution}, plain(text)) })
	}
}

// Remark is Notice for a text that ends with a command, which stays on one line.
func (p *Printer) Remark(text string) {
	p.print(p.err, func(pg *page) { pg.hint(span{"Note: ", caution}, text) })
}

// Lines prints a message whose later lines are a list, ahead of a question.
func (p *Printer) Lines(message string) {
	p.print(p.err, func(pg *page) {
		first, rest, _ := strings.Cut(message, "\n")
		pg.say(normal, "%s", first)
		pg.quote(rest, 0)
	})
}

// Event prints one event on a line.
func (p *Printer) Event(e schemas.Event) {
	p.print(p.out, func(pg *page) { pg.followedEvent(e) })
}

// Tell prints a heading and a paragraph, after a gap.
func (p *Printer) Tell(heading, paragraph string) {
	p.print(p.out, func(pg *page) {
		pg.line()
		pg.line(span{heading, strong})
		pg.say(normal, "%s", paragraph)
	})
}

// Typed prints a command as if it were typed at a prompt.
func (p *Printer) Typed(command string) {
	p.print(p.out, func(pg *page) {
		pg.line()
		pg.line(span{"$ ", faint}, span{command, typed})
	})
}

// Step is a command to copy, and what it is for.
type Step struct{ Purpose, Command string }

// Steps prints commands to copy.
func (p *Printer) Steps(steps ...Step) {
	p.print(p.out, func(pg *page) {
		pg.line()
		pg.steps(steps)
	})
}

// CanAsk reports whether a question would be seen: standard error is a terminal, and no other job has it.
func (p *Printer) CanAsk() bool { return p.err.terminal && p.err.foreground() }

// Answer is a word that can be typed at a question, and what it does.
type Answer struct{ Word, Effect string }

// Ask prints the possible answers and a question on standard error, and leaves the cursor behind it.
// The first letter of an answer is set off, as it is enough.
func (p *Printer) Ask(question string, answers ...Answer) {
	p.print(p.err, func(pg *page) {
		pg.line()
		t := &table{margin: indent, headless: true, columns: []column{{}, {}}}
		for _, a := range answers {
			t.add(span{"[" + a.Word[:1] + "]" + a.Word[1:], accent}, plain(a.Effect))
		}
		pg.table(t)
		pg.out.WriteString(pg.paint(safe(question, ""), strong) + " ")
	})
}
