package platform

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// RunInPlace is Become for a caller that has more to do afterwards: program gets
// this process's files and signals, and code is what a shell would make of its end.
func RunInPlace(program string, args, env []string) (code int, err error) {
	cmd := exec.Command(program, args...)
	cmd.Env = env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = cmd.Process.Signal(received) // On Windows, the console has told the program itself.
		}
	}()
	exit, exited := errors.AsType[*exec.ExitError](cmd.Wait())
	if !exited {
		return 0, nil
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}
