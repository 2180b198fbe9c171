package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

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
func recordHistory(ctx context.Context, s *sandbox) (*history, error) {
	if _, _, err := runGraph(ctx, s, subtaskNames(sampleSubtasks)); err != nil {
		return nil, err
	}
	if err := s.closeSessions(ctx); err != nil {
		return nil, err
	}
	if err := s.do(ctx, "journal", "export", "--output", s.path("sample.jsonl")); err != nil {
		return nil, err
	}
	file, err := os.Open(s.path("sample.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h := &history{}
	_, err = journal.VerifyExport(file, func(e schemas.Event) error {
		if e.Message > uint64(len(h.messages)) {
			h.messages = append(h.messages, nil)
		}
		h.messages[e.Message-1] = append(h.messages[e.Message-1], e)
		return nil
	})
	return h, errors.Join(err, s.shutDown(ctx))
}

// next returns the run once more, as another graph with other sessions and
// requests, and with sequences that follow on from the last copy.
func (h *history) next() ([][]schemas.Event, error) {
	h.copies++
	mark := fmt.Sprintf("%06x", h.copies)
	renames := []string{graphID, h.lastGraph()}
	for _, e := range slices.Concat(h.messages...) {
		if id := string(e.SessionID); id != "" {
			renames = append(renames, id, id[:len(id)-len(mark)]+mark)
		}
		if e.Request != nil {
			renames = append(renames, e.Request.ID, e.Request.ID+mark)
		}
	}
	text, err := schemas.Marshal(h.messages)
	if err != nil {
		return nil, err
	}
	var messages [][]schemas.Event
	err = schemas.Unmarshal([]byte(strings.NewReplacer(renames...).Replace(string(text))), &messages)
	for _, events := range messages {
		for i := range events {
			h.sequence++
			events[i].Sequence, events[i].EventID = h.sequence, "evt_"+uuid.NewString()
		}
	}
	return messages, err
}

// lastGraph is the ID of the latest copy's graph.
func (h *history) lastGraph() string { return fmt.Sprintf("%s-%d", graphID, h.copies) }

// appendNext appends the next copy to j, and returns how long the appends took.
func (h *history) appendNext(j *journal.Journal) (time.Duration, error) {
	messages, err := h.next()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	for _, events := range messages {
		if err := j.Append(events); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
