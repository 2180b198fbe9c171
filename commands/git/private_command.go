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
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// PrivateCommand is the hidden command that runs PrivateMain.
const PrivateCommand = "__git"

// PrivateBin ends the name of the folder that holds a session's "git".
const PrivateBin = "coordinate-agents-git"

// exitFatal is Git's own code for a command that could not be carried out.
const exitFatal = 128

// PrivateMain is an agent's "git". Its arguments are the session's folder,
// the PlacesOfSettings that the session began with, "--", and then Git's own.
func PrivateMain(args, env []string) int {
	end := slices.Index(args, "--")
	if end < 1 {
		fmt.Fprintln(os.Stderr, PrivateCommand, "is started by a session's git, not by hand")
		return exitFatal
	}
	code, err := runForAgent(args[0], args[1:end], parseCommandLine(args[end+1:]), env)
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

func runForAgent(sessionDir string, places []string, line commandLine, env []string) (int, error) {
	path := adapters.Getenv(env, "PATH")
	env = WithoutPrivateBin(env)
	program, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: "git"}}, env, "")
	if err != nil {
		return 0, err
	}
	w, given := openTwins(sessionDir, append(slices.DeleteFunc(slices.Clone(env), isPlaceOfSettings), places...))
	// These run the agent's commands with their GIT_DIR, which in the checkout must be the user's own.
	if !given || w.inCheckout() && (line.command() == "rebase" || line.command() == "bisect") {
		return platform.Become(program, line.words(), env)
	}
	ctx := context.Background()
	addressed := line.gitDir(env)
	here := platform.SameFile(addressed, w.realGitDir) || platform.SameFile(addressed, w.GitDir)
	if here || line.command() == "config" && Missing(w.path(seenFile)) {
		err = w.followIfChanged(ctx)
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
	if !Missing(w.path(seenFile)) {
		env = w.withOwnSettings(env)
	}
	if !here {
		return platform.Become(program, line.words(), env)
	}
	line = w.redirect(line)
	env = append(env, "GIT_DIR="+w.GitDir)
	if line.movesNoRef() || !platform.Writable(w.GitDir) {
		return platform.Become(program, line.words(), env)
	}
	if line, env, err = w.withHookRunners(ctx, line, env, path); err != nil {
		return 0, err
	}
	code, err := platform.RunInPlace(program, line.words(), env)
	publishErr := w.inTurn(ctx, w.publish)
	return code, cmp.Or(err, publishErr)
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
	r.Home = w.Dir
	w.realGitDir = platform.RealPath(gitDir)
	w.real = OpenAsAgent(r).Client(env, schemas.GitSettings{}).home()
	if markedOurs(gitDir) {
		w.real.gitDir = w.realGitDir
	}
	w.own = w.real.withGitDir(w.GitDir)
	return w, true
}

// redirect takes out of a command what would lead past the private repository.
func (w *twins) redirect(line commandLine) commandLine {
	line.options = slices.DeleteFunc(line.options, func(o option) bool { return o.name == "--git-dir" })
	switch line.command() {
	case "fetch", "pull":
		return line.whole()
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
