//go:build install && unix

// These tests install the program as its users do, from a copy of the source.
package installtest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

const (
	checkout = "../.."
	// nobody is the user and the group that root becomes.
	nobody = 65534
)

func TestMain(m *testing.M) { apptest.Main(m) }

// clone makes a Git repository of the checkout's files as they are now.
func clone(r *apptest.Repo, name string) *apptest.Repo {
	r.T.Helper()
	source := r.In(filepath.Join(r.Scratch, name))
	files := os.DirFS(checkout)
	r.Must(fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		left := slices.Contains([]string{".git", ".cache", ".agent-bus", "bin", "dist", "_artifacts"}, path) || filepath.Base(path) == "node_modules"
		switch {
		case err == nil && left && entry.IsDir():
			return fs.SkipDir
		case err != nil || left || !entry.Type().IsRegular():
			return err
		}
		content, err := fs.ReadFile(files, path)
		source.Write(path, string(content))
		return err
	}))
	dated := source.With("GIT_AUTHOR_DATE=2026-01-02T03:04:05Z", "GIT_COMMITTER_DATE=2026-01-02T03:04:05Z")
	dated.Git("init", "--quiet")
	dated.Git("add", "--all")
	dated.Git("commit", "--quiet", "--message=The source")
	return source
}

// build runs a tool with this process's own environment, and so with its Go caches.
// A machine's GOFLAGS may turn off the stamp of the commit, which the tests look for.
func build(r *apptest.Repo, tool string, args ...string) {
	r.T.Helper()
	cmd := exec.CommandContext(r.T.Context(), tool, args...)
	cmd.Dir, cmd.Env = r.Root, append(os.Environ(), "MAKEFLAGS=", "DESTDIR=", "GOFLAGS=-buildvcs=true")
	if out, err := cmd.CombinedOutput(); err != nil {
		r.T.Fatalf("%s %s: %v\n%s", tool, strings.Join(args, " "), err, out)
	}
}

// user is someone who is not root, with ~/.local/bin on their PATH.
type user struct {
	*apptest.Repo
	credential *syscall.Credential
}

// becomeUser hands all of r's folders to a user who is not root.
func becomeUser(r *apptest.Repo) user {
	r.T.Helper()
	r.Need("make", "cmp", "tar", "gzip", "install", "id")
	u := user{Repo: r.With("PATH=" + filepath.Join(r.Home, ".local/bin") + ":" + r.Bin)}
	if os.Getuid() == 0 {
		top := filepath.Dir(r.Home)
		r.Must(os.Chmod(filepath.Dir(top), 0o755))
		r.Must(filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
		u.credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if u.must("id -u") == "0\n" {
		r.T.Fatal("the user is root")
	}
	return u
}

func (u user) try(script string) apptest.Result {
	u.T.Helper()
	cmd := u.Command("sh", "-ec", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.credential}
	return u.Launch(cmd).Wait()
}

func (u user) must(script string) string {
	u.T.Helper()
	result := u.try(script)
	if result.Code != 0 {
		u.T.Fatalf("%s: exit %d\n%s%s", script, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}
