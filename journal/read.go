package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

const (
	storePlace = "the journal's store"
	copyPlace  = "the journal's safety copy"
	// directReadsMax is how many messages are cheaper to get one by one than
	// through a consumer.
	directReadsMax = 16
	// pullMessagesMax is how far a scan reads ahead if it is to stop before the end.
	pullMessagesMax = 256
)

// Stop ends Between early without an error.
var Stop = errors.New("stop scanning") //nolint:revive,staticcheck // a signal, like fs.SkipAll

// Between calls visit with each event after one sequence through another, checking
// the chain as it goes. It reads no more than those events take.
func (j *Journal) Between(ctx context.Context, after, through uint64, visit func(schemas.Event) error) error {
	if after >= through {
		return nil
	}
	from, err := j.HeadAt(ctx, after)
	if err != nil {
		return err
	}
	// Every message holds an event, so there are no more messages than events to read.
	lastMessage := min(j.Head().Message, from.Message+through-from.Sequence)
	err = j.scanMessages(ctx, from, lastMessage, func(_ []byte, lines []line) error {
		reached := endOf(lines).Sequence >= through
		wanted := slices.DeleteFunc(lines, func(l line) bool { return l.Sequence <= after || l.Sequence > through })
		if err := visitEvents(wanted, visit); err != nil || !reached {
			return err
		}
		return Stop
	})
	if errors.Is(err, Stop) {
		return nil
	}
	return err
}

// Message returns the events of one message.
func (j *Journal) Message(ctx context.Context, number uint64) ([]schemas.Event, error) {
	lines, err := j.lines(ctx, number)
	if err != nil {
		return nil, err
	}
	var events []schemas.Event
	err = visitEvents(lines, func(e schemas.Event) error {
		events = append(events, e)
		return nil
	})
	return events, err
}

// HeadAt returns the end of the last message that holds no event after sequence.
func (j *Journal) HeadAt(ctx context.Context, sequence uint64) (Head, error) {
	head := j.Head()
	if sequence >= head.Sequence {
		return head, nil
	}
	// Every message holds an event, which bounds the answer from both sides.
	var found Head
	later := head.Sequence - sequence
	low := max(head.Message, later+1) - later
	high := min(head.Message, sequence)
	for low <= high {
		middle := (low + high) / 2
		lines, err := j.lines(ctx, middle)
		if err != nil {
			return Head{}, err
		}
		if end := endOf(lines); end.Sequence <= sequence {
			found, low = end, middle+1
		} else {
			high = middle - 1
		}
	}
	return found, nil
}

// Holds reports whether head is the end of one of the stream's messages.
func (j *Journal) Holds(ctx context.Context, head Head) bool {
	held, _ := j.holds(ctx, head)
	return held
}

func (j *Journal) holds(ctx context.Context, head Head) (bool, error) {
	if head == (Head{}) {
		return true, nil
	}
	lines, err := readLines(ctx, j.stream, head.Message)
	return endOf(lines) == head, err
}

// lines is readLines for a message that the journal must have.
func (j *Journal) lines(ctx context.Context, number uint64) ([]line, error) {
	lines, err := readLines(ctx, j.stream, number)
	if err == nil && lines == nil {
		return nil, j.damage.noteFirst(damaged("%s has lost message %d", storePlace, number))
	}
	return lines, err
}

// readLines gives the lines of one message, or none if that is missing or unreadable.
func readLines(ctx context.Context, stream jetstream.Stream, number uint64) (lines []line, err error) {
	message, err := stream.GetMsg(ctx, number)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read journal message %d: %w", number, err)
	}
	for text := range bytes.Lines(message.Data) {
		l, ok := parseLine(text)
		if !ok {
			return nil, nil
		}
		lines = append(lines, l)
	}
	return lines, nil
}

// scanMessages calls visit with each message after from through last, once its
// lines have been checked against the chain.
func (j *Journal) scanMessages(ctx context.Context, from Head, last uint64, visit func([]byte, []line) error) error {
	c := chain{head: from}
	var lines []line
	err := readMessages(ctx, j.stream, from.Message+1, last, func(message []byte) error {
		lines = lines[:0]
		for text := range bytes.Lines(message) {
			l, ok := c.next(text)
			if !ok {
				return j.damage.noteFirst(c.broken(storePlace))
			}
			lines = append(lines, l)
		}
		if c.open || len(lines) == 0 {
			return j.damage.noteFirst(c.broken(storePlace))
		}
		return visit(message, lines)
	})
	if err == nil && c.head.Message < last {
		return j.damage.noteFirst(c.broken(storePlace))
	}
	return err
}

// readMessages calls visit with each readable message from first through last.
// It passes over missing ones as JetStream does, and never waits for a tail
// that is gone.
func readMessages(ctx context.Context, stream jetstream.Stream, first, last uint64, visit func([]byte) error) error {
	if remote, ok := stream.(replicated); ok {
		return remote.read(ctx, first, last, visit)
	}
	for first <= last {
		if last-first >= directReadsMax {
			var err error
			first, err = consume(ctx, stream, first, last, visit)
			if err != nil || first > last {
				return err
			}
		}
		message, err := stream.GetMsg(ctx, first)
		if err == nil {
			err = visit(message.Data)
		} else if errors.Is(err, jetstream.ErrMsgNotFound) {
			err = nil
		}
		if err != nil {
			return err
		}
		first++
	}
	return nil
}

// consume reads on until last or until the stream falls silent, and returns the
// number of the first message that it did not see.
func consume(ctx context.Context, stream jetstream.Stream, first, last uint64, visit func([]byte) error) (uint64, error) {
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: first,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return first, fmt.Errorf("read the journal: %w", err)
	}
	defer func() { _ = stream.DeleteConsumer(context.WithoutCancel(ctx), consumer.CachedInfo().Name) }()
	const pullBytesMax = MessageBytesMax + 1<<20
	var ahead jetstream.PullMessagesOpt = jetstream.PullMaxBytes(pullBytesMax)
	if consumer.CachedInfo().NumPending > last-first+1 {
		ahead = jetstream.PullMaxMessagesWithBytesLimit(pullMessagesMax, pullBytesMax)
	}
	messages, err := consumer.Messages(ahead)
	if err != nil {
		return first, fmt.Errorf("read the journal: %w", err)
	}
	defer messages.Stop()
	for pending := consumer.CachedInfo().NumPending; first <= last && pending > 0; {
		message, err := messages.Next(jetstream.NextMaxWait(2 * time.Second))
		if err != nil || ctx.Err() != nil {
			return first, ctx.Err()
		}
		meta, err := message.Metadata()
		// A message out of turn is left to a direct read, which tells a lost
		// message from a dropped delivery.
		if err != nil || meta.Sequence.Stream != first {
			return first, err
		}
		if err := visit(message.Data()); err != nil {
			return first, err
		}
		first, pending = first+1, meta.NumPending
	}
	return first, nil
}
