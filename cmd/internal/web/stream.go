package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/schemas"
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
	var tail schemas.JournalTailInput
	parameters := r.URL.Query()
	if parameters.Del("token"); r.Header.Get("Last-Event-ID") != "" {
		parameters.Set("after", r.Header.Get("Last-Event-ID"))
	}
	if err := fill(&tail, parameters); err != nil {
		answer(w, client.Failed("journal.tail", err))
		return
	}
	page, first := s.tail(r.Context(), tail)
	if first.Error != nil {
		answer(w, first)
		return
	}
	if tail.After == nil {
		page.Events = nil
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for text, connected := "retry: 1000\n\n", true; flush(w, text+eventLines(page.Events)); {
		tail.After, tail.Follow = new(page.Sequence), connected
		waiting, cancel := context.WithTimeout(r.Context(), heartbeat)
		next, got := s.tail(waiting, tail)
		cancel()
		quiet := got.Error != nil && got.Error.Code == schemas.CodeDetached
		if text, page.Events = ":\n\n", nil; got.Error == nil {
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

func (s *Server) tail(ctx context.Context, input schemas.JournalTailInput) (page schemas.JournalTailResult, got client.Answer) {
	if got = s.call(ctx, "journal.tail", &input); got.Error == nil {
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
