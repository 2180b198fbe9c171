package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// Resolve returns the commit that rev names, or "" if it names none.
func (t Tree) Resolve(ctx context.Context, rev string) (schemas.Commit, error) {
	out, err := t.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if saidNo(err) {
		return "", nil
	}
	return schemas.Commit(out), err
}

// Head returns the tree's commit, and refuses a repository that has none yet.
func (t Tree) Head(ctx context.Context) (schemas.Commit, error) {
	head, err := t.Resolve(ctx, "HEAD")
	if err == nil && head == "" {
		return "", schemas.Errorf(schemas.CodeGitFailed, "%s has no commit yet, so there is nothing to start from", t.Dir).
			WithHint("make a first commit, for example: git commit --allow-empty -m \"Start\"")
	}
	return head, err
}

// Place returns the tree's branch and commit, each empty where there is none or Git cannot tell.
func (t Tree) Place(ctx context.Context) (branch string, head schemas.Commit) {
	ref, _ := t.git(ctx, "symbolic-ref", "--quiet", "HEAD")
	head, _ = t.Resolve(ctx, "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), head
}

// Ref returns the commit of a full ref name, or "" if there is no such ref.
func (c *Client) Ref(ctx context.Context, ref string) (schemas.Commit, error) {
	return c.home().Resolve(ctx, ref)
}

// Branches returns the tips of the branches named prefix or prefix/….
func (c *Client) Branches(ctx context.Context, prefix string) (map[string]schemas.Commit, error) {
	out, err := c.home().git(ctx, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/"+prefix)
	tips := map[string]schemas.Commit{}
	for line := range strings.Lines(out) {
		tip, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = schemas.Commit(tip)
	}
	return tips, err
}

// SetRef points a full ref name at a commit.
func (c *Client) SetRef(ctx context.Context, ref string, commit schemas.Commit) error {
	_, err := c.home().git(ctx, "update-ref", ref, string(commit))
	return err
}

// IsAncestor reports whether ancestor is commit or lies in its history.
func (c *Client) IsAncestor(ctx context.Context, ancestor, commit schemas.Commit) (bool, error) {
	if ancestor == commit {
		return true, nil
	}
	_, err := c.home().git(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Heads returns, in their order, those of commits that no other one contains.
func (c *Client) Heads(ctx context.Context, commits []schemas.Commit) ([]schemas.Commit, error) {
	if len(commits) < 2 {
		return commits, nil
	}
	out, err := c.home().git(ctx, append([]string{"merge-base", "--independent"}, names(commits)...)...)
	independent := strings.Fields(out)
	var heads []schemas.Commit
	for _, commit := range commits {
		if slices.Contains(independent, string(commit)) && !slices.Contains(heads, commit) {
			heads = append(heads, commit)
		}
	}
	return heads, err
}

// Tracks reports whether Git tracks path, or anything below it, in any case.
func (t Tree) Tracks(ctx context.Context, path string) (bool, error) {
	out, err := t.run(ctx, invocation{args: []string{"ls-files", "-z", "--", ":(icase,literal)" + path}, outputMax: 1})
	return out != "", err
}

func names(commits []schemas.Commit) []string {
	out := make([]string, len(commits))
	for i, commit := range commits {
		out[i] = string(commit)
	}
	return out
}
