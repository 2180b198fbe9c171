package checks

import (
	_ "embed" // for sitecustomize
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
)

//go:embed sitecustomize.py
var sitecustomize string

// isVenv reports whether dir is a Python environment.
func isVenv(dir string) bool { return dir != "" && project(dir).has("pyvenv.cfg") }

func venvPrograms(venv string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(venv, "Scripts")
	}
	return filepath.Join(venv, "bin")
}

// ownVenv returns the worktree's own Python environment, or "".
func (s Site) ownVenv(env []string) string {
	for _, venv := range []string{
		adapters.Getenv(env, "VIRTUAL_ENV"),
		filepath.Join(s.Dir, ".venv"), filepath.Join(s.Dir, "venv"), filepath.Join(s.Worktree, ".venv"), filepath.Join(s.Worktree, "venv"),
	} {
		if platform.Inside(s.Worktree, venv) && isVenv(venv) {
			return venv
		}
	}
	return ""
}

// withPython activates the worktree's own environment, if it has one. Any other may have
// an editable install of another copy, so every Python is made to load sitecustomize.py.
func (s Site) withPython(env []string) []string {
	if venv := s.ownVenv(env); venv != "" {
		s.moveScripts(venvPrograms(venv))
		env = prepend(append(env, "VIRTUAL_ENV="+venv), "PATH", venvPrograms(venv))
	}
	dir := filepath.Join(s.Temporary, ".python")
	_ = writeProgram(filepath.Join(dir, "places"), strings.Join(append([]string{s.Worktree}, s.Copies...), "\x00"))
	_ = writeProgram(filepath.Join(dir, "sitecustomize.py"), sitecustomize)
	return prepend(env, "PYTHONPATH", dir)
}

// moveScripts mends the scripts of an environment that was copied in, which name the original's Python.
func (s Site) moveScripts(bin string) {
	root, err := os.OpenRoot(s.Worktree)
	if err != nil {
		return
	}
	defer root.Close()
	place, _ := filepath.Rel(s.Worktree, bin)
	entries, _ := os.ReadDir(bin)
	for _, entry := range entries {
		if text := project(bin).read(entry.Name()); entry.Type().IsRegular() && s.Move(text) != text {
			_ = root.WriteFile(filepath.Join(place, entry.Name()), []byte(s.Move(text)), 0o700)
		}
	}
}

// WithEmptyVenv stands in for an environment of another copy that the caller has on PATH,
// unless the worktree has its own. The stand-in has the same Python and the same
// editable installs, which sitecustomize.py moves, and none of the other packages.
func (s Site) WithEmptyVenv(env, caller []string) []string {
	for _, bin := range filepath.SplitList(adapters.Getenv(caller, "PATH")) {
		if original := filepath.Dir(bin); s.ownVenv(env) == "" && isVenv(original) && s.MovePath(bin) != bin {
			venv := filepath.Join(s.Temporary, ".venv")
			s.copyVenvFrame(original, venv)
			return prepend(append(env, "VIRTUAL_ENV="+venv), "PATH", venvPrograms(venv))
		}
	}
	return env
}

// copyVenvFrame does what it can: what is left out makes the check fail, and never pass.
func (s Site) copyVenvFrame(from, to string) {
	files := os.DirFS(from)
	for _, name := range globAll(files, "pyvenv.cfg", "lib/*/site-packages/*.pth", "lib/*/site-packages/*editable*.py") {
		if text := project(from).read(name); name == "pyvenv.cfg" || strings.Contains(name, "editable") || !strings.HasPrefix(text, "import ") {
			_ = writeProgram(filepath.Join(to, name), text)
		}
	}
	_ = os.MkdirAll(venvPrograms(to), 0o700)
	for _, name := range globAll(files, "bin/python*") {
		if python := platform.RealPath(filepath.Join(from, name)); s.Move(python) == python {
			_ = os.Symlink(python, filepath.Join(to, name))
		}
	}
}
