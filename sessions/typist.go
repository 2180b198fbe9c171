package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

const (
	// enterDelay outlasts the time for which agents take an Enter as part of a paste.
	enterDelay = 700 * time.Millisecond
	// enterDelayPlain is for a program that knows nothing of pastes.
	enterDelayPlain = 150 * time.Millisecond
	// reactionMax is how long an agent that has read an Enter gets to show it.
	reactionMax = 2 * time.Second
	entersMax   = 3
	// paintMax is how long an agent whose input box is read gets to show a paste there,
	// and turnStartMax how long to begin a turn once the box is empty again.
	paintMax     = 15 * time.Second
	turnStartMax = 5 * time.Second
)

// errUnconfirmed is no failure: nothing suggests that the input was refused.
var errUnconfirmed = errors.New("the agent read it, but showed nothing")

// errDropped is a paste that never showed in an agent that has an input box, so it is safe to repeat.
var errDropped = errors.New("the agent read it, but it never showed in its input box, so Enter was not pressed; look at the agent with \"session attach\"")

var errNotAtPrompt = errors.New("the agent no longer says that it is at its prompt, so nothing was typed")

// typist types queued text, one input at a time, when the agent can take it.
type typist struct {
	terminal *terminal
	// pressedAt is when the agent last read keys of ours, or else when it started.
	pressedAt time.Time
	next      occasion
	// prompted is as in Spec.
	prompted bool
	// unsubmitted counts the bytes that we have left on an unfinished line.
	unsubmitted int

	// readingAt is since when a reader has been seen waiting.
	readingAt time.Time
	// polled is what the search at searchedAt found.
	polled     bool
	searchedAt time.Time
}

// serveInputs delivers a queue until ctx ends.
func (h *host) serveInputs(ctx context.Context, queue <-chan Input, deliver func(context.Context, Input) error) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case in := <-queue:
			in.Submit = in.Submit || strings.HasSuffix(in.Text, "\n") || strings.HasSuffix(in.Text, "\r")
			err := deliver(ctx, in)
			if errors.Is(err, context.Canceled) {
				return // The final status tells of it, together with how the session ended.
			}
			outcome := outcomeOf(err)
			if outcome.State == schemas.DeliveryDelivered && in.Submit {
				notify(h.submitted)
			}
			h.board.finish(in, outcome)
		}
	}
}

func outcomeOf(err error) schemas.Delivery {
	switch {
	case err == nil:
		return schemas.Delivery{State: schemas.DeliveryDelivered}
	case errors.Is(err, errUnconfirmed), errors.Is(err, errEnterWithheld):
		return schemas.Delivery{State: schemas.DeliveryDelivered, Reason: err.Error()}
	default:
		return schemas.Delivery{State: schemas.DeliveryFailed, Reason: err.Error(), OtherQuestion: errors.Is(err, errOtherQuestion)}
	}
}

// checkLines refuses text that the kernel would silently cut short.
func (t *terminal) checkLines(text string) error {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line) > canonicalLineMax && t.pty.canonical() {
			return fmt.Errorf("a line of %d bytes is over the %d that a program reading lines can take; break it, or name a file that holds it",
				len(line), canonicalLineMax)
		}
	}
	return nil
}

func (t *typist) deliver(ctx context.Context, in Input) error {
	defer t.terminal.releaseKeyboard()
	err := t.attempt(ctx, in)
	if errors.Is(err, errDropped) {
		return t.attempt(ctx, in)
	}
	return err
}

func (t *typist) attempt(ctx context.Context, in Input) error {
	text := strings.TrimRight(asText(in.Text), "\n")
	before, ok := t.awaitReady(ctx, t.next)
	if !ok {
		return ctx.Err()
	}
	if in.Unasked && before.Activity != adapters.Idle {
		return errNotAtPrompt
	}
	t.next = laterText
	if before.canonical {
		return t.typeLines(ctx, text, in.Submit)
	}
	t.terminal.noteTyped(text)
	keys, delay := text, enterDelayPlain
	if in.Submit && t.terminal.adapter.FullScreen && divertsEnter(text) {
		keys += " "
	}
	if before.bracketedPaste {
		keys = ansi.BracketedPasteStart + keys + ansi.BracketedPasteEnd
	}
	if before.bracketedPaste || !before.outputAt.IsZero() {
		delay = enterDelay
	}
	if text == "" {
		keys, delay = "", 0
	}
	if err := t.press(ctx, keys); err != nil || !in.Submit {
		return err
	}
	if text != "" && before.Box == adapters.BoxEmpty && !t.awaitPaint(ctx) {
		return cmp.Or(ctx.Err(), errDropped)
	}
	if text != "" && t.terminal.adapter.FullScreen && !t.awaitChange(ctx, before) {
		return cmp.Or(ctx.Err(), errDropped)
	}
	if !sleep(ctx, delay) {
		return ctx.Err()
	}
	return t.submit(ctx, text, before)
}

// divertsEnter reports whether text ends in what makes an agent's input box use Enter
// for something else: a mention, which opens a list to pick from, or a backslash,
// which continues the line. A space after it ends either.
func divertsEnter(text string) bool {
	word := text[strings.LastIndexAny(text, " \t\n")+1:]
	return strings.HasPrefix(word, "@") || strings.HasPrefix(word, "$") || strings.HasSuffix(word, `\`)
}

// awaitPaint waits for a paste to show. A starved agent reads it long before it handles
// it, and would take an Enter that it handles right afterwards as part of it.
// It reports false if the box stays empty, as when the agent was still loading a conversation.
func (t *typist) awaitPaint(ctx context.Context) bool {
	for emptySince := time.Now(); time.Since(emptySince) < paintMax; {
		switch seen := t.terminal.look(); {
		case seen.Box == adapters.BoxHolding, seen.Box == adapters.BoxUnseen && seen.Activity != adapters.Busy:
			return true
		case seen.Box == adapters.BoxUnseen:
			emptySince = time.Now()
		}
		if !sleep(ctx, lookInterval) {
			break
		}
	}
	return false
}

// awaitChange reports whether a paste has changed the screen at all. One that has not
// may have met a dialog that nobody recognised, which an Enter would answer.
func (t *typist) awaitChange(ctx context.Context, before look) bool {
	for t.terminal.look().picture == before.picture {
		if time.Since(t.pressedAt) > paintMax || !sleep(ctx, lookInterval) {
			return false
		}
	}
	return true
}

// typeLines types for a program that reads lines. Any line may make it ask a
// question, which the next must not answer.
func (t *typist) typeLines(ctx context.Context, text string, submit bool) error {
	if err := t.terminal.checkLines(strings.Repeat(" ", t.unsubmitted) + text); err != nil {
		return err
	}
	if submit {
		text += "\n"
	}
	for all := text; text != ""; {
		line, rest, whole := strings.Cut(text, "\n")
		t.terminal.noteTyped(all[:len(all)-len(rest)])
		t.unsubmitted += len(line)
		if whole {
			line, t.unsubmitted = line+"\n", 0
		}
		if err := t.press(ctx, line); err != nil || rest == "" {
			return err
		}
		if _, ok := t.awaitReady(ctx, nextLine); !ok {
			return ctx.Err()
		}
		text = rest
	}
	return nil
}

// press types keys and waits until the agent has read them.
func (t *typist) press(ctx context.Context, keys string) error {
	if err := t.terminal.write(ctx, keys); err != nil {
		return err
	}
	pty, typedAt := t.terminal.pty, time.Now()
	for pause := (backoff{limit: lookInterval}); pty.inputPending(); {
		// An agent may read its line and exit at once. If the input is gone, it was delivered.
		if !pause.wait(ctx) && pty.inputPending() {
			return ctx.Err()
		}
		if time.Since(typedAt) > writeStallMax && pty.inputPending() {
			pty.discardInput()
			return errors.New("the agent did not read it")
		}
	}
	t.pressedAt = time.Now()
	return nil
}

// submit presses Enter after a paste. It presses again only while the screen
// shows the text untouched, so nothing is submitted twice.
func (t *typist) submit(ctx context.Context, text string, before look) error {
	for range entersMax {
		pasted, err := t.clearToEnter(ctx, text)
		if err != nil {
			return err
		}
		if err := t.press(ctx, "\r"); err != nil {
			return err
		}
		t.terminal.releaseKeyboard()
		if t.reacts(ctx, pasted) {
			return nil
		}
		if pasted.picture == before.picture {
			return errUnconfirmed
		}
	}
	return errors.New("the agent ignored Enter; the text is still in its input box")
}

// clearToEnter waits out a dialog that opened after the paste.
func (t *typist) clearToEnter(ctx context.Context, text string) (look, error) {
	const tellingBytes = 24
	seen := t.terminal.look()
	// A turn that began after the paste may open a dialog at any moment.
	if seen.Activity != adapters.Blocked && (seen.Activity != adapters.Busy || seen.Box != adapters.BoxHolding) {
		return seen, nil
	}
	seen, ok := t.awaitReady(ctx, laterText)
	if !ok {
		return seen, ctx.Err()
	}
	squeeze := func(s string) string { return strings.ReplaceAll(wordsOf(s), " ", "") }
	if !strings.Contains(squeeze(seen.picture), tail(squeeze(text), tellingBytes)) && !strings.Contains(seen.picture, "[Pasted") {
		return seen, errors.New("a dialog opened before Enter, and the text was gone afterwards")
	}
	return seen, nil
}

// reacts reports whether the agent shows that it took an Enter. An agent that exits has taken it.
func (t *typist) reacts(ctx context.Context, pasted look) bool {
	if pasted.Box == adapters.BoxHolding {
		return t.emptiesBox(ctx, pasted)
	}
	for deadline := time.Now().Add(reactionMax); time.Now().Before(deadline); {
		if !sleep(ctx, lookInterval) {
			return true
		}
		seen := t.terminal.look()
		stateChanged := seen.turns != pasted.turns || seen.Activity != pasted.Activity
		screenChanged := seen.picture != pasted.picture || seen.cursorRow != pasted.cursorRow
		// Once a person has typed, another Enter might submit their words.
		if stateChanged || screenChanged || seen.keysAt.After(pasted.keysAt) {
			return true
		}
	}
	return false
}

// emptiesBox is reacts for an agent whose input box is read. It waits for the turn to
// begin too, as until then the agent looks ready for the next text.
func (t *typist) emptiesBox(ctx context.Context, pasted look) bool {
	for heldAt := time.Now(); sleep(ctx, lookInterval); {
		switch seen := t.terminal.look(); {
		case seen.keysAt.After(pasted.keysAt):
			return true
		case seen.Box == adapters.BoxHolding:
			heldAt = time.Now()
			if heldAt.Sub(t.pressedAt) > 2*reactionMax {
				return false
			}
		case seen.Activity == adapters.Busy || seen.Activity == adapters.Blocked || time.Since(heldAt) > turnStartMax:
			return true
		}
	}
	return true
}
