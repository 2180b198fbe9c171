package checks

import (
	_ "embed" // for sitecustomize
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// Site is where a command runs, and what it must not use in place of that.
// It needs no confinement, and so holds on every machine.
type Site struct {
	// Worktree holds the commit, and Dir is the folder in it where the command starts.
	Worktree, Dir string
	// Copies are the project's other working trees, the innermost first.
	Copies []string
	// Temporary is the command's own folder.
	Temporary string
}

// Move replaces each path into another copy that text holds with its counterpart in the worktree.
func (s Site) Move(text string) string {
	if !slices.ContainsFunc(s.Copies, func(top string) bool { return strings.Contains(text, top) }) {
		return text
	}
	// The worktree comes first, so that it is left alone where it lies inside a copy.
	tops := []string{regexp.QuoteMeta(s.Worktree)}
	for _, top := range s.Copies {
		tops = append(tops, regexp.QuoteMeta(top))
	}
	paths := regexp.MustCompile(`(^|[^\w.~-]|\B-[A-Za-z])(?:` + strings.Join(tops, "|") + `)($|[/\\:;,"'\s)])`)
	replacement := "${1}" + strings.ReplaceAll(s.Worktree, "$", "$$") + "${2}"
	// Neighbours in a list share the separator, so one pass moves only every other one.
	return paths.ReplaceAllString(paths.ReplaceAllString(text, replacement), replacement)
}

// MovePath is Move that also knows the paths which reach a copy through a link.
func (s Site) MovePath(text string) string {
	text = s.moveLinked(text)
	if !strings.ContainsAny(text, " =") {
		return text
	}
	return s.Move(regexp.MustCompile(`(^|[\s="'(])/[^\s:;,"'()]+`).ReplaceAllStringFunc(text, func(match string) string {
		start := strings.IndexByte(match, '/')
		return match[:start] + s.moveLinked(match[start:])
	}))
}

// moveLinked moves a text that is one whole path.
func (s Site) moveLinked(path string) string {
	if !filepath.IsAbs(path) || platform.Inside(s.Worktree, path) || s.Move(path) != path {
		return s.Move(path)
	}
	// A link that is the program itself, as a venv's python is, leads elsewhere.
	for _, resolved := range []string{filepath.Join(platform.RealPath(filepath.Dir(path)), filepath.Base(path)), platform.RealPath(path)} {
		if moved := s.Move(resolved); moved != resolved {
			return moved
		}
	}
	return path
}

// Environment gives the caller's variables, with every path into another copy moved.
func (s Site) Environment(caller []string) (env []string) {
	for _, entry := range caller {
		name, value, _ := strings.Cut(entry, "=")
		if leadsToCallersBuild(name) {
			continue
		}
		parts := strings.Split(value, string(os.PathListSeparator))
		for i, part := range parts {
			parts[i] = s.MovePath(part)
		}
		if name == "NODE_PATH" {
			parts = slices.DeleteFunc(parts, func(dir string) bool { return len(s.linksIn(dir)) > 0 })
		}
		env = append(env, name+"="+s.Move(strings.Join(parts, string(os.PathListSeparator))))
	}
	env = append(env, "PWD="+s.Dir, "TMPDIR="+s.Temporary, "TMP="+s.Temporary, "TEMP="+s.Temporary)
	return s.withPython(s.withLinkedPrograms(env))
}

// leadsToCallersBuild knows the variables of an "npm run" that started us, and
// those of a build folder that all copies would share.
func leadsToCallersBuild(name string) bool {
	return strings.HasPrefix(name, "npm_package_") || strings.HasPrefix(name, "npm_lifecycle_") ||
		slices.Contains([]string{"npm_config_local_prefix", "INIT_CWD", "OLDPWD", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"}, name)
}

// linksIn gives, for each link in dir that leads into another copy, its counterpart in the worktree.
func (s Site) linksIn(dir string) map[string]string {
	links := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type()&os.ModeSymlink != 0 && filepath.IsAbs(dir) {
			if moved := s.MovePath(path); moved != path {
				links[entry.Name()] = moved
			}
		}
	}
	return links
}

// withLinkedPrograms stands in for the programs on PATH that are links into another copy, as "npm link" makes.
func (s Site) withLinkedPrograms(env []string) []string {
	bin, made := filepath.Join(s.Temporary, ".linked"), false
	for _, dir := range slices.Backward(filepath.SplitList(adapters.Getenv(env, "PATH"))) {
		if slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir) {
			continue
		}
		for name, program := range s.linksIn(dir) {
			// A link would be passed over where the commit lacks the program.
			script := "#!/bin/sh\nexec " + schemas.ShellLine(program) + " \"$@\"\n"
			if writeProgram(filepath.Join(bin, name), script) == nil {
				made = true
			}
		}
	}
	if !made {
		return env
	}
	return prepend(env, "PATH", bin)
}

// prepend puts dir first in a variable that is a list of folders.
func prepend(env []string, name, dir string) []string {
	list := append([]string{dir}, filepath.SplitList(adapters.Getenv(env, name))...)
	return append(env, name+"="+strings.Join(list, string(os.PathListSeparator)))
}

func writeProgram(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o700)
}

// AgentEnvironment gives the caller's variables to an agent whose executable is program. Paths into
// another copy are moved, except to what only that copy has and the agent may need, such as a login.
func (s Site) AgentEnvironment(caller []string, program string) (env []string) {
	for _, entry := range caller {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "_", leadsToCallersBuild(name) && s.MovePath(value) != value:
			continue
		case slices.Contains([]string{"CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"}, name), strings.HasPrefix(name, "XDG_"):
			env = append(env, entry)
			continue
		}
		// Through these, an installer would write to the user's own environment.
		installs := strings.HasSuffix(name, "PATH") || name == "VIRTUAL_ENV" || name == "CONDA_PREFIX"
		parts := strings.Split(value, string(os.PathListSeparator))
		for i, part := range parts {
			moved := s.MovePath(part)
			if moved != part && part != filepath.Dir(program) && (installs || platform.Exists(moved) || !platform.Exists(part)) {
				parts[i] = moved
			}
		}
		env = append(env, name+"="+strings.Join(parts, string(os.PathListSeparator)))
	}
	return env
}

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
