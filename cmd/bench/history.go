package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// sampleSubtasks makes the sample a graph of everyday size.
const sampleSubtasks = 4

// history is the journal of one real run, from which longer ones are made.
type history struct {
	// messages holds the events of each command.
	messages [][]schemas.Event
	copies   int
	sequence uint64
}

// recordHistory runs a small graph in s, and leaves its daemon stopped.
func recordHistory(s *sandbox) *history {
	runGraph(s, sampleSubtasks)
	s.shutDown()
	h := &history{}
	check(s.repo().Journal().ScanCopy(func(e schemas.Event) error {
		if e.Message > uint64(len(h.messages)) {
			h.messages = append(h.messages, nil)
		}
		h.messages[e.Message-1] = append(h.messages[e.Message-1], e)
		return nil
	}))
	return h
}

// next returns the run once more, as another graph with other sessions and
// requests, and with sequences that follow on from the last copy.
func (h *history) next() (messages [][]schemas.Event) {
	h.copies++
	mark := fmt.Sprintf("%06x", h.copies)
	renames := []string{graphID, fmt.Sprintf("%s-%d", graphID, h.copies)}
	for _, e := range slices.Concat(h.messages...) {
		if id := string(e.SessionID); id != "" {
			renames = append(renames, id, id[:len(id)-len(mark)]+mark)
		}
		if e.Request != nil {
			renames = append(renames, e.Request.ID, e.Request.ID+mark)
		}
	}
	text := string(must(schemas.Marshal(h.messages)))
	check(schemas.Unmarshal([]byte(strings.NewReplacer(renames...).Replace(text)), &messages))
	for _, events := range messages {
		for i := range events {
			h.sequence++
			events[i].Sequence, events[i].EventID = h.sequence, "evt_"+uuid.NewString()
		}
	}
	return messages
}

// appendNext appends the next copy to j, and returns how long the appends took.
func (h *history) appendNext(j *journal.Journal) time.Duration {
	messages := h.next()
	start := time.Now()
	for _, events := range messages {
		check(j.Append(events))
	}
	return time.Since(start)
}

// storeGraphs gives s a journal of finished graphs, with at least that many events.
func storeGraphs(s *sandbox, events uint64) {
	h := recordHistory(s)
	replaceJournal(s, func(j *journal.Journal) {
		for h.sequence < events {
			h.appendNext(j)
		}
	})
}

// replaceJournal has fill write s's journal anew, with appends that wait for no disk. No daemon may run.
func replaceJournal(s *sandbox, fill func(*journal.Journal)) {
	check(os.RemoveAll(s.repo().StateDir()))
	check(s.repo().MakeStateDir())
	dir := s.repo().Journal()
	ns := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir.Store()}))
	ns.Start()
	defer ns.WaitForShutdown()
	defer ns.Shutdown()
	conn := must(nats.Connect("", nats.InProcessServer(ns), nats.Timeout(patience)))
	defer conn.Close()
	j := must(journal.Open(s.ctx, conn, dir.Copy()))
	defer func() { check(j.Close()) }()
	fill(j)
}
