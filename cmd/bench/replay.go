package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

const replayRounds = 5

// measureReplay times a fold of every event, with its hash checked, against a
// plain consumer that only decodes the same messages into the same types.
func measureReplay(ctx context.Context, s *sandbox) (got result, err error) {
	if err := storeGraphs(ctx, s, coldStartEvents); err != nil {
		return got, err
	}
	err = withJournal(ctx, s.repo().Journal(), func(j *journal.Journal, conn *nats.Conn) error {
		timed := func(read func() (last uint64, err error)) trial {
			return func() (time.Duration, error) {
				start := time.Now()
				last, err := read()
				if err == nil && last != j.Head().Sequence {
					err = fmt.Errorf("reading ended at event %d of %d", last, j.Head().Sequence)
				}
				return time.Since(start), err
			}
		}
		times, err := interleave(ctx, replayRounds,
			timed(func() (uint64, error) {
				state := projections.New()
				err := j.Scan(ctx, journal.Head{}, state.Apply)
				return state.Sequence, err
			}),
			timed(func() (uint64, error) { return decodeAll(ctx, conn, j.Head().Message) }))
		got = times.perSecond(int(j.Head().Sequence))
		return err
	})
	return got, err
}

func decodeAll(ctx context.Context, conn *nats.Conn, count uint64) (last uint64, err error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return 0, err
	}
	consumer, err := js.OrderedConsumer(ctx, "JOURNAL", jetstream.OrderedConsumerConfig{})
	if err != nil {
		return 0, err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return 0, err
	}
	defer messages.Stop()
	for ; count > 0 && err == nil; count-- {
		var message jetstream.Msg
		if message, err = messages.Next(jetstream.NextMaxWait(patience)); err != nil {
			break
		}
		for line := range bytes.Lines(message.Data()) {
			_, text, _ := bytes.Cut(line[:bytes.LastIndex(line, []byte(`,"hash"`))], []byte(`"event":`))
			var e schemas.Event
			err = errors.Join(err, e.UnmarshalJSON(text))
			last = e.Sequence
		}
	}
	return last, err
}
