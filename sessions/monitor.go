package sessions

import (
	"context"
	"runtime/debug"
	"time"

	"coordinate-agents/schemas"
)

const (
	// lookInterval paces looks at the screen while anything is unsettled.
	lookInterval = 40 * time.Millisecond
	// quietIdle is the silence after which an agent that reports no state counts as idle.
	quietIdle = 350 * time.Millisecond
	// Each time an idle agent wakes unasked, the quiet that it needs doubles, up
	// to quietIdleMax. Input, or a rest of quietForgiven, starts it afresh.
	quietIdleMax  = 2 * time.Minute
	quietForgiven = 10 * time.Minute
	// dialogSteady is how long a dialog must stay, or stay away, not to be taken for a half-drawn frame.
	dialogSteady    = 120 * time.Millisecond
	countdownSteady = 2 * time.Second
	// promptPause is the silence after which the harmless output that redaction holds back is logged.
	promptPause = 80 * time.Millisecond
	// trimInterval paces the return of free memory to the system.
	trimInterval     = 5 * time.Second
	questionBytesMax = 2 << 10
	// draftForgotten is how long after its last key a half-typed line that holds up input is published as a question.
	draftForgotten = 15 * time.Second
	draftQuestion  = "A half-typed line holds up queued input. Finish it, or clear it with Ctrl-U."
)

// monitor publishes the agent's state. It sleeps while nothing is unsettled.
func (h *host) monitor(ctx context.Context) {
	state := tracker{state: schemas.SessionRunning, activeAt: time.Now(), idleAfter: quietIdle}
	due := time.NewTimer(quietIdle)
	// trim returns free memory once after each spell of activity. trimmedFor is the end of the last such spell.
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
			idle := state.state == schemas.SessionIdle && state.question == ""
			next = sooner(next, current.observe(seen, idle, now, h.terminal.listens))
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
			h.board.update(Status{
				State: state.state, Question: asked, Asked: number,
				TurnEnded: current.ended, AtPrompt: current.atPrompt(seen), LastWords: lastWords,
			})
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
