package main

import (
	"bytes"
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
	j := openJournal(s, dir)
	written := must(os.Open(dir.Copy()))
	defer written.Close()
	raw := must(os.CreateTemp(string(dir), "raw"))
	defer raw.Close()
	times := interleave(s.ctx, appendRounds,
		func() time.Duration { return h.appendNext(j) },
		func() time.Duration { return rewrite(written, raw, len(h.messages)) })
	must(j.Verify(s.ctx))
	return times.perSecond(len(h.messages))
}

// openJournal opens the journal in dir as a daemon does, until the measure ends.
func openJournal(s *sandbox, dir journal.Dir) *journal.Journal {
	lock := must(dir.TryLock())
	s.later(func() { check(lock.Release()) })
	server := must(lock.Start(log.Default()))
	s.later(server.Stop)
	j := must(server.Open(s.ctx))
	s.later(func() { check(j.Close()) })
	return j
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
