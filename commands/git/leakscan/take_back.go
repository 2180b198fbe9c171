package leakscan

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/schemas"
)

// leaking returns the commits that a branch has to lose, the latest first, and the one that it is then at.
func (f Findings) leaking() (lost []git.LoggedCommit, clean schemas.Commit) {
	holds := map[schemas.Commit]bool{}
	for _, leak := range f.Leaks {
		holds[leak.commit] = true
	}
	leaks := func(commit schemas.Commit) bool { return holds[commit] }
	for _, c := range slices.Backward(f.commits) {
		holds[c.ID] = holds[c.ID] || slices.ContainsFunc(c.Parents, leaks)
	}
	clean = f.commits[0].ID
	for _, c := range f.commits {
		switch {
		case c.ID != clean:
		case !holds[c.ID]:
			return lost, clean
		case len(c.Parents) > 0:
			// A merge's other side is kept if it can be merged again.
			cleanSides := slices.DeleteFunc(slices.Clone(c.Parents[1:]), leaks)
			c.Parents = append([]schemas.Commit{c.Parents[0]}, cleanSides...)
			lost = append(lost, c)
			clean = c.Parents[0]
		}
	}
	return lost, f.from
}

// Clean is the latest commit of the work that has none of the leaks, of which there are some, in its history.
func (f Findings) Clean() schemas.Commit {
	_, clean := f.leaking()
	return clean
}

// OnlyAboutLeaks reports whether all that a branch has to lose are plain commits which each have a leak
// or change a file that had one, and none of which changes a path that spared accepts.
func (f Findings) OnlyAboutLeaks(spared func(path string) bool) bool {
	lost, clean := f.leaking()
	for _, c := range lost {
		concerned := slices.ContainsFunc(f.Leaks, func(leak Leak) bool {
			return leak.commit == c.ID || slices.ContainsFunc(c.Changes, func(ch git.Change) bool { return ch.Path == leak.Path })
		})
		merges := slices.ContainsFunc(f.commits, func(other git.LoggedCommit) bool { return other.ID == c.ID && len(other.Parents) > 1 })
		if !concerned || merges || slices.ContainsFunc(c.Changes, func(ch git.Change) bool { return spared(ch.Path) }) {
			return false
		}
	}
	return len(lost) > 0 && lost[len(lost)-1].Parents[0] == clean
}

// Published reports whether a remote's branch or a tag has a commit that the branch has to lose. In doubt one has.
func Published(ctx context.Context, t git.Tree, f Findings) bool {
	lost, _ := f.leaking()
	out, err := t.Git(ctx, "for-each-ref", "--count=1", "--contains="+string(lost[len(lost)-1].ID), "refs/remotes", "refs/tags")
	return err != nil || out != ""
}

// TakeBack moves branch, which may be empty for a detached HEAD, to f.Clean(). What it loses stays in the tree as
// uncommitted edits. No file changes, and of the index only the paths that those commits changed.
func TakeBack(ctx context.Context, t git.Tree, branch string, f Findings) error {
	lost, clean := f.leaking()
	tip, ref := f.commits[0].ID, "HEAD"
	if branch != "" {
		ref = "refs/heads/" + branch
	}
	paths, err := t.ChangedPaths(ctx, clean, tip)
	s := t.Script(ctx)
	s.Fail(err)
	moveFrom(s, ref, tip, clean)
	s.Run(git.Unstage(paths))
	merge := slices.IndexFunc(lost, func(c git.LoggedCommit) bool { return len(c.Parents) > 1 })
	if s.Err() != nil || merge < 0 || t.GitDir == "" {
		return s.Err()
	}
	return os.WriteFile(filepath.Join(t.GitDir, "MERGE_HEAD"), []byte(lost[merge].Parents[1]+"\n"), 0o600)
}

// MaskBranch is TakeBack for a branch of ours that no tree has checked out. One
// commit of its files, with the secrets masked, takes the place of those that it loses.
func MaskBranch(ctx context.Context, c *git.Client, branch string, known secrets.Known, f Findings) error {
	tip := f.commits[0].ID
	s := c.Home().WithIndex(filepath.Join(c.Repo.StateDir(), ".index-"+rand.Text())).Script(ctx)
	defer os.Remove(s.Tree.Index)
	s.Git("read-tree", string(tip))
	masked := s.CommitTree(writeTreeWithout(s, known, f.Clean()), "Unreported work, with its secrets masked", false, f.Clean())
	moveFrom(s.In(c.Home()), "refs/heads/"+branch, tip, masked)
	return s.Err()
}

// moveFrom fails if ref has moved meanwhile.
func moveFrom(s *git.Script, ref string, from, to schemas.Commit) {
	s.Run(s.Tree.AsUser("update-ref", "-m", "coordinate-agents: undo commits that hold a secret", ref, string(to), string(from)))
}
