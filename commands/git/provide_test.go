//go:build unix

package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

func (f *fixture) provide(base string) Tree {
	f.Helper()
	tree := f.work(base)
	f.ok(tree.Provide(f.Context(), f.dir))
	return tree
}

func TestProvideCopiesWhatIsListedAndIgnored(t *testing.T) {
	f := newFixture(t, `printf '.env\nnm/\n*.log\ncache/\n' >.gitignore`)
	f.sh(`printf '.env\nnm\nloose\ncache/keep\n*.log\n!no.log\n' >.worktreeinclude
		mkdir -p nm/p nm/empty nm/ro cache new/deep only
		for n in .env d/.env new/deep/.env new/other only/.env loose 'x y.log' no.log cache/keep cache/drop nm/p/run nm/ro/f; do echo "$n" >"$n"; done
		mkfifo nm/pipe; chmod 600 .env; chmod 755 nm/p/run; chmod 555 nm/ro`)
	tree := f.provide("main")
	f.equal(f.in(tree.Dir, `find . ! -type d ! -name '.git*' | LC_ALL=C sort | tr '\n' ,`),
		"./.env,./a,./b,./cache/keep,./d/.env,./d/c,./new/deep/.env,./nm/p/run,./nm/ro/f,./only/.env,./x y.log,")
	for _, name := range []string{".env", "nm/p/run", "nm/ro", "nm/empty"} {
		original, _ := os.Stat(filepath.Join(f.dir, name))
		copied, err := os.Stat(filepath.Join(tree.Dir, name))
		f.ok(err)
		f.equal([]any{copied.Mode(), os.SameFile(original, copied)}, []any{original.Mode(), false})
	}
	provided, err := tree.provided()
	f.ok(err)
	f.equal(provided.outermost(), []string{".env", "cache/keep", "d/.env", "new/deep/.env", "nm", "only/.env", "x y.log"})

	f.in(tree.Dir, "echo mine >.env; rm nm/p/run")
	f.ok(tree.Provide(t.Context(), f.dir))
	f.equal(f.in(tree.Dir, "cat .env nm/p/run ../../../.env"), "mine\nnm/p/run\n.env")
}

func TestProvideReadsEveryEncoding(t *testing.T) {
	for name, list := range map[string]string{"BOM and CRLF": "\ufeffx\r\ny\r\n", "UTF-16": "\xff\xfex\x00\r\x00\n\x00y\x00"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, `printf 'x\ny\n' >.gitignore; echo 1 >x; echo 2 >y`)
			f.ok(os.WriteFile(filepath.Join(f.dir, includeFile), []byte(list), 0o600))
			f.equal(f.in(f.provide("main").Dir, "cat x y"), "1\n2")
		})
	}
}

func TestProvideNamesABadList(t *testing.T) {
	f := newFixture(t, `printf 'caf\351\n' >.worktreeinclude`)
	err := f.fails(f.work("main").Provide(t.Context(), f.dir), schemas.CodeInvalidArgument)
	f.equal(strings.Contains(err.Message, includeFile+": line 1"), true)
}

func TestWithoutAListGitIsNotRun(t *testing.T) {
	f := newFixture(t, "")
	tree := f.work("main")
	f.Client.program = func() (string, error) { return "", os.ErrInvalid }
	f.ok(tree.Provide(t.Context(), f.dir))
	paths, err := tree.CommittedProvided(t.Context(), "x", "y")
	f.ok(err)
	f.equal(paths, []string{})
}

func TestProvideLeavesNoLinkOutOfTheWorktree(t *testing.T) {
	f := newFixture(t, `echo nm >.gitignore; echo nm >.worktreeinclude; ln -s "$PWD/d" way`)
	f.sh(`rm way; mkdir -p way nm/.bin nm/p ../store/.bin; echo w >way/c; echo run >nm/p/run; echo s >../store/s; echo out >../out
		ln -s ../s ../store/.bin/s; ln -s ../out ../store/up; ln -s "$HOME/store" ../store/loop
		cd nm; ln -s ../p/run .bin/run; ln -s "$HOME/home/a" abs; ln -s ../../out out; ln -s ../../store store; ln -s ../../home/b around
		ln -s ../way/c via; ln -s store/s hop; ln -s "$HOME/none" gone; ln -s later dangling; ln -s "$HOME" above; ln -s "$HOME/home/.git" git`)
	f.equal(f.files(filepath.Join(f.provide("main").Dir, "nm")), map[string]string{
		".bin/run": "-> ../p/run", "p/run": "run", "abs": "-> ../a", "out": "out", "around": "-> ../b", "via": "w", "hop": "s", "dangling": "-> later",
		"store/s": "s", "store/.bin/s": "-> ../s", "store/up": "out",
	})
}

func TestProvideEverythingSkipsRepositoriesAndOurState(t *testing.T) {
	f := newFixture(t, "")
	f.sh(`echo '*' >.worktreeinclude; echo '*' >.git/info/exclude; git worktree add -q trees/one; git worktree add -q two
		echo t >trees/t; git init -q vendor; echo v >vendor/v; mkdir .agent-bus; echo '{}' >.agent-bus/config.json`)
	f.equal(f.files(f.provide("main").Dir), map[string]string{"a": "a", "b": "b", "d/c": "c", includeFile: "*", "trees/t": "t", "vendor/v": "v"})
}

func TestProvideKeepsTheCommitsFilesAndLinks(t *testing.T) {
	f := newFixture(t, "mkdir ../elsewhere")
	base := f.child(`echo theirs >.env; mkdir out; echo theirs >out/x; ln -s "$HOME/elsewhere" conf; ln -s "$HOME/elsewhere/key" key`)
	f.sh(`printf '.env\nout\nconf/x\nkey\n' | tee .gitignore >.worktreeinclude; mkdir out conf; for n in .env out/x out/y conf/x key; do echo mine >$n; done`)
	tree := f.provide(string(base))
	f.equal(f.in(tree.Dir, "cat .env out/x out/y; ls $HOME/elsewhere"), "theirs\ntheirs\nmine")
	f.in(tree.Dir, "echo edit >out/x; echo new >out/z")
	f.ok(tree.CommitAll(t.Context(), "work"))
	f.equal(f.sh("git diff --name-only work~ work"), "out/x\nout/z")
}

// withSecrets has files to provide, and a rule for them that no commit has.
func withSecrets(t *testing.T) (*fixture, Tree) {
	f := newFixture(t, "")
	f.sh(`printf '.env\nnm/\n' | tee .gitignore >.worktreeinclude; mkdir nm; echo secret >.env; echo m >nm/m`)
	return f, f.provide("main")
}

func TestProvidedFilesEnterNoCommit(t *testing.T) {
	f, tree := withSecrets(t)
	f.in(tree.Dir, `: >.env; echo n >nm/n; echo '!.env' >.gitignore; echo e >.env2; rm -r b d; mkdir b; echo x >b/x; echo d >d`)
	status, err := tree.Status(t.Context())
	f.ok(err)
	f.equal(Paths(status.Entries, nil), []string{"b", "d/c", ".env2", ".gitignore", "b/x", "d"})
	f.in(tree.Dir, "git add nm; git add -N .env")
	f.ok(tree.CommitAll(t.Context(), "work"))
	f.equal(f.sh("git ls-tree -r --name-only work; cat .env"), ".env2\n.gitignore\na\nb/x\nd\nsecret")
}

func TestProvidedFilesEnterNoSavedRef(t *testing.T) {
	f, tree := withSecrets(t)
	f.in(tree.Dir, "git add .env; echo more >>.env; echo new >new")
	saved, err := f.RemoveWorktree(t.Context(), tree.Dir, "work", f.dir, "refs/saved")
	f.ok(err)
	f.equal([]any{saved, f.sh("git log -m --format= --name-only main..refs/saved | sort -u")}, []any{true, "new"})
}

func TestCommittedProvided(t *testing.T) {
	f, tree := withSecrets(t)
	side := f.child("echo s >s")
	f.in(tree.Dir, `git add -f .env; git commit -qm add; git rm -q --cached .env; git commit -qm drop
		git merge -q --no-commit `+string(side)+`; git add nm; git commit -qm merge`)
	for from, want := range map[string][]string{"main": {".env", "nm/m"}, "work~2": {"nm/m"}, "work": nil} {
		got, err := tree.CommittedProvided(t.Context(), f.rev(from), f.rev("work"))
		f.ok(err)
		f.equal(got, want)
	}
}
