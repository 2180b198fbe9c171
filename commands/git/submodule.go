package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// UpdateSubmodules checks out, at every depth, the submodules that are checked
// out in the user's tree. They are cloned from there, so no network is needed
// and the repository's configuration is not written.
func (t Tree) UpdateSubmodules(ctx context.Context, checkout string) error {
	if Missing(filepath.Join(t.Dir, ".gitmodules")) {
		return nil
	}
	out, err := t.git(ctx, "config", "-z", "--file=.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && !saidNo(err) {
		return err
	}
	links, err := t.gitlinks(ctx)
	if err != nil {
		return err
	}
	for _, entry := range fields(out) {
		key, path, _ := strings.Cut(entry, "\n")
		section, source := strings.TrimSuffix(key, "path"), filepath.Join(checkout, path)
		if !slices.Contains(links, path) || Missing(filepath.Join(source, ".git")) {
			continue
		}
		_, err := t.run(ctx, invocation{
			args:   []string{"submodule", "--quiet", "update", "--checkout", "--", ":(literal)" + path},
			config: []string{"protocol.file.allow=always", section + "url=" + source, section + "active=true"},
		})
		if err == nil {
			err = t.Checkout(filepath.Join(t.Dir, path)).UpdateSubmodules(ctx, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Tree) gitlinks(ctx context.Context) ([]string, error) {
	out, err := t.git(ctx, "ls-files", "--stage", "-z")
	var paths []string
	for _, entry := range fields(out) {
		if strings.HasPrefix(entry, "160000 ") {
			_, path, _ := strings.Cut(entry, "\t")
			paths = append(paths, path)
		}
	}
	return paths, err
}

// checkNested refuses a tree in which another repository holds work that would
// go with it: no ref of the outer repository can save that.
func (t Tree) checkNested(ctx context.Context, status Status, checkout string) error {
	if nested := Paths(status.Entries, Entry.NestedRepository); nested != nil {
		return unsaved(filepath.Join(t.Dir, nested[0]), "is a Git repository of its own").WithHint("move or delete it, then clean up again")
	}
	links, err := t.gitlinks(ctx)
	if err != nil {
		return err
	}
	for _, path := range links {
		if sub := t.Checkout(filepath.Join(t.Dir, path)); !Missing(filepath.Join(sub.Dir, ".git")) {
			if err := sub.checkSubmodule(ctx, filepath.Join(checkout, path)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t Tree) checkSubmodule(ctx context.Context, source string) error {
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	if status.Entries != nil {
		return unsaved(t.Dir, "is a submodule with uncommitted changes").WithHint("commit or discard them there, then clean up again")
	}
	if Missing(filepath.Join(source, ".git")) {
		// With no copy in the user's checkout, its remotes are the only other home.
		if out, err := t.git(ctx, "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags"); err != nil || out == "" {
			return cmp.Or(err, t.checkNested(ctx, status, source))
		}
		return unsaved(t.Dir, "is a submodule with commits that no remote has").WithHint("push them, or move that folder away, then clean up again")
	}
	out, err := t.git(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/stash")
	if err != nil {
		return err
	}
	for _, commit := range append(strings.Fields(out), string(status.Head)) {
		if found, err := t.Checkout(source).Resolve(ctx, commit); err != nil || found == "" {
			short := schemas.Commit(commit).Short()
			return cmp.Or[error](err, unsaved(t.Dir, "is a submodule with commit "+short+", which your own copy lacks").
				WithHint("keep it with: git -C %q fetch %q %s:refs/heads/agent-%s", source, t.Dir, commit, short))
		}
	}
	return t.checkNested(ctx, status, source)
}

func unsaved(dir, why string) *schemas.Error {
	err := schemas.Errorf(schemas.CodeDirtyWorktree, "%s %s, so the worktree is kept", dir, why)
	err.Paths = []string{dir}
	return err
}
