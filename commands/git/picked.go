package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// Picks returns, for each tip, the commits to pick onto base, oldest first. A
// merge stands for all that it brought in, and nothing is picked that an
// earlier tip already holds.
func (c *Client) Picks(ctx context.Context, base schemas.Commit, tips []schemas.Commit) ([][]schemas.Commit, error) {
	out, err := c.home().run(ctx, invocation{
		args:  []string{"rev-list", "--parents", "--stdin"},
		stdin: strings.Join(names(tips), "\n") + "\n^" + string(base) + "\n",
	})
	unpicked := map[string][]string{}
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		unpicked[words[0]] = append(words[1:], "")
	}
	picks := make([][]schemas.Commit, len(tips))
	for i, tip := range names(tips) {
		for commit := tip; unpicked[commit] != nil; commit = unpicked[commit][0] {
			picks[i] = append(picks[i], schemas.Commit(commit))
		}
		slices.Reverse(picks[i])
		for held := []string{tip}; len(held) > 0; held = held[1:] {
			held = append(held, unpicked[held[0]]...)
			delete(unpicked, held[0])
		}
	}
	return picks, err
}

// HoldsPick reports whether branch has, since from, concluded a pick of commit.
// That keeps its author and date, and either its subject or a note in the reflog.
func (c *Client) HoldsPick(ctx context.Context, branch string, from, commit schemas.Commit) (bool, error) {
	list := func(format string, args ...string) ([]string, error) {
		out, err := c.home().git(ctx, append([]string{"rev-list", "--no-commit-header", "--format=" + format}, args...)...)
		return strings.Split(out, "\n"), err
	}
	const format = "%H%x00%ae %at%x00%s"
	original, err := list(format, "--max-count=1", string(commit))
	if err != nil {
		return false, err
	}
	later, err := list(format, string(from)+"..refs/heads/"+branch)
	reflog, _ := c.home().git(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/heads/"+branch, "--")
	wanted := strings.Split(original[0], "\x00")
	return slices.ContainsFunc(later, func(line string) bool {
		got := strings.Split(line, "\x00")
		return len(got) == 3 && got[1] == wanted[1] && (got[2] == wanted[2] || strings.Contains(reflog, got[0]+" commit (cherry-pick)"))
	}), err
}
