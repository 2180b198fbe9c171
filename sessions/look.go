package sessions

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters"
)

// look is the terminal at one instant.
type look struct {
	adapters.Reading
	// picture is the screen's text, and cursorRow the cursor's place in it.
	picture   string
	cursorRow int
	turns     int
	// outputAt is zero until the agent prints, and keysAt until a person types. activeAt is the later.
	outputAt, keysAt, activeAt time.Time
	canonical, bracketedPaste  bool
	draft                      bool
	// unstarted is true for an agent that reports its state, and has reported no turn yet.
	unstarted bool
}

// look reads the terminal, with all that the agent printed before the call.
func (t *terminal) look() look {
	t.mu.Lock()
	defer t.mu.Unlock()
	for range kernelReadsMax {
		if n, _ := t.takeOutput(); n == 0 {
			break
		}
	}
	began := time.Now()
	view := t.screen.view()
	t.lookCost = time.Since(began)
	seen := look{
		picture: strings.TrimRight(strings.Join(view.Lines, "\n"), " \n"), cursorRow: view.CursorRow, turns: t.screen.turns,
		outputAt: t.outputAt, activeAt: latest(t.outputAt, t.answerAt),
		canonical: t.pty.canonical(), bracketedPaste: t.screen.bracketedPaste(), keysAt: t.answerAt,
		unstarted: t.screen.reports && t.screen.turns == 0,
	}
	since, scrolled := t.sinceAnswer()
	if scrolled {
		view.Lines, view.CursorRow = since, len(since)-1
	}
	seen.Reading = t.adapter.Read(view)
	if seen.Activity == adapters.Blocked && t.typed != "" {
		seen.Reading = t.adapter.Read(withoutEcho(view, t.typed, t.screen.size().Columns))
		seen.Question = withoutEchoMarks(seen.Question)
	}
	if t.hiddenQuestion != "" {
		seen.Activity, seen.Question = adapters.Blocked, t.hiddenQuestion
	}
	seen.draft = t.draft.stands(seen, time.Since(t.answerAt), t.hasTypingViewer())
	// The last question still stands while its answer is half typed, or once that was refused.
	unanswered := seen.draft && seen.canonical || scrolled && asksAgain(since)
	if t.answer.question != "" && seen.Activity != adapters.Blocked && unanswered {
		seen.Activity, seen.Question = adapters.Blocked, t.answer.question
	}
	return seen
}

// sinceAnswer gives the lines printed under a person's answer, if the agent has
// simply gone on downwards. The dialog above them is over, though still in sight.
func (t *terminal) sinceAnswer() ([]string, bool) {
	if !t.screen.transcribing {
		return nil, false
	}
	lines := strings.Split(PlainText(string(t.screen.transcript)), "\n")
	if t.answer.entered && !t.pty.echoes() {
		return lines, true
	}
	return lines[1:], len(lines) > 1
}

// asksAgain spots a program that refused an answer without repeating its question.
func asksAgain(since []string) bool {
	text := strings.ToLower(strings.TrimSpace(strings.Join(since, "\n")))
	last := strings.NewReplacer(`'`, "", `"`, "").Replace(text[strings.LastIndexByte(text, '\n')+1:])
	refusals := []string{"try again", "invalid choice", "invalid option", "invalid input", "please answer", "enter a valid", "y or n", "yes or no"}
	return slices.ContainsFunc(refusals, func(words string) bool { return strings.Contains(last, words) })
}

// withoutEcho shows the rows that repeat our own text as an input line. They run
// upwards from where that text ends, so a real dialog under them is left as it
// is, even if the text quotes one.
func withoutEcho(view adapters.View, typed string, columns int) adapters.View {
	const tellingBytesMin = 4
	own := strings.Split(strings.TrimSpace(string(lastLines([]byte(typed), len(view.Lines)))), "\n")
	repeats := func(y int, line string) bool {
		shown, line := strings.Trim(view.Lines[y], " │┃"), strings.TrimSpace(line)
		wrapped := len(line) > columns/2 && y > 0 && len(view.Lines[y-1]) > columns/2 && strings.HasSuffix(line, shown)
		return shown != "" && (wrapped || shown == line || len(line) >= tellingBytesMin && strings.HasSuffix(shown, line))
	}
	lines, found := slices.Clone(view.Lines), false
	for y := range slices.Backward(lines) {
		if found && slices.ContainsFunc(own, func(line string) bool { return repeats(y, line) }) || repeats(y, own[len(own)-1]) {
			lines[y], found = "> "+strings.Repeat(".", len(lines[y])), true
		}
	}
	view.Lines = lines
	return view
}

// withoutEchoMarks takes the rows that withoutEcho drew out of a question.
func withoutEchoMarks(question string) string {
	lines := slices.DeleteFunc(strings.Split(question, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "> .") && strings.Trim(line[1:], " .") == ""
	})
	return cmp.Or(strings.Join(lines, "\n"), question)
}
