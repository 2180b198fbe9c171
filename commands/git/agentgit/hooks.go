package agentgit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
)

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
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(w.Dir, folder)
	}
	runners := w.path("hook-runners")
	hooks, _ := os.ReadDir(folder)
	if len(hooks) == 0 {
		return line, env, nil
	}
	err = os.MkdirAll(runners, 0o700)
	for _, hook := range hooks {
		if runner := filepath.Join(runners, hook.Name()); disk.Missing(runner) {
			err = errors.Join(err, disk.WriteWithMode(runner, []byte(hookRunner), 0o700, false))
		}
	}
	line.options = append(line.options, option{words: []string{"-c", "core.hooksPath=" + platform.RealPath(runners)}})
	return line, append(env, "COORDINATE_AGENTS_HOOKS="+folder, "COORDINATE_AGENTS_HOOKS_PATH="+path,
		"COORDINATE_AGENTS_HOOKS_SETTINGS="+adapters.Getenv(env, "GIT_CONFIG_PARAMETERS")), err
}
