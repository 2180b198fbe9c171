package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// Resolve returns the commit that rev names, or "" if it names none.
func (t Tree) Resolve(ctx context.Context, rev string) (schemas.Commit, error) {
	out, err := t.Git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if SaidNo(err) {
		return "", nil
	}
	return schemas.Commit(out), err
}

// Head returns the tree's commit, and refuses a repository that has none yet.
func (t Tree) Head(ctx context.Context) (schemas.Commit, error) {
	head, err := t.Resolve(ctx, "HEAD")
	if err == nil && head == "" {
		return "", schemas.Errorf(schemas.CodeGitFailed, "%s has no commit yet, so there is nothing to start from", t.Dir).
			Because(schemas.Cause{Kind: schemas.CauseNoCommit})
	}
	return head, err
}

// Place returns the tree's branch and commit, each empty where there is none or Git cannot tell.
func (t Tree) Place(ctx context.Context) (branch string, head schemas.Commit) {
	ref, _ := t.Git(ctx, "symbolic-ref", "--quiet", "HEAD")
	head, _ = t.Resolve(ctx, "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), head
}

// IsAncestor reports whether ancestor is commit or lies in its history.
func (c *Client) IsAncestor(ctx context.Context, ancestor, commit schemas.Commit) (bool, error) {
	if ancestor == commit {
		return true, nil
	}
	_, err := c.Home().Git(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Holds reports whether commit is earlier, or descends from it. If Git cannot tell, it does not.
func (c *Client) Holds(ctx context.Context, commit, earlier schemas.Commit) bool {
	holds, _ := c.IsAncestor(ctx, earlier, commit)
	return holds
}

// CommitsSince lists the commits that tip has and base lacks. With no base, that is all of tip's history.
func (c *Client) CommitsSince(ctx context.Context, base, tip schemas.Commit) ([]schemas.Commit, error) {
	args := []string{"rev-list", "--ignore-missing", string(tip)}
	if base != "" {
		args = append(args, "^"+string(base))
	}
	out, err := c.Home().Git(ctx, append(args, "--")...)
	return ParseCommits(out), err
}

// LoggedCommit is a commit with the files in which it differs from all its parents.
type LoggedCommit struct {
	ID      schemas.Commit
	Parents []schemas.Commit
	Changes []Change
}

// Log lists the commits that tip has beyond bases, each before its parents.
func (s *Script) Log(tip schemas.Commit, bases ...schemas.Commit) (commits []LoggedCommit) {
	listed := s.Run(Cmd(slices.Concat([]string{"rev-list", "--topo-order", "--parents", string(tip), "--not"}, CommitStrings(bases), []string{"--"})...))
	if listed == "" {
		return nil
	}
	changes := map[schemas.Commit][]Change{}
	compare := Command{Args: []string{"diff-tree", "--stdin", "-r", "-c", "--raw", "-z", "--root", "--no-renames", "--no-abbrev"}, Stdin: listed}
	for words := Fields(s.Run(compare)); len(words) > 0; {
		id := schemas.Commit(words[0])
		changes[id], words = parseRaw(words[1:])
	}
	for line := range strings.Lines(listed) {
		ids := ParseCommits(line)
		commits = append(commits, LoggedCommit{ids[0], ids[1:], changes[ids[0]]})
	}
	return commits
}

// Tracks reports whether Git tracks path, or anything below it, in any case.
func (t Tree) Tracks(ctx context.Context, path string) (bool, error) {
	out, err := t.Run(ctx, Command{Args: []string{"ls-files", "-z", "--", ":(icase,literal)" + path}, OutputMax: 1})
	return out != "", err
}

// ParseCommits reads commits that are separated by white space.
func ParseCommits(text string) []schemas.Commit {
	return lists.Map(strings.Fields(text), func(id string) schemas.Commit { return schemas.Commit(id) })
}

// CommitStrings turns commits into arguments.
func CommitStrings(commits []schemas.Commit) []string {
	return lists.Map(commits, func(commit schemas.Commit) string { return string(commit) })
}

// Mentions reports whether a file of commit has word.
func (c *Client) Mentions(ctx context.Context, commit schemas.Commit, word string) bool {
	return c.Home().Do(ctx, Cmd("grep", "--quiet", "-I", "--word-regexp", "--fixed-strings", "-e", word, string(commit), "--")) == nil
}

// IsCommitID reports whether text is a whole object name, and so safe in any command.
func IsCommitID(text schemas.Commit) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(string(text), "0123456789abcdef") == ""
}

// HasCommit reports whether a name leads to a commit in the tree's repository.
func (t Tree) HasCommit(ctx context.Context, commit string) bool {
	found, err := t.Resolve(ctx, commit)
	return err == nil && found != ""
}
