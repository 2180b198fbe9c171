package venue

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/schemas"
)

// shellVariables puts this program and the session's own "git" first on an agent's PATH. Agents run
// their commands in login shells, whose profiles set PATH anew, so bash and zsh are made to put both back.
func shellVariables(c *call.Call, id schemas.SessionID, env []string) ([]string, error) {
	path := func(first ...string) string {
		return "PATH=" + strings.Join(append(first, adapters.Getenv(env, "PATH")), string(os.PathListSeparator))
	}
	if runtime.GOOS == "windows" {
		return []string{path(BinDir(c))}, nil // few users there may make the links that a private repository has
	}
	dir := privateBinDir(c, id)
	ownGit := schemas.ShellLine(filepath.Join(dir, "git"))
	// The function outlasts what changes PATH later, such as a .bashrc that an agent reads for itself.
	putBack := fmt.Sprintf("PATH=%s:%s:$PATH\nfunction git { %s \"$@\"; }\n", schemas.ShellLine(BinDir(c)), schemas.ShellLine(dir), ownGit)
	asGit := append([]string{filepath.Join(BinDir(c), "coordinate-agents"), agentgit.Command, c.Repo.SessionDir(id)}, agentgit.ConfigVariables(env)...)
	files := map[string]string{
		"git":      fmt.Sprintf("#!/bin/sh\nexec %s -- \"$@\"\n", schemas.ShellLine(asGit...)),
		".bashenv": fmt.Sprintf("if [ -r \"${%[1]s-}\" ]; then . \"$%[1]s\"; fi\nif shopt -q login_shell; then\n%sfi\n", call.UsersOwnPrefix+"BASH_ENV", putBack),
	}
	for _, name := range []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"} {
		files[name] = fmt.Sprintf("ZDOTDIR=${%[1]s:-$HOME}\nif [[ -r $ZDOTDIR/%[2]s ]]; then source $ZDOTDIR/%[2]s; fi\n%[1]s=$ZDOTDIR ZDOTDIR=%[3]s\n%[4]s",
			call.UsersOwnPrefix+"ZDOTDIR", name, schemas.ShellLine(dir), putBack)
	}
	err := os.MkdirAll(dir, 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	return []string{
		path(BinDir(c), dir), "BASH_ENV=" + filepath.Join(dir, ".bashenv"), "ZDOTDIR=" + dir,
		call.UsersOwnPrefix + "BASH_ENV=" + adapters.Getenv(env, "BASH_ENV"), call.UsersOwnPrefix + "ZDOTDIR=" + adapters.Getenv(env, "ZDOTDIR"),
	}, err
}

func privateBinDir(c *call.Call, id schemas.SessionID) string {
	if dir := c.Repo.SessionDir(id); !strings.ContainsAny(dir, string(os.PathListSeparator)+"$`\\") {
		return filepath.Join(dir, git.PrivateBin)
	}
	return filepath.Join(c.SocketDir, string(id)+"-"+git.PrivateBin)
}

// givePrivateGit has the "git" of the job's session use a private repository.
func givePrivateGit(c *call.Call, w call.Work) error {
	tree, err := w.Tree(c.Git())
	return cmp.Or(err, agentgit.Give(tree, c.Repo.SessionDir(w.Attempt.Session), w.Brief.Branch, w.Brief.StartCommit, call.SavedRefOf(w.ID, w.Attempt.Sequence)+"-git"))
}
