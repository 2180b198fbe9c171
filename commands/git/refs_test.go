//go:build unix

package git_test

import (
	"testing"

	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/schemas"
)

func TestLocalBranch(t *testing.T) {
	f := gittest.New(t, "")
	f.Sh(`git commit -qm 2 --allow-empty; git tag main HEAD~; git tag tag; git checkout -qb a/b; git symbolic-ref refs/heads/alias refs/heads/main
		for r in refs/heads/HEAD refs/heads/-x refs/tags/refs/heads/shadow; do git update-ref $r HEAD; done`)
	want := map[string]schemas.Commit{"main": f.Rev("refs/heads/main"), "a/b": f.Rev("refs/heads/main")}
	for _, name := range []string{"main", "a/b", "a", "tag", "alias", "shadow", "main~1", "HEAD", "@{-1}", "-x", "", "ma*", "../tags/tag", "main\x00", "refs/heads/main"} {
		got, err := f.LocalBranch(t.Context(), name)
		f.OK(err)
		f.Equal([]any{name, got}, []any{name, want[name]})
	}
}
