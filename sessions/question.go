package sessions

import (
	"context"
	"errors"
	"strings"
	"time"
)

// Each question gets a number, and an answer that gives one is typed only while
// that question is open. Keys that may have answered it use the number up, so
// the next question has another even if its words are the same.

// errOtherQuestion is why an answer was not typed.
var errOtherQuestion = errors.New("the agent is no longer where it was when the answer was given")

var errNotReading = errors.New("the agent is not reading, so the keys would answer whatever it asks next")

// question is the one that was published last.
type question struct {
	// number counts from 1, and is 0 while none is open. last is the highest so far.
	number, last int
	// text is as the screen had it, and shown as it was published.
	text, shown string
	// seenAt and turns are those of the look that found it.
	seenAt time.Time
	turns  int
	// ticking is true while it holds a countdown.
	ticking bool
	// answeredAt is when keys were last typed that may have answered a question.
	answeredAt time.Time
}

func (q question) answered() bool { return q.answeredAt.After(q.seenAt) }

// isOpen reports whether seen still shows the question, unanswered.
func (q question) isOpen(seen look) bool {
	same := sameQuestion(q.text, seen) || q.ticking && wordsOf(q.text) == wordsOf(seen.Question)
	return same && !q.answered() && seen.turns == q.turns
}

// sameQuestion allows for a pointer that has moved, and for the start of an answer.
func sameQuestion(text string, seen look) bool {
	return withoutPointers(seen.Question) == withoutPointers(text) || seen.draft && text != "" && strings.HasPrefix(seen.Question, text)
}

// numberQuestion returns the number of the question that is about to be published as shown,
// and whether it is waiting to number it anew. seen was taken after seenAt.
func (t *terminal) numberQuestion(state *tracker, shown string, seen look, seenAt time.Time) (number int, waiting bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := &t.question
	q.ticking = state.ticking()
	fresh := q.number == 0 || state.question != q.text || shown != q.shown
	if shown == "" {
		q.number = 0
		return 0, false
	}
	if !fresh && (q.answered() || seen.turns != q.turns) {
		// What the screen shows is a question still to be answered only once the agent has dealt with the keys.
		reacted := seen.outputAt.After(q.answeredAt) && seenAt.Sub(seen.outputAt) >= quietIdle || seenAt.Sub(q.answeredAt) >= reactionMax
		fresh = reacted && sameQuestion(q.text, seen) && !t.pty.inputPending()
		waiting = !fresh
	}
	if fresh {
		q.last++
		q.number = q.last
		q.text, q.shown = state.question, shown
		q.seenAt, q.turns = seenAt, seen.turns
	}
	return q.number, waiting
}

// useUpQuestion notes that the keys typed at a time may have answered the open question.
func (t *terminal) useUpQuestion(at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.question.answeredAt = at
	notify(t.printed)
}

// mayAnswer reports whether a program may act on keys. One that reads lines gets none before the line ends.
func mayAnswer(keys string, canonical bool) bool {
	return !canonical || strings.ContainsAny(keys, "\r\n\x04"+signalKeys)
}

// signalKeys are Ctrl-C, Ctrl-Z and Ctrl-\, which do not wait to be read.
const signalKeys = "\x03\x1a\x1c"

// checkQuestion refuses an answer unless the question that it names is open. An answer
// that names question 0 passes while no question is open, and at the session's first.
func (t *terminal) checkQuestion(in Input) error {
	seen := t.look()
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.question
	switch number := in.Question; {
	case number == nil, *number == 0 && seen.Question == "":
		return nil
	case q.last == 0 && *number == 0 && !q.answered():
		return nil // The first question is on the screen a moment before it is published.
	case max(*number, 1) == q.number && q.isOpen(seen):
		return nil
	default:
		return errOtherQuestion
	}
}

// awaitReader holds back keys that name question 0 until a program that reads lines is
// reading. Typed earlier, they would wait in the terminal and answer its next question.
func (t *terminal) awaitReader(ctx context.Context, in Input) error {
	const patience = 2 * reactionMax
	if in.Question == nil || *in.Question != 0 || !in.Submit && strings.Trim(in.Text, signalKeys) == "" {
		return nil
	}
	for began := time.Now(); t.pty.canonical() && t.listens(true) == notListening; {
		if time.Since(began) > patience {
			return errNotReading
		}
		if !sleep(ctx, lookInterval) {
			return ctx.Err()
		}
	}
	return nil
}
