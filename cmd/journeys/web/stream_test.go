//go:build unix

package web_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// stream reads server-sent events.
type stream struct {
	r        *apptest.Repo
	response *http.Response
	lines    *bufio.Reader
}

func (s site) listen(query string, headers ...string) stream {
	s.r.T.Helper()
	response := s.Open(s.Request(http.MethodGet, "/api/events/stream"+query, "", headers...))
	if kind := response.Header.Get("Content-Type"); response.StatusCode != http.StatusOK || !strings.HasPrefix(kind, "text/event-stream") {
		s.r.T.Fatalf("the stream is %s, %s", response.Status, kind)
	}
	return stream{s.r, response, bufio.NewReader(response.Body)}
}

// next gives the fields of the next message that has data.
func (s stream) next() map[string]string {
	s.r.T.Helper()
	for fields := map[string]string{}; ; {
		line, err := s.lines.ReadString('\n')
		s.r.Must(err)
		if line == "\n" && fields["data"] != "" {
			return fields
		}
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		fields[name] = value
	}
}

// through gives the journal's events that come, up to a sequence.
func (s stream) through(last uint64) (events []schemas.Event) {
	s.r.T.Helper()
	for events == nil || events[len(events)-1].Sequence < last {
		var e schemas.Event
		if fields := s.next(); fields["event"] == "" {
			s.r.Must(schemas.Unmarshal([]byte(fields["data"]), &e))
			apptest.Same(s.r.T, "the ID", fields["id"], fmt.Sprint(e.Sequence))
			events = append(events, e)
		}
	}
	return events
}

// wantJournal requires that what comes is the journal behind a sequence, to its present end.
func (s stream) wantJournal(after uint64) (last uint64) {
	s.r.T.Helper()
	ids := func(events []schemas.Event) (text string) {
		for _, e := range events {
			text += fmt.Sprintln(e.Sequence, e.EventID)
		}
		return text
	}
	want := s.r.Events()[after:]
	last = want[len(want)-1].Sequence
	apptest.Same(s.r.T, "the stream", ids(s.through(last)), ids(want))
	return last
}

func TestStreamResumesWithNoGap(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	s := serve(r, "inspector")
	create(r, "task-before", "Nothing.")
	begun := head(r)
	first := s.listen("")
	create(r, "task-one", "A line,\n\nid: 99\ndata: and another.")
	seen := first.wantJournal(begun)
	r.Must(first.response.Body.Close())

	integrated(r)
	// A browser repeats its first address, and the header counts.
	s.listen("?after=0", fmt.Sprint("Last-Event-ID: ", seen)).wantJournal(seen)
	s.listen("?after=0&limit=2").wantJournal(0)

	narrowed := s.listen("?after=0&taskId=task-one")
	create(r, "task-other", "Nothing.")
	r.Do("task", "stop", "task-one")
	want := r.Events("--task", "task-one")
	apptest.Same(t, "the task's events", len(narrowed.through(want[len(want)-1].Sequence)), len(want))
}

func TestStreamOutlastsItsDaemon(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	open := serve(r, "inspector").listen("?after=0")
	var seen uint64
	for i, end := range []func(){r.KillDaemon, func() { r.Do("daemon", "stop") }, r.KillDaemon} {
		create(r, fmt.Sprint("task-before-", i), "Nothing.")
		end()
		create(r, fmt.Sprint("task-after-", i), "Nothing.")
		seen = open.wantJournal(seen)
	}
}

func TestStreamSaysWhileNoDaemonCanServe(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "Nothing.")
	s, daemon := serve(r, "inspector"), *r.Daemon().PID
	open := s.listen("?after=0")
	seen := open.wantJournal(0)

	r.Must(os.Rename(r.Root, r.Root+".away"))
	r.Kill(daemon)
	apptest.Same(t, "the message", fmt.Sprint(open.next()["data"]), `{"connected":false}`)
	if r.Exists(".") {
		t.Fatal("the repository's folder was made anew")
	}
	r.Must(os.Rename(r.Root+".away", r.Root))
	apptest.Same(t, "the message", open.next()["data"], `{"connected":true}`)
	create(r, "task-two", "Nothing.")
	open.wantJournal(seen)
}

func TestOpenStreamsAreBounded(t *testing.T) {
	t.Parallel()
	s := serve(apptest.New(t), "inspector")
	var last stream
	for range 128 {
		last = s.listen("")
	}
	s.refused("one more", s.Send(http.MethodGet, "/api/events/stream", ""), http.StatusTooManyRequests, schemas.CodeRuntimeError)
	get[api.TaskListResult](s, "/api/tasks")
	s.r.Must(last.response.Body.Close())
	if !apptest.Eventually(func() bool {
		response := s.Open(s.Request(http.MethodGet, "/api/events/stream", ""))
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}) {
		t.Error("a closed stream kept its place")
	}
}
