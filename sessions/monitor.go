package sessions

import (
	"context"
	"runtime/debug"
	"strings"
	"time"
	"unicode"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

const (
	// lookInterval paces looks at the screen while anything is unsettled.
	lookInterval = 40 * time.Millisecond
	// quietIdle without output makes an agent that reports no state idle.
	quietIdle = 350 * time.Millisecond
	// Each time an idle agent wakes unasked, the quiet that it needs doubles, up
	// to quietIdleMax. Input, or a rest of quietForgiven, starts it afresh.
	quietIdleMax  = 2 * time.Minute
	quietForgiven = 10 * time.Minute
	// dialogSteady tells a dialog's coming or going from a half-drawn frame.
	dialogSteady    = 120 * time.Millisecond
	countdownSteady = 2 * time.Second
	// promptPause without output releases what redaction need not hold.
	promptPause = 80 * time.Millisecond
	// trimInterval paces the return of free memory to the system.
	trimInterval     = 5 * time.Second
	questionBytesMax = 2 << 10
	// draftForgotten after its last key, a line that holds up input needs its person.
	draftForgotten = 15 * time.Second
	draftQuestion  = "A half-typed line holds up queued input. Finish it, or clear it with Ctrl-U."
)

// tracker turns looks into the published state. It has no clock of its own.
type tracker struct {
	state    schemas.SessionState
	question string
	// activeAt is the last sign of work, and idleAfter the quiet that must follow it.
	activeAt  time.Time
	idleAfter time.Duration
	working   bool
	// differsAt is when the screen began to disagree with question.
	differsAt time.Time
	// candidate is what it showed last, and answered is true once an answer to question was submitted.
	candidate string
	answered  bool
	// askedAt and turns are as they were when question was taken.
	askedAt time.Time
	turns   int
	// ticks counts the changes of digits or marks alone since the screen last agreed with question.
	ticks int
}

// ticking reports whether the question holds a countdown. A single change may be another question.
func (t *tracker) ticking() bool { return t.ticks > 1 }

// input notes that the agent was given something to do.
func (t *tracker) input(now time.Time) {
	t.state, t.activeAt, t.idleAfter, t.answered = schemas.SessionBusy, now, quietIdle, t.question != ""
}

// observe takes a look, and returns how soon another is due without new output: zero for never.
func (t *tracker) observe(seen look, now time.Time) time.Duration {
	t.trackQuestion(seen, now)
	activeAt := t.activeAt
	switch {
	case seen.Activity == adapters.Busy || t.working:
		activeAt = now
	case seen.Activity == adapters.Unknown:
		activeAt = latest(activeAt, seen.activeAt)
	}
	if t.state == schemas.SessionIdle && activeAt.After(t.activeAt) {
		t.state, t.idleAfter = schemas.SessionRunning, min(2*t.idleAfter, quietIdleMax)
		if activeAt.Sub(t.activeAt) > quietForgiven {
			t.idleAfter = quietIdle
		}
	}
	t.activeAt, t.working = activeAt, seen.Activity == adapters.Busy
	untilIdle := t.idleAfter - now.Sub(t.activeAt)
	if t.working {
		t.state, untilIdle = schemas.SessionBusy, 0
	} else if untilIdle <= 0 {
		t.state, untilIdle = schemas.SessionIdle, 0
	}
	if !t.differsAt.IsZero() || now.Sub(seen.outputAt) < promptPause || t.answered && now.Sub(seen.outputAt) < 2*dialogSteady {
		return lookInterval
	}
	return untilIdle
}

// trackQuestion follows the open question. Two may differ in a single character,
// or not at all, and come with no gap between them.
func (t *tracker) trackQuestion(seen look, now time.Time) {
	if t.answered && seen.outputAt.After(seen.keysAt) && now.Sub(seen.outputAt) >= dialogSteady {
		t.question, t.answered = "", false // Whatever is asked now is asked anew.
	}
	question, steady := seen.Question, dialogSteady
	if sameQuestion(t.question, seen) {
		t.differsAt, t.ticks = time.Time{}, 0
		return
	}
	// Where nothing has happened, a change of digits or marks may be a countdown, which never holds still.
	if question != "" && wordsOf(question) == wordsOf(t.question) && seen.turns == t.turns && !seen.keysAt.After(t.askedAt) {
		steady = countdownSteady
		if question != t.candidate {
			t.differsAt, t.ticks = now, t.ticks+1
		}
	}
	t.candidate = question
	if t.differsAt.IsZero() {
		t.differsAt = now
	} else if now.Sub(t.differsAt) >= steady {
		t.question, t.differsAt, t.askedAt, t.turns, t.answered = question, time.Time{}, now, seen.turns, false
		t.ticks = 0
	}
}

// withoutPointers leaves out the marks that move through a menu, and spinners.
func withoutPointers(question string) string {
	moves := func(r rune) bool {
		return unicode.IsSpace(r) || r == '>' || r > unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	var words []string
	for line := range strings.Lines(question) {
		words = append(words, strings.FieldsFunc(strings.TrimLeftFunc(line, moves), func(r rune) bool { return r != '>' && moves(r) })...)
	}
	return strings.Join(words, " ")
}

// wordsOf leaves out what moves within one dialog: pointers, spinners and countdowns.
func wordsOf(question string) string {
	return strings.Join(strings.FieldsFunc(question, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// monitor publishes the agent's state. It sleeps while nothing is unsettled.
func (h *host) monitor(ctx context.Context) {
	state := tracker{state: schemas.SessionRunning, activeAt: time.Now(), idleAfter: quietIdle}
	due := time.NewTimer(quietIdle)
	// trim follows each spell of activity once, and trimmedFor is the end of the last.
	trim := time.NewTimer(trimInterval)
	var trimmedAt, trimmedFor time.Time
	var current turn
	var question, shown, lastWords string
	for {
		select {
		case <-ctx.Done():
			return
		case <-trim.C:
			debug.FreeOSMemory()
			trimmedAt = time.Now()
			continue
		case <-due.C:
		case <-h.submitted:
			state.input(time.Now())
			current.begin()
		case <-h.terminal.printed:
			if !sleep(ctx, h.terminal.pace(lookInterval)) {
				return
			}
		}
		now := time.Now()
		seen := h.terminal.look()
		if now.Sub(seen.outputAt) >= promptPause {
			h.terminal.releasePrompt()
		}
		next := state.observe(seen, now)
		// An agent that is about to be given input, such as its first prompt, needs nobody.
		if h.board.hasQueued() {
			current.begin()
			next = sooner(next, restTold)
		} else {
			next = sooner(next, current.observe(seen, state.state == schemas.SessionIdle && state.question == "", now, h.terminal.listens))
		}
		if state.question != question {
			question, shown = state.question, h.terminal.redactQuestion(state.question)
		}
		if !current.ended {
			lastWords = ""
		} else if lastWords == "" {
			lastWords = h.terminal.lastWords()
		}
		asked := shown
		if seen.draft && asked == "" && h.board.hasQueued() {
			next = sooner(next, draftVanished)
			if now.Sub(seen.keysAt) > draftForgotten {
				asked = draftQuestion
			}
		}
		number, renumbering := h.terminal.numberQuestion(&state, asked, seen, now)
		if renumbering {
			next = sooner(next, dialogSteady)
		}
		// With input just submitted, this look is already out of date.
		if len(h.submitted) == 0 {
			h.board.show(Status{State: state.state, Question: asked, Asked: number, TurnEnded: current.ended, AtPrompt: current.atPrompt(seen), LastWords: lastWords})
		}
		if next > 0 {
			due.Reset(h.terminal.pace(next))
		}
		if state.state == schemas.SessionIdle && !seen.activeAt.Equal(trimmedFor) {
			trim.Reset(time.Until(trimmedAt.Add(trimInterval)))
			trimmedFor = seen.activeAt
		}
	}
}

// sooner picks the shorter of two waits, where zero is for ever.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return b
	}
	return a
}
