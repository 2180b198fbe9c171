package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
)

// The hooks that are run for agents, always in a Loan.
const (
	PreCommit        = "pre-commit"
	PrepareCommitMsg = "prepare-commit-msg"
	CommitMsg        = "commit-msg"
	PostCommit       = "post-commit"
	PostCheckout     = "post-checkout"
)

// noHooks are the settings that keep Git itself from running any hook. The first
// covers files, and the others the hooks that are defined in the configuration.
func noHooks() []string {
	config := []string{"core.hooksPath=" + os.DevNull}
	for _, event := range []string{
		PreCommit, PrepareCommitMsg, CommitMsg, PostCommit, PostCheckout,
		"pre-merge-commit", "post-merge", "post-rewrite", "post-index-change", "reference-transaction",
	} {
		config = append(config, "hook."+event+".enabled=false")
	}
	return config
}

// hookSettings is what the configuration says of hooks.
type hookSettings struct {
	// path is core.hooksPath, and events holds the events of each configured hook, by its name.
	path   string
	events map[string][]string
}

func (c *Client) readHookSettings() hookSettings {
	found := hookSettings{events: map[string][]string{}}
	settings, _ := c.home().configuration(context.Background()) // a broken configuration fails the next command
	for _, s := range settings {
		if s.key == "core.hookspath" {
			found.path = s.path(adapters.Getenv(c.env, "HOME"))
		}
		if name, isEvent := strings.CutSuffix(s.key, ".event"); isEvent && strings.HasPrefix(name, "hook.") {
			found.events[name] = append(found.events[name], s.value)
		}
	}
	return found
}

// disabledByName turns off the configured hooks in a Git that cannot do that by their event.
func (h hookSettings) disabledByName() (config []string) {
	for name := range h.events {
		config = append(config, name+".enabled=false")
	}
	return config
}

// Hooks are the user's: those of a checkout, never those that an agent has committed.
type Hooks struct {
	*Client
	checkout, dir string
}

// Hooks finds the hooks that a commit in checkout would run.
func (c *Client) Hooks(checkout string) Hooks {
	h := Hooks{Client: c, checkout: c.orHome(checkout), dir: c.hookSettings().path}
	if h.dir == "" {
		h.dir = filepath.Join(c.repo.Common, "hooks")
	} else if !filepath.IsAbs(h.dir) {
		h.dir = filepath.Join(h.checkout, h.dir)
	}
	return h
}

// Has reports whether any hook, a file or a configured one, is set for one of events.
func (h Hooks) Has(events ...string) bool {
	for _, configured := range h.hookSettings().events {
		if slices.ContainsFunc(events, func(event string) bool { return slices.Contains(configured, event) }) {
			return true
		}
	}
	return slices.ContainsFunc(events, func(event string) bool { return !Missing(filepath.Join(h.dir, event)) && !h.isIdleStub(event) })
}

// isHusky reports whether the hooks are husky's stubs, each of which runs its namesake in the folder above.
func (h Hooks) isHusky() bool { return filepath.Base(h.dir) == "_" }

func (h Hooks) isIdleStub(event string) bool {
	return h.isHusky() && !Missing(filepath.Join(h.dir, "h")) && Missing(filepath.Join(filepath.Dir(h.dir), event))
}

// installHooks gives the lent worktree the user's hooks.
func (l *Loan) installHooks(h Hooks) error {
	from, inner := h.dir, ""
	if h.isHusky() {
		from, inner = filepath.Dir(h.dir), "_"
	}
	private := filepath.Join(l.Tree.Dir, ".git")
	to, err := l.twinOf(h, from)
	if to == "" && platform.Inside(h.checkout, from) || platform.Inside(h.repo.Common, from) {
		to = filepath.Join(private, "hooks")
		err = l.copyHooks(h, from, to, from != h.checkout)
	} else if to == "" {
		to = from
		l.Reads = append(l.Reads, from)
	}
	return errors.Join(err,
		appendTo(filepath.Join(private, "info", "exclude"), "\n*"+twinSuffix+"/\n"),
		appendTo(filepath.Join(private, "config"), setting{key: "core.hookspath", value: filepath.Join(to, inner)}.String()))
}

const twinSuffix = ".coordinate-agents"

// twinOf copies a folder of the checkout to the same depth in the worktree, so that a path which
// starts at a hook leads into the worktree too. It returns "" where that cannot be done.
func (l *Loan) twinOf(h Hooks, folder string) (twin string, err error) {
	place, _ := filepath.Rel(h.checkout, folder)
	twin = filepath.Join(l.Tree.Dir, place+twinSuffix)
	switch {
	case slices.Contains(l.twins, twin):
		return twin, nil
	case !filepath.IsLocal(place), place == ".", platform.Inside(h.repo.Common, folder), platform.RealPath(twin) != twin, !Missing(twin), !isFolder(filepath.Dir(twin)):
		return "", nil
	}
	l.twins = append(l.twins, twin)
	return twin, l.copyHooks(h, folder, twin, true)
}

// copyHooks copies a folder's files and, with deep, its folders.
func (l *Loan) copyHooks(h Hooks, from, to string, deep bool) error {
	entries, err := os.ReadDir(from)
	if err := errors.Join(unlessGone(err), os.MkdirAll(to, 0o700)); err != nil {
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
		return copyFile(source, target, info)
	}
	twin, err := l.twinOf(h, filepath.Dir(end))
	if twin == "" || err != nil {
		return errors.Join(err, copyFile(source, target, info))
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
	program, err := h.program()
	return slices.Concat([]string{program, "hook", "run", "--ignore-missing", event, "--"}, args), err
}
