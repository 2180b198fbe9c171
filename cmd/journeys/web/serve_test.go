//go:build unix

package web_test

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestPrintsOneEnvelopeAndServesUntilInterrupted(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	tokens := map[string]bool{}
	for _, args := range [][]string{{"web"}, {"web", "--json"}, {"inspector", "--port", "0"}, {"inspector", "--json"}} {
		s := site{r.Serve(append(args, "--no-open")...), r}
		envelope, _ := apptest.Decode[api.None](r, apptest.Result{Stdout: s.Line})
		apptest.Same(t, "the envelope", envelope, apptest.Envelope{OK: true, Command: args[0], Root: r.Root})
		if !regexp.MustCompile(`^http://127\.0\.0\.1:\d+/\?token=\w{22,}$`).MatchString(s.URL) || tokens[s.Token] {
			t.Errorf("%q is no loopback address with a new token", s.URL)
		}
		tokens[s.Token] = true
		// Neither holds the server up.
		s.listen("")
		s.attach(openShell(r), "")
		r.Must(s.Cmd.Process.Signal(os.Interrupt))
		if ended := s.Wait(); ended.Code != 0 {
			t.Errorf("%v ended with %+v", args, ended)
		}
	}
	live := apptest.Get[api.SessionListResult](r, "session", "list").Sessions
	if len(live) != 1 || !live[0].State.Live() {
		t.Errorf("the agent did not outlive the servers: %+v", live)
	}
}

func TestPortsThatCannotBeServed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	r.Must(err)
	port := strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)
	refusal := r.Fails(schemas.CodeInvalidArgument, "web", "--no-open", "--port", port)
	apptest.Contains(t, "the refusal", refusal.Message+refusal.Hint, port, "in use", "--port")
	for _, bad := range []string{"--port=-1", "--port=65536", "--port=eighty"} {
		_ = r.Fails(schemas.CodeInvalidArgument, "inspector", "--no-open", bad)
	}
	r.Must(taken.Close())
	apptest.Same(t, "the origin", r.Serve("web", "--no-open", "--port", port).Origin, "http://127.0.0.1:"+port)
}

func TestNeedsARepository(t *testing.T) {
	t.Parallel()
	_ = apptest.Empty(t, "plain").Fails(schemas.CodeNotARepository, "inspector", "--no-open")
}

// Other users can read a command line, so the browser's holds no lasting token.
func TestTheBrowserIsGivenATicketThatWorksOnce(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	opened := filepath.Join(r.Scratch, "opened")
	for _, opener := range []string{"xdg-open", "open"} {
		r.Write(filepath.Join(r.Bin, opener), "#!/bin/sh\necho \"$1\" > \"$SCRATCH/opening\"; mv \"$SCRATCH/opening\" \"$SCRATCH/opened\"\n")
	}
	s := site{r.Serve("web"), r}
	if !apptest.Eventually(func() bool { return r.Exists(opened) }) {
		t.Fatal("no browser was opened")
	}
	path, ours := strings.CutPrefix(strings.TrimSpace(r.Read(opened)), s.Origin)
	if !ours || strings.Contains(path, s.Token) {
		t.Fatalf("the browser was given %s", r.Read(opened))
	}
	first := s.Send(http.MethodGet, path, "", noBearer)
	apptest.Same(t, "the first visit", first.Status, http.StatusOK)
	apptest.Contains(t, "its page", first.Body, s.Token)
	s.refused("the second visit", s.Send(http.MethodGet, path, "", noBearer), http.StatusUnauthorized, schemas.CodeTokenRequired)
}

func TestDemoStaysInTheWorkspaceUntilInterrupted(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "anywhere")
	told := r.Write(filepath.Join(r.Scratch, "told"), "")
	stderr, err := os.OpenFile(told, os.O_WRONLY, 0)
	r.Must(err)
	defer stderr.Close()
	cmd := r.Command("coordinate-agents", "demo", "--web", "--no-open", "--json")
	cmd.Stderr = stderr
	demo := r.Launch(cmd)
	var address []string
	if !apptest.Eventually(func() bool {
		address = regexp.MustCompile(`stays at (\S+)#/graphs/(\S+)\n`).FindStringSubmatch(r.Read(told))
		return address != nil || !apptest.Alive(cmd.Process.Pid)
	}) || address == nil {
		t.Fatalf("the demo did not stay: %s", r.Read(told))
	}
	s := site{demo.At(address[1]), r}
	apptest.Same(t, "the graph", get[api.GraphStatusResult](s, "/api/graphs/"+address[2]).Graph.State, schemas.GraphApproved)
	// A page that is still open must not bring the daemon back.
	s.listen("")
	r.Must(cmd.Process.Signal(os.Interrupt))
	ended := demo.Wait()
	left, _ := filepath.Glob(filepath.Join(r.Scratch, "coordinate-agents-demo-*"))
	if ended.Code != 0 || left != nil {
		t.Errorf("the demo ended with %+v, and left %v", ended, left)
	}
}
