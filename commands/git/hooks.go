package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/platform"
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

// installHooks gives the lent worktree the user's hooks. Those that lie in the checkout are copied
// to the same depth in the worktree, so that a path which starts at a hook leads into the worktree too.
func (l *Loan) installHooks(ctx context.Context, h Hooks) error {
	from, inner := h.dir, ""
	if h.isHusky() {
		from, inner = filepath.Dir(h.dir), "_"
	}
	private, to := filepath.Join(l.Tree.Dir, ".git"), from
	place, _ := filepath.Rel(h.checkout, from)
	switch {
	case platform.Inside(h.repo.Common, from) || place == ".":
		to = filepath.Join(private, "hooks")
	case platform.Inside(h.checkout, from):
		to = filepath.Join(l.Tree.Dir, place+".coordinate-agents")
		if platform.RealPath(to) != to || !Missing(to) {
			to = filepath.Join(private, "hooks")
		}
		l.hooks = to
	default:
		l.Reads = append(l.Reads, from)
	}
	if to != from {
		if err := copyHooks(ctx, from, to, place == "."); err != nil {
			return err
		}
	}
	return errors.Join(
		appendTo(filepath.Join(private, "info", "exclude"), "\n*.coordinate-agents/\n"),
		appendTo(filepath.Join(private, "config"), setting{key: "core.hookspath", value: filepath.Join(to, inner)}.String()))
}

// copyHooks copies what links lead to, since they would not lead there from the copy. With flat it leaves out folders.
func copyHooks(ctx context.Context, from, to string, flat bool) error {
	entries, err := os.ReadDir(from)
	if err := errors.Join(unlessGone(err), ctx.Err(), os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		info, err := os.Stat(source)
		switch {
		case err != nil, strings.HasSuffix(source, ".sample"):
			continue
		case info.Mode().IsRegular():
			err = copyFile(source, target, info)
		case entry.IsDir() && !flat:
			err = copyHooks(ctx, source, target, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	if err := l.installHooks(ctx, h); err != nil {
		return nil, err
	}
	program, err := h.program()
	return slices.Concat([]string{program, "hook", "run", "--ignore-missing", event, "--"}, args), err
}
