package acp

import (
	"os/exec"

	"coordinate-agents/adapters/platform"
)

// startApart leaves the job open, so that it ends with this process.
func startApart(cmd *exec.Cmd) (kill func() error, err error) {
	job, err := platform.NewJob(false)
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = platform.Hidden()
	return job.Kill, job.Start(cmd)
}
