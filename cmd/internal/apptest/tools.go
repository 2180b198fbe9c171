//go:build unix

package apptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// NeedNode puts the machine's Node on PATH.
func (r *Repo) NeedNode() *Repo { return r.needInterpreter("node", "-p", "process.execPath") }

// NeedPython does so for Python.
func (r *Repo) NeedPython() *Repo {
	return r.needInterpreter("python3", "-c", "import sys; print(sys.executable)")
}

// needInterpreter asks an interpreter where it is, since a version manager's shim needs the real home.
func (r *Repo) needInterpreter(name string, args ...string) *Repo {
	r.T.Helper()
	path, err := exec.Command(name, args...).Output()
	r.Must(err)
	r.Must(os.Symlink(strings.TrimSpace(string(path)), filepath.Join(r.Bin, name)))
	return r
}

// Sh runs a script that has to succeed, and returns its output.
func (r *Repo) Sh(script string) string {
	r.T.Helper()
	result := r.Launch(r.Command("sh", "-ec", script)).Wait()
	if result.Code != 0 {
		r.T.Fatalf("%s: exit %d: %s%s", script, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Follow runs the first command that a hint suggests, up to a semicolon.
func (r *Repo) Follow(hint string) {
	r.T.Helper()
	_, command, found := strings.Cut(hint, ": ")
	command, _, _ = strings.Cut(command, "; ")
	if !found {
		r.T.Fatalf("no command in %q", hint)
	}
	r.Sh(command)
}
