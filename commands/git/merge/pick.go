package merge

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/schemas"
)

// Picks returns, for each tip, the commits to pick onto base, oldest first. A
// merge stands for all that it brought in, and nothing is picked that an
// earlier tip already holds.
func Picks(s *git.Script, base schemas.Commit, tips []schemas.Commit) [][]schemas.Commit {
	unpicked := map[string][]string{}
	for _, line := range s.Lines(append(git.CommitStrings(tips), "^"+string(base)), "rev-list", "--parents", "--stdin") {
		words := strings.Fields(line)
		unpicked[words[0]] = append(words[1:], "")
	}
	picks := make([][]schemas.Commit, len(tips))
	for i, tip := range git.CommitStrings(tips) {
		for commit := tip; unpicked[commit] != nil; commit = unpicked[commit][0] {
			picks[i] = append(picks[i], schemas.Commit(commit))
		}
		slices.Reverse(picks[i])
		for held := []string{tip}; len(held) > 0; held = held[1:] {
			held = append(held, unpicked[held[0]]...)
			delete(unpicked, held[0])
		}
	}
	return picks
}

// HoldsPick reports whether branch has, since from, concluded a pick of commit.
// That keeps its author and date, and either its subject or a note in the reflog.
func HoldsPick(s *git.Script, branch string, from, commit schemas.Commit) bool {
	const format = "--format=%H%x00%ae %at%x00%s"
	wanted := strings.Split(s.Git("rev-list", "--no-commit-header", format, "--max-count=1", string(commit)), "\x00")
	later := s.Lines(nil, "rev-list", "--no-commit-header", format, string(from)+"..refs/heads/"+branch)
	reflog, _ := s.Tree.Git(s.Ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/heads/"+branch, "--")
	return slices.ContainsFunc(later, func(line string) bool {
		got := strings.Split(line, "\x00")
		return len(got) == 3 && got[1] == wanted[1] && (got[2] == wanted[2] || strings.Contains(reflog, got[0]+" commit (cherry-pick)"))
	})
}

// Pick applies commits in order, keeping ones that become empty and taking a
// merge as its difference from its first parent. At a conflict it returns that
// commit's index and paths, and leaves just that one pick in place.
func Pick(s *git.Script, commits []schemas.Commit) (applied int, conflicts []string) {
	// Batches bound both the command line and the time between commits.
	for batch := range slices.Chunk(commits, 512) {
		conflicts = git.Answer(s, func(ctx context.Context) ([]string, error) { return pickBatch(ctx, s.Tree, batch) })
		if conflicts != nil {
			stuck := s.Resolve("CHERRY_PICK_HEAD")
			// With the rest of the batch still queued, "git cherry-pick --continue"
			// in a person's hands would run on behind the journal's back.
			s.Then(func() error { return dropPicks(s.Tree) })
			return applied + slices.Index(batch, stuck), conflicts
		}
		applied += len(batch)
	}
	return applied, nil
}

// pickBatch goes on where Git has stopped for unedited files, which any commit can bring.
func pickBatch(ctx context.Context, t git.Tree, commits []schemas.Commit) ([]string, error) {
	for retried := false; ; retried = true {
		in := t.CommitCommand("cherry-pick", "--cleanup=verbatim", "--mainline=1", "--allow-empty", "--allow-empty-message", "--keep-redundant-commits")
		in.Args = append(in.Args, git.CommitStrings(commits)...)
		in.Timeout += time.Duration(len(commits)) * time.Second
		_, err := t.Run(ctx, in)
		if err == nil || !clearedTheWay(ctx, t) {
			return conflictsOr(ctx, t, err)
		}
		left := picksLeft(t)
		if left > len(commits) || (retried && left == len(commits)) {
			return nil, err
		}
		if err := dropPicks(t); err != nil {
			return nil, err
		}
		commits = commits[len(commits)-left:]
	}
}

// picksLeft counts the commit at which a pick has stopped, and those after it. Git keeps no list for a single one.
func picksLeft(t git.Tree) int {
	return max(strings.Count(disk.Text(filepath.Join(t.GitDir, "sequencer", "todo")), "\n"), 1)
}

func dropPicks(t git.Tree) error { return os.RemoveAll(filepath.Join(t.GitDir, "sequencer")) }
