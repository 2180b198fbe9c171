package commands

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/schemas"
)

// usersOwnPrefix begins the variable that keeps the user's value of one that shellVariables replaces.
const usersOwnPrefix = "COORDINATE_AGENTS_USERS_"

// shellVariables puts this program and the session's own "git" first on an agent's PATH. Agents run
// their commands in login shells, whose profiles set PATH anew, so bash and zsh are made to put both back.
func (rt *Runtime) shellVariables(id schemas.SessionID, env []string) ([]string, error) {
	path := func(first ...string) string {
		return "PATH=" + strings.Join(append(first, adapters.Getenv(env, "PATH")), string(os.PathListSeparator))
	}
	if runtime.GOOS == "windows" {
		return []string{path(rt.binDir())}, nil // few users there may make the links that a private repository has
	}
	dir := rt.privateBinDir(id)
	ownGit := schemas.ShellLine(filepath.Join(dir, "git"))
	// The function outlasts what changes PATH later, such as a .bashrc that an agent reads for itself.
	putBack := fmt.Sprintf("PATH=%s:%s:$PATH\nfunction git { %s \"$@\"; }\n", schemas.ShellLine(rt.binDir()), schemas.ShellLine(dir), ownGit)
	asGit := append([]string{filepath.Join(rt.binDir(), "coordinate-agents"), agentgit.Command, rt.repo.SessionDir(id)}, agentgit.ConfigVariables(env)...)
	files := map[string]string{
		"git":      fmt.Sprintf("#!/bin/sh\nexec %s -- \"$@\"\n", schemas.ShellLine(asGit...)),
		".bashenv": fmt.Sprintf("if [ -r \"${%[1]s-}\" ]; then . \"$%[1]s\"; fi\nif shopt -q login_shell; then\n%sfi\n", usersOwnPrefix+"BASH_ENV", putBack),
	}
	for _, name := range []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"} {
		files[name] = fmt.Sprintf("ZDOTDIR=${%[1]s:-$HOME}\nif [[ -r $ZDOTDIR/%[2]s ]]; then source $ZDOTDIR/%[2]s; fi\n%[1]s=$ZDOTDIR ZDOTDIR=%[3]s\n%[4]s",
			usersOwnPrefix+"ZDOTDIR", name, schemas.ShellLine(dir), putBack)
	}
	err := os.MkdirAll(dir, 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	return []string{
		path(rt.binDir(), dir), "BASH_ENV=" + filepath.Join(dir, ".bashenv"), "ZDOTDIR=" + dir,
		usersOwnPrefix + "BASH_ENV=" + adapters.Getenv(env, "BASH_ENV"), usersOwnPrefix + "ZDOTDIR=" + adapters.Getenv(env, "ZDOTDIR"),
	}, err
}

func (rt *Runtime) privateBinDir(id schemas.SessionID) string {
	if dir := rt.repo.SessionDir(id); !strings.ContainsAny(dir, string(os.PathListSeparator)+"$`\\") {
		return filepath.Join(dir, git.PrivateBin)
	}
	return filepath.Join(rt.options.SocketDir, string(id)+"-"+git.PrivateBin)
}

// withoutSessionsShell undoes shellVariables.
func withoutSessionsShell(env []string) []string {
	restored := git.WithoutPrivateBin(env)
	for _, entry := range env {
		users, kept := strings.CutPrefix(entry, usersOwnPrefix)
		if !kept {
			continue
		}
		name, value, _ := strings.Cut(users, "=")
		restored = slices.DeleteFunc(restored, func(other string) bool { return other == entry || strings.HasPrefix(other, name+"=") })
		if value != "" {
			restored = append(restored, users)
		}
	}
	return restored
}

// givePrivateGit has the "git" of the job's session use a private repository.
func (c *Call) givePrivateGit(j job) error {
	tree, err := j.tree(c.git())
	return cmp.Or(err, agentgit.Give(tree, c.rt.repo.SessionDir(j.attempt.Session), j.brief.Branch, j.brief.StartCommit, savedRefOf(j.ID, j.attempt.Sequence)+"-git"))
}
