package sessions

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/sessions/redact"
)

// catchKeeperSignals leaves Ctrl-C to the agent, which shares the console.
func catchKeeperSignals(interrupts chan<- os.Signal) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	signal.Notify(interrupts, syscall.SIGTERM)
}

// keep runs the agent in a job that a daemon leaves as it starts, so none has to be spared.
func keep(order keeperOrder, interrupts <-chan os.Signal, _ func(string) int) (ending Ending) {
	f := order.Foreground
	cmd := &exec.Cmd{Path: f.Argv[0], Args: f.Argv, Dir: f.Cwd, Env: append(slices.Clone(f.Env), agentMarker+"="+order.Identity)}
	relay := newRelay(slices.Concat(f.Env, f.Secrets))
	defer relay.restore()
	job, err := platform.NewJob(true)
	if err == nil {
		defer job.Close()
		err = relay.connect(cmd)
	}
	if err == nil {
		err = job.Start(cmd)
	}
	if err != nil {
		return f.notStarted(err)
	}
	ended := closedAfter(func() { _ = cmd.Wait() })

	var overdue <-chan time.Time
	if f.Timeout > 0 {
		overdue = time.After(f.Timeout)
	}
	select {
	case <-ended:
		job.Empties(leftoverGrace)
	case <-overdue:
		ending.TimedOut = true
	case received := <-interrupts:
		ending.Interrupt = int(received.(syscall.Signal))
	}
	cutShort := ending.TimedOut || ending.Interrupt != 0
	_ = job.Kill()
	<-ended
	ending.ExitCode, ending.LastOutput = new(cmd.ProcessState.ExitCode()), relay.drain(cutShort, interrupts)
	if windows.NTStatus(*ending.ExitCode) == windows.STATUS_CONTROL_C_EXIT {
		ending.Interrupt = int(syscall.SIGINT)
	}
	return ending
}

func newRelay(env []string) *relay {
	modes, _ := term.GetState(int(os.Stdin.Fd()))
	return &relay{modes: modes, redactor: redact.New(env)}
}

// connect gives cmd its streams. On a console the agent gets the console itself,
// whose keys and colours a second one in between would alter. No output is kept then.
func (r *relay) connect(cmd *exec.Cmd) error {
	if r.modes == nil || !term.IsTerminal(int(os.Stdout.Fd())) {
		return r.connectPipes(cmd)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return nil
}

// restore puts the keyboard back.
func (r *relay) restore() {
	if r.modes != nil {
		_ = term.Restore(int(os.Stdin.Fd()), r.modes)
	}
}
