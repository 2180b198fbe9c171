//go:build unix

package include_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/schemas"
)

func TestProvideCopiesWhatIsListedAndIgnored(t *testing.T) {
	f := gittest.New(t, `printf '.env\nnm/\n*.log\ncache/\n' >.gitignore`)
	f.Sh(`printf '.env\nnm\nloose\ncache/keep\n*.log\n!no.log\n' >.worktreeinclude
		mkdir -p nm/p nm/empty nm/ro cache new/deep only
		for n in .env d/.env new/deep/.env new/other only/.env loose 'x y.log' no.log cache/keep cache/drop nm/p/run nm/ro/f; do echo "$n" >"$n"; done
		mkfifo nm/pipe; chmod 600 .env; chmod 755 nm/p/run; chmod 555 nm/ro`)
	tree := f.Provide("main")
	f.Equal(f.In(tree.Dir, `find . ! -type d ! -name '.git*' | LC_ALL=C sort | tr '\n' ,`),
		"./.env,./a,./b,./cache/keep,./d/.env,./d/c,./new/deep/.env,./nm/p/run,./nm/ro/f,./only/.env,./x y.log,")
	for _, name := range []string{".env", "nm/p/run", "nm/ro", "nm/empty"} {
		original, _ := os.Stat(filepath.Join(f.Dir, name))
		copied, err := os.Stat(filepath.Join(tree.Dir, name))
		f.OK(err)
		f.Equal([]any{copied.Mode(), os.SameFile(original, copied)}, []any{original.Mode(), false})
	}
	provided, err := tree.Provided()
	f.OK(err)
	f.Equal(provided.Outermost(), []string{".env", "cache/keep", "d/.env", "new/deep/.env", "nm", "only/.env", "x y.log"})

	f.In(tree.Dir, "echo mine >.env; rm nm/p/run")
	f.OK(include.Copy(t.Context(), tree, f.Dir))
	f.Equal(f.In(tree.Dir, "cat .env nm/p/run ../../../.env"), "mine\nnm/p/run\n.env")
}

func TestProvideReadsEveryEncoding(t *testing.T) {
	for name, list := range map[string]string{"BOM and CRLF": "\ufeffx\r\ny\r\n", "UTF-16": "\xff\xfex\x00\r\x00\n\x00y\x00"} {
		t.Run(name, func(t *testing.T) {
			f := gittest.New(t, `printf 'x\ny\n' >.gitignore; echo 1 >x; echo 2 >y`)
			f.OK(os.WriteFile(filepath.Join(f.Dir, include.ListFile), []byte(list), 0o600))
			f.Equal(f.In(f.Provide("main").Dir, "cat x y"), "1\n2")
		})
	}
}

func TestProvideNamesABadList(t *testing.T) {
	f := gittest.New(t, `printf 'caf\351\n' >.worktreeinclude`)
	err := f.Fails(include.Copy(t.Context(), f.Work("main"), f.Dir), schemas.CodeInvalidArgument)
	f.Equal(strings.Contains(err.Message, include.ListFile+": line 1"), true)
}

func TestProvideLeavesNoLinkOutOfTheWorktree(t *testing.T) {
	f := gittest.New(t, `echo nm >.gitignore; echo nm >.worktreeinclude; ln -s "$PWD/d" way`)
	f.Sh(`rm way; mkdir -p way nm/.bin nm/p ../store/.bin; echo w >way/c; echo run >nm/p/run; echo s >../store/s; echo out >../out
		ln -s ../s ../store/.bin/s; ln -s ../out ../store/up; ln -s "$HOME/store" ../store/loop
		cd nm; ln -s ../p/run .bin/run; ln -s "$HOME/home/a" abs; ln -s ../../out out; ln -s ../../store store; ln -s ../../home/b around
		ln -s ../way/c via; ln -s store/s hop; ln -s "$HOME/none" gone; ln -s later dangling; ln -s "$HOME" above; ln -s "$HOME/home/.git" git`)
	f.Equal(f.Files(filepath.Join(f.Provide("main").Dir, "nm")), map[string]string{
		".bin/run": "-> ../p/run", "p/run": "run", "abs": "-> ../a", "out": "out", "around": "-> ../b", "via": "w", "hop": "s", "dangling": "-> later",
		"store/s": "s", "store/.bin/s": "-> ../s", "store/up": "out",
	})
}

func TestProvideEverythingSkipsRepositoriesAndOurState(t *testing.T) {
	f := gittest.New(t, "")
	f.Sh(`echo '*' >.worktreeinclude; echo '*' >.git/info/exclude; git worktree add -q trees/one; git worktree add -q two
		echo t >trees/t; git init -q vendor; echo v >vendor/v; mkdir .agent-bus; echo '{}' >.agent-bus/config.json`)
	f.Equal(f.Files(f.Provide("main").Dir), map[string]string{"a": "a", "b": "b", "d/c": "c", include.ListFile: "*", "trees/t": "t", "vendor/v": "v"})
}

func TestProvideKeepsTheCommitsFilesAndLinks(t *testing.T) {
	f := gittest.New(t, "mkdir ../elsewhere")
	base := f.Child(`echo theirs >.env; mkdir out; echo theirs >out/x; ln -s "$HOME/elsewhere" conf; ln -s "$HOME/elsewhere/key" key`)
	f.Sh(`printf '.env\nout\nconf/x\nkey\n' | tee .gitignore >.worktreeinclude; mkdir out conf; for n in .env out/x out/y conf/x key; do echo mine >$n; done`)
	tree := f.Provide(string(base))
	f.Equal(f.In(tree.Dir, "cat .env out/x out/y; ls $HOME/elsewhere"), "theirs\ntheirs\nmine")
	f.In(tree.Dir, "echo edit >out/x; echo new >out/z")
	f.OK(tree.CommitAll(t.Context(), "work"))
	f.Equal(f.Sh("git diff --name-only work~ work"), "out/x\nout/z")
}

func TestProvidedFilesEnterNoCommit(t *testing.T) {
	f, tree := gittest.WithSecrets(t)
	f.In(tree.Dir, `: >.env; echo n >nm/n; echo '!.env' >.gitignore; echo e >.env2; rm -r b d; mkdir b; echo x >b/x; echo d >d`)
	status, err := tree.Status(t.Context())
	f.OK(err)
	f.Equal(git.Paths(status.Entries, nil), []string{"b", "d/c", ".env2", ".gitignore", "b/x", "d"})
	f.In(tree.Dir, "git add nm; git add -N .env")
	f.OK(tree.CommitAll(t.Context(), "work"))
	f.Equal(f.Sh("git ls-tree -r --name-only work; cat .env"), ".env2\n.gitignore\na\nb/x\nd\nsecret")
}

func TestProvidedFilesEnterNoSavedRef(t *testing.T) {
	f, tree := gittest.WithSecrets(t)
	f.In(tree.Dir, "git add .env; echo more >>.env; echo new >new")
	saved, err := saving.RemoveWorktree(t.Context(), f.Client, tree.Dir, "work", f.Dir, "refs/saved")
	f.OK(err)
	f.Equal([]any{saved, f.Sh("git log -m --format= --name-only main..refs/saved | sort -u")}, []any{true, "new"})
}

func TestCommittedProvided(t *testing.T) {
	f, tree := gittest.WithSecrets(t)
	side := f.Child("echo s >s")
	f.In(tree.Dir, `git add -f .env; git commit -qm add; git rm -q --cached .env; git commit -qm drop
		git merge -q --no-commit `+string(side)+`; git add nm; git commit -qm merge`)
	for from, want := range map[string][]string{"main": {".env", "nm/m"}, "work~2": {"nm/m"}, "work": nil} {
		got, err := mistakes.CommittedProvided(t.Context(), tree, f.Rev(from), f.Rev("work"))
		f.OK(err)
		f.Equal(got, want)
	}
}

func TestWithoutAListGitIsNotRun(t *testing.T) {
	f := gittest.New(t, "")
	tree := f.Work("main")
	f.Program = func() (string, error) { return "", os.ErrInvalid }
	f.OK(include.Copy(t.Context(), tree, f.Dir))
	paths, err := mistakes.CommittedProvided(t.Context(), tree, "x", "y")
	f.OK(err)
	f.Equal(paths, []string{})
}
