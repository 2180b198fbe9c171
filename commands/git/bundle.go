package git

import (
	"bufio"
	"context"
	"os"
	"strings"

	"coordinate-agents/schemas"
)

// tipsMax bounds what a repository tells another of the commits that it has.
const tipsMax = "64"

// Tips lists the latest commits that refs name. Another repository can leave their history out of a bundle.
func (c *Client) Tips(ctx context.Context) (tips []schemas.Commit, err error) {
	out, err := c.home().git(ctx, "for-each-ref", "--sort=-committerdate", "--count="+tipsMax, "--format=%(objectname)", "refs/heads", "refs/remotes", "refs/coordinate-agents")
	for tip := range strings.FieldsSeq(out) {
		tips = append(tips, schemas.Commit(tip))
	}
	return tips, err
}

// IsCommitID reports whether text is a whole object name, and so safe in any command.
func IsCommitID(text schemas.Commit) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(string(text), "0123456789abcdef") == ""
}

// Bundle writes to path what ref has beyond those of the given commits that are here too.
// It writes nothing, and reports false, where that is nothing.
func (c *Client) Bundle(ctx context.Context, path, ref string, theirs []schemas.Commit) (written bool, err error) {
	var asked strings.Builder
	for _, commit := range theirs {
		if IsCommitID(commit) {
			asked.WriteString(string(commit) + "\n")
		}
	}
	found, err := c.home().run(ctx, invocation{args: []string{"cat-file", "--batch-check=%(objectname) %(objecttype)"}, stdin: asked.String()})
	revisions := ref + "\n"
	for line := range strings.Lines(found) {
		if commit, here := strings.CutSuffix(line, " commit\n"); here {
			revisions += "^" + commit + "\n"
		}
	}
	var first string
	if err == nil {
		first, err = c.home().run(ctx, invocation{args: []string{"rev-list", "--max-count=1", "--stdin"}, stdin: revisions})
	}
	if err != nil || first == "" {
		return false, err
	}
	_, err = c.home().run(ctx, invocation{args: []string{"bundle", "create", "--quiet", path, "--stdin"}, stdin: revisions})
	return err == nil, err
}

// Unbundle stores a bundle's objects, and heeds neither the refs nor the prerequisites that it names: CheckWhole must follow.
// "git bundle unbundle" would look at every worktree's HEAD, and fail while "git worktree add" has yet to fill one in.
func (c *Client) Unbundle(ctx context.Context, path string) error {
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
	_, err = c.home().run(ctx, invocation{args: []string{"index-pack", "--stdin", "--fix-thin"}, stream: pack})
	return err
}

// CheckWhole fails unless commit is a commit that is here with all its history and files.
func (c *Client) CheckWhole(ctx context.Context, commit schemas.Commit) error {
	if !IsCommitID(commit) {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "%.80q is no commit's name", commit)
	}
	kind, err := c.home().git(ctx, "cat-file", "-t", string(commit))
	if err == nil && kind != "commit" {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "%s is a %s, and no commit", commit.Short(), kind)
	}
	if err == nil {
		_, err = c.home().git(ctx, "rev-list", "--objects", "--quiet", string(commit), "--not", "--single-worktree", "--all")
	}
	return err
}

// DropRef deletes a ref, if it is there.
func (c *Client) DropRef(ctx context.Context, ref string) error {
	_, err := c.home().git(ctx, "update-ref", "-d", ref)
	return err
}

// FastForward moves a worktree of ours, and its branch, on to commit. It loses no edit.
func (t Tree) FastForward(ctx context.Context, commit schemas.Commit) error {
	if err := t.mustBeOurs(); err != nil {
		return err
	}
	return t.runOverUnedited(ctx, invocation{args: []string{"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-verify-signatures", string(commit)}})
}

// FirstCommit is where the checkout's history begins, or "" if it has none or is shallow.
func (c *Client) FirstCommit(ctx context.Context) schemas.Commit {
	if shallow, _ := c.home().git(ctx, "rev-parse", "--is-shallow-repository"); shallow != "false" {
		return ""
	}
	first, _ := c.home().git(ctx, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
	return schemas.Commit(first)
}
