package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// heartbeat is the longest silence on a stream, so that either side notices a dead one.
	heartbeat = 15 * time.Second
	// retryPause paces the attempts to reach a daemon that cannot serve.
	retryPause = time.Second
)

// stream sends each event once, in order, from the one after Last-Event-ID. It
// asks by sequence, so neither a reconnection nor a new daemon leaves a gap.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	tail, err := s.streamStart(r)
	if err != nil {
		answer(w, client.Failed("journal.tail", err))
		return
	}
	page, first := s.tail(r.Context(), tail)
	if first.Error != nil {
		answer(w, first)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for text, connected := "retry: 1000\n\n", true; flush(w, text+eventLines(page.Events)); {
		tail.After, tail.Follow = new(page.Sequence), connected
		waiting, cancel := context.WithTimeout(r.Context(), heartbeat)
		next, got := s.tail(waiting, tail)
		cancel()
		quiet := got.Error != nil && got.Error.Code == schemas.CodeDetached
		text, page.Events = ":\n\n", nil
		if got.Error == nil {
			page = next
		}
		if now := got.Error == nil; !quiet && now != connected {
			connected, text = now, fmt.Sprintf("event: daemon\ndata: {\"connected\":%t}\n\n", now)
		}
		if !connected {
			select {
			case <-time.After(retryPause):
			case <-r.Context().Done():
			}
		}
		if r.Context().Err() != nil {
			return
		}
	}
}

// streamStart says which events a stream is to send. With no place to resume from, it begins at the present.
func (s *Server) streamStart(r *http.Request) (tail api.JournalTailInput, err error) {
	parameters, err := parametersOf(r)
	if err != nil {
		return tail, err
	}
	if last := r.Header.Get("Last-Event-ID"); last != "" {
		parameters["after"] = last
	}
	if err := fill(&tail, parameters, "follow", "at"); err != nil {
		return tail, err
	}
	latest, got := s.tail(r.Context(), api.JournalTailInput{Limit: new(1)})
	if got.Error != nil {
		return tail, got.Error
	}
	// Waiting for the journal to get that far would skip events in silence.
	tail.After = cmp.Or(tail.After, &latest.Sequence)
	if *tail.After > latest.Sequence {
		return tail, schemas.Errorf(schemas.CodeInvalidArgument, "there is no event %d: the journal ends at %d", *tail.After, latest.Sequence).WithHint("begin again, with after=0")
	}
	return tail, nil
}

func (s *Server) tail(ctx context.Context, input api.JournalTailInput) (page api.JournalTailResult, got client.Answer) {
	got = s.call(ctx, "journal.tail", &input)
	if got.Error == nil {
		got.Error = schemas.AsError(schemas.Unmarshal(got.Result, &page))
	}
	return page, got
}

func eventLines(events []schemas.Event) string {
	var lines strings.Builder
	for _, e := range events {
		data, _ := schemas.Marshal(e) // it was just read from JSON
		fmt.Fprintf(&lines, "id: %d\ndata: %s\n\n", e.Sequence, data)
	}
	return lines.String()
}

// flush reports whether the reader is still there.
func flush(w http.ResponseWriter, text string) bool {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := io.WriteString(w, text)
	return err == nil && control.Flush() == nil
}
