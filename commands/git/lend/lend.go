// Package lend hands a worktree to a check, a set-up command or a hook, with a throw-away
// repository in place of the user's.
package lend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// loanNote is the file, in a worktree's Git directory, that says how to end a Loan. It
// holds pairs of a folder and the text of its .git file, separated by NUL.
const loanNote = "coordinate-agents-loan"

// unlentSettings matches the keys that a Loan leaves out: logins, signing, and what describes the real repository.
const unlentSettings = `^(include|includeif|credential|gpg|sendemail)\.|cookiefile$|\.gpgsign$|^init\.templatedir$|` + git.LoginSettings + `|` +
	`^core\.(repositoryformatversion|bare|worktree|hookspath|fsmonitor)$|^extensions\.(worktreeconfig|refstorage|relativeworktrees)$`

// Loan is a worktree of ours in the hands of a command that runs an agent's code. Meanwhile its
// .git, and that of each submodule, is a repository of its own, with the same commits, refs, index
// and settings. So the command can stash and configure as it likes, and changes nothing of the user's.
//
// No Git of ours may run in the worktree until Return, since those settings can name any program.
type Loan struct {
	Tree git.Tree
	// Env is what the command needs in its environment, and Reads the paths that its Git reads.
	Env, Reads []string
	// hookCopies are the folders of hooks that have been put in the worktree.
	hookCopies []string
}

// Begin begins a Loan.
func Begin(ctx context.Context, t git.Tree) (*Loan, error) {
	if err := t.MustBeOurs(); err != nil {
		return nil, err
	}
	loan := &Loan{Tree: t, Env: []string{git.Ceiling(t.Dir), "GIT_CONFIG_GLOBAL=" + filepath.Join(t.Dir, ".git", "global")}}
	s := t.Script(ctx)
	trees, note := toLend(s)
	// All are read before any is replaced.
	copies := make([]map[string]string, len(trees))
	for i, tree := range trees {
		copies[i] = loan.privateFiles(s.In(tree))
	}
	s.Then(func() error { return platform.WriteFile(filepath.Join(t.GitDir, loanNote), []byte(note), false) })
	if s.Err() != nil {
		return nil, s.Err()
	}
	for i, tree := range trees {
		if err := replaceGitLink(tree.Dir, copies[i]); err != nil {
			return nil, errors.Join(err, loan.Return())
		}
	}
	return loan, nil
}

// toLend lists the tree with its checked-out submodules, and words the loanNote. One that is not
// checked out is noted too, so that no repository which the command makes there outlives it.
func toLend(s *git.Script) (trees []git.Tree, note string) {
	visit := func(sub *git.Script) {
		dir := sub.Tree.Dir
		place, _ := filepath.Rel(s.Tree.Dir, dir)
		if link, err := os.ReadFile(filepath.Join(dir, ".git")); err == nil {
			trees = append(trees, sub.Tree)
			note += place + "\x00" + string(link) + "\x00"
		}
		if disk.Missing(filepath.Join(dir, ".gitmodules")) {
			return
		}
		for _, link := range submodule.Links(sub) {
			if !submodule.Populated(filepath.Join(dir, link.Path)) {
				note += filepath.Join(place, link.Path) + "\x00\x00"
			}
		}
	}
	visit(s)
	submodule.Each(s, visit)
	return trees, note
}

// privateFiles gives the content of a repository that stands in for t's, and borrows its objects.
func (l *Loan) privateFiles(s *git.Script) map[string]string {
	gitDir, _ := repo.GitDir(s.Tree.Dir)
	common, _ := repo.CommonDir(gitDir)
	files := l.privateConfig(s.Configuration())
	files["packed-refs"] = s.Run(git.Cmd("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"))
	files["objects/info/alternates"] = filepath.Join(common, "objects") + "\n"
	files[repo.LentMark] = gitDir + "\n"
	head := s.Lines(nil, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if len(head) > 1 && strings.HasPrefix(head[1], "refs/") {
		files["HEAD"] = git.Symbolic + head[1] + "\n"
	} else if len(head) > 0 {
		files["HEAD"] = head[0] + "\n"
	}
	for name, from := range map[string]string{"shallow": common, "info/exclude": common, "info/attributes": common, "info/sparse-checkout": gitDir} {
		if data, err := os.ReadFile(filepath.Join(from, name)); err == nil {
			files[name] = string(data)
		}
	}
	l.Reads = append(l.Reads, objectStores(filepath.Join(common, "objects"))...)
	l.Reads = append(l.Reads, filepath.Join(gitDir, git.GitCryptFolder))
	return files
}

// privateConfig splits the settings into the files "config" and "global". Configured hooks
// go into the first, so that they do not run in the repositories that tests make.
func (l *Loan) privateConfig(settings []git.Setting) map[string]string {
	files := map[string]string{"config": git.Setting{Key: "core.repositoryformatversion", Value: "1"}.String(), "global": ""}
	unlent, login := regexp.MustCompile(unlentSettings), regexp.MustCompile(`(https?://)[^/@\s]*@`)
	for _, s := range settings {
		if s.Key == "core.excludesfile" || s.Key == "core.attributesfile" {
			l.Reads = append(l.Reads, s.AsPath(adapters.Getenv(l.Tree.Env, "HOME")))
		}
		s.Value = login.ReplaceAllString(s.Value, "$1")
		switch {
		case s.Scope == "system", unlent.MatchString(s.Key), login.MatchString(s.Key):
		case s.Scope == "global" && !strings.HasPrefix(s.Key, "hook."):
			files["global"] += s.String()
		default:
			files["config"] += s.String()
		}
	}
	return files
}

// objectStores lists a folder of objects, and those that it borrows from.
func objectStores(objects string) []string {
	stores := []string{objects}
	for line := range strings.Lines(disk.Text(filepath.Join(objects, "info", "alternates"))) {
		line = strings.TrimSpace(line)
		if line != "" {
			stores = append(stores, repo.PathFrom(objects, line))
		}
	}
	return stores
}

// replaceGitLink puts a repository with the given files, and the real index, in place of dir's .git file.
func replaceGitLink(dir string, files map[string]string) error {
	gitDir, _ := repo.GitDir(dir)
	private := filepath.Join(dir, ".git")
	if err := os.Remove(private); err != nil {
		return err
	}
	for _, folder := range []string{"refs", "info", "hooks", "objects/info"} {
		if err := os.MkdirAll(filepath.Join(private, folder), 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(private, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	// A split index has a second part, and git-crypt's filter fails without its key.
	entries, _ := os.ReadDir(gitDir)
	for _, entry := range entries {
		if name := entry.Name(); name == git.GitCryptFolder {
			_ = os.Symlink(filepath.Join(gitDir, name), filepath.Join(private, name)) // the filter says so if it is missing
		} else if info, err := entry.Info(); err == nil && strings.HasPrefix(name, "sharedindex.") {
			_ = disk.CopyFile(filepath.Join(gitDir, name), filepath.Join(private, name), info) // Git says so if it is missing
		}
	}
	return git.CopyIndex(filepath.Join(gitDir, "index"), filepath.Join(private, "index"))
}

// Return ends the loan, whatever the command has made of the worktree. All that it started must have ended.
func (l *Loan) Return() error {
	for _, twin := range l.hookCopies {
		_ = platform.RemoveTree(twin) // what is left shows as untracked
	}
	return endLoan(l.Tree.GitDir, l.Tree.Dir)
}

func endLoan(gitDir, dir string) error {
	note, err := os.ReadFile(filepath.Join(gitDir, loanNote))
	if err != nil {
		return disk.UnlessGone(err)
	}
	_ = os.Chmod(dir, 0o700|disk.ModeOf(dir))
	// The root keeps a link that the command has planted from leading us elsewhere.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return disk.UnlessGone(err)
	}
	defer root.Close()
	for words := git.Fields(string(note)); len(words) >= 2; words = words[2:] {
		dotGit, link := filepath.Join(words[0], ".git"), words[1]
		if _, err := root.Lstat(dotGit); err == nil {
			if err := platform.RemoveTree(filepath.Join(dir, dotGit)); err != nil {
				return err
			}
		}
		if link == "" {
			continue
		}
		if err := root.WriteFile(dotGit, []byte(link), 0o644); disk.UnlessGone(err) != nil {
			return schemas.Errorf(schemas.CodeWorktreeConflict, "a command has replaced %s, which cannot be put back: %v", filepath.Join(dir, words[0]), err).
				Because(schemas.Cause{Kind: schemas.CauseFolderMoved})
		}
	}
	return os.Remove(filepath.Join(gitDir, loanNote))
}

// EndLoans returns the worktrees that a killed daemon had lent. Their commands must have ended.
func EndLoans(c *git.Client) (err error) {
	for _, gitDir := range c.LinkedGitDirs() {
		if dir := git.FolderOfEntry(gitDir); dir != "" && isLentFrom(dir, gitDir) {
			err = errors.Join(err, endLoan(gitDir, dir))
		}
	}
	return err
}

// isLentFrom is false in a copy of the repository, whose entries name the original's worktrees.
func isLentFrom(dir, gitDir string) bool {
	words := git.Fields(disk.Text(filepath.Join(gitDir, loanNote)))
	if len(words) < 2 {
		return false
	}
	original := repo.PathFrom(dir, strings.TrimSpace(strings.TrimPrefix(words[1], "gitdir: ")))
	return disk.Missing(original) || platform.SameFile(original, gitDir)
}
