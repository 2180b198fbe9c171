package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"coordinate-agents/journal"
)

const appendRounds = 101

// measureAppend times durable appends of a real run's commands, one after
// another, against writing and syncing the same bytes in a file beside them.
func measureAppend(ctx context.Context, s *sandbox) (result, error) {
	h, err := recordHistory(ctx, s)
	if err != nil {
		return result{}, err
	}
	return timeJournal(ctx, journal.Dir(s.home), func(j *journal.Journal) (result, error) {
		return raceAppends(ctx, h, j, journal.Dir(s.home))
	})
}

// timeJournal opens the journal in dir as a daemon does.
func timeJournal(ctx context.Context, dir journal.Dir, take func(*journal.Journal) (result, error)) (result, error) {
	lock, err := dir.TryLock()
	if err != nil {
		return result{}, err
	}
	defer func() { _ = lock.Release() }()
	server, err := lock.Start(log.Default())
	if err != nil {
		return result{}, err
	}
	defer server.Stop()
	j, err := server.Open(ctx)
	if err != nil {
		return result{}, err
	}
	defer j.Close()
	return take(j)
}

func raceAppends(ctx context.Context, h *history, j *journal.Journal, dir journal.Dir) (result, error) {
	written, err := os.Open(dir.Copy())
	if err != nil {
		return result{}, err
	}
	defer written.Close()
	raw, err := os.CreateTemp(string(dir), "raw")
	if err != nil {
		return result{}, err
	}
	defer raw.Close()
	times, err := interleave(ctx, appendRounds,
		func() (time.Duration, error) { return h.appendNext(j) },
		func() (time.Duration, error) { return rewrite(written, raw, len(h.messages)) })
	if err == nil {
		_, err = j.Verify(ctx)
	}
	return times.perSecond(len(h.messages)), err
}

// rewrite times writing to raw, with a sync after each, the count messages that
// are new in the safety copy, which holds exactly the bytes of the stream.
func rewrite(safetyCopy io.Reader, raw *os.File, count int) (time.Duration, error) {
	text, err := io.ReadAll(safetyCopy)
	if err != nil {
		return 0, err
	}
	var messages [][]byte
	var message []byte
	for line := range bytes.Lines(text) {
		message = append(message, line...)
		if bytes.Contains(line, []byte(`"end":true,"event":`)) {
			messages, message = append(messages, message), nil
		}
	}
	if len(messages) != count {
		return 0, fmt.Errorf("the safety copy gained %d messages from %d appends", len(messages), count)
	}
	start := time.Now()
	for _, message := range messages {
		_, err := raw.Write(message)
		if err := errors.Join(err, raw.Sync()); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
