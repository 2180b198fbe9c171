package sessions

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/sessions/redact"
)

const (
	// writeStallMax is how long an agent may leave a full input queue unread.
	writeStallMax = 30 * time.Second
	// drainMax bounds the wait for the last output, which a process outside the session could prolong by holding the PTY.
	drainMax   = 2 * time.Second
	repliesMax = 64
	// kernelReadsMax is how many reads it takes to empty the kernel's buffer of output.
	kernelReadsMax = 20
)

// terminal joins a PTY to its log and its screen.
type terminal struct {
	pty      *ptyPair
	adapter  *adapters.Adapter
	redactor *redact.Redactor
	// printed is signalled after output, and after keys that change how it is read.
	printed chan struct{}
	replies chan []byte
	pumped  chan struct{}
	// writing keeps one writer's bytes together.
	writing sync.Mutex
	// answering keeps other people's keys from between the check of an answer and its typing.
	answering sync.Mutex

	mu       sync.Mutex
	chunk    [16 << 10]byte
	log      logWriter
	stream   *redact.Stream
	settled  []byte
	screen   screen
	outputAt time.Time
	// lookCost is how long the last look at the screen held up the output.
	lookCost time.Duration
	// answerAt is when a person last typed, and answer is what is known of it.
	answerAt time.Time
	answer   answer
	draft    draft
	question question
	// reserved is open while the typist has the keyboard.
	reserved chan struct{}
	viewers  []*viewer
	// hiddenQuestion was open at a resize, which may have cut it off, and the agent has not repainted.
	hiddenQuestion string
	// typed is our own last text, whose echo is no question of the agent's.
	typed string
}

func newTerminal(pty *ptyPair, dir string, adapter *adapters.Adapter, env []string) *terminal {
	t := &terminal{
		pty: pty, adapter: adapter, redactor: redact.New(env), log: logWriter{dir: dir},
		printed: make(chan struct{}, 1), replies: make(chan []byte, repliesMax), pumped: make(chan struct{}),
	}
	t.stream = t.redactor.Stream()
	t.screen.answer = func(reply []byte) { offer(t.replies, reply) }
	return t
}

// pump copies output until the PTY has no writer left.
func (t *terminal) pump() {
	defer close(t.pumped)
	t.pty.whileReadable(func() (int, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.takeOutput()
	})
}

// takeOutput reads once, without waiting. The caller holds mu, so no output is
// ever out of the kernel and not yet on the screen.
func (t *terminal) takeOutput() (int, error) {
	n, err := t.pty.tryRead(t.chunk[:])
	if n > 0 {
		t.record(t.stream.Append(t.settled, t.chunk[:n]))
		t.screen.write(t.chunk[:n])
		t.outputAt = time.Now()
		t.hiddenQuestion = ""
		t.announce()
	}
	return n, err
}

// announce wakes all that look at the screen. The caller holds mu.
func (t *terminal) announce() {
	notify(t.printed)
	for _, v := range t.viewers {
		notify(v.changed)
	}
}

func (t *terminal) record(settled []byte) {
	t.log.screen = t.screen.size()
	t.log.write(settled)
	t.settled = settled[:0]
}

// releasePrompt logs the harmless part of what redaction holds back.
func (t *terminal) releasePrompt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stream.Holding() {
		t.record(t.stream.Pause(t.settled))
	}
}

// answerQueries sends the emulator's replies. A program that reads lines cannot
// have meant its query, and would take the reply for input.
func (t *terminal) answerQueries(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case reply := <-t.replies:
			if !t.pty.canonical() {
				_ = t.write(ctx, string(reply))
			}
		}
	}
}

// close logs the last output. Every process of the session has ended.
func (t *terminal) close() {
	t.pty.closeSlave()
	t.pty.expireOutput(drainMax)
	<-t.pumped
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record(t.stream.End(t.settled))
	t.screen.close()
}

// write types bytes. It never blocks in the kernel, so ctx always ends it.
func (t *terminal) write(ctx context.Context, keys string) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	progressAt, pause := time.Now(), backoff{limit: 50 * time.Millisecond}
	for rest := []byte(keys); len(rest) > 0; {
		n, err := t.pty.tryWrite(rest)
		switch {
		case err != nil:
			return err
		case n > 0:
			rest, progressAt, pause.next = rest[n:], time.Now(), 0
		case time.Since(progressAt) > writeStallMax:
			t.pty.discardInput()
			return errors.New("the agent stopped reading its terminal")
		case !pause.wait(ctx):
			return ctx.Err()
		}
	}
	return nil
}

// noteTyped is called just before our own text is typed.
func (t *terminal) noteTyped(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.typed, t.answer.question = text, ""
}

// redactQuestion makes text from the screen safe to publish. The screen wraps
// secrets and scrolls their beginnings away, so where the log has masked or is
// holding anything, a word that it does not show is masked too.
func (t *terminal) redactQuestion(question string) string {
	if question == "" {
		return ""
	}
	t.mu.Lock()
	holding := t.stream.Holding()
	t.mu.Unlock()
	question = t.redactor.String(question)
	if logged := plainTail(t.log.dir, t.redactor); holding || strings.Contains(logged, redact.Mask) {
		question = maskWordsNotIn(logged, question)
	}
	return tail(question, questionBytesMax)
}

// pace stretches the pause between two looks, so that drawing a large screen that
// is flooded takes only a small share of the time, whoever looks.
func (t *terminal) pace(pause time.Duration) time.Duration {
	const share, pauseMax = 4, time.Second
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(pause, min(share*t.lookCost*time.Duration(1+len(t.viewers)), pauseMax))
}

// hasBlockedReader holds the mutex because the test is itself a read, which a second caller would take for the agent's.
func (t *terminal) hasBlockedReader() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pty.hasBlockedReader()
}

func (t *terminal) lastActivity() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return latest(t.outputAt, t.answerAt)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
