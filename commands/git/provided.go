package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
)

// providedList is the file, in a worktree's Git directory, that names the paths
// to keep out of commits. No ignore rule would do, as a commit can override it.
const providedList = "coordinate-agents-provided"

// ParentRevs name the commits that the next commit's files may come from.
var ParentRevs = []string{"HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD"}

// Provided returns the paths that were put in a worktree of ours for its agent, and stay out of commits.
func (t Tree) Provided() (pathset.Set, error) { return t.ReadList(providedList) }

// AddProvided adds to those that Provided returns.
func (t Tree) AddProvided(paths []string) error { return t.AddToList(providedList, paths) }

// ReadList reads a list of paths from the Git directory of a worktree of ours.
func (t Tree) ReadList(name string) (pathset.Set, error) {
	if t.GitDir == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(t.GitDir, name))
	return pathset.New(Fields(string(data))), disk.UnlessGone(err)
}

// AddToList adds paths to a list that ReadList reads.
func (t Tree) AddToList(name string, paths []string) error {
	earlier, err := t.ReadList(name)
	if err != nil || len(paths) == 0 {
		return err
	}
	all := pathset.New(paths)
	maps.Copy(all, earlier)
	return platform.WriteFile(filepath.Join(t.GitDir, name), []byte(strings.Join(all.Outermost(), "\x00")+"\x00"), true)
}

// StageAll stages everything in a worktree of ours but unedited and provided files.
// Provided ones that were staged, and that no parent commit has, are taken out again.
func (s *Script) StageAll() {
	unedited, setUp := Answer(s, s.Tree.unedited), s.Tree.SetUpEdits()
	provided, err := s.Tree.Provided()
	s.Fail(err)
	if len(provided)+len(setUp) == 0 {
		s.Git("add", "--all", "--sparse")
	} else {
		s.UnstageProvided(ParentRevs...)
		// An excluding pathspec would hide tracked files too, and fails on an ignored one.
		s.Git("add", "--update", "--sparse")
		untracked := s.List("ls-files", "-z", "--others", "--exclude-standard")
		untracked = slices.DeleteFunc(untracked, func(path string) bool { return provided.Covers(path) || setUp.Covers(path) })
		s.Run(StageExactly(pathset.New(untracked).Outermost()))
	}
	s.Run(SetEntries(unedited))
}

// StageAll is Script.StageAll by itself.
func (t Tree) StageAll(ctx context.Context) error {
	s := t.Script(ctx)
	s.StageAll()
	return s.Err()
}

// UnstageProvided makes untracked the provided files that none of revs has.
func (s *Script) UnstageProvided(revs ...string) {
	provided, err := s.Tree.Provided()
	if err != nil || len(provided) == 0 {
		s.Fail(err)
		return
	}
	staged := provided.Within(s.List("ls-files", "-z"))
	for _, rev := range revs {
		if len(staged) > 0 && s.Tree.HasCommit(s.Ctx, rev) {
			committed := pathset.New(s.List("ls-tree", "-r", "-z", "--name-only", rev))
			staged = slices.DeleteFunc(staged, func(path string) bool { return committed[path] })
		}
	}
	s.Run(UpdateIndex(staged, "--force-remove"))
}
