package sessions

import (
	"context"
	"time"

	"coordinate-agents/adapters"
)

// How long the terminal must have been quiet before we type.
const (
	// quietReading is for a program that is known to wait for a line.
	quietReading = 25 * time.Millisecond
	// quietNextLine and quietNextLinePolled are for the later lines of one text.
	quietNextLine       = 2 * time.Millisecond
	quietNextLinePolled = 100 * time.Millisecond
	// quietFirstPaint is for a full-screen agent's first input: some paint their
	// input box just before a trust dialog.
	quietFirstPaint = time.Second
	// quietUnpainted is for a program that has shown nothing, and may be starting.
	quietUnpainted = 1500 * time.Millisecond
	// quietPerson follows a person's last key, however restless the program.
	quietPerson = time.Second
	// patienceUnread is how long a program that nobody sees reading is waited for.
	patienceUnread = 30 * time.Second
	// patienceUnstarted is how long a prompt in the arguments is given to begin its turn.
	patienceUnstarted = 20 * time.Second
	// patienceRestless is how long quiet is awaited from a program that keeps printing.
	patienceRestless = 2 * time.Second
)

// listening is what is known of who reads the terminal.
type listening int

const (
	notListening listening = iota
	// mayListen is for a program that polls, or one that cannot be examined.
	mayListen
	// blockedReading is for a program that waits in read.
	blockedReading
)

// occasion is what is about to be typed.
type occasion int

const (
	firstText occasion = iota
	laterText
	nextLine
)

// takesInput reports whether text may be typed, given how long it has been waiting
// with no dialog in sight. Silence proves nothing about a program that reads
// lines, since its question may be still to come: it has to be seen reading.
func takesInput(seen look, fullScreen bool, reader listening, when occasion, quiet, waited time.Duration) bool {
	if time.Since(seen.keysAt) < quietPerson && !seen.canonical {
		return false
	}
	if seen.Early && when == firstText && waited < patienceUnread {
		return false
	}
	starting := when == firstText && seen.outputAt.IsZero()
	need := quietIdle
	switch {
	case fullScreen && starting && reader != blockedReading, seen.canonical && reader == notListening:
		return quiet >= quietIdle && waited >= patienceUnread || waited >= 2*patienceUnread
	case when == nextLine && reader == blockedReading:
		need = quietNextLine
	case when == nextLine:
		need = quietNextLinePolled
	case seen.canonical && reader == blockedReading:
		need = quietReading
	case starting:
		need = quietUnpainted
	case when == firstText && (fullScreen || !seen.canonical):
		need = quietFirstPaint
	}
	return quiet >= need || waited >= patienceRestless && !seen.LooksBusy
}

// awaitReady returns the look that allows typing, with the keyboard reserved, or
// false when ctx ends first.
func (t *typist) awaitReady(ctx context.Context, when occasion) (look, bool) {
	t.terminal.releaseKeyboard()
	clearAt := time.Now()
	for pause := (backoff{limit: lookInterval}); ctx.Err() == nil; pause.wait(ctx) {
		// The reader is sought first, so that the look holds what it printed before it read.
		now := time.Now()
		reader := t.reader()
		seen := t.terminal.look()
		if seen.Activity == adapters.Blocked || seen.Activity == adapters.Busy || seen.draft {
			t.awaitActivity(ctx, seen)
			clearAt, t.readingAt = time.Now(), time.Time{}
			continue
		}
		// Text typed now would be submitted into the first turn, and its Enter might meet a dialog.
		if t.prompted && when == firstText && seen.unstarted && now.Sub(clearAt) < patienceUnstarted {
			continue
		}
		quiet := now.Sub(latest(seen.activeAt, t.pressedAt))
		if reader == blockedReading {
			quiet = min(quiet, now.Sub(t.readingAt))
		}
		if !takesInput(seen, t.terminal.adapter.FullScreen, reader, when, quiet, time.Since(clearAt)) {
			continue
		}
		if t.terminal.reserveKeyboard(seen) {
			t.readingAt = time.Time{}
			return seen, true
		}
	}
	return look{}, false
}

// reader finds out who reads lines from the terminal. The costly search is made only now and then.
func (t *typist) reader() listening {
	const searchInterval = 300 * time.Millisecond
	if !t.terminal.pty.canonical() {
		t.readingAt = time.Time{}
		return mayListen
	}
	if t.terminal.hasBlockedReader() {
		if t.readingAt.IsZero() {
			t.readingAt = time.Now()
		}
		return blockedReading
	}
	t.readingAt = time.Time{}
	if time.Since(t.searchedAt) > searchInterval {
		t.searchedAt, t.polled = time.Now(), t.terminal.pty.mayBePolled()
	}
	if t.polled {
		return mayListen
	}
	return notListening
}

// awaitActivity waits out a turn or a dialog, which can last for hours, without drawing anything.
func (t *typist) awaitActivity(ctx context.Context, seen look) {
	const interval = 200 * time.Millisecond
	for sleep(ctx, interval) {
		if seen.draft || t.terminal.lastActivity().After(seen.activeAt) {
			return
		}
	}
}
