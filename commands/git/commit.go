package git

import (
	"context"
	"strings"
	"time"
	"unicode"

	"coordinate-agents/schemas"
)

// A commit is bounded because a signing program can wait for ever for a
// passphrase. Hooks often run tests, so they get longer.
const (
	commitTimeout         = 20 * time.Second
	commitWithHookTimeout = 10 * time.Minute
)

// RunsHooks reports whether the client's commits run the repository's hooks.
func (c *Client) RunsHooks() bool { return c.settings.Hooks }

// CommitTimeout is how long one commit may take under the given settings.
func CommitTimeout(settings schemas.GitSettings) time.Duration {
	switch {
	case settings.CommitTimeoutSeconds > 0:
		return time.Duration(settings.CommitTimeoutSeconds) * time.Second
	case settings.Hooks:
		return commitWithHookTimeout
	default:
		return commitTimeout
	}
}

// committing prepares a command that makes commits.
func (c *Client) committing(args ...string) invocation {
	return invocation{args: args, env: c.identity(), hooks: c.settings.Hooks, timeout: CommitTimeout(c.settings)}
}

// fallbackIdentity names this program as whichever of author and committer Git
// cannot tell.
func (c *Client) fallbackIdentity() []string {
	var env []string
	out, _ := c.home().git(context.Background(), "var", "GIT_COMMITTER_IDENT")
	if out == "" {
		env = append(env, "GIT_COMMITTER_NAME=coordinate-agents", "GIT_COMMITTER_EMAIL=coordinate-agents@localhost")
	}
	if out, _ = c.home().git(context.Background(), "var", "GIT_AUTHOR_IDENT"); out == "" {
		env = append(env, "GIT_AUTHOR_NAME=coordinate-agents", "GIT_AUTHOR_EMAIL=coordinate-agents@localhost")
	}
	return env
}

func (c *Client) readSigning() bool {
	out, _ := c.home().git(context.Background(), "config", "--type=bool", "commit.gpgSign")
	return out == "true"
}

// Commit commits the given entries and nothing else: whatever else is staged
// stays staged.
func (t Tree) Commit(ctx context.Context, entries []Entry, message string) error {
	if unstaged := Paths(entries, func(e Entry) bool { return e.Unstaged != '.' }); len(unstaged) > 0 {
		// Only the named paths are added, and one may be tracked inside an ignored folder.
		if _, err := t.run(ctx, withPaths(invocation{args: []string{"add", "--all", "--force"}}, unstaged)); err != nil {
			return err
		}
	}
	// A file that was added and then deleted is by now in no tree at all.
	paths := Paths(entries, func(e Entry) bool { return e.Staged != 'A' || e.Unstaged != 'D' })
	if len(paths) == 0 {
		return nil
	}
	_, err := t.run(ctx, withPaths(t.committing("commit", "--quiet", "--only", "--allow-empty", "--cleanup=whitespace", "--message="+printable(message)), paths))
	return err
}

// CommitAll commits everything in a worktree of ours.
func (t Tree) CommitAll(ctx context.Context, message string) error {
	if _, err := t.git(ctx, "add", "--all"); err != nil {
		return err
	}
	_, err := t.run(ctx, t.committing("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--message="+printable(message)))
	return err
}

func withPaths(in invocation, paths []string) invocation {
	in.args = append(in.args, "--pathspec-from-file=-", "--pathspec-file-nul")
	in.stdin = ":(literal)" + strings.Join(paths, "\x00:(literal)")
	return in
}

// printable keeps a commit message from driving the terminal of whoever reads the log.
func printable(message string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, message)
}

// commitTree makes a commit that no branch holds yet. Unlike "git commit",
// commit-tree signs only when told to.
func (c *Client) commitTree(ctx context.Context, tree, message string, sign bool, parents ...schemas.Commit) (schemas.Commit, error) {
	in := c.committing("commit-tree", tree, "-m", message)
	for _, parent := range parents {
		in.args = append(in.args, "-p", string(parent))
	}
	if sign {
		in.args = append(in.args, "-S")
	}
	out, err := c.home().run(ctx, in)
	return schemas.Commit(strings.TrimSpace(out)), err
}
