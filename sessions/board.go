package sessions

import (
	"crypto/sha256"
	"slices"
	"sync"

	"coordinate-agents/schemas"
)

const (
	// inputBytesMax leaves room for a prompt around the longest text.
	inputBytesMax  = 2 * schemas.TextBytesMax
	queueInputsMax = 64
	queueBytesMax  = 4 << 20
	// finishedMax bounds the finished deliveries that a status shows.
	finishedMax = 128
	// rememberedMax bounds the input IDs that are known to be repeats.
	rememberedMax = 4096
)

// board holds a host's published status and its queues of input.
type board struct {
	// texts wait for the agent to be ready; answers do not.
	texts, answers chan Input

	mu     sync.Mutex
	status Status
	// changed is closed and replaced at each change of status.
	changed     chan struct{}
	remembered  [][sha256.Size]byte
	queued      int
	queuedBytes int
	closing     bool
}

func newBoard(status Status) *board {
	return &board{
		texts: make(chan Input, queueInputsMax), answers: make(chan Input, 2*queueInputsMax),
		status: status, changed: make(chan struct{}),
	}
}

// current returns the status, and a channel that closes when it is out of date.
func (b *board) current() (Status, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := b.status
	status.Deliveries = slices.Clone(status.Deliveries)
	return status, b.changed
}

func (b *board) publish() {
	close(b.changed)
	b.changed = make(chan struct{})
}

// update publishes what the monitor has read from the screen, if that differs from the status.
func (b *board) update(read Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.status
	if b.closing || s.State == read.State && s.Asked == read.Asked && s.TurnEnded == read.TurnEnded && s.AtPrompt == read.AtPrompt {
		return
	}
	s.Question, s.NeedsInput, s.Asked = read.Question, read.Question != "", read.Asked
	s.State, s.TurnEnded, s.AtPrompt, s.LastWords = read.State, read.TurnEnded, read.AtPrompt, read.LastWords
	b.publish()
}

// enqueue takes an input, unless its ID has been seen.
func (b *board) enqueue(in Input) *schemas.Error {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := sha256.Sum256([]byte(in.ID))
	// Answers have room of their own, as one may be all that can drain a full queue.
	queue, shares := b.texts, 1
	if in.Answer {
		queue, shares = b.answers, 2
	}
	switch {
	case b.closing:
		return errEnded()
	case slices.Contains(b.remembered, key):
		return nil
	case b.queued >= shares*queueInputsMax || b.queuedBytes+len(in.Text) > shares*queueBytesMax:
		return schemas.Errorf(schemas.CodeSessionWriteFailed, "the session already has %d inputs waiting, of %d KiB", b.queued, b.queuedBytes>>10).
			WithHint("answer the agent's question or wait for it, then write again")
	}
	b.remembered = append(b.remembered[max(0, len(b.remembered)+1-rememberedMax):], key)
	b.queued++
	b.queuedBytes += len(in.Text)
	b.status.Deliveries = append(b.status.Deliveries, schemas.Delivery{ID: in.ID, State: schemas.DeliveryQueued})
	queue <- in
	b.publish()
	return nil
}

func (b *board) hasQueued() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.queued > 0
}

// finish records the outcome of an input.
func (b *board) finish(in Input, outcome schemas.Delivery) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queued--
	b.queuedBytes -= len(in.Text)
	outcome.ID = in.ID
	deliveries := b.status.Deliveries
	at := slices.IndexFunc(deliveries, func(d schemas.Delivery) bool { return d.ID == in.ID && d.State == schemas.DeliveryQueued })
	// The oldest is picked first, so that an input that waited long is not dropped as it finishes.
	oldest := slices.IndexFunc(deliveries, func(d schemas.Delivery) bool { return d.State != schemas.DeliveryQueued })
	deliveries[at] = outcome
	if len(deliveries)-b.queued > finishedMax {
		b.status.Deliveries = slices.Delete(deliveries, oldest, oldest+1)
	}
	if outcome.State == schemas.DeliveryDelivered && in.Submit && !b.status.NeedsInput {
		b.status.State, b.status.TurnEnded, b.status.AtPrompt = schemas.SessionBusy, false, false
	}
	if !b.closing {
		b.publish()
	}
}

// refuseInput stops new input, and every change of status but the final one.
func (b *board) refuseInput() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closing = true
}

// end publishes the final status.
func (b *board) end(final Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.status = final
	b.publish()
}
