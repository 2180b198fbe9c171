package agentgit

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
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Command is the hidden command that runs Main.
const Command = "__git"

// exitFatal is Git's own code for a command that could not be carried out.
const exitFatal = 128

// Main is an agent's "git". Its arguments are the session's folder,
// the ConfigVariables that the session began with, "--", and then Git's own.
func Main(args, env []string) int {
	end := slices.Index(args, "--")
	if end < 1 {
		fmt.Fprintln(os.Stderr, Command, "is started by a session's git, not by hand")
		return exitFatal
	}
	code, err := runForAgent(args[0], args[1:end], parseCommandLine(args[end+1:]), env)
	if err != nil {
		fmt.Fprintln(os.Stderr, "fatal: coordinate-agents:", schemas.AsError(err).Message)
		return exitFatal
	}
	return code
}

func runForAgent(sessionDir string, places []string, line commandLine, env []string) (int, error) {
	path := adapters.Getenv(env, "PATH")
	env = git.WithoutPrivateBin(env)
	program, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: "git"}}, env, "")
	if err != nil {
		return 0, err
	}
	w, given := openMirror(sessionDir, append(slices.DeleteFunc(slices.Clone(env), isConfigVariable), places...))
	// These run the agent's commands with their GIT_DIR, which in the checkout must be the user's own.
	if !given || w.inCheckout() && (line.command() == "rebase" || line.command() == "bisect") {
		return platform.Become(program, line.words(), env)
	}
	ctx := context.Background()
	addressed := line.gitDir(env)
	here := platform.SameFile(addressed, w.realGitDir) || platform.SameFile(addressed, w.GitDir)
	if here || line.command() == "config" && disk.Missing(w.path(seenFile)) {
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
	if !disk.Missing(w.path(seenFile)) {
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
	publishErr := w.locked(ctx, w.publish)
	return code, cmp.Or(err, publishErr)
}

// openMirror reports false for a session that has been given no Private, or whose working tree is not as it was.
func openMirror(sessionDir string, env []string) (*mirror, bool) {
	w := &mirror{}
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
	w.real = git.OpenAsAgent(r).Client(env, schemas.GitSettings{}).Home()
	if git.MarkedOurs(gitDir) {
		w.real.GitDir = w.realGitDir
	}
	w.own = w.real.WithGitDir(w.GitDir)
	return w, true
}

// redirect takes out of a command what would lead past the private repository.
func (w *mirror) redirect(line commandLine) commandLine {
	line.options = slices.DeleteFunc(line.options, func(o option) bool { return o.name == "--git-dir" })
	switch line.command() {
	case "fetch", "pull":
		return line.withFullHistory()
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

// hookRunner stands in for a hook. Git hands hooks its GIT_DIR, with which their commands in
// any other folder would work on the agent's files. So each gets the agent's "git" instead.
const hookRunner = `#!/bin/sh
hook=$COORDINATE_AGENTS_HOOKS/${0##*/}
[ "${GIT_DIR-}" -ef "${0%/*/*}" ] && [ -x "$hook" ] || exit 0
[ ! "${GIT_INDEX_FILE-}" -ef "$GIT_DIR/index" ] || unset GIT_INDEX_FILE
PATH=$COORDINATE_AGENTS_HOOKS_PATH GIT_CONFIG_PARAMETERS=$COORDINATE_AGENTS_HOOKS_SETTINGS
unset GIT_DIR GIT_WORK_TREE
exec "$hook" "$@"
`

// withHookRunners has a command run its hooks, if it has any, through hookRunner. path is the agent's PATH.
func (w *mirror) withHookRunners(ctx context.Context, line commandLine, env []string, path string) (commandLine, []string, error) {
	folder, err := w.own.Run(ctx, git.Command{Args: []string{"config", "--type=path", "--default", w.path("hooks"), "core.hooksPath"}, Env: env, Config: line.settings(), Hooks: true})
	folder = strings.TrimSuffix(folder, "\n")
	if err != nil || folder == "" {
		return line, env, nil // Git itself reports a fault in the configuration.
	}
	folder = repo.PathFrom(w.Dir, folder)
	runners := w.path("hook-runners")
	hooks := disk.Names(folder)
	if len(hooks) == 0 {
		return line, env, nil
	}
	err = os.MkdirAll(runners, 0o700)
	for _, hook := range hooks {
		if runner := filepath.Join(runners, hook); disk.Missing(runner) {
			err = errors.Join(err, disk.WriteWithMode(runner, []byte(hookRunner), 0o700, false))
		}
	}
	line.options = append(line.options, option{words: []string{"-c", "core.hooksPath=" + platform.RealPath(runners)}})
	return line, append(env, "COORDINATE_AGENTS_HOOKS="+folder, "COORDINATE_AGENTS_HOOKS_PATH="+path,
		"COORDINATE_AGENTS_HOOKS_SETTINGS="+adapters.Getenv(env, "GIT_CONFIG_PARAMETERS")), err
}
