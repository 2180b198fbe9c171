package main

import (
	"bytes"
	"context"
	"io"
	"log"
	"os"
	"time"

	"coordinate-agents/journal"
)

const appendRounds = 101

// measureAppend times durable appends of a real run's commands, one after
// another, against writing and syncing the same bytes in a file beside them.
func measureAppend(s *sandbox) result {
	h, dir := recordHistory(s), journal.Dir(s.home)
	return timeJournal(s.ctx, dir, func(j *journal.Journal) result { return raceAppends(s.ctx, h, j, dir) })
}

// timeJournal opens the journal in dir as a daemon does.
func timeJournal(ctx context.Context, dir journal.Dir, take func(*journal.Journal) result) result {
	lock := must(dir.TryLock())
	defer func() { _ = lock.Release() }()
	server := must(lock.Start(log.Default()))
	defer server.Stop()
	j := must(server.Open(ctx))
	defer j.Close()
	return take(j)
}

func raceAppends(ctx context.Context, h *history, j *journal.Journal, dir journal.Dir) result {
	written := must(os.Open(dir.Copy()))
	defer written.Close()
	raw := must(os.CreateTemp(string(dir), "raw"))
	defer raw.Close()
	times := interleave(ctx, appendRounds,
		func() time.Duration { return h.appendNext(j) },
		func() time.Duration { return rewrite(written, raw, len(h.messages)) })
	must(j.Verify(ctx))
	return times.perSecond(len(h.messages))
}

// rewrite times writing to raw, with a sync after each, the count messages that
// are new in the safety copy, which holds exactly the bytes of the stream.
func rewrite(safetyCopy io.Reader, raw *os.File, count int) time.Duration {
	var messages [][]byte
	var message []byte
	for line := range bytes.Lines(must(io.ReadAll(safetyCopy))) {
		message = append(message, line...)
		if bytes.Contains(line, []byte(`"end":true,"event":`)) {
			messages, message = append(messages, message), nil
		}
	}
	require(len(messages) == count, "the safety copy gained %d messages from %d appends", len(messages), count)
	start := time.Now()
	for _, message := range messages {
		must(raw.Write(message))
		check(raw.Sync())
	}
	return time.Since(start)
}
