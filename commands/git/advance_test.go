//go:build unix

package git

import (
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

// state is all that a refusal must leave as it was.
func (f *fixture) state(dir string) []any {
	f.Helper()
	return []any{f.files(dir), f.in(dir, "git ls-files -sv; git for-each-ref; git rev-parse HEAD")}
}

func (f *fixture) refuses(dir string, to schemas.Commit, code schemas.Code) schemas.Error {
	f.Helper()
	before := f.state(dir)
	checked := f.fails(f.CheckAdvance(f.Context(), "main", f.rev("main"), to), code)
	f.equal(f.fails(f.Advance(f.Context(), "main", f.rev("main"), to), code), checked)
	f.equal(f.state(dir), before)
	return checked
}

func (f *fixture) advances(to schemas.Commit) {
	f.Helper()
	before := f.state(f.dir)
	f.ok(f.CheckAdvance(f.Context(), "main", f.rev("main"), to))
	f.equal(f.state(f.dir), before)
	f.ok(f.Advance(f.Context(), "main", f.rev("main"), to))
	f.equal(f.rev("main"), to)
}

func TestAdvanceMovesTheCheckout(t *testing.T) {
	for name, c := range map[string]struct{ commit, user, look, want string }{
		"other work stays": {
			"echo 2 >a", "git config merge.autoStash true; echo 1 >b; git add b; echo 2 >b; rm d/c; echo u >u; echo i >i; git add -N i; echo x >x.log",
			"cat a b x.log; git show :b; git stash list", "2\n2\nx\n1\nMM b\n D d/c\n A i\n?? u",
		},
		"stale times":         {"echo 2 >a", "touch -t 200101010000 a", "cat a", "2"},
		"file to folder":      {"rm -r a d; mkdir a; echo x >a/x; echo d >d", "", "cat a/x d", "x\nd"},
		"assumed unchanged":   {"echo 2 >a", "git update-index --assume-unchanged a b; touch -t 200101010000 a; echo mine >b", "cat a b; git ls-files -v a b", "2\nmine\nh a\nh b"},
		"skipped":             {"echo 2 >a", "git update-index --skip-worktree a b; echo mine >b", "cat a b; git ls-files -v a b", "2\nmine\nS a\nS b"},
		"sparse":              {"echo 2 >a; echo 2 >d/c; echo n >d/n", "git sparse-checkout set none", "cat a; test ! -e d; git show :d/c", "2\n2"},
		"sparse index":        {"echo 2 >a; echo 2 >d/c", "git sparse-checkout set --sparse-index none", "cat a; test ! -e d; git show :d/c", "2\n2"},
		"beside ignored":      {"echo n >d/n", "echo x >d/x.log", "cat d/n d/x.log", "n\nx"},
		"after a crash":       {"echo 2 >a; rm b; echo n >n", "git read-tree -mu main $TO", "cat a n", "2\nn"},
		"not checked out":     {"echo 2 >a", "git checkout -qb other; echo mine >a", "cat a", "mine\n M a"},
		"reflogs":             {"echo 2 >a", "", "(git reflog -1 main; git reflog -1 HEAD) | grep -c 'release land'", "2"},
		"in another checkout": {"echo 2 >a", "git checkout -q --detach; git worktree add -q ../other main", "cat a; cd ../other; cat a", "a\n2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo '*.log' >.gitignore")
			to := f.child(c.commit)
			f.sh("TO=" + string(to) + "\n" + c.user)
			f.advances(to)
			f.equal(f.sh(c.look+"; git status --short"), c.want)
		})
	}
}

func TestAdvanceRefusesToTouchUncommittedWork(t *testing.T) {
	for name, c := range map[string]struct{ commit, user, path string }{
		"edited":               {"echo 2 >a", "echo mine >a", "a"},
		"staged":               {"rm a", "echo mine >a; git add a; echo a >a", "a"},
		"deleted":              {"echo 2 >a", "rm a", "a"},
		"untracked":            {"echo n >n", "echo n >n", "n"},
		"ignored":              {"echo n >n.log; git add -f n.log", "echo mine >n.log", "n.log"},
		"ignored above":        {"mkdir n.log; echo n >n.log/n; git add -f n.log", "ln -s d n.log", "n.log"},
		"ignored below":        {"rm -r d; echo d >d", "echo mine >d/x.log", "d/x.log"},
		"staged below":         {"echo n >n", "mkdir n; echo x >n/x; git add n; rm -r n", "n/x"},
		"assumed unchanged":    {"echo 2 >a", "git update-index --assume-unchanged a; echo mine >a", "a"},
		"skipped":              {"echo 2 >a", "git update-index --skip-worktree a; echo mine >a", "a"},
		"outside a sparse one": {"echo 2 >d/c", "git sparse-checkout set none; mkdir d; echo mine >d/c", "d/c"},
		"conflict of a stash":  {"echo 2 >a", "echo 1 >b; git stash -q; echo 2 >b; git add b; git stash pop || :", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo '*.log' >.gitignore")
			to, other := f.child(c.commit), filepath.Join(f.top, "other")
			f.sh("git checkout -q --detach; git worktree add -q ../other main; cd ../other\n" + c.user)
			err := f.refuses(other, to, schemas.CodeDirtyWorktree)
			f.equal([]any{err.Paths, strings.HasSuffix(err.Message, other+": "+c.path)}, []any{[]string{c.path}, true})
		})
	}
}

func TestAdvanceRefusesABusyBranch(t *testing.T) {
	for name, script := range map[string]string{
		"merge": "git merge side || :", "pick": "git cherry-pick side || :", "revert": "git revert -n HEAD",
		"rebase": "git rebase side || :", "old rebase": "git rebase --apply side || :", "bisect": "git bisect start; git checkout -q side~",
		"rebase of a stack": "git checkout -qb top; git commit -qm top --allow-empty; git rebase --update-refs side || :",
		"folder gone":       "git checkout -q side; git worktree add -q ../other main; rm -r ../other",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			f.sh("git checkout -qb side; echo side >b; git commit -qam side; git checkout -q main; echo main >b; git commit -qam main")
			to := f.child("echo 2 >a")
			f.sh(script)
			f.refuses(f.dir, to, schemas.CodeWorktreeConflict)
		})
	}
}

func TestAdvanceGoesOnlyForwardFromTheTip(t *testing.T) {
	f := newFixture(t, "")
	from, to := f.rev("main"), f.child("echo 2 >a")
	f.sh("git commit -qm later --allow-empty")
	f.fails(f.Advance(t.Context(), "main", from, to), schemas.CodeStaleIntegration)
	f.fails(f.Advance(t.Context(), "none", from, to), schemas.CodeStaleIntegration)
	f.refuses(f.dir, to, schemas.CodeInvalidArgument)
}

func TestAdvanceThatFailsMovesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"locked branch":  ": >" + mainLock,
		"locked index":   ": >.git/index.lock",
		"failing filter": "echo 'z filter=x' >.git/info/attributes; git config filter.x.smudge false; git config filter.x.clean cat; git config filter.x.required true",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			to := f.child("echo 2 >a; rm b; mkdir b; echo n >b/n; echo z >z")
			f.sh("echo mine >d/c; git update-index --assume-unchanged a\n" + script)
			before := f.state(f.dir)
			f.fails(f.Advance(t.Context(), "main", f.rev("main"), to), schemas.CodeGitFailed)
			f.equal(f.state(f.dir), before)
		})
	}
}

func TestAdvanceRunsHooksOnlyIfAllowed(t *testing.T) {
	f := newFixture(t, "")
	const hooks = `for h in post-merge reference-transaction; do printf '#!/bin/sh\necho %s >>$HOME/ran\n' $h >.git/hooks/$h; chmod +x .git/hooks/$h; done; : >../ran`
	for _, want := range []string{"", "post-merge\nreference-transaction"} {
		to := f.child("echo more >>a")
		f.sh(hooks)
		f.settings.Hooks = new(want != "")
		f.advances(to)
		f.equal(f.sh("sort -u ../ran"), want)
	}
}

func TestAdvanceInABareRepository(t *testing.T) {
	f := newFixture(t, "")
	first, second := f.rev("main"), f.child("echo 2 >a")
	f.sh("git branch next " + string(second) + "; git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../linked next")
	f.open(filepath.Join(f.top, "linked"))
	f.ok(f.Advance(t.Context(), "main", first, second))
	f.equal(f.sh("git -C ../bare.git rev-parse main; test ! -e ../bare.git/index"), string(second))
}

func TestAdvanceMovesASubmodule(t *testing.T) {
	f := newFixture(t, withSubmodule)
	to := f.child("git update-index --cacheinfo 160000,$(git -C ../lib rev-parse two),lib")
	f.sh("echo mine >lib/l")
	f.equal(f.refuses(f.dir, to, schemas.CodeDirtyWorktree).Paths, []string{"lib/l"})
	f.sh("git -C lib commit -qam mine")
	f.equal(f.refuses(f.dir, to, schemas.CodeDirtyWorktree).Paths, []string{"lib"})
	f.sh("git -C lib reset -q --hard HEAD~; : >" + mainLock)
	f.fails(f.Advance(t.Context(), "main", f.rev("main"), to), schemas.CodeGitFailed)
	f.equal(f.sh("rm "+mainLock+"; cat lib/l; git status --short; git -C lib branch --show-current"), "1\nmain")
	f.advances(to)
	f.equal(f.sh("cat lib/l; git status --short"), "2")
}

func TestMergeCommit(t *testing.T) {
	f := newFixture(t, "")
	ours, theirs, rival := f.child("echo 2 >a"), f.child("echo 2 >b"), f.child("echo 3 >a")
	merged, conflicts, err := f.MergeCommit(t.Context(), ours, theirs, "Land\x1b it")
	f.ok(err)
	f.equal(conflicts, []string{})
	f.equal(f.sh("m="+string(merged)+"; git log -1 --format='%s %P' $m; git show $m:a $m:b"), "Land it "+string(ours+" "+theirs)+"\n2\n2")
	merged, conflicts, err = f.MergeCommit(t.Context(), ours, rival, "Land")
	f.ok(err)
	f.equal([]any{merged, conflicts}, []any{schemas.Commit(""), []string{"a"}})

	f.sh("git config commit.gpgSign true; git config gpg.program false")
	f.open(f.dir)
	_, _, err = f.MergeCommit(t.Context(), ours, theirs, "Land")
	f.equal(strings.Contains(f.fails(err, schemas.CodeGitFailed).Message, "sign"), true)
}

func TestLocalBranch(t *testing.T) {
	f := newFixture(t, "")
	f.sh(`git commit -qm 2 --allow-empty; git tag main HEAD~; git tag tag; git checkout -qb a/b; git symbolic-ref refs/heads/alias refs/heads/main
		for r in refs/heads/HEAD refs/heads/-x refs/tags/refs/heads/shadow; do git update-ref $r HEAD; done`)
	want := map[string]schemas.Commit{"main": f.rev("refs/heads/main"), "a/b": f.rev("refs/heads/main")}
	for _, name := range []string{"main", "a/b", "a", "tag", "alias", "shadow", "main~1", "HEAD", "@{-1}", "-x", "", "ma*", "../tags/tag", "main\x00", "refs/heads/main"} {
		got, err := f.LocalBranch(t.Context(), name)
		f.ok(err)
		f.equal([]any{name, got}, []any{name, want[name]})
	}
}
