//go:build unix

package views_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func diffOf(r *apptest.Repo, flags ...string) api.DiffResult {
	r.T.Helper()
	return apptest.Get[api.DiffResult](r, append([]string{"task", "diff", task}, flags...)...)
}

func TestDiffCountsEachFileAndShowsItAlone(t *testing.T) {
	r := begin(t)
	r.Commit("old.txt", numbered("old", 20))
	r.Commit("place", "a file that becomes a folder\n")
	want := map[string]api.FileChange{
		"new.txt": {Status: "renamed", OldPath: "old.txt", Deletions: 1}, "blob": {Status: "added", Binary: true},
		"place": {Status: "deleted", Deletions: 1}, "place/inner": {Status: "added", Additions: 1},
	}
	script := `git mv old.txt new.txt; ` + edit("new.txt", "3d") + `; printf 'a\0b' > blob; rm place; mkdir place; echo inner > place/inner`
	for i, name := range []string{"*", ":(top)x", "-n", "tab\there", "two\nlines", "<img src=x>.md", "世界 \"q\""} {
		want[name] = api.FileChange{Status: "added", Additions: 1}
		script += fmt.Sprintf("; echo %d > './%s'", i, name)
	}
	if runtime.GOOS == "linux" {
		want["bad\uFFFD"] = api.FileChange{Status: "added", EscapedPath: `bad\xff`, Additions: 1}
		script += `; echo bad > "$(printf 'bad\377')"`
	}
	implement(r, ". "+r.Write(r.Scratch+"/work", script), "--worktree")

	all := diffOf(r)
	apptest.Same(t, "files", len(all.Files), len(want))
	for _, file := range all.Files {
		wanted := want[file.Path]
		wanted.Path = file.Path
		apptest.Same(t, "the entry", file, wanted)
		alone := diffOf(r, "--path="+file.Path)
		same(r, "the files with --path", alone.Files, fmt.Sprint([]api.FileChange{wanted}))
		if strings.Count(alone.Patch, "diff --git") != 1 || !strings.Contains(all.Patch, alone.Patch) {
			t.Errorf("the patch of %q is no part of the whole:\n%s", file.Path, alone.Patch)
		}
	}
	apptest.Contains(t, "a rename by its old name", diffOf(r, "--path", "old.txt").Patch, "rename to new.txt", "-old 3")
	for _, unchanged := range []string{"README.md", "missing", "*.txt", "../x"} {
		found := diffOf(r, "--path", unchanged)
		same(r, "the diff of "+unchanged, []any{found.Files, found.Patch}, "[[] ]")
	}
}

func TestHugeDiffIsCutAndStillListed(t *testing.T) {
	r := begin(t)
	const lines = 120_000
	implement(r, "cat "+r.Write(r.Scratch+"/huge", numbered("a long line", lines))+" > huge; echo small > small")
	for _, c := range []struct {
		flags    []string
		bytesMax int
	}{{nil, schemas.PatchBytesMax}, {[]string{"--max-bytes", "500"}, 500}} {
		cut := diffOf(r, c.flags...)
		same(r, "the cut diff", []any{cut.Truncated, len(cut.Patch) <= c.bytesMax, strings.HasSuffix(cut.Patch, "\n"), len(cut.Files), cut.Files[0].Additions}, "[true true true 2 120000]")
	}
	whole, small := diffOf(r, "--max-bytes", fmt.Sprint(schemas.PatchBytesCeiling)), diffOf(r, "--path", "small")
	same(r, "truncated", []bool{whole.Truncated, small.Truncated}, "[false false]")
	apptest.Same(t, "lines", strings.Count(whole.Patch, "\n+a long line"), lines)
	apptest.Contains(t, "the file behind the cut", small.Patch, "+small")
	for _, size := range []int{0, schemas.PatchBytesCeiling + 1} {
		_ = r.Fails(schemas.CodeInvalidArgument, "task", "diff", "--max-bytes", fmt.Sprint(size))
	}
}

func TestCountsAddUpOverRoundsInTheCheckout(t *testing.T) {
	r := begin(t)
	r.Do("task", "create", "Work", "--id", task, "--implementer", "fake", "--spec", "RUN: echo $ROUND >> rounds; report; exit")
	dispatch(r)
	r.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "More.")
	r.Commit("mine", "the user's\n")
	dispatch(r)
	same(r, "files", diffOf(r).Files, fmt.Sprint([]api.FileChange{{Path: "rounds", Status: "added", Additions: 2}}))
}
