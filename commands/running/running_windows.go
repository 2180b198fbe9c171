package running

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"coordinate-agents/adapters/platform"
)

// Note stands for one running program.
//
// Each program runs in a job object. One that has a marker ends with the daemon, and
// needs no note. Any other may finish: its note is an empty file that names its job.
type Note struct {
	job  *platform.Job
	path string
}

// Start starts cmd with no terminal, in a job of its own, and notes it in dir, if
// that exists. Unless variable is empty, it is set in cmd's environment as the
// marker. The caller waits for cmd, and then removes the note.
func Start(cmd *exec.Cmd, dir, variable string) (note *Note, err error) {
	note = &Note{}
	path := filepath.Join(dir, rand.Text())
	if variable != "" {
		cmd.Env = append(cmd.Env, variable+"="+identity(path))
		note.job, err = platform.NewJob(false)
	} else {
		note.job, err = platform.NamedJob(identity(path))
		if err == nil && dir != "" && os.WriteFile(path, nil, 0o600) == nil {
			note.path = path
		}
	}
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = platform.Hidden()
	if cmd.Cancel != nil {
		cmd.Cancel = note.job.Kill
	}
	if err := note.job.Start(cmd); err != nil {
		note.Remove()
		return nil, err
	}
	return note, nil
}

// End kills the program and all that it started.
func (n *Note) End() { _ = n.job.Kill() }

// Remove drops the note. What is left of a program with a marker ends.
func (n *Note) Remove() {
	n.job.Close()
	if n.path != "" {
		_ = os.Remove(n.path)
	}
}

func endLeftover(path string, patience time.Duration) {
	job, err := platform.NamedJob(identity(path))
	if err != nil {
		return
	}
	note := &Note{job: job, path: path}
	defer note.Remove()
	if !job.Empties(patience) {
		note.End()
	}
}
