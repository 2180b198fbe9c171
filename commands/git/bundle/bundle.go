// Package bundle carries commits between the repositories of two machines, as Git bundles.
package bundle

import (
	"bufio"
	"context"
	"os"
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
	var asked strings.Builder
	for _, commit := range theirs {
		if git.IsCommitID(commit) {
			asked.WriteString(string(commit) + "\n")
		}
	}
	found, err := c.Home().Run(ctx, git.Command{Args: []string{"cat-file", "--batch-check=%(objectname) %(objecttype)"}, Stdin: asked.String()})
	revisions := ref + "\n"
	for line := range strings.Lines(found) {
		if commit, here := strings.CutSuffix(line, " commit\n"); here {
			revisions += "^" + commit + "\n"
		}
	}
	var first string
	if err == nil {
		first, err = c.Home().Run(ctx, git.Command{Args: []string{"rev-list", "--max-count=1", "--stdin"}, Stdin: revisions})
	}
	if err != nil || first == "" {
		return false, err
	}
	_, err = c.Home().Run(ctx, git.Command{Args: []string{"bundle", "create", "--quiet", path, "--stdin"}, Stdin: revisions})
	return err == nil, err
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
	_, err = c.Home().Run(ctx, git.Command{Args: []string{"index-pack", "--stdin", "--fix-thin"}, Stream: pack})
	return err
}

// CheckComplete fails unless commit is a commit that is here with all its history and files.
func CheckComplete(ctx context.Context, c *git.Client, commit schemas.Commit) error {
	if !git.IsCommitID(commit) {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "%.80q is no commit's name", commit)
	}
	kind, err := c.Home().Git(ctx, "cat-file", "-t", string(commit))
	if err == nil && kind != "commit" {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "%s is a %s, and no commit", commit.Short(), kind)
	}
	if err == nil {
		_, err = c.Home().Git(ctx, "rev-list", "--objects", "--quiet", string(commit), "--not", "--single-worktree", "--all")
	}
	return err
}

// FirstCommit is where the checkout's history begins, or "" if it has none or is shallow.
func FirstCommit(ctx context.Context, c *git.Client) schemas.Commit {
	if shallow, _ := c.Home().Git(ctx, "rev-parse", "--is-shallow-repository"); shallow != "false" {
		return ""
	}
	first, _ := c.Home().Git(ctx, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
	return schemas.Commit(first)
}
