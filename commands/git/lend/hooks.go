package lend

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
)

// Hooks are the user's: those of a checkout, never those that an agent has committed.
type Hooks struct {
	*git.Client
	checkout, dir string
}

// FindHooks finds the hooks that a commit in checkout would run.
func FindHooks(c *git.Client, checkout string) Hooks {
	h := Hooks{Client: c, checkout: c.CheckoutOrHome(checkout), dir: filepath.Join(c.Repo.Common, "hooks")}
	if path := c.HookSettings().Path; path != "" {
		h.dir = repo.PathFrom(h.checkout, path)
	}
	return h
}

// Has reports whether any hook, a file or a configured one, is set for one of events.
func (h Hooks) Has(events ...string) bool {
	for _, configured := range h.HookSettings().Events {
		if slices.ContainsFunc(events, func(event string) bool { return slices.Contains(configured, event) }) {
			return true
		}
	}
	return slices.ContainsFunc(events, func(event string) bool { return !disk.Missing(filepath.Join(h.dir, event)) && !h.isIdleStub(event) })
}

// isHusky reports whether the hooks are husky's stubs, each of which runs its namesake in the folder above.
func (h Hooks) isHusky() bool { return filepath.Base(h.dir) == "_" }

func (h Hooks) isIdleStub(event string) bool {
	return h.isHusky() && !disk.Missing(filepath.Join(h.dir, "h")) && disk.Missing(filepath.Join(filepath.Dir(h.dir), event))
}

// installHooks gives the lent worktree the user's hooks.
func (l *Loan) installHooks(h Hooks) error {
	from, inner := h.dir, ""
	if h.isHusky() {
		from, inner = filepath.Dir(h.dir), "_"
	}
	private := filepath.Join(l.Tree.Dir, ".git")
	to, err := l.copyOfFolder(h, from)
	if to == "" && platform.Inside(h.checkout, from) || platform.Inside(h.Repo.Common, from) {
		to = filepath.Join(private, "hooks")
		err = l.copyHooks(h, from, to, from != h.checkout)
	} else if to == "" {
		to = from
		l.Reads = append(l.Reads, from)
	}
	return errors.Join(err,
		appendTo(filepath.Join(private, "info", "exclude"), "\n*"+copySuffix+"/\n"),
		appendTo(filepath.Join(private, "config"), git.Setting{Key: "core.hookspath", Value: filepath.Join(to, inner)}.String()))
}

const copySuffix = ".coordinate-agents"

// copyOfFolder copies a folder of the checkout to the same depth in the worktree, so that a path which
// starts at a hook leads into the worktree too. It returns "" where that cannot be done.
func (l *Loan) copyOfFolder(h Hooks, folder string) (twin string, err error) {
	place, _ := filepath.Rel(h.checkout, folder)
	twin = filepath.Join(l.Tree.Dir, place+copySuffix)
	switch {
	case slices.Contains(l.hookCopies, twin):
		return twin, nil
	case !filepath.IsLocal(place), place == ".", platform.Inside(h.Repo.Common, folder), platform.RealPath(twin) != twin, !disk.Missing(twin), !disk.IsFolder(filepath.Dir(twin)):
		return "", nil
	}
	l.hookCopies = append(l.hookCopies, twin)
	return twin, l.copyHooks(h, folder, twin, true)
}

// copyHooks copies a folder's files and, with deep, its folders.
func (l *Loan) copyHooks(h Hooks, from, to string, deep bool) error {
	entries, err := os.ReadDir(from)
	if err := errors.Join(disk.UnlessGone(err), os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		info, err := os.Stat(source)
		switch {
		case err != nil, strings.HasSuffix(source, ".sample"), entry.Name() == "node_modules":
			continue
		case info.Mode().IsRegular():
			err = l.copyHook(h, source, target, info)
		case entry.IsDir() && deep:
			err = l.copyHooks(h, source, target, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyHook keeps a hook that links into the checkout a link, since it may look for its helpers where it really lies.
func (l *Loan) copyHook(h Hooks, source, target string, info fs.FileInfo) error {
	end := platform.RealPath(source)
	if filepath.Dir(source) != h.dir || filepath.Dir(end) == h.dir {
		return disk.CopyFile(source, target, info)
	}
	twin, err := l.copyOfFolder(h, filepath.Dir(end))
	if twin == "" || err != nil {
		return errors.Join(err, disk.CopyFile(source, target, info))
	}
	return os.Symlink(filepath.Join(twin, filepath.Base(end)), target)
}

func appendTo(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// HookCommand installs the hooks, and returns the command line that runs those of an event and exits as they do.
func (l *Loan) HookCommand(ctx context.Context, h Hooks, event string, args ...string) ([]string, error) {
	if _, err := h.Version(ctx); err != nil {
		return nil, err
	}
	if err := l.installHooks(h); err != nil {
		return nil, err
	}
	program, err := h.Program()
	return slices.Concat([]string{program, "hook", "run", "--ignore-missing", event, "--"}, args), err
}
