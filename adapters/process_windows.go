package adapters

import (
	"cmp"
	"errors"
	"os/exec"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/adapters/platform/wincmd"
)

func executable(path string) bool { return wincmd.IsProgram(path) }

// RunIsolated runs cmd, which has a context, with no terminal and in a job that ends with it.
func RunIsolated(cmd *exec.Cmd) error {
	job, err := platform.NewJob(false)
	if err != nil {
		return err
	}
	defer job.Close()
	cmd.WaitDelay = cmp.Or(cmd.WaitDelay, pipeGrace)
	cmd.SysProcAttr = platform.Hidden()
	cmd.Cancel = job.Kill
	if err := job.Start(cmd); err != nil {
		return err
	}
	err = cmd.Wait()
	_ = job.Kill() // The job is usually empty.
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
