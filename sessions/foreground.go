package sessions

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// Foreground is an agent to run on the caller's own terminal or pipes. It is no
// session: nothing reads its screen or types for it, and no log is kept.
type Foreground struct {
	// Argv begins with the absolute path of the executable.
	Argv []string
	Cwd  string
	Env  []string
	// Secrets are as in Spec.
	Secrets []string
	// Timeout is zero for none.
	Timeout time.Duration
}

// Ending is how a Foreground ended. None of its processes is left.
type Ending struct {
	ExitCode *int `json:"exitCode,omitzero"`
	Signal   *int `json:"signal,omitzero"`
	TimedOut bool `json:"timedOut,omitzero"`
	// Interrupt is the signal with which a person ended it, or zero.
	Interrupt int `json:"interrupt,omitzero"`
	// LastOutput is the end of the output as plain redacted text.
	LastOutput string `json:"lastOutput,omitzero"`
	// StartError is set if the agent never ran.
	StartError *schemas.Error `json:"startError,omitzero"`
}

// The descriptors that a keeper inherits.
const (
	// lifelineFD brings the Foreground, and closes when the agent is to be ended.
	lifelineFD = 3 + iota
	endingFD
)

// Run runs the agent under a keeper: keeperArgv, which must run KeeperMain. The
// keeper ends all that the agent started, also when ctx ends or the caller is killed.
func (f Foreground) Run(ctx context.Context, keeperArgv []string, stdin io.Reader, stdout, stderr io.Writer) (Ending, error) {
	specSource, lifeline, err := os.Pipe()
	if err != nil {
		return Ending{}, err
	}
	defer lifeline.Close()
	endings, endingSink, err := os.Pipe()
	if err != nil {
		return Ending{}, errors.Join(err, specSource.Close())
	}
	defer endings.Close()
	order := keeperOrder{Foreground: f, Identity: NewHandle("").Instance}
	keeper := exec.Command(keeperArgv[0], keeperArgv[1:]...)
	// By this marker, Inside knows the orphans that the keeper adopts.
	keeper.Env = append(os.Environ(), hostMarker+"="+order.Identity)
	keeper.Stdin, keeper.Stdout, keeper.Stderr = stdin, stdout, stderr
	err = platform.StartWith(keeper, specSource, endingSink)
	if err := errors.Join(err, specSource.Close(), endingSink.Close()); err != nil {
		return Ending{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = lifeline.Close() })()
	_ = gob.NewEncoder(lifeline).Encode(order) // A keeper that did not get it gives no ending.
	data, _ := io.ReadAll(endings)
	waitErr := keeper.Wait()
	var ending Ending
	if schemas.Unmarshal(data, &ending) != nil {
		killAll(context.Background(), func() []int { return sessionProcesses(order.Identity, spawnRecord{}) })
		return ending, schemas.Errorf(schemas.CodeAgentRuntimeError, "the process that watched the agent was lost: %v", waitErr).WithHint("launch the agent again")
	}
	return ending, nil
}

type keeperOrder struct {
	Foreground
	// Identity marks the agent's processes.
	Identity string
}

// KeeperMain runs a Foreground, in a process that its Run spawned, and returns its
// exit code. daemon gives the process ID of a folder's daemon, or 0: that one is
// spared with all under it, even if a command of the agent's started it.
func KeeperMain(daemon func(dir string) int) int {
	lifeline, endings := platform.Inherited(lifelineFD), platform.Inherited(endingFD)
	interrupts := make(chan os.Signal, 2)
	catchKeeperSignals(interrupts)
	var order keeperOrder
	if gob.NewDecoder(lifeline).Decode(&order) != nil {
		fmt.Fprintln(os.Stderr, "a keeper is started by \"launch\", not by hand")
		return 2
	}
	go func() { // Lives as long as the keeper.
		_, _ = io.Copy(io.Discard, lifeline)
		interrupts <- syscall.SIGTERM
	}()
	relay := newRelay(slices.Concat(order.Env, order.Secrets))
	ending := order.keep(relay, interrupts, daemon)
	relay.restore()
	data, _ := schemas.Marshal(ending)
	_, _ = endings.Write(data)
	return 0
}

func (o keeperOrder) command() *exec.Cmd {
	return &exec.Cmd{Path: o.Argv[0], Args: o.Argv, Dir: o.Cwd, Env: append(slices.Clone(o.Env), agentMarker+"="+o.Identity)}
}

// await waits for the agent's end, or for a reason to end it, which it returns.
func (f Foreground) await(ended <-chan struct{}, interrupts <-chan os.Signal) Ending {
	var overdue <-chan time.Time
	if f.Timeout > 0 {
		overdue = time.After(f.Timeout)
	}
	select {
	case <-ended:
		return Ending{}
	case <-overdue:
		return Ending{TimedOut: true}
	case received := <-interrupts:
		return Ending{Interrupt: int(received.(syscall.Signal))}
	}
}

func (f Foreground) notStarted(cause error) Ending {
	failure := schemas.Errorf(schemas.CodeSpawnFailed, "%q could not be started in %q: %v", f.Argv[0], f.Cwd, cause)
	return Ending{StartError: failure.WithHint("check that the command runs there in a terminal")}
}
