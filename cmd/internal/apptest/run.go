//go:build unix

package apptest

import (
	"bufio"
	"bytes"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Result is how a process ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Process is a command that runs beside the test.
type Process struct {
	Cmd            *exec.Cmd
	repo           *Repo
	stdout, stderr bytes.Buffer
	wait           func() bool
}

// Command prepares a program from Bin to run in r.
func (r *Repo) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(r.Bin, program), args...)
	cmd.Dir, cmd.Env = r.Root, r.Env
	return cmd
}

// Launch starts cmd, keeping whichever of its outputs is not set.
func (r *Repo) Launch(cmd *exec.Cmd) *Process {
	r.T.Helper()
	p := &Process{Cmd: cmd, repo: r}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.WaitDelay = Patience
	r.Must(cmd.Start())
	p.wait = sync.OnceValue(func() bool {
		overdue := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		return overdue.Stop()
	})
	r.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		p.wait()
	})
	return p
}

// Wait returns once the process has ended.
func (p *Process) Wait() Result {
	p.repo.T.Helper()
	if !p.wait() {
		p.repo.T.Errorf("%v did not end in %s: %s%s", p.Cmd.Args[1:], Patience, &p.stdout, &p.stderr)
	}
	return Result{Code: p.Cmd.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.stderr.String()}
}

// Start runs coordinate-agents beside the test.
func (r *Repo) Start(args ...string) *Process {
	r.T.Helper()
	return r.Launch(r.Command("coordinate-agents", args...))
}

// Run runs coordinate-agents to its end.
func (r *Repo) Run(args ...string) Result {
	r.T.Helper()
	return r.Start(args...).Wait()
}

// Envelope is what every JSON answer has.
type Envelope struct {
	OK      bool           `json:"ok"`
	Command string         `json:"command"`
	Root    string         `json:"root"`
	Error   *schemas.Error `json:"error"`
}

// Decode reads a --json answer, as an envelope and as a T.
func Decode[T any](r *Repo, result Result) (envelope Envelope, value T) {
	r.T.Helper()
	data := []byte(result.Stdout)
	if err := schemas.Unmarshal(data, &envelope); err != nil {
		r.T.Fatalf("stdout is not one envelope (%v): %s\nstderr: %s", err, result.Stdout, result.Stderr)
	}
	if envelope.OK != (result.Code == 0) || envelope.OK != (envelope.Error == nil) {
		r.T.Errorf("exit code %d does not go with %s", result.Code, result.Stdout)
	}
	r.checkSchema(envelope, data)
	r.Must(schemas.Unmarshal(data, &value))
	return envelope, value
}

// withJSON adds --json, before any words that are passed on as they are.
func withJSON(args []string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return slices.Insert(slices.Clone(args), end, "--json")
}

// Get runs a command with --json, requires success, and returns its result.
func Get[T any](r *Repo, args ...string) T {
	r.T.Helper()
	envelope, value := Decode[T](r, r.Run(withJSON(args)...))
	if !envelope.OK {
		r.T.Fatalf("%s: %+v", strings.Join(args, " "), *envelope.Error)
	}
	return value
}

// Do is Get for a command whose result does not matter.
func (r *Repo) Do(args ...string) {
	r.T.Helper()
	Get[api.None](r, args...)
}

// Fails runs a command with --json, requires an error with that code and with a
// hint, and returns it.
func (r *Repo) Fails(code schemas.Code, args ...string) *schemas.Error {
	r.T.Helper()
	result := r.Run(withJSON(args)...)
	envelope, _ := Decode[api.None](r, result)
	if envelope.OK || envelope.Error.Code != code || envelope.Error.Hint == "" {
		r.T.Fatalf("%s: want %s with a hint, got %s", strings.Join(args, " "), code, result.Stdout)
	}
	return envelope.Error
}

// Events returns the whole journal, or what the given flags of "journal tail" pick.
func (r *Repo) Events(filters ...string) []schemas.Event {
	r.T.Helper()
	return Get[api.JournalTailResult](r, append([]string{"journal", "tail", "--after", "0", "--limit", "10000"}, filters...)...).Events
}

// Await returns the first event, past or future, that matches.
func (r *Repo) Await(matches func(schemas.Event) bool) schemas.Event {
	r.T.Helper()
	cmd := r.Command("coordinate-agents", "journal", "tail", "--after", "0", "--follow", "--json")
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	p := r.Launch(cmd)
	overdue := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	defer func() {
		overdue.Stop()
		_ = cmd.Process.Kill()
		p.wait()
	}()
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadBytes('\n')
		var event schemas.Event
		if err != nil || schemas.Unmarshal(line, &event) != nil {
			r.T.Fatalf("the awaited event did not come: %v %s", err, line)
		}
		if matches(event) {
			return event
		}
	}
}

// checkers maps a result's type to the shape.Checker of its envelopes.
var checkers sync.Map

// checkSchema requires the envelope to fit the schema of the command that it names.
func (r *Repo) checkSchema(envelope Envelope, data []byte) {
	r.T.Helper()
	if envelope.Command == "" {
		r.T.Errorf("no command in %s", data)
	}
	result := resultOf(envelope.Command)
	checker, known := checkers.Load(result)
	if !known {
		made, err := shape.NewChecker(shape.Envelope(result))
		r.Must(err)
		checker, _ = checkers.LoadOrStore(result, made)
	}
	if err := checker.(shape.Checker).Check(data); err != nil && !r.OlderRelease {
		r.T.Errorf("the answer of %s does not fit its schema: %.2000v\n%.4000s", envelope.Command, err, data)
	}
}

// resultOf gives None for a command with no declared result, such as one that could not be parsed.
func resultOf(command string) reflect.Type {
	switch command {
	case wire.DaemonStatus, wire.DaemonStop:
		return reflect.TypeFor[api.DaemonResult]()
	case "install", "update", "uninstall":
		return reflect.TypeFor[api.InstallResult]()
	case "agent.discover":
		command = "setup"
	}
	if op := commands.Find(command); op != nil {
		return op.Output
	}
	return reflect.TypeFor[api.None]()
}
