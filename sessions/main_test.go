package sessions

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coordinate-agents/schemas"
)

// patience bounds every wait in these tests. None should come near it.
const patience = 90 * time.Second

// TestMain lets the test binary stand in for the host and for scripted agents.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case "host":
			os.Exit(HostMain())
		case "keeper":
			os.Exit(KeeperMain(func(string) int { return 0 }))
		case "inside":
			fmt.Println(Inside(os.Args[2:]...))
			os.Exit(0)
		case "agent":
			runAgent(os.Args[2], os.Args[3:])
			os.Exit(0)
		}
	}
	os.Exit(m.Run())
}

// fixture is one session, whose agent works in a folder of its own.
type fixture struct {
	Host
	t       *testing.T
	ctx     context.Context
	work    string
	started Status
}

func self() string {
	path, _ := os.Executable()
	return path
}

func scripted(args ...string) Spec {
	return Spec{Command: self(), Args: append([]string{"agent"}, args...)}
}

func prepare(t *testing.T) *fixture {
	t.Helper()
	sockets, err := os.MkdirTemp("", "s")
	must(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	dir := filepath.Join(t.TempDir(), strings.Repeat(" 甲 long", 25), "session")
	f := &fixture{Host: Host{Dir: dir, Handle: NewHandle(sockets)}, t: t, ctx: ctx, work: t.TempDir()}
	t.Cleanup(func() {
		cancel()
		if _, err := f.Close(context.Background(), false, 0); err != nil {
			t.Error(err)
		}
		_ = os.RemoveAll(sockets)
	})
	return f
}

func (f *fixture) complete(spec Spec) Spec {
	spec.Cwd = f.work
	spec.Env = append([]string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}, spec.Env...)
	return spec
}

func start(t *testing.T, spec Spec) *fixture {
	t.Helper()
	f := prepare(t)
	var err error
	f.started, err = f.Start(f.ctx, []string{self(), "host"}, f.complete(spec))
	must(t, err)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// until watches for a status, live or final, that satisfies is.
func (f *fixture) until(what string, is func(Status) bool) Status {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	var found *Status
	final, err := f.Watch(ctx, func(status Status) {
		if found == nil && is(status) {
			found = &status
			cancel()
		}
	})
	if found != nil {
		return *found
	}
	if err != nil || !is(final) {
		f.t.Fatalf("never saw %s: %v, %+v\noutput: %q", what, err, final, tail(f.output(), 2000))
	}
	return final
}

func (f *fixture) ended() Status {
	f.t.Helper()
	return f.until("the end", func(s Status) bool { return !s.State.Live() })
}

func (f *fixture) asking(words string) Status {
	f.t.Helper()
	return f.until("the question "+words, func(s Status) bool { return s.NeedsInput && strings.Contains(s.Question, words) })
}

func deliveryOf(status Status, id string) schemas.Delivery {
	if at := slices.IndexFunc(status.Deliveries, func(d schemas.Delivery) bool { return d.ID == id }); at >= 0 {
		return status.Deliveries[at]
	}
	return schemas.Delivery{}
}

func (f *fixture) outcome(id string) schemas.Delivery {
	f.t.Helper()
	return deliveryOf(f.until("the outcome of "+id, func(s Status) bool {
		state := deliveryOf(s, id).State
		return state != "" && state != schemas.DeliveryQueued
	}), id)
}

func (f *fixture) delivered(id string) {
	f.t.Helper()
	if outcome := f.outcome(id); outcome.State != schemas.DeliveryDelivered {
		f.t.Fatalf("%+v\noutput: %q", outcome, f.output())
	}
}

func (f *fixture) send(id, text string) {
	f.t.Helper()
	must(f.t, f.Send(f.ctx, Input{ID: id, Text: text, Submit: true}))
}

func (f *fixture) answer(keys string) {
	f.t.Helper()
	must(f.t, f.Send(f.ctx, Input{Text: keys, Answer: true}))
}

func (f *fixture) output() string {
	page, _ := f.Read(ReadOptions{MaxLines: 10000})
	return page.Output
}

// eventually waits for a fact outside the host, which sends no event for it.
func (f *fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	for pause := (backoff{limit: 20 * time.Millisecond}); !holds(); {
		if !pause.wait(f.ctx) {
			f.t.Fatalf("never saw %s\noutput: %q", what, tail(f.output(), 2000))
		}
	}
}

func (f *fixture) printed(text string) {
	f.t.Helper()
	f.eventually(text, func() bool { return strings.Contains(f.output(), text) })
}

func (f *fixture) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.work, name))
	return string(data)
}

func (f *fixture) touch(name string) {
	f.t.Helper()
	must(f.t, os.WriteFile(filepath.Join(f.work, name), nil, 0o600))
}

func (f *fixture) wantFile(name, want string) {
	f.t.Helper()
	f.eventually("all of "+name, func() bool { return len(f.file(name)) >= len(want) })
	if got := f.file(name); got != want {
		f.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func alive(pid int) bool {
	return slices.ContainsFunc(listProcesses(), func(p process) bool { return p.pid == pid })
}
