// Package repo finds a repository and says where this program's files lie in
// it. It reads a few small files and starts no process, because every command
// begins here.
package repo

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// BranchPrefix begins the name of every branch that this program makes.
const BranchPrefix = "coordinate-agents/"

// Repo is a Git repository, as reached from one of its working trees. Its paths
// are absolute and free of symbolic links.
type Repo struct {
	// Root is the top of that working tree.
	Root string
	// Home is the main working tree, which holds .agent-bus. A bare repository
	// has none, and its Git directory serves.
	Home string
	// Common is the Git directory that all working trees share.
	Common string
}

// Find returns the repository that holds dir. From inside a worktree that this
// program made, Root is the main working tree.
func Find(dir string) (Repo, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return Repo{}, notARepository("cannot open %s: %v", dir, unwrapPath(err))
	}
	for top := range upward(start) {
		if gitDir, found := GitDir(top); found {
			return at(top, LenderOf(gitDir))
		}
	}
	return Repo{}, notARepository("%s is not inside a Git working tree", start)
}

// LenderOf returns the real Git directory behind one that a check or a hook was given, and any other as it is.
func LenderOf(gitDir string) string {
	lender, _ := ReadLink(filepath.Join(gitDir, LentMark), "", gitDir)
	return cmp.Or(lender, gitDir)
}

// GitDir returns the Git directory that top/.git is or names.
func GitDir(top string) (string, bool) {
	dotGit := filepath.Join(top, ".git")
	info, err := os.Stat(dotGit)
	switch {
	case err != nil:
		return "", false
	case info.IsDir():
		_, err := os.Lstat(filepath.Join(dotGit, "HEAD"))
		return dotGit, err == nil
	default:
		return ReadLink(dotGit, "gitdir: ", top)
	}
}

// ReadLink reads one of Git's one-line files that name a path, which may be
// relative to base.
func ReadLink(file, prefix, base string) (string, bool) {
	data, err := os.ReadFile(file)
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if err != nil || !ok || path == "" {
		return "", false
	}
	return filepath.FromSlash(PathFrom(base, path)), true
}

// PathFrom is path if that is absolute, and otherwise path below base.
func PathFrom(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// CommonDir returns the Git directory that gitDir shares with other working trees: itself, unless it is a linked worktree's.
func CommonDir(gitDir string) (common string, linked bool) {
	common, linked = ReadLink(filepath.Join(gitDir, "commondir"), "", gitDir)
	return cmp.Or(common, gitDir), linked
}

func at(top, gitDir string) (Repo, error) {
	common, linked := CommonDir(gitDir)
	common, err := filepath.EvalSymlinks(common)
	if err != nil {
		return Repo{}, notARepository("%s names the Git directory %s, which is gone", filepath.Join(top, ".git"), gitDir).
			WithHint("if the repository was moved, run \"git worktree repair\" in it")
	}
	if original, copied := originalOf(top, gitDir, linked); copied {
		return Repo{}, notARepository("%s is a copy of the working tree %s, and Git run there would change that one's branch and index", top, original).
			WithHint("work in the original, or make a real copy with \"git clone\" or \"git worktree add\"")
	}
	r := Repo{Root: top, Home: top, Common: common}
	if !linked {
		return r, nil
	}
	r.Home = mainWorktree(common)
	users := r.Home
	if r.Home == common {
		r.Home, users = r.recallCheckout()
	}
	if _, err := os.Stat(filepath.Join(gitDir, OwnerMark)); err == nil {
		r.Root = users
	}
	return r, nil
}

// checkoutNote names a working tree of the user's, where Git's directory does
// not: it is bare, or was made with --separate-git-dir.
func (r Repo) checkoutNote() string { return filepath.Join(r.StateDir(), "checkout") }

// recallCheckout returns Home and a working tree, by the note if that still holds.
func (r Repo) recallCheckout() (home, checkout string) {
	if noted, ok := ReadLink(r.checkoutNote(), "", r.Common); ok {
		gitDir, _ := GitDir(noted)
		gitDir, _ = filepath.EvalSymlinks(gitDir)
		switch {
		case gitDir == r.Common:
			return noted, noted
		case filepath.Dir(gitDir) == filepath.Join(r.Common, "worktrees"):
			return r.Common, noted
		}
	}
	return r.Common, r.Root
}

// OwnerMark is the file, in a worktree's Git directory, that says it is ours.
const OwnerMark = "coordinate-agents"

// LentMark is the file, in the Git directory that a check or a hook is given, that names the real one.
const LentMark = "coordinate-agents-lent"

func mainWorktree(common string) string {
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	// A submodule's Git directory names its working tree in core.worktree.
	config, _ := os.ReadFile(filepath.Join(common, "config"))
	for line := range strings.Lines(string(config)) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); ok {
			if path, err := filepath.EvalSymlinks(PathFrom(common, strings.Trim(path, `"`))); err == nil {
				return path
			}
		}
	}
	return common
}

func notARepository(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeNotARepository, format, args...).
		WithHint("run this inside a Git repository, name one with --root, or make one with \"git init\"")
}

func unwrapPath(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// StateDir holds the journal, logs and locks. It lies inside Git's directory,
// out of reach of "git clean" and of a sandboxed agent.
func (r Repo) StateDir() string { return filepath.Join(r.Common, "agent-bus") }

// Journal is where the journal's files are.
func (r Repo) Journal() journal.Dir { return journal.Dir(r.StateDir()) }

// SessionsDir holds the folders of the sessions.
func (r Repo) SessionsDir() string { return filepath.Join(r.StateDir(), "sessions") }

// SessionDir holds one session's log and brief.
func (r Repo) SessionDir(id schemas.SessionID) string {
	return filepath.Join(r.SessionsDir(), string(id))
}

// DaemonLog is where the daemon writes its faults.
func (r Repo) DaemonLog() string { return filepath.Join(r.StateDir(), "daemon.log") }

// BusDir holds what people open: the configuration and the prompts.
func (r Repo) BusDir() string { return filepath.Join(r.Home, ".agent-bus") }

// ConfigPath is the project's configuration file.
func (r Repo) ConfigPath() string { return filepath.Join(r.BusDir(), "config.json") }

// Daemon describes the repository's daemon as not running.
func (r Repo) Daemon() api.Daemon {
	daemon := api.Daemon{JournalDir: r.Journal().Store(), CopyPath: r.Journal().Copy(), LogPath: r.DaemonLog()}
	if settings, err := r.Journal().Settings(); err == nil && settings.InUse {
		daemon.Cluster = settings.Name + " at " + settings.URL
	}
	return daemon
}

// MakeStateDir makes StateDir, for its owner only, and notes there how other
// worktrees can find this one.
func (r Repo) MakeStateDir() error {
	if err := platform.MkdirPrivate(r.StateDir()); err != nil && !errors.Is(err, os.ErrExist) {
		return schemas.Errorf(schemas.CodeEventWriteFailed, "cannot make %s: %v", r.StateDir(), unwrapPath(err)).
			WithHint("the journal lives in Git's directory, which you must be able to write")
	}
	if filepath.Base(r.Common) == ".git" {
		return nil
	}
	checkout := r.Home
	if checkout == r.Common {
		checkout = r.Root
	}
	// A full disk must not keep the daemon from starting.
	_ = platform.WriteFile(r.checkoutNote(), []byte(checkout+"\n"), false)
	return nil
}
