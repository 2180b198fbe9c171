package sessions

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"
)

// The typist and people share one keyboard. The typist reserves it from its
// decision to type until its Enter, and a person's keys wait for that moment.

// reservationMax bounds that wait.
const reservationMax = 3 * time.Second

// answer is what is known of a person's last keystrokes.
type answer struct {
	// question is the one that was open for them.
	question string
	// entered is true when they ended a line for a program that reads lines.
	entered bool
}

// reserveKeyboard takes the keyboard for the typist, unless a person has typed since seen.
func (t *terminal) reserveKeyboard(seen look) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answerAt.After(seen.activeAt) {
		return false
	}
	t.reserved = make(chan struct{})
	return true
}

func (t *terminal) releaseKeyboard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reserved != nil {
		close(t.reserved)
		t.reserved = nil
	}
}

// awaitKeyboard returns once the typist has released the keyboard, and keeps it from starting again.
func (t *terminal) awaitKeyboard(ctx context.Context) {
	t.mu.Lock()
	reserved := t.reserved
	t.answerAt = time.Now()
	t.mu.Unlock()
	if reserved != nil {
		select {
		case <-reserved:
		case <-ctx.Done():
		case <-time.After(reservationMax):
		}
	}
}

// errEnterWithheld is no failure: the keys have arrived.
var errEnterWithheld = errors.New("the dialog took the keys without Enter, so none was pressed")

// typeAnswer types a person's keys as they are, and the Enter that they asked to have added.
func (t *terminal) typeAnswer(ctx context.Context, in Input) error {
	keys, enter := in.Text, ""
	if in.Submit && !strings.HasSuffix(keys, "\n") && !strings.HasSuffix(keys, "\r") {
		enter = "\r"
	}
	if err := t.awaitReader(ctx, in); err != nil {
		return err
	}
	t.answering.Lock()
	defer t.answering.Unlock()
	// An answer that is refused at once leaves no trace of a person at the keyboard.
	if err := t.checkQuestion(in); err != nil {
		return err
	}
	t.awaitKeyboard(ctx)
	if err := t.checkQuestion(in); err != nil {
		return err
	}
	before := t.look()
	typedAt := time.Now()
	if keys != "" && (enter != "" || !strings.ContainsAny(keys, "\r\n")) && before.Question != "" && !before.canonical {
		// A menu that acts on a single key would leave the Enter to approve whatever it asks next.
		if err := t.typeKeys(ctx, keys); err != nil {
			return err
		}
		stands := stillAsks(before, t.awaitReaction(ctx), keys)
		if !stands {
			t.useUpQuestion(typedAt)
		}
		if enter == "" {
			return nil
		}
		if !stands {
			return cmp.Or(ctx.Err(), errEnterWithheld)
		}
		keys = ""
	}
	return t.typeAtOnce(ctx, keys+enter)
}

// typeViewed types the keys of somebody who is looking at the screen.
func (t *terminal) typeViewed(ctx context.Context, keys string) error {
	t.answering.Lock()
	defer t.answering.Unlock()
	return t.typeAtOnce(ctx, keys)
}

// typeAtOnce types keys without watching the result, so it assumes that they answer any open question.
func (t *terminal) typeAtOnce(ctx context.Context, keys string) error {
	if keys != "" && mayAnswer(keys, t.pty.canonical()) {
		t.useUpQuestion(time.Now())
	}
	return t.typeKeys(ctx, keys)
}

func (t *terminal) typeKeys(ctx context.Context, keys string) error {
	if t.pty.pausesOutput() {
		keys = strings.ReplaceAll(keys, "\x13", "") // Ctrl-S would freeze the agent, long after the person has left.
	}
	if keys == "" {
		return nil
	}
	if err := t.checkLines(keys); err != nil {
		return err
	}
	t.awaitKeyboard(ctx)
	t.noteAnswer(keys)
	return t.write(ctx, keys)
}

// awaitReaction returns a look once the agent has read its input, and has shown what came of it or nothing at all.
func (t *terminal) awaitReaction(ctx context.Context) look {
	began, readAt := time.Now(), time.Now()
	for {
		if t.pty.inputPending() && time.Since(began) < writeStallMax {
			readAt = time.Now()
		}
		seen := t.look()
		settled := seen.outputAt.After(seen.keysAt) && time.Since(latest(seen.outputAt, readAt)) >= quietIdle
		if settled || time.Since(readAt) >= reactionMax || !sleep(ctx, lookInterval) {
			return seen
		}
	}
}

// stillAsks reports whether the dialog that keys were typed at is still open: it
// has echoed them, moved its pointer, or done nothing. One that is drawn again
// just as it was may well be the next, with the same words.
func stillAsks(before, after look, keys string) bool {
	same := func(was, is string) bool {
		was, is, typed := alphanumerics(was), alphanumerics(is), alphanumerics(keys)
		at := strings.LastIndex(is, typed)
		return was == is || at >= 0 && is[:at]+is[at+len(typed):] == was
	}
	switch {
	case after.turns != before.turns:
		return false
	case after.picture == before.picture:
		return !after.outputAt.After(after.keysAt)
	default:
		sameQuestion := after.Question != "" && same(before.Question, after.Question)
		return same(before.picture, after.picture) || sameQuestion && strings.Count(after.picture, "\n") == strings.Count(before.picture, "\n")
	}
}

// noteAnswer is called just before a person's keys are typed.
func (t *terminal) noteAnswer(keys string) {
	seen := t.look()
	t.mu.Lock()
	defer t.mu.Unlock()
	// A dialog that reads single keys keeps them out of the input box.
	if seen.canonical || seen.Question == "" {
		t.draft.note(keys, seen)
	}
	t.answerAt = time.Now()
	t.answer = answer{question: seen.Question, entered: seen.canonical && !t.draft.open()}
	t.hiddenQuestion = ""
	t.screen.mark()
	notify(t.printed)
}

func alphanumerics(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}
