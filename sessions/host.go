package sessions

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

const (
	// hostGCPercent keeps the heap small, as there is a host for every session.
	hostGCPercent = 50
	// closeTimeoutOwn is the time-out of a close that the host itself decides on.
	closeTimeoutOwn = 2 * time.Second
	// leftoverGrace is what an ended agent's leftover processes get between TERM and KILL.
	leftoverGrace = 500 * time.Millisecond
)

// host is the process that owns one session.
type host struct {
	Host
	spec     Spec
	terminal *terminal
	board    *board
	family   *family
	agent    *child
	// submitted is signalled when the agent was given input.
	submitted chan struct{}
	// closes holds the first request to close.
	closes chan closeRequest
	// starting lets one daemon starter run at a time.
	starting sync.Mutex
	// listener is replaced only by watchFiles, and closed after watchFiles has returned.
	listener net.Listener
	// slots bounds the connections, and serving waits for them.
	slots   chan struct{}
	serving sync.WaitGroup
}

type closeRequest struct {
	graceful bool
	timeout  time.Duration
	// asked is false where a signal to the host, not Close, ends the session.
	asked bool
}

// HostMain runs a session's host, in a process that Start spawned, and returns its exit code.
func HostMain() int {
	debug.SetGCPercent(hostGCPercent)
	if os.Getenv(hostMarker) == "" {
		fmt.Fprintln(os.Stderr, "a session host is started by the daemon, not by hand")
		return 2
	}
	terminations := prepareHostProcess()
	var given handover
	if err := gob.NewDecoder(os.Stdin).Decode(&given); err != nil {
		fmt.Fprintln(os.Stderr, "the starter went away before it said what to run:", err)
		return 1
	}
	h := &host{
		Host: given.Host, spec: given.Spec,
		submitted: make(chan struct{}, 1), closes: make(chan closeRequest, 1), slots: make(chan struct{}, connectionsMax),
	}
	result := platform.Inherited(resultFD)
	if failure := h.startAgent(); failure != nil {
		// A folder without a spawn record proves that no agent ran.
		_ = os.Remove(filepath.Join(h.Dir, spawnFile))
		_ = os.Remove(h.Handle.Socket)
		dropReserve(h.Dir)
		_ = writeMessage(result, reply{Error: failure})
		return 1
	}
	status, _ := h.status()
	_ = writeMessage(result, reply{Status: status}) // The starter may be dead.
	_ = result.Close()
	h.run(terminations)
	return 0
}

// startAgent opens the terminal, and spawns the agent in it.
func (h *host) startAgent() *schemas.Error {
	adapter, err := adapters.Find(cmp.Or(h.spec.Adapter, adapters.GenericID))
	if err != nil {
		return schemas.AsError(err)
	}
	if h.listener, err = inheritListener(h.Handle.Socket); err != nil {
		return startFailed(err)
	}
	reserveForExit(h.Dir)
	pty, err := openPTY()
	if err == nil {
		err = markSpawn(h.Dir)
	}
	if err != nil {
		return startFailed(err)
	}
	h.terminal = newTerminal(pty, h.Dir, adapter, slices.Concat(h.spec.Env, h.spec.Secrets))
	h.family = newFamily(h.identity())
	cmd := &exec.Cmd{Path: h.spec.Command, Args: append([]string{h.spec.Command}, h.spec.Args...), Dir: h.spec.Cwd, Env: h.agentEnv()}
	if h.agent, err = h.family.spawnAgent(cmd, pty); err != nil {
		failure := schemas.Errorf(schemas.CodeSpawnFailed, "%q could not be started in %q: %v", h.spec.Command, h.spec.Cwd, err)
		failure.ResolvedCommand = h.spec.Command
		return failure.Because(schemas.Cause{Kind: schemas.CauseAgentNotStarted})
	}
	// Without this record, the markers still find the session's processes.
	_ = writeRecord(h.Dir, spawnFile, spawnRecord{HostPID: os.Getpid(), PID: h.agent.pid, Birth: h.agent.birth}, false)
	h.board = newBoard(Status{State: schemas.SessionRunning, PID: h.agent.pid, HostPID: os.Getpid(), LastActivity: time.Now()})
	if h.spec.FirstInput != nil {
		_ = h.board.enqueue(*h.spec.FirstInput) // The queue is empty, and has room for any prompt.
	}
	return nil
}

// agentEnv describes our terminal instead of the client's. Of two entries for one name, the last stays.
func (h *host) agentEnv() []string {
	env := withoutVariables(h.spec.Env, hostMarker, "COLUMNS", "LINES", "TMUX", "TMUX_PANE", "STY")
	env = append(env, "TERM=xterm-256color", agentMarker+"="+h.identity())
	if h.spec.Cwd != "" {
		env = append(env, "PWD="+h.spec.Cwd)
	}
	return env
}

// status is the board's current one, with the time of the last activity.
func (h *host) status() (status Status, changed <-chan struct{}) {
	status, changed = h.board.current()
	status.LastActivity = latest(status.LastActivity, h.terminal.lastActivity())
	return status, changed
}

// run serves the session to its end. The final status is published only when no
// process is left, the log is whole and the exit record is written.
func (h *host) run(terminations <-chan os.Signal) {
	ctx, stop := context.WithCancel(context.Background())
	typist := &typist{terminal: h.terminal, pressedAt: time.Now(), prompted: h.spec.Prompted}
	var workers sync.WaitGroup
	go h.terminal.pump() // terminal.close waits for it.
	workers.Go(func() { h.monitor(ctx) })
	workers.Go(func() { h.terminal.answerQueries(ctx) })
	workers.Go(func() { h.serveInputs(ctx, h.board.texts, typist.deliver) })
	workers.Go(func() { h.serveInputs(ctx, h.board.answers, h.terminal.typeAnswer) })
	h.accept(ctx)
	workers.Go(func() { h.watchFiles(ctx) })

	request := closeRequest{timeout: leftoverGrace}
	select {
	case <-h.agent.ended:
	case <-terminations:
		request.timeout = closeTimeoutOwn
	case request = <-h.closes:
		request.asked = request.asked && !h.agent.hasEnded()
	}
	h.board.refuseInput()
	stop()
	workers.Wait()
	if request.graceful {
		request.timeout -= h.interrupt(request.timeout / 2)
	}
	h.family.end(request.timeout)
	h.terminal.close()
	final := h.finalStatus(request.asked)
	if err := writeExit(h.Dir, final); err != nil {
		fmt.Fprintln(os.Stderr, "the exit record was not written:", err)
	}
	h.board.end(final)
	h.stopServing()
}

// interrupt presses Ctrl-C, and again for an agent that wants it twice. It returns the time that it took.
func (h *host) interrupt(limit time.Duration) time.Duration {
	const secondPressAfter = 250 * time.Millisecond
	began := time.Now()
	for _, until := range []time.Duration{min(secondPressAfter, limit), limit} {
		if !h.terminal.takesInterrupt() {
			return time.Since(began)
		}
		// A program that reads lines gets a signal, and one is enough.
		if until <= secondPressAfter || !h.terminal.pty.canonical() {
			_, _ = h.terminal.pty.tryWrite([]byte{0x03})
		}
		select {
		case <-h.agent.ended:
			return time.Since(began)
		case <-time.After(until - time.Since(began)):
		}
	}
	return limit
}

// takesInterrupt reports whether Ctrl-C is safe to press. A question may take it as
// "press any key", and so may an unknown program that reads keys and has no input box.
func (t *terminal) takesInterrupt() bool {
	seen := t.look()
	return seen.Activity != adapters.Blocked && (seen.Activity != adapters.Unknown || seen.bracketedPaste || t.pty.signals())
}

func (h *host) finalStatus(closed bool) Status {
	live, _ := h.status()
	final := Status{
		State: schemas.SessionFailed, Closed: closed,
		PID: live.PID, HostPID: live.HostPID, LastActivity: live.LastActivity, Deliveries: live.Deliveries,
	}
	if h.agent.hasEnded() {
		final.ExitCode, final.Signal = h.agent.exitCode, h.agent.signal
	}
	if closed || final.ExitCode != nil && *final.ExitCode == 0 {
		final.State = schemas.SessionExited
	}
	for i, delivery := range final.Deliveries {
		if delivery.State == schemas.DeliveryQueued {
			final.Deliveries[i] = schemas.Delivery{ID: delivery.ID, State: schemas.DeliveryFailed, Reason: "the session ended before the agent took it"}
		}
	}
	final.LastOutput = lastOutput(h.Dir, h.terminal.redactor)
	return final
}
