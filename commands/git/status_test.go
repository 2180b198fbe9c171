//go:build unix

package git_test

import (
	"testing"

	"coordinate-agents/commands/git/gittest"
)

func TestStatusSinceTellsWhetherHeadDescends(t *testing.T) {
	const commit = "git commit -q --allow-empty -m "
	for name, c := range map[string]struct {
		script   string
		descends bool
	}{
		"no new commit":   {":", true},
		"new commits":     {commit + "one; " + commit + "two", true},
		"a clock behind":  {commit + "one; GIT_COMMITTER_DATE='2001-01-01 00:00' " + commit + "two", true},
		"second parent":   {"git checkout -qb other main^; " + commit + "other; git merge -q --no-edit main", true},
		"amended":         {commit + "changed --amend", false},
		"moved back":      {"git reset -q --hard main^", false},
		"another history": {"git checkout -q --orphan other; " + commit + "other", false},
		"no commit":       {"git checkout -q --orphan other", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := gittest.New(t, commit+"root")
			tree := f.Work("main")
			f.In(tree.Dir, c.script)
			status, descends, err := tree.StatusSince(t.Context(), f.Rev("main"))
			f.OK(err)
			f.Equal(string(status.Head), f.In(tree.Dir, "git rev-parse -q --verify HEAD || :"))
			f.Equal(descends, c.descends)
		})
	}
}
