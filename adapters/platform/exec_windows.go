package platform

import (
	"errors"
	"os"
	"os/exec"
)

// Become is RunInPlace, since Windows cannot replace a process.
func Become(program string, args, env []string) (code int, err error) {
	return RunInPlace(program, args, env)
}

// RunInPlace runs program with this process's files, and returns its exit code.
func RunInPlace(program string, args, env []string) (code int, err error) {
	cmd := exec.Command(program, args...)
	cmd.Env = env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return exit.ExitCode(), nil
	}
	return 0, err
}
