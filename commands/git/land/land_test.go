//go:build unix

package land

import (
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/schemas"
)

func refuses(f *gittest.Fixture, dir string, to schemas.Commit, code schemas.Code) schemas.Error {
	f.Helper()
	before := f.State(dir)
	checked := f.Fails(Check(f.Context(), f.Client, "main", f.Rev("main"), to), code)
	f.Equal(f.Fails(Advance(f.Context(), f.Client, "main", f.Rev("main"), to), code), checked)
	f.Equal(f.State(dir), before)
	return checked
}

func advances(f *gittest.Fixture, to schemas.Commit) {
	f.Helper()
	before := f.State(f.Dir)
	f.OK(Check(f.Context(), f.Client, "main", f.Rev("main"), to))
	f.Equal(f.State(f.Dir), before)
	f.OK(Advance(f.Context(), f.Client, "main", f.Rev("main"), to))
	f.Equal(f.Rev("main"), to)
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
			f := gittest.New(t, "echo '*.log' >.gitignore")
			to := f.Child(c.commit)
			f.Sh("TO=" + string(to) + "\n" + c.user)
			advances(f, to)
			f.Equal(f.Sh(c.look+"; git status --short"), c.want)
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
			f := gittest.New(t, "echo '*.log' >.gitignore")
			to, other := f.Child(c.commit), filepath.Join(f.Top, "other")
			f.Sh("git checkout -q --detach; git worktree add -q ../other main; cd ../other\n" + c.user)
			err := refuses(f, other, to, schemas.CodeDirtyWorktree)
			f.Equal([]any{err.Paths, strings.HasSuffix(err.Message, other+": "+c.path)}, []any{[]string{c.path}, true})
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
			f := gittest.New(t, "")
			f.Sh("git checkout -qb side; echo side >b; git commit -qam side; git checkout -q main; echo main >b; git commit -qam main")
			to := f.Child("echo 2 >a")
			f.Sh(script)
			refuses(f, f.Dir, to, schemas.CodeWorktreeConflict)
		})
	}
}

func TestAdvanceGoesOnlyForwardFromTheTip(t *testing.T) {
	f := gittest.New(t, "")
	from, to := f.Rev("main"), f.Child("echo 2 >a")
	f.Sh("git commit -qm later --allow-empty")
	f.Fails(Advance(t.Context(), f.Client, "main", from, to), schemas.CodeStaleIntegration)
	f.Fails(Advance(t.Context(), f.Client, "none", from, to), schemas.CodeStaleIntegration)
	refuses(f, f.Dir, to, schemas.CodeInvalidArgument)
}

func TestAdvanceThatFailsMovesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"locked branch":  ": >" + gittest.MainLock,
		"locked index":   ": >.git/index.lock",
		"failing filter": "echo 'z filter=x' >.git/info/attributes; git config filter.x.smudge false; git config filter.x.clean cat; git config filter.x.required true",
	} {
		t.Run(name, func(t *testing.T) {
			f := gittest.New(t, "")
			to := f.Child("echo 2 >a; rm b; mkdir b; echo n >b/n; echo z >z")
			f.Sh("echo mine >d/c; git update-index --assume-unchanged a\n" + script)
			before := f.State(f.Dir)
			f.Fails(Advance(t.Context(), f.Client, "main", f.Rev("main"), to), schemas.CodeGitFailed)
			f.Equal(f.State(f.Dir), before)
		})
	}
}

func TestAdvanceRunsHooksOnlyIfAllowed(t *testing.T) {
	f := gittest.New(t, "")
	const hooks = `for h in post-merge reference-transaction; do printf '#!/bin/sh\necho %s >>$HOME/ran\n' $h >.git/hooks/$h; chmod +x .git/hooks/$h; done; : >../ran`
	for _, want := range []string{"", "post-merge\nreference-transaction"} {
		to := f.Child("echo more >>a")
		f.Sh(hooks)
		f.Settings.Hooks = new(want != "")
		advances(f, to)
		f.Equal(f.Sh("sort -u ../ran"), want)
	}
}

func TestAdvanceInABareRepository(t *testing.T) {
	f := gittest.New(t, "")
	first, second := f.Rev("main"), f.Child("echo 2 >a")
	f.Sh("git branch next " + string(second) + "; git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../linked next")
	f.Open(filepath.Join(f.Top, "linked"))
	f.OK(Advance(t.Context(), f.Client, "main", first, second))
	f.Equal(f.Sh("git -C ../bare.git rev-parse main; test ! -e ../bare.git/index"), string(second))
}

func TestAdvanceMovesASubmodule(t *testing.T) {
	f := gittest.New(t, gittest.WithSubmodule)
	to := f.Child("git update-index --cacheinfo 160000,$(git -C ../lib rev-parse two),lib")
	f.Sh("echo mine >lib/l")
	f.Equal(refuses(f, f.Dir, to, schemas.CodeDirtyWorktree).Paths, []string{"lib/l"})
	f.Sh("git -C lib commit -qam mine")
	f.Equal(refuses(f, f.Dir, to, schemas.CodeDirtyWorktree).Paths, []string{"lib"})
	f.Sh("git -C lib reset -q --hard HEAD~; : >" + gittest.MainLock)
	f.Fails(Advance(t.Context(), f.Client, "main", f.Rev("main"), to), schemas.CodeGitFailed)
	f.Equal(f.Sh("rm "+gittest.MainLock+"; cat lib/l; git status --short; git -C lib branch --show-current"), "1\nmain")
	advances(f, to)
	f.Equal(f.Sh("cat lib/l; git status --short"), "2")
}
