package sessions

import (
	"strings"
	"time"

	"coordinate-agents/adapters"
)

// How long an agent must have been at rest for its turn to count as over. The
// less it tells of itself, the longer: quiet alone may be a slow command.
const (
	// restTold is for an agent that said that it worked and says that it has
	// stopped, and for a program that is seen waiting for a line.
	restTold = time.Second
	// restUntold is for any other that reads keys. Some say idle before they start.
	restUntold = 10 * time.Second
	// restPolled is for a program that may be waiting for a line, or for anything else.
	restPolled = time.Minute
	// restLookMax paces the looks at a silent program that does not read its terminal.
	restLookMax = 3 * time.Second
)

// turn tells when an agent has finished what it was told to do. It has no clock of its own.
type turn struct {
	ended bool
	// worked is true once the agent has said that it is busy with its last input.
	worked bool
	// reported counts the turns that it had told of at its last rest. One may be too short to be seen.
	reported int
	restAt   time.Time
	// reading is true if the last look found it waiting for a line.
	reading bool
	// words have been on the screen since wordsAt.
	words   string
	wordsAt time.Time
}

// begin starts a turn for new input.
func (t *turn) begin() { *t = turn{reported: t.reported} }

// observe takes a look at an agent that is idle or not, and returns how soon
// another is due: zero for never. listens says who reads lines, within the
// given effort.
func (t *turn) observe(seen look, idle bool, now time.Time, listens func(search bool) listening) time.Duration {
	t.worked = t.worked || seen.Activity == adapters.Busy || seen.turns > t.reported
	words := wordsOf(seen.picture)
	if words != t.words || t.wordsAt.IsZero() || seen.LooksBusy || seen.Activity != adapters.Unknown {
		t.words, t.wordsAt = words, now
	}
	if !idle || seen.Activity == adapters.Blocked {
		// A full-screen program that moves only a clock or an ornament is never idle.
		ticks := !seen.canonical && now.Sub(t.wordsAt) >= restPolled
		t.ended = ticks
		t.restAt, t.reading = time.Time{}, false
		return 0
	}
	if t.restAt.IsZero() {
		t.restAt = now
	}
	rested, need := now.Sub(t.restAt), restUntold
	switch {
	case t.ended:
	case seen.Activity == adapters.Idle && t.worked:
		need = restTold
	case seen.Activity == adapters.Unknown && seen.canonical:
		// A reader is seen twice, since a working script may read for an instant.
		reader, wasReading := listens(rested >= restPolled), t.reading
		t.reading = reader == blockedReading
		t.ended = t.reading && wasReading && rested >= restTold || reader == mayListen
		if t.ended {
			return 0
		}
		return min(max(rested/2, restTold/2), restLookMax)
	}
	t.ended = t.ended || rested >= need
	if t.ended {
		t.reported = seen.turns
		return 0
	}
	return need - rested
}

// atPrompt reports whether the turn has ended with the agent known to be at its own prompt: it
// says that it is idle, and has either worked or shows its input box. Some say idle behind a dialog.
func (t *turn) atPrompt(seen look) bool {
	return t.ended && seen.Activity == adapters.Idle && (t.worked || seen.Box == adapters.BoxEmpty)
}

// listens finds out who reads lines from the terminal. Only a search finds a program that polls.
func (t *terminal) listens(search bool) listening {
	switch {
	case t.hasBlockedReader():
		return blockedReading
	case search && t.pty.mayBePolled():
		return mayListen
	default:
		return notListening
	}
}

// lastWords gives the last rows of the screen that hold words, without the echo of our own text. They often say
// why an agent stopped, such as a usage limit.
func (t *terminal) lastWords() string {
	frame := t.frame()
	t.mu.Lock()
	typed := t.typed
	t.mu.Unlock()
	view := adapters.View{Lines: strings.Split(frame.Text(), "\n")}
	if typed != "" {
		view = withoutEcho(view, typed, frame.Columns)
	}
	return tail(withoutEchoMarks(adapters.LastRows(view)), questionBytesMax)
}
