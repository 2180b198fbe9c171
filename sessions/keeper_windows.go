package sessions

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"

	"coordinate-agents/adapters/platform"
)

// catchKeeperSignals leaves Ctrl-C to the agent, which shares the console.
func catchKeeperSignals(interrupts chan<- os.Signal) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	signal.Notify(interrupts, syscall.SIGTERM)
}

// keep runs the agent in a job that a daemon leaves as it starts, so none has to be spared.
func (o keeperOrder) keep(relay *relay, interrupts <-chan os.Signal, _ func(string) int) Ending {
	cmd := o.command()
	job, err := platform.NewJob(true)
	if err == nil {
		defer job.Close()
		err = relay.connect(cmd)
	}
	if err == nil {
		err = job.Start(cmd)
	}
	if err != nil {
		return o.notStarted(err)
	}
	ended := closedAfter(func() { _ = cmd.Wait() })
	ending := o.await(ended, interrupts)
	cutShort := ending.TimedOut || ending.Interrupt != 0
	if !cutShort {
		job.Empties(leftoverGrace)
	}
	_ = job.Kill()
	<-ended
	ending.ExitCode, ending.LastOutput = new(cmd.ProcessState.ExitCode()), relay.drain(cutShort, interrupts)
	if windows.NTStatus(*ending.ExitCode) == windows.STATUS_CONTROL_C_EXIT {
		ending.Interrupt = int(syscall.SIGINT)
	}
	return ending
}

// connectTerminal gives cmd the console itself, whose keys and colours a second
// one in between would alter. No output is kept then.
func (r *relay) connectTerminal(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return nil
}
