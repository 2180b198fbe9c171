package git

import (
	"context"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// gitlink is a submodule's entry in the index. One in conflict has several.
type gitlink struct {
	path, commit string
	unmerged     bool
}

func (t Tree) gitlinks(ctx context.Context) ([]gitlink, error) {
	out, err := t.git(ctx, "ls-files", "--stage", "-z")
	var links []gitlink
	for _, entry := range fields(out) {
		if rest, ok := strings.CutPrefix(entry, "160000 "); ok {
			facts, path, _ := strings.Cut(rest, "\t")
			commit, stage, _ := strings.Cut(facts, " ")
			links = append(links, gitlink{path: path, commit: commit, unmerged: stage != "0"})
		}
	}
	return links, err
}

func populated(dir string) bool { return !Missing(filepath.Join(dir, ".git")) }

// UpdateSubmodules checks out, at every depth, the submodules that are checked
// out in the user's tree. They are cloned from there, so no network is needed
// and the repository's configuration is not written. A commit that an agent made
// in a submodule is fetched from that agent's worktree.
func (t Tree) UpdateSubmodules(ctx context.Context, checkout string) error {
	return t.updateSubmodules(ctx, t.orHome(checkout), "", true)
}

// updateSubmodules works on the tree that lies at prefix in its worktree.
// Without clone, it only moves the submodules that are already there.
func (t Tree) updateSubmodules(ctx context.Context, checkout, prefix string, clone bool) error {
	if Missing(filepath.Join(t.Dir, ".gitmodules")) {
		return nil
	}
	sections, err := t.submoduleSections(ctx, gitmodulesFile)
	if err != nil {
		return err
	}
	links, err := t.gitlinks(ctx)
	for _, link := range links {
		sub, place := t.Checkout(filepath.Join(t.Dir, link.path)), filepath.Join(prefix, link.path)
		section, source := sections[link.path], filepath.Join(checkout, place)
		if section == "" || (!populated(sub.Dir) && (!clone || link.unmerged || !populated(source))) {
			continue
		}
		if link.unmerged {
			sub.borrow(ctx, link.commit, checkout, place) // whoever resolves it needs both sides
			continue
		}
		update := invocation{
			args:   []string{"submodule", "--quiet", "update", "--no-fetch", "--checkout", "--", ":(literal)" + link.path},
			config: []string{"protocol.file.allow=always", section + "url=" + source, section + "active=true"},
		}
		_, err = t.run(ctx, update)
		if err != nil && populated(sub.Dir) {
			if !sub.borrow(ctx, link.commit, checkout, place) {
				return schemas.Errorf(schemas.CodeGitFailed, "the submodule %s is at commit %s, which your own copy lacks", place, schemas.Commit(link.commit).Short()).
					WithHint("run \"git fetch\" in %s, then run the command again", source)
			}
			_, err = t.run(ctx, update)
		}
		if err == nil {
			err = sub.updateSubmodules(ctx, checkout, place, clone)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// gitmodulesFile is the option with which "git config" reads the tree's .gitmodules.
const gitmodulesFile = "--file=.gitmodules"

// submoduleSections gives each path's "submodule.NAME." in the .gitmodules that an option of "git config" names.
func (t Tree) submoduleSections(ctx context.Context, gitmodules string) (map[string]string, error) {
	out, err := t.git(ctx, "config", "-z", gitmodules, "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	sections := map[string]string{}
	for _, entry := range fields(out) {
		key, path, _ := strings.Cut(entry, "\n")
		sections[path] = strings.TrimSuffix(key, "path")
	}
	return sections, nil
}

// borrow reports whether a submodule has commit, once it has asked its twins at
// place in the user's checkout and in our other worktrees.
func (t Tree) borrow(ctx context.Context, commit, checkout, place string) bool {
	if t.has(ctx, commit) {
		return true
	}
	for _, top := range append([]string{checkout}, t.ownWorktrees()...) {
		if twin := t.Checkout(filepath.Join(top, place)); populated(twin.Dir) && twin.has(ctx, commit) {
			fetch := invocation{
				args:   []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", twin.Dir, commit},
				config: []string{"protocol.file.allow=always", "protocol.version=2"},
			}
			if _, err := t.run(ctx, fetch); err == nil {
				return true
			}
		}
	}
	return false
}

func (t Tree) has(ctx context.Context, commit string) bool {
	found, err := t.Resolve(ctx, commit)
	return err == nil && found != ""
}

// ownWorktrees lists the folders of the worktrees that this program made.
func (c *Client) ownWorktrees() []string {
	var dirs []string
	for _, gitDir := range c.linkedGitDirs() {
		if dir := folderOfEntry(gitDir); dir != "" && markedOurs(gitDir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// dropRemovedSubmodules deletes the folders that Git leaves when a merge or a
// pick removes a submodule, unless they hold work.
func (t Tree) dropRemovedSubmodules(ctx context.Context) error {
	modules := filepath.Join(t.gitDir, "modules")
	if t.gitDir == "" || Missing(modules) {
		return nil
	}
	status, err := t.Status(ctx)
	for _, path := range Paths(status.Entries, Entry.NestedRepository) {
		sub := t.Checkout(filepath.Join(t.Dir, path))
		if gitDir, _ := repo.GitDir(sub.Dir); !strings.HasPrefix(gitDir, modules+string(filepath.Separator)) {
			continue
		}
		source, _ := sub.git(ctx, "config", "remote.origin.url")
		if filepath.IsAbs(source) && sub.checkSubmodule(ctx, source) == nil && !sub.holdsIgnoredWork(ctx, source) {
			if err := platform.RemoveTree(sub.Dir); err != nil {
				return err
			}
		}
	}
	return err
}
