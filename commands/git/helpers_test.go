//go:build unix

package git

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
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// fixture is a repository at home, alone in the folder top, on the branch main.
type fixture struct {
	*testing.T
	*Client
	top, dir string
	vars     []string
}

// mainLock is, for a shell, the file that locks the branch main in either format of refs.
const mainLock = `"$(test -d .git/reftable && echo .git/reftable/tables.list || echo .git/refs/heads/main).lock"`

// newFixture commits the files a, b and d/c, and whatever script adds.
func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	t.Parallel()
	top := platform.RealPath(t.TempDir())
	t.Cleanup(func() { _ = platform.RemoveTree(top) })
	f := &fixture{T: t, top: top, dir: filepath.Join(top, "home"), vars: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}}
	if format := os.Getenv("GIT_DEFAULT_REF_FORMAT"); format != "" {
		f.vars = append(f.vars, "GIT_DEFAULT_REF_FORMAT="+format)
	}
	f.in(top, `printf '[user]\nname=U\nemail=u@example.com\n[protocol "file"]\nallow=always\n[init]\ndefaultBranch=main\n' >.gitconfig
		git init -q home; cd home; echo .agent-bus >.git/info/exclude; mkdir d; echo a >a; echo b >b; echo c >d/c
		`+script+`
		git add -A; git commit -qm first`)
	f.open(f.dir)
	return f
}

func (f *fixture) open(dir string) {
	f.Helper()
	r, err := repo.Find(dir)
	f.ok(err)
	f.ok(r.MakeStateDir())
	f.Client = Open(r).Client(f.vars, schemas.GitSettings{})
}

func (f *fixture) in(dir, script string) string {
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

func (f *fixture) sh(script string) string {
	f.Helper()
	return f.in(f.dir, script)
}

func (f *fixture) rev(name string) schemas.Commit {
	f.Helper()
	return schemas.Commit(f.sh("git rev-parse " + name))
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Status{})); diff != "" {
		f.Fatalf("-want +got:\n%s", diff)
	}
}

func (f *fixture) fails(err error, code schemas.Code) schemas.Error {
	f.Helper()
	if !schemas.HasCode(err, code) {
		f.Fatalf("got %+v, want %s", schemas.AsError(err), code)
	}
	return *schemas.AsError(err)
}

// work makes a worktree of ours on the branch work.
func (f *fixture) work(base string) Tree {
	f.Helper()
	tree, err := f.AddWorktree(f.Context(), filepath.Join(f.dir, ".agent-bus/worktrees/w"), "work", f.rev(base), false)
	f.ok(err)
	f.ok(tree.CheckOut(f.Context(), "HEAD", f.dir))
	return tree
}

// child commits what script does on top of main, and moves no branch.
func (f *fixture) child(script string) schemas.Commit {
	f.Helper()
	return schemas.Commit(f.sh("git worktree add -q --detach ../child main; cd ../child\n" + script +
		"\ngit add -A; git commit -qm child; git rev-parse HEAD; cd ../home; rm -rf ../child; git worktree prune"))
}

// files gives the content of each file below dir, or the target of a link.
func (f *fixture) files(dir string) map[string]string {
	f.Helper()
	files := map[string]string{}
	f.ok(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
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

// withSubmodule adds lib, whose file l holds 1 at the recorded commit and 2 at the tag two.
const withSubmodule = `git init -q ../lib; (cd ../lib; echo 1 >l; git add l; git commit -qm 1; git checkout -qb next; echo 2 >l; git commit -qam 2; git tag two; git checkout -q main)
	git submodule -q add ../lib lib`
