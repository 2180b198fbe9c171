package sessions

import (
	"strings"
	"time"
	"unicode"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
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
	// candidate is the question that the screen showed last, and answered is true once an answer to question was submitted.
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
	t.state = schemas.SessionBusy
	t.activeAt, t.idleAfter = now, quietIdle
	t.answered = t.question != ""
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
		t.state = schemas.SessionRunning
		t.idleAfter = min(2*t.idleAfter, quietIdleMax)
		if activeAt.Sub(t.activeAt) > quietForgiven {
			t.idleAfter = quietIdle
		}
	}
	t.activeAt = activeAt
	t.working = seen.Activity == adapters.Busy
	untilIdle := t.idleAfter - now.Sub(t.activeAt)
	if t.working {
		t.state, untilIdle = schemas.SessionBusy, 0
	} else if untilIdle <= 0 {
		t.state, untilIdle = schemas.SessionIdle, 0
	}
	quiet := now.Sub(seen.outputAt)
	if !t.differsAt.IsZero() || quiet < promptPause || t.answered && quiet < 2*dialogSteady {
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
		t.question, t.answered = question, false
		t.askedAt, t.turns = now, seen.turns
		t.differsAt, t.ticks = time.Time{}, 0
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
