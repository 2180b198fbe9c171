package sessions

import (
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
