// Package bundle carries commits between the repositories of two machines, as Git bundles.
package bundle

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
)

// tipsMax bounds what a repository tells another of the commits that it has.
const tipsMax = "64"

// Tips lists the latest commits that refs name. Another repository can leave their history out of a bundle.
func Tips(ctx context.Context, c *git.Client) ([]schemas.Commit, error) {
	out, err := c.Home().Git(ctx, "for-each-ref", "--sort=-committerdate", "--count="+tipsMax, "--format=%(objectname)", "refs/heads", "refs/remotes", "refs/coordinate-agents")
	return git.ParseCommits(out), err
}

// Create writes to path what ref has beyond those of the given commits that are here too.
// It writes nothing, and reports false, where that is nothing.
func Create(ctx context.Context, c *git.Client, path, ref string, theirs []schemas.Commit) (written bool, err error) {
	s, revisions := c.Home().Script(ctx), []string{ref}
	asked := slices.DeleteFunc(slices.Clone(theirs), func(commit schemas.Commit) bool { return !git.IsCommitID(commit) })
	for _, line := range s.Lines(git.CommitStrings(asked), "cat-file", "--batch-check=%(objectname) %(objecttype)") {
		if commit, here := strings.CutSuffix(line, " commit"); here {
			revisions = append(revisions, "^"+commit)
		}
	}
	if len(s.Lines(revisions, "rev-list", "--max-count=1", "--stdin")) == 0 {
		return false, s.Err()
	}
	s.Lines(revisions, "bundle", "create", "--quiet", path, "--stdin")
	return s.Err() == nil, s.Err()
}

// Unpack stores a bundle's objects, and heeds neither the refs nor the prerequisites that it names: CheckComplete must follow.
// "git bundle unbundle" would look at every worktree's HEAD, and fail while "git worktree add" has yet to fill one in.
func Unpack(ctx context.Context, c *git.Client, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// The pack follows the first empty line. With none, Git is given nothing, and refuses that.
	pack := bufio.NewReader(file)
	for line := ""; line != "\n" && err == nil; {
		line, err = pack.ReadString('\n')
	}
	return c.Home().Do(ctx, git.Command{Args: []string{"index-pack", "--stdin", "--fix-thin"}, Stream: pack})
}

// CheckComplete fails unless commit is a commit that is here with all its history and files.
func CheckComplete(ctx context.Context, c *git.Client, commit schemas.Commit) error {
	if !git.IsCommitID(commit) {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "%.80q is no commit's name", commit)
	}
	s := c.Home().Script(ctx)
	if kind := s.Git("cat-file", "-t", string(commit)); s.Err() == nil && kind != "commit" {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "%s is a %s, and no commit", commit.Short(), kind)
	}
	s.Git("rev-list", "--objects", "--quiet", string(commit), "--not", "--single-worktree", "--all")
	return s.Err()
}

// FirstCommit is where the checkout's history begins, or "" if it has none or is shallow.
func FirstCommit(ctx context.Context, c *git.Client) schemas.Commit {
	if shallow, _ := c.Home().Git(ctx, "rev-parse", "--is-shallow-repository"); shallow != "false" {
		return ""
	}
	first, _ := c.Home().Git(ctx, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
	return schemas.Commit(first)
}
