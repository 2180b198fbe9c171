package git

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/repo"
	"coordinate-agents/platform"
	"coordinate-agents/schemas"
)

// PrivateCommand is the hidden command that runs PrivateMain.
const PrivateCommand = "__git"

// PrivateBin ends the name of the folder that holds a session's "git".
const PrivateBin = "coordinate-agents-git"

// exitFatal is Git's own code for a command that could not be carried out.
const exitFatal = 128

// PrivateMain is an agent's "git". Its arguments are the session's folder,
// the HomeOfSettings that the session began with, and then Git's own.
func PrivateMain(args, env []string) int {
	code, err := runForAgent(args[0], args[1], parseCommandLine(args[2:]), WithoutPrivateBin(env))
	if err != nil {
		fmt.Fprintln(os.Stderr, "fatal: coordinate-agents:", schemas.AsError(err).Message)
		return exitFatal
	}
	return code
}

// WithoutPrivateBin copies env without any session's "git" on its PATH.
func WithoutPrivateBin(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if list, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			others := slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return strings.HasSuffix(dir, PrivateBin) })
			env[i] = "PATH=" + strings.Join(others, string(os.PathListSeparator))
		}
	}
	return env
}

func runForAgent(sessionDir, home string, line commandLine, env []string) (int, error) {
	program, err := adapters.Locate(schemas.Agent{AgentRef: schemas.AgentRef{Command: "git"}}, env, "")
	if err != nil {
		return 0, err
	}
	w, given := openTwins(sessionDir, env)
	if !given {
		return platform.Become(program, line.words(), env)
	}
	ctx, addressed := context.Background(), line.gitDir(env)
	here := platform.SameFile(addressed, w.realGitDir) || platform.SameFile(addressed, w.GitDir)
	if here || line.command() == "config" && Missing(w.path(seenFile)) {
		err = w.inTurn(ctx, w.follow)
	}
	// A sandbox that keeps us from writing keeps Git from it too, or lets it write where we cannot.
	shutOut := errors.Is(err, fs.ErrPermission) || !platform.Writable(w.GitDir) && (err != nil || platform.Writable(w.realGitDir))
	switch {
	case shutOut && here && line.command() == "stash":
		return 0, errors.New("in this sandbox the stash would be the user's, so it is not used; make a commit, or a patch with git diff")
	case shutOut, err != nil && line.movesNoRef() && line.command() != "config": // as on a full disk
		return platform.Become(program, line.words(), env)
	case err != nil:
		return 0, err
	}
	if HomeOfSettings(env) == home && !Missing(w.path(seenFile)) {
		env = append(env, "GIT_CONFIG_GLOBAL="+w.path("global"), "GIT_CONFIG_SYSTEM="+w.path("system"))
	}
	if !here {
		return platform.Become(program, line.words(), env)
	}
	if line, env = w.redirect(line), append(env, "GIT_DIR="+w.GitDir); line.movesNoRef() || !platform.Writable(w.GitDir) {
		return platform.Become(program, line.words(), env)
	}
	code, err := platform.RunInPlace(program, line.words(), env)
	return code, cmp.Or(err, w.inTurn(ctx, w.publish))
}

// openTwins reports false for a session that has been given no Private, or whose working tree is not as it was.
func openTwins(sessionDir string, env []string) (*twins, bool) {
	w := &twins{}
	if note, _ := os.ReadFile(filepath.Join(sessionDir, privateNote)); json.Unmarshal(note, &w.Private) != nil {
		return nil, false
	}
	r, err := repo.Find(w.Dir)
	gitDir, found := repo.GitDir(w.Dir)
	if err != nil || !found || !platform.Inside(r.Common, platform.RealPath(w.GitDir)) {
		return nil, false
	}
	r.Home, w.realGitDir = w.Dir, platform.RealPath(gitDir)
	w.real = (&Repository{repo: r, noDaemon: true}).Client(env, schemas.GitSettings{}).home()
	if !Missing(filepath.Join(gitDir, repo.OwnerMark)) {
		w.real.gitDir = w.realGitDir
	}
	w.own = w.real.withGitDir(w.GitDir)
	return w, true
}

// redirect takes out of a command what would lead past the private repository.
func (w *twins) redirect(line commandLine) commandLine {
	line.options = slices.DeleteFunc(line.options, func(o option) bool { return o.name == "--git-dir" })
	switch line.command() {
	case "push":
		if i := slices.Index(line.rest, "."); i >= 0 {
			line.rest[i] = w.GitDir
		}
	case "submodule":
		// A submodule that the agent adds must outlive the private repository.
		if slices.Contains(line.rest, "add") || slices.Contains(line.rest, "update") {
			_ = os.Mkdir(filepath.Join(w.realGitDir, "modules"), 0o777)
			_ = w.linkShared()
		}
	}
	return line
}

// commandLine is Git's arguments: its own options, and the command with those that it takes.
type commandLine struct {
	options []option
	rest    []string
}

type option struct {
	name, value string
	words       []string
}

func parseCommandLine(args []string) (line commandLine) {
	withValue := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source", "--super-prefix", "--shallow-file"}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		o := option{words: args[:1]}
		if o.name, o.value, _ = strings.Cut(args[0], "="); slices.Contains(withValue, args[0]) && len(args) > 1 {
			o.value, o.words = args[1], args[:2]
		}
		line.options, args = append(line.options, o), args[len(o.words):]
	}
	line.rest = args
	return line
}

func (l commandLine) words() (words []string) {
	for _, o := range l.options {
		words = append(words, o.words...)
	}
	return append(words, l.rest...)
}

func (l commandLine) command() string {
	if len(l.rest) == 0 {
		return ""
	}
	return l.rest[0]
}

// gitDir finds the repository that the command would work on, if any.
func (l commandLine) gitDir(env []string) string {
	if slices.Contains([]string{"", "init", "clone", "version", "help"}, l.command()) {
		return ""
	}
	dir, _ := os.Getwd()
	from := func(path string) string {
		if filepath.IsAbs(path) {
			return platform.RealPath(path)
		}
		return platform.RealPath(filepath.Join(platform.RealPath(dir), path))
	}
	named := adapters.Getenv(env, "GIT_DIR")
	for _, o := range l.options {
		switch o.name {
		case "-C":
			dir = from(o.value)
		case "--git-dir":
			named = o.value
		}
	}
	if named != "" {
		linked, _ := repo.ReadLink(from(named), "gitdir: ", filepath.Dir(from(named)))
		return cmp.Or(linked, from(named))
	}
	for dir = from("."); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found, ok := repo.GitDir(dir); ok {
			return found
		}
		if !Missing(filepath.Join(dir, "HEAD")) && isFolder(filepath.Join(dir, "objects")) && isFolder(filepath.Join(dir, "refs")) {
			return dir
		}
	}
	return ""
}

// movesNoRef knows the commands after which there is nothing to write back.
func (l commandLine) movesNoRef() bool {
	return slices.Contains([]string{
		"add", "blame", "cat-file", "check-attr", "check-ignore", "config", "describe", "diff", "for-each-ref", "grep",
		"log", "ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse", "show", "show-ref", "status",
	}, l.command())
}
