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
	tail, page, err := s.streamStart(r)
	if err != nil {
		answer(w, client.Failed("journal.tail", err))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	text := "retry: 1000\n\n" + eventLines(page.Events)
	tail.After = new(page.Sequence)
	connected := true
	for r.Context().Err() == nil && flush(w, text) {
		tail.Follow = connected
		waiting, cancel := context.WithTimeout(r.Context(), heartbeat)
		page, err := s.tail(waiting, tail)
		cancel()
		text = ":\n\n"
		timedOut := schemas.HasCode(err, schemas.CodeDetached)
		if !timedOut && connected != (err == nil) {
			connected = err == nil
			text = fmt.Sprintf("event: daemon\ndata: {\"connected\":%t}\n\n", connected)
		}
		if err == nil {
			tail.After = new(page.Sequence)
			text += eventLines(page.Events)
		}
		if !connected {
			select {
			case <-time.After(retryPause):
			case <-r.Context().Done():
			}
		}
	}
}

// streamStart says which events a stream is to send, and gets the first of them. With no place to resume from, it begins at the present.
func (s *Server) streamStart(r *http.Request) (tail api.JournalTailInput, page api.JournalTailResult, err error) {
	parameters, err := parametersOf(r)
	if err != nil {
		return tail, page, err
	}
	if last := r.Header.Get("Last-Event-ID"); last != "" {
		parameters["after"] = last
	}
	if err := fill(&tail, parameters, "follow", "at"); err != nil {
		return tail, page, err
	}
	latest, err := s.tail(r.Context(), api.JournalTailInput{Limit: new(1)})
	if err != nil {
		return tail, page, err
	}
	// Waiting for the journal to get that far would skip events in silence.
	tail.After = cmp.Or(tail.After, &latest.Sequence)
	if *tail.After > latest.Sequence {
		return tail, page, schemas.Errorf(schemas.CodeInvalidArgument, "there is no event %d: the journal ends at %d", *tail.After, latest.Sequence).
			WithHint("begin again, with after=0")
	}
	page, err = s.tail(r.Context(), tail)
	return tail, page, err
}

func (s *Server) tail(ctx context.Context, input api.JournalTailInput) (api.JournalTailResult, error) {
	return client.Result[api.JournalTailResult](s.call(ctx, "journal.tail", &input))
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
