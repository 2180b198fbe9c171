package sessions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

const (
	// statusPatience is how long Status waits before it goes by the folder.
	statusPatience = 2 * time.Second
	// callPatience is how long a living host may take to take a request.
	callPatience = 15 * time.Second
	// closePatience is how long a host may overrun the time-out of Close before it is killed.
	closePatience = 3 * time.Second
	// redialMax paces attempts on a living host whose socket is missing.
	redialMax = 250 * time.Millisecond
)

// Watch calls onChange with the live status, and again whenever the state, the
// question or a delivery changes. It returns the final status, however long ago
// the session ended. For a lost host it first ends the processes left behind.
// The host of a copied folder counts as lost, and is left alone.
// It fails only when ctx ends. Call it after Start has returned or died.
func (h Host) Watch(ctx context.Context, onChange func(Status)) (Status, error) {
	for pause := (backoff{limit: redialMax}); ; {
		if final, err := h.follow(ctx, onChange); err == nil {
			return final, nil
		}
		if status := h.recorded(); !status.State.Live() {
			return h.cleanUpIfLost(ctx, status)
		}
		if !pause.wait(ctx) {
			return Status{}, ctx.Err()
		}
	}
}

// follow is Watch for as long as one connection lasts.
func (h Host) follow(ctx context.Context, onChange func(Status)) (Status, error) {
	conn, hangUp, err := h.dial(ctx, request{Operation: opWatch})
	if err != nil {
		return Status{}, err
	}
	defer hangUp()
	for replies := newMessageReader(conn); ; {
		var update reply
		if err := replies.read(&update); err != nil || !update.Status.State.Live() {
			return update.Status, err
		}
		if onChange != nil {
			onChange(update.Status)
		}
	}
}

// Status asks once, and changes nothing. A living host that does not answer counts as running.
func (h Host) Status(ctx context.Context) (Status, error) {
	if answer, err := h.call(ctx, request{Operation: opStatus}, statusPatience); err == nil {
		return answer.Status, nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return Status{}, ctx.Err()
	}
	return h.recorded(), nil
}

// recorded gives the status that the folder proves.
func (h Host) recorded() Status {
	// The lock is tried first, because a host writes its exit record before it unlocks.
	alive := InUse(h.Dir) && !h.copied()
	if final, err := readRecord[Status](h.Dir, exitFile); err == nil {
		return final
	}
	spawn, err := h.spawned()
	status := Status{PID: spawn.PID, HostPID: spawn.HostPID, LastActivity: lastWritten(h.Dir)}
	switch {
	case !alive:
		status.State, status.Lost = schemas.SessionFailed, true
		status.NeverStarted = errors.Is(err, fs.ErrNotExist)
		status.LastOutput = lastOutput(h.Dir, redact.New(nil))
	case spawn.PID == 0:
		status.State = schemas.SessionStarting
	default:
		status.State = schemas.SessionRunning
	}
	return status
}

// cleanUpIfLost kills the processes and removes the files that a lost host left behind.
func (h Host) cleanUpIfLost(ctx context.Context, final Status) (Status, error) {
	if !final.Lost {
		return final, nil
	}
	spawn, _ := h.spawned()
	killAll(ctx, func() []int { return sessionProcesses(h.identity(), spawn) })
	h.removeSocket()
	dropReserve(h.Dir)
	return final, ctx.Err()
}

// Send queues an input. Its outcome appears in Status.Deliveries.
func (h Host) Send(ctx context.Context, in Input) error {
	if err := schemas.CheckText("the input", in.Text, inputBytesMax); err != nil {
		return err
	}
	if in.ID == "" {
		in.ID = rand.Text() // A request may be sent twice.
	}
	message := request{Operation: opSend, Input: in}
	if in.Answer {
		message.Input.Text, message.Keys = "", []byte(in.Text)
	} else {
		message.Input.Text = strings.ToValidUTF8(in.Text, "\uFFFD")
	}
	_, err := h.retry(ctx, message, callPatience)
	return err
}

// retry repeats a request that is safe to repeat until the host answers or is found gone.
func (h Host) retry(ctx context.Context, message request, patience time.Duration) (Status, error) {
	attempts, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := (backoff{limit: redialMax}); ; {
		answer, err := h.call(attempts, message, patience)
		switch {
		case err == nil && answer.Error != nil:
			return Status{}, answer.Error
		case err == nil:
			return answer.Status, nil
		case !h.recorded().State.Live():
			return Status{}, errEnded()
		case !pause.wait(attempts):
			return Status{}, cmp.Or[error](ctx.Err(), errUnreachable())
		}
	}
}

func errEnded() *schemas.Error {
	return schemas.Errorf(schemas.CodeSessionNotHealthy, "the session has ended").WithHint("read its last output, then open a new session")
}

// Close ends the agent and all that it started, and returns the final status.
// A graceful close begins with Ctrl-C. HUP and TERM follow, and KILL once
// timeout has passed. On a session that has ended it changes nothing.
func (h Host) Close(ctx context.Context, graceful bool, timeout time.Duration) (Status, error) {
	message := request{Operation: opClose, Graceful: graceful, TimeoutMs: timeout.Milliseconds()}
	h.signalHost(continueSignal)
	if final, err := h.retry(ctx, message, timeout+closePatience); err == nil {
		return final, nil
	}
	if status := h.recorded(); !status.State.Live() {
		return h.cleanUpIfLost(ctx, status)
	}
	return h.closeByForce(ctx)
}

// hostPID returns the host's process ID, or 0 unless that process is this host. No signal goes to 0.
func (h Host) hostPID() int {
	spawn, _ := h.spawned()
	if spawn.HostPID == 0 || !hasVariable(spawn.HostPID, hostMarker+"="+h.identity()) {
		return 0
	}
	return spawn.HostPID
}

func (h Host) signalHost(signal signalNumber) { signalAll([]int{h.hostPID()}, signal) }

// closeByForce kills a host that does not answer, with all its processes, and writes its exit record.
func (h Host) closeByForce(ctx context.Context) (Status, error) {
	if err := ctx.Err(); err != nil {
		return Status{}, err
	}
	spawn, _ := h.spawned()
	pid := h.hostPID()
	signalAll([]int{pid}, stopSignal)
	gone := killAll(ctx, func() []int { return append(descendants(pid, 0), sessionProcesses(h.identity(), spawn)...) })
	status := h.recorded()
	if status.State.Live() && gone && pid != 0 {
		status.State, status.Closed = schemas.SessionExited, true
		status.Signal = new(int(killSignal))
		status.LastOutput = lastOutput(h.Dir, redact.New(nil))
		// The record goes first, so that no watcher takes the host for lost.
		_ = writeExit(h.Dir, status)
	}
	h.signalHost(killSignal)
	if status.State.Live() {
		return status, schemas.Errorf(schemas.CodeSessionCloseFailed, "the session's processes did not end").
			WithHint("close it again; a process that waits on a disk or belongs to another user cannot be ended")
	}
	h.removeSocket()
	return status, nil
}

// StartDaemon has the host of the session in dir run its Spec.StartDaemon, and
// waits for that command. What it starts is no part of the session.
func StartDaemon(ctx context.Context, dir string) error {
	h, err := Open(dir)
	if err != nil {
		return err
	}
	_, err = h.retry(ctx, request{Operation: opStartDaemon}, starterTimeout+callPatience)
	return err
}
