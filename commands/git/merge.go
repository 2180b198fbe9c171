package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"coordinate-agents/schemas"
)

// Source is a commit to merge, with the name that messages give it.
type Source struct {
	Name   string
	Commit schemas.Commit
}

func mergeMessage(s Source) string { return "Merge " + s.Name }

// MergeAll merges sources onto start without a working tree, in order, and
// returns the result with the sources that conflict with it. A source that
// another one contains is not merged by itself, and one that conflicts is tried
// again after the rest, so a conflict that some source resolves stays resolved.
func (c *Client) MergeAll(ctx context.Context, start schemas.Commit, sources []Source) (schemas.Commit, []Source, error) {
	commits := []schemas.Commit{start}
	for _, source := range sources {
		commits = append(commits, source.Commit)
	}
	heads, err := c.Heads(ctx, commits)
	if err != nil {
		return "", nil, err
	}
	head := heads[0]
	var pending []Source
	for _, commit := range heads[1:] {
		pending = append(pending, sources[slices.Index(commits, commit)-1])
	}
	for progress := true; progress && len(pending) > 0; {
		var conflicting []Source
		for _, source := range pending {
			tree, _, clean, err := c.home().mergeTree(ctx, head, source.Commit)
			if err == nil && clean {
				head, err = c.commitTree(ctx, tree, mergeMessage(source), c.signs(), head, source.Commit)
			}
			if err != nil {
				return "", nil, err
			}
			if !clean {
				conflicting = append(conflicting, source)
			}
		}
		progress = len(conflicting) < len(pending)
		pending = conflicting
	}
	return head, pending, nil
}

// Baseline returns a commit with all of sources on top of start, conflict
// markers and all. It serves only to be compared against.
func (c *Client) Baseline(ctx context.Context, start schemas.Commit, sources []Source) (schemas.Commit, error) {
	head, conflicting, err := c.MergeAll(ctx, start, sources)
	for _, source := range conflicting {
		var tree string
		if tree, _, _, err = c.home().mergeTree(ctx, head, source.Commit); err != nil {
			break
		}
		if head, err = c.commitTree(ctx, tree, mergeMessage(source), false, head, source.Commit); err != nil {
			break
		}
	}
	return head, err
}

// MergeCommit merges theirs into ours without a working tree. It returns either
// a commit with those two parents, which no branch holds, or the paths in conflict.
func (c *Client) MergeCommit(ctx context.Context, ours, theirs schemas.Commit, message string) (merged schemas.Commit, conflicts []string, err error) {
	tree, conflicts, err := c.cleanTree(ctx, ours, theirs)
	if tree == "" {
		return "", conflicts, err
	}
	merged, err = c.commitTree(ctx, tree, printable(message), c.signs(), ours, theirs)
	return merged, nil, err
}

// Squash makes one commit on top of onto with the changes from base to tip, or returns the paths in
// conflict. It returns onto itself if that has those changes already. No branch holds a new commit.
func (c *Client) Squash(ctx context.Context, onto, base, tip schemas.Commit, message string) (squashed schemas.Commit, conflicts []string, err error) {
	before, err := c.home().git(ctx, "rev-parse", "--verify", string(onto)+"^{tree}")
	if err != nil {
		return "", nil, err
	}
	ours, err := c.withBase(ctx, onto, base)
	if err != nil {
		return "", nil, err
	}
	switch tree, conflicts, err := c.cleanTree(ctx, ours, tip); tree {
	case "":
		return "", conflicts, err
	case before:
		return onto, nil, nil
	default:
		squashed, err = c.commitTree(ctx, tree, printable(message), c.signs(), onto)
		return squashed, nil, err
	}
}

// withBase returns a commit with the files of ours and the parent base: before Git 2.40, that is the only way to choose a merge's base.
func (c *Client) withBase(ctx context.Context, ours, base schemas.Commit) (schemas.Commit, error) {
	return c.commitTree(ctx, string(ours)+"^{tree}", "Stand-in", false, base)
}

// cleanTree returns either the tree of a merge, or the paths in conflict. A conflict
// between renamed folders belongs to no path, and is an error.
func (c *Client) cleanTree(ctx context.Context, ours, theirs schemas.Commit) (tree string, conflicts []string, err error) {
	tree, conflicts, clean, err := c.home().mergeTree(ctx, ours, theirs)
	switch {
	case err != nil || clean:
		return tree, nil, err
	case len(conflicts) == 0:
		return "", nil, schemas.Errorf(schemas.CodeIntegrationConflict, "%s conflicts with the branch over a renamed folder; nothing was changed", theirs.Short())
	default:
		return "", conflicts, nil
	}
}

func (t Tree) mergeTree(ctx context.Context, ours, theirs schemas.Commit) (tree string, conflicts []string, clean bool, err error) {
	out, err := t.git(ctx, "merge-tree", "--write-tree", "--no-messages", "--name-only", "-z", string(ours), string(theirs))
	if out == "" || (err != nil && !saidNo(err)) {
		return "", nil, false, err
	}
	words := fields(out)
	return words[0], words[1:], err == nil, nil
}

// Merge merges source into the tree's branch. It returns the paths in conflict,
// if any, and leaves that merge in place.
func (t Tree) Merge(ctx context.Context, source Source) ([]string, error) {
	err := t.runOverUnedited(ctx, t.committing("merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash",
		"--no-verify-signatures", "--message="+mergeMessage(source), string(source.Commit)))
	return t.conflictsOr(ctx, err)
}

// Pick applies commits in order, keeping ones that become empty and taking a
// merge as its difference from its first parent. At a conflict it returns that
// commit's index and paths, and leaves just that one pick in place.
func (t Tree) Pick(ctx context.Context, commits []schemas.Commit) (applied int, conflicts []string, err error) {
	// Batches bound both the command line and the time between commits.
	for batch := range slices.Chunk(commits, 512) {
		if conflicts, err = t.pick(ctx, batch); err != nil {
			return applied, nil, err
		}
		if conflicts == nil {
			applied += len(batch)
			continue
		}
		stuck, err := t.Resolve(ctx, "CHERRY_PICK_HEAD")
		if err != nil {
			return applied, nil, err
		}
		// With the rest of the batch still queued, "git cherry-pick --continue"
		// in a person's hands would run on behind the journal's back.
		return applied + slices.Index(batch, stuck), conflicts, t.dropPicks()
	}
	return applied, nil, nil
}

// pick goes on where Git has stopped for unedited files, which any commit can bring.
func (t Tree) pick(ctx context.Context, commits []schemas.Commit) ([]string, error) {
	for retried := false; ; retried = true {
		in := t.committing("cherry-pick", "--cleanup=verbatim", "--mainline=1", "--allow-empty", "--allow-empty-message", "--keep-redundant-commits")
		in.args = append(in.args, names(commits)...)
		in.timeout += time.Duration(len(commits)) * time.Second
		_, err := t.run(ctx, in)
		if err == nil || !t.clearedTheWay(ctx) {
			return t.conflictsOr(ctx, err)
		}
		left := t.picksLeft()
		if left > len(commits) || (retried && left == len(commits)) {
			return nil, err
		}
		if err := t.dropPicks(); err != nil {
			return nil, err
		}
		commits = commits[len(commits)-left:]
	}
}

// picksLeft counts the commit at which a pick has stopped, and those after it. Git keeps no list for a single one.
func (t Tree) picksLeft() int {
	todo, _ := os.ReadFile(filepath.Join(t.gitDir, "sequencer", "todo"))
	return max(bytes.Count(todo, []byte("\n")), 1)
}

func (t Tree) dropPicks() error { return os.RemoveAll(filepath.Join(t.gitDir, "sequencer")) }

// conflictsOr turns the failure of a merge or pick into its conflicts, if it has any.
func (t Tree) conflictsOr(ctx context.Context, failure error) ([]string, error) {
	if failure == nil {
		return nil, t.dropRemovedSubmodules(ctx)
	}
	if status, err := t.Status(ctx); err == nil && status.Unmerged() != nil {
		// A submodule left behind would be staged with the resolution, undoing its
		// move. If one cannot follow, the conflict is still what has to be told.
		_ = t.dropRemovedSubmodules(ctx)
		_ = t.updateSubmodules(ctx, t.repo.Home, "", false)
		return status.Unmerged(), nil
	}
	return nil, failure
}

// Unfinished reports whether a merge or a pick waits to be committed.
func (t Tree) Unfinished(ctx context.Context) (bool, error) {
	if _, err := os.Stat(filepath.Join(t.gitDir, "MERGE_HEAD")); err == nil {
		return true, nil
	}
	picking, err := t.Resolve(ctx, "CHERRY_PICK_HEAD")
	return picking != "", err
}

// Conclude commits an unfinished merge or pick. If paths are still in conflict,
// or are staged with their conflict markers, it returns those instead.
func (t Tree) Conclude(ctx context.Context) ([]string, error) {
	status, err := t.Status(ctx)
	if err != nil || status.Unmerged() != nil {
		return status.Unmerged(), err
	}
	theirs := schemas.Commit("MERGE_HEAD")
	if Missing(filepath.Join(t.gitDir, "MERGE_HEAD")) {
		theirs = "CHERRY_PICK_HEAD"
	}
	if marked := t.MarkedPaths(ctx, "HEAD", theirs); marked != nil {
		return marked, nil
	}
	message, err := t.PreparedMessage(ctx)
	if err != nil {
		return nil, err
	}
	return nil, t.commitIndex(ctx, message)
}
