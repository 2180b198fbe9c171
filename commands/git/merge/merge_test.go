//go:build unix

package merge

import (
	"strings"
	"testing"

	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/schemas"
)

func TestMergeCommit(t *testing.T) {
	f := gittest.New(t, "")
	ours, theirs, rival := f.Child("echo 2 >a"), f.Child("echo 2 >b"), f.Child("echo 3 >a")
	merged, conflicts, err := Commit(t.Context(), f.Client, ours, theirs, "Land\x1b it")
	f.OK(err)
	f.Equal(conflicts, []string{})
	f.Equal(f.Sh("m="+string(merged)+"; git log -1 --format='%s %P' $m; git show $m:a $m:b"), "Land it "+string(ours+" "+theirs)+"\n2\n2")
	merged, conflicts, err = Commit(t.Context(), f.Client, ours, rival, "Land")
	f.OK(err)
	f.Equal([]any{merged, conflicts}, []any{schemas.Commit(""), []string{"a"}})

	f.Sh("git config commit.gpgSign true; git config gpg.program false")
	f.Open(f.Dir)
	_, _, err = Commit(t.Context(), f.Client, ours, theirs, "Land")
	f.Equal(strings.Contains(f.Fails(err, schemas.CodeGitFailed).Message, "sign"), true)
}
