//go:build unix

package apptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It is reached only when a test fails.
const Patience = 3 * time.Minute

// Repo is a folder in which a test runs commands, with their environment.
type Repo struct {
	T testing.TB
	// Root is where commands run, Home is their HOME, and Scratch is for the
	// test's own files. Bin is their whole PATH.
	Root, Home, Scratch, Bin string
	Env                      []string
	// OlderRelease is true while the program in Bin is one whose answers today's schemas do not describe.
	OlderRelease bool
}

// tools are all that tests find on PATH, which keeps out any agent CLI of the machine.
var tools = strings.Fields("git sh cat sed grep mkdir rm mv cp ln chmod touch env sleep head tail tr wc ls true false printf test dirname basename uname nohup stty yes dd")

// New returns a repository on branch main with one commit, which adds README.md,
// and with the agent "fake" configured.
func New(t testing.TB) *Repo { return Named(t, "repo") }

// Named is New with a folder name, or a relative path, of the test's choosing.
func Named(t testing.TB, name string) *Repo {
	r := Empty(t, name)
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("README.md", "hello\n")
	r.AddFake("fake")
	return r
}

// Empty returns a folder that is no repository yet. When the test ends, whatever
// was started in its environment is stopped, and must then be gone.
func Empty(t testing.TB, name string) *Repo {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	r := &Repo{T: t, Root: filepath.Join(top, name), Home: filepath.Join(top, "home"), Scratch: filepath.Join(top, "scratch"), Bin: filepath.Join(top, "bin")}
	r.Must(err)
	for _, dir := range []string{r.Root, r.Home, r.Scratch, r.Bin} {
		r.Must(os.MkdirAll(dir, 0o700))
	}
	self, err := os.Executable()
	r.Must(err)
	r.Must(os.Symlink(self, filepath.Join(r.Bin, "coordinate-agents")))
	r.Need(tools...)
	r.Env = []string{
		"PATH=" + r.Bin, "HOME=" + r.Home, "USER=tester", "LC_ALL=C", "SCRATCH=" + r.Scratch, "TMPDIR=" + r.Scratch,
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(top, "race"),
	}
	if format := os.Getenv("GIT_DEFAULT_REF_FORMAT"); format != "" {
		r.Env = append(r.Env, "GIT_DEFAULT_REF_FORMAT="+format)
	}
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\n\tname = Tester\n\temail = tester@example.com\n")
	t.Cleanup(r.tearDown)
	return r
}

// Need puts more of the machine's tools on PATH, and fails the test if one is missing.
func (r *Repo) Need(names ...string) {
	r.T.Helper()
	for _, name := range names {
		path, err := exec.LookPath(name)
		r.Must(err)
		r.Must(os.Symlink(path, filepath.Join(r.Bin, name)))
	}
}

// In returns the same environment with commands run in another folder. If that
// is a repository of its own, its daemon too is stopped when the test ends.
func (r *Repo) In(dir string) *Repo {
	other := *r
	other.Root = r.Path(dir)
	r.T.Cleanup(func() {
		if _, err := os.Stat(filepath.Join(other.Root, ".git", "agent-bus")); err == nil {
			other.Shutdown()
		}
	})
	return &other
}

// With returns the same folder with more variables, each KEY=VALUE.
func (r *Repo) With(env ...string) *Repo {
	other := *r
	other.Env = slices.Concat(r.Env, env)
	return &other
}

// Must fails the test on an error.
func (r *Repo) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Path makes a name absolute, from Root.
func (r *Repo) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Root, name)
}

// Worktree is the path of a worktree, or of a folder of them, in the usual place beside the repository.
func (r *Repo) Worktree(names ...string) string {
	return filepath.Join(r.Root+".worktrees", filepath.Join(names...))
}

// Write makes a file with its folders, and returns its path. One that starts
// with #! is executable.
func (r *Repo) Write(name, content string) string {
	r.T.Helper()
	path, mode := r.Path(name), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		// A process forked while the file is open would make running it fail as busy.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		mode = 0o755
	}
	r.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.Must(os.WriteFile(path, []byte(content), mode))
	return path
}

// Read returns a file's content.
func (r *Repo) Read(name string) string {
	r.T.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.Must(err)
	return string(data)
}

// Exists reports whether anything has that name.
func (r *Repo) Exists(name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}

// Git runs git, and returns its output less the space around it.
func (r *Repo) Git(args ...string) string {
	r.T.Helper()
	result := r.Launch(r.Command("git", args...)).Wait()
	if result.Code != 0 {
		r.T.Fatalf("git %s: exit %d: %s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// Commit commits one file, and returns the commit.
func (r *Repo) Commit(name, content string) string {
	r.T.Helper()
	r.Write(name, content)
	r.Git("add", "--", name)
	r.Git("commit", "--quiet", "--message=Add "+name)
	return r.Git("rev-parse", "HEAD")
}
