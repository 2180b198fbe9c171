package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
)

// tone is the parameters of an SGR sequence. Only the terminal's own palette is
// used, so that any theme stays readable.
type tone string

const (
	normal  tone = ""
	strong  tone = "1"
	faint   tone = "2"
	bad     tone = "31"
	good    tone = "32"
	caution tone = "33"
	accent  tone = "36"
	typed   tone = "1;36"
)

const (
	indent = "  "
	// proseColumnsMax keeps paragraphs readable on a wide terminal.
	proseColumnsMax = 100
	// detailLinesMax bounds an error's details, and glimpseLinesMax a text within a record.
	detailLinesMax  = 40
	glimpseLinesMax = 8
)

// span is text that has not been made safe yet, with its tone.
type span struct {
	text string
	tone tone
}

func plain[S ~string](text S) span { return span{text: string(text)} }

// state colours the state of anything by what it asks of the reader.
func state[S ~string](name S) span {
	s := plain(name)
	switch strings.ToUpper(s.text) {
	case "SUCCEEDED", "APPROVED", "REVIEW_APPROVED", "ELIGIBLE", "AVAILABLE", "PASSED", "AUTHORIZED", "LANDED":
		s.tone = good
	case "FAILED", "ERROR", "REFUSED":
		s.tone = bad
	case "BLOCKED", "STOPPED", "REVIEWING", "CHANGES_REQUESTED", "WRITE_INTENT_CONFLICT", "NEEDS INPUT", "PLAN_READY", "DEGRADED":
		s.tone = caution
	case "RUNNING", "IMPLEMENTING", "WAITING_IMPLEMENTER", "PLANNING", "STARTING", "BUSY", "LANDING":
		s.tone = accent
	case "WAITING", "EXITED", "CLOSED", "CAPACITY_LIMITED":
		s.tone = faint
	}
	return s
}

// page collects what one call prints.
type page struct {
	out             strings.Builder
	terminal, color bool
	// width is 0 where lines may be of any length.
	width int
	now   time.Time
	// root is Printer.Root.
	root string
	// aside is printed afterwards, on standard error.
	aside *page
}

// paint colours text that is safe already.
func (p *page) paint(text string, t tone) string {
	if !p.color || t == normal || text == "" {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[m"
}

// line prints one line, neither cut nor wrapped.
func (p *page) line(spans ...span) {
	for _, s := range spans {
		p.out.WriteString(p.paint(safe(s.text, ""), s.tone))
	}
	p.out.WriteByte('\n')
}

// gap leaves one empty line between two parts.
func (p *page) gap() {
	if text := p.out.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.line()
	}
}

// proseRoom is the width of a paragraph behind a margin, or 0 where lines may be of any length.
func (p *page) proseRoom(margin int) int {
	return either(p.width > 0, max(min(p.width, proseColumnsMax)-margin, flexColumnsMin), 0)
}

// hang prints text wrapped, with its lines aligned behind a lead.
func (p *page) hang(lead, text span) {
	margin := ansi.StringWidth(safe(lead.text, ""))
	for _, line := range wrap(safe(text.text, ""), p.proseRoom(margin)) {
		p.line(lead, span{line, text.tone})
		lead = plain(strings.Repeat(" ", margin))
	}
}

// say prints a paragraph.
func (p *page) say(t tone, format string, args ...any) {
	p.hang(span{}, span{fmt.Sprintf(format, args...), t})
}

// sayApart is say after a gap.
func (p *page) sayApart(t tone, format string, args ...any) {
	p.gap()
	p.say(t, format, args...)
}

func (p *page) warn(format string, args ...any) {
	p.hang(span{"Warning: ", caution}, plain(flat(fmt.Sprintf(format, args...))))
}

// warnApart is warn after a gap.
func (p *page) warnApart(format string, args ...any) {
	p.gap()
	p.warn(format, args...)
}

func (p *page) section(title string) {
	p.gap()
	p.line(span{title, strong})
}

// heading begins a record.
func (p *page) heading(id string, status span, title string) {
	title = safe(flat(title), "")
	if room := p.width - len(id) - len(status.text) - 4; p.width > 0 && ansi.StringWidth(title) > room {
		p.line(span{id, strong}, plain("  "), status)
		p.hang(plain(indent), plain(title))
		return
	}
	p.line(span{id, strong}, plain("  "), status, plain(after("  ", title)))
}

// block prints whole lines of text, from the first column.
func (p *page) block(text string) {
	if text != "" {
		p.out.WriteString(safe(strings.TrimSuffix(text, "\n"), "\n\t") + "\n")
	}
}

// exact is block on a terminal, and leaves the bytes alone for a program.
func (p *page) exact(text string) {
	if p.terminal {
		p.block(text)
	} else {
		p.out.WriteString(text)
	}
}

// quote prints somebody's text behind a rule: the first linesMax lines, or all for 0.
func (p *page) quote(text string, linesMax int) {
	lines := linesOf(text)
	for i, line := range lines {
		if i == linesMax && i > 0 {
			p.line(span{indent + "… " + count(len(lines)-i, "more line"), faint})
			return
		}
		line = safe(strings.ReplaceAll(line, "\t", "    "), "")
		if p.width > 0 {
			line = ansi.Wrap(line, max(p.width-len(indent)-2, flexColumnsMin), "")
		}
		for part := range strings.SplitSeq(line, "\n") {
			p.line(span{indent + "│", faint}, plain(after(" ", part)))
		}
	}
}

// quoteEnd is quote for output, of which the last lines matter.
func (p *page) quoteEnd(text string, linesMax int) {
	lines := linesOf(text)
	if cut := len(lines) - linesMax; cut > 0 {
		p.line(span{indent + "… " + count(cut, "earlier line"), faint})
		lines = lines[cut:]
	}
	p.quote(strings.Join(lines, "\n"), 0)
}

func linesOf(text string) []string {
	text = strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// errorDetails prints what an error holds beyond its message and hint.
func (p *page) errorDetails(err *schemas.Error, linesMax int) {
	if slices.ContainsFunc(err.Paths, func(path string) bool { return !strings.Contains(err.Message, path) }) {
		p.fields(prose("Paths", list(err.Paths)))
	}
	if !strings.Contains(err.Message, strings.TrimSpace(err.Details)) {
		p.quoteEnd(err.Details, linesMax)
	}
}

// field is one line of a key/value block.
type field struct {
	key   string
	value span
	wraps bool
}

// fact is a field whose value may have to be copied, and so stays on one line.
func fact[S ~string](key string, value S) field { return field{key: key, value: plain(value)} }

func prose[S ~string](key string, value S) field {
	return field{key: key, value: plain(flat(value)), wraps: true}
}

// fields prints the fields that have a value.
func (p *page) fields(fields ...field) {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.value.text == "" })
	keyColumns := widest(fields, func(f field) int { return len(f.key) })
	for _, f := range fields {
		key := span{fmt.Sprintf("%s%-*s  ", indent, keyColumns, f.key), faint}
		if f.wraps {
			p.hang(key, f.value)
		} else {
			p.line(key, f.value)
		}
	}
}

// next ends a page with the command that moves its record on, if there is one.
func (p *page) next(command schemas.Optional) {
	if command != "" {
		p.gap()
		p.line(span{"Next: ", strong}, span{string(command), accent})
	}
}

// hint prints a hint. A command in it is never broken, and gets a line of its
// own if that helps it to fit.
func (p *page) hint(label span, hint string) {
	purpose, command, ends := strings.Cut(hint, ": "+program)
	switch fits := p.width == 0 || len(label.text)+ansi.StringWidth(hint) <= p.width; {
	case ends && fits:
		p.line(label, plain(purpose+": "), span{program + command, accent})
	case ends:
		p.hint(label, purpose+":")
		p.line(plain(indent), span{program + command, accent})
	case strings.ContainsAny(hint, "\"`/") || strings.Contains(hint, program) || strings.Contains(hint, "git "):
		p.line(label, plain(hint))
	default:
		p.hang(label, plain(hint))
	}
}

// choices ends a page with several commands.
func (p *page) choices(steps ...Step) {
	p.section("Next:")
	p.steps(steps)
}

// steps puts each purpose beside its command if all fit, and above it otherwise.
func (p *page) steps(steps []Step) {
	purposeColumns := widest(steps, func(step Step) int { return len(step.Purpose) })
	commandColumns := widest(steps, func(step Step) int { return ansi.StringWidth(step.Command) })
	for _, step := range steps {
		if p.width == 0 || len(indent)+purposeColumns+2+commandColumns <= p.width {
			p.line(plain(fmt.Sprintf("%s%-*s  ", indent, purposeColumns, step.Purpose)), span{step.Command, accent})
			continue
		}
		p.line(span{indent + "# " + step.Purpose, faint})
		p.line(plain(indent), span{step.Command, accent})
	}
}

// more says how to get the rest of a list, whose last entry so far is given.
func (p *page) more(shown, total int, last string) {
	if shown < total {
		p.gap()
		p.line(worded(faint, "%d of %d shown; go on with --after %s", shown, total, last))
	}
}

// trim takes back a gap that nothing followed.
func (p *page) trim() {
	if text := p.out.String(); strings.HasSuffix(text, "\n\n") {
		p.out.Reset()
		p.out.WriteString(text[:len(text)-1])
	}
}
