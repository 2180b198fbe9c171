//go:build unix

// Package gittest makes real repositories for the tests of package git and those below it.
package gittest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// Fixture is a repository at home, alone in the folder top, on the branch main.
type Fixture struct {
	*testing.T
	*git.Client
	Top, Dir string
	vars     []string
}

// MainLock is, for a shell, the file that locks the branch main in either format of refs.
const MainLock = `"$(test -d .git/reftable && echo .git/reftable/tables.list || echo .git/refs/heads/main).lock"`

// New commits the files a, b and d/c, and whatever script adds.
func New(t *testing.T, script string) *Fixture {
	t.Helper()
	t.Parallel()
	top := platform.RealPath(t.TempDir())
	t.Cleanup(func() { _ = platform.RemoveTree(top) })
	f := &Fixture{T: t, Top: top, Dir: filepath.Join(top, "home"), vars: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}}
	if format := os.Getenv("GIT_DEFAULT_REF_FORMAT"); format != "" {
		f.vars = append(f.vars, "GIT_DEFAULT_REF_FORMAT="+format)
	}
	f.In(top, `printf '[user]\nname=U\nemail=u@example.com\n[protocol "file"]\nallow=always\n[init]\ndefaultBranch=main\n' >.gitconfig
		git init -q home; cd home; echo .agent-bus >.git/info/exclude; mkdir d; echo a >a; echo b >b; echo c >d/c
		`+script+`
		git add -A; git commit -qm first`)
	f.Open(f.Dir)
	return f
}

// Open makes the client one for the repository at dir.
func (f *Fixture) Open(dir string) {
	f.Helper()
	r, err := repo.Find(dir)
	f.OK(err)
	f.OK(r.MakeStateDir())
	f.Client = git.Open(r).Client(f.vars, schemas.GitSettings{})
}

// In runs a shell script in dir, and returns its output.
func (f *Fixture) In(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, f.vars, &stderr
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("%s: %v\n%s%s", script, err, out, stderr.String())
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Sh runs a shell script in the checkout.
func (f *Fixture) Sh(script string) string {
	f.Helper()
	return f.In(f.Dir, script)
}

// Rev resolves a revision.
func (f *Fixture) Rev(name string) schemas.Commit {
	f.Helper()
	return schemas.Commit(f.Sh("git rev-parse " + name))
}

// OK ends the test at an error.
func (f *Fixture) OK(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Equal ends the test at a difference.
func (f *Fixture) Equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(git.Status{})); diff != "" {
		f.Fatalf("-want +got:\n%s", diff)
	}
}

// Fails ends the test unless err has the code.
func (f *Fixture) Fails(err error, code schemas.Code) schemas.Error {
	f.Helper()
	if !schemas.HasCode(err, code) {
		f.Fatalf("got %+v, want %s", schemas.AsError(err), code)
	}
	return *schemas.AsError(err)
}

// Work makes a worktree of ours on the branch work.
func (f *Fixture) Work(base string) git.Tree {
	f.Helper()
	tree, err := worktrees.Add(f.Context(), f.Client, filepath.Join(f.Dir, ".agent-bus/worktrees/w"), "work", f.Rev(base), false)
	f.OK(err)
	f.OK(worktrees.CheckOut(f.Context(), tree, "HEAD", f.Dir))
	return tree
}

// Child commits what script does on top of main, and moves no branch.
func (f *Fixture) Child(script string) schemas.Commit {
	f.Helper()
	return schemas.Commit(f.Sh("git worktree add -q --detach ../child main; cd ../child\n" + script +
		"\ngit add -A; git commit -qm child; git rev-parse HEAD; cd ../home; rm -rf ../child; git worktree prune"))
}

// Files gives the content of each file below dir, or the target of a link.
func (f *Fixture) Files(dir string) map[string]string {
	f.Helper()
	files := map[string]string{}
	f.OK(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		switch {
		case err != nil:
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case name == ".git", entry.IsDir():
		case entry.Type().IsRegular():
			data, _ := os.ReadFile(path)
			files[name] = strings.TrimSpace(string(data))
		default:
			target, _ := os.Readlink(path)
			files[name] = "-> " + target
		}
		return err
	}))
	return files
}

// WithSubmodule adds lib, whose file l holds 1 at the recorded commit and 2 at the tag two.
const WithSubmodule = `git init -q ../lib; (cd ../lib; echo 1 >l; git add l; git commit -qm 1; git checkout -qb next; echo 2 >l; git commit -qam 2; git tag two; git checkout -q main)
	git submodule -q add ../lib lib`

// State is all that a refusal must leave as it was.
func (f *Fixture) State(dir string) []any {
	f.Helper()
	return []any{f.Files(dir), f.In(dir, "git ls-files -sv; git for-each-ref; git rev-parse HEAD")}
}

// Provide is Work with the files that .worktreeinclude lists.
func (f *Fixture) Provide(base string) git.Tree {
	f.Helper()
	tree := f.Work(base)
	f.OK(include.Copy(f.Context(), tree, f.Dir))
	return tree
}

// WithSecrets has files to provide, and a rule for them that no commit has.
func WithSecrets(t *testing.T) (*Fixture, git.Tree) {
	f := New(t, "")
	f.Sh(`printf '.env\nnm/\n' | tee .gitignore >.worktreeinclude; mkdir nm; echo secret >.env; echo m >nm/m`)
	return f, f.Provide("main")
}

// Scratch makes a scratch worktree of main.
func (f *Fixture) Scratch() git.Tree {
	f.Helper()
	tree, err := worktrees.AddScratch(f.Context(), f.Client, filepath.Join(f.Dir, ScratchPlace), f.Rev("main"), f.Dir)
	f.OK(err)
	return tree
}

// ScratchPlace is where Scratch makes its worktree, from the top of the checkout.
const ScratchPlace = ".agent-bus/worktrees/t/__checks__/1/test"
