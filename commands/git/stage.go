package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/repo"
)

// stage has Git write the move's new files into a folder of their own, which is all of a
// move that takes time and room. The tree and its index are not touched.
func (m move) stage(ctx context.Context, h hold) error {
	gitDir, _ := repo.GitDir(m.Dir)
	spare, err := m.revealedIndex(ctx, h.path("index.staging"))
	defer os.Remove(spare.index)
	if err != nil {
		return err
	}
	filters, err := m.filtersInTree(ctx)
	if err != nil {
		return err
	}
	_, err = spare.run(ctx, invocation{
		args:   []string{"read-tree", "-m", "-u", "--no-recurse-submodules", string(m.from), string(m.to)},
		env:    []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + h.staged(""), filtersFolder + "=" + m.Dir},
		config: filters,
	})
	return err
}

// filtersFolder is the variable that names the tree to the filters of filtersInTree.
const filtersFolder = "COORDINATE_AGENTS_FILTERS_FOLDER"

// filtersInTree returns settings with which filters run in the tree although Git writes
// elsewhere. A filter may be a script of the project's, or read its key there.
func (t Tree) filtersInTree(ctx context.Context) (config []string, err error) {
	out, err := t.git(ctx, "config", "-z", "--get-regexp", `^filter\..*\.(smudge|clean|process)$`)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	for _, entry := range fields(out) {
		key, command, _ := strings.Cut(entry, "\n")
		if command != "" {
			command = `export GIT_WORK_TREE="$` + filtersFolder + `"; cd "$GIT_WORK_TREE" || exit; ` + command
		}
		config = append(config, key+"="+command)
	}
	return config, nil
}

// steps lists what takes the tree from its files to the staged ones: first all that leaves.
func (m move) steps(h hold) []step {
	var leaving, coming []step
	made := pathSet{}
	makeFolder := func(path string) {
		if !made[path] && !m.hasFolder(path) {
			made[path] = true
			coming = append(coming, step{kind: folderIn, path: path, fingerprint: fingerprint(h.staged(path))})
		}
	}
	for _, c := range m.changes {
		if c.oldMode != modeAbsent && c.oldMode != modeGitlink && m.hasFolder(parentOf(c.path)) && !Missing(filepath.Join(m.Dir, c.path)) {
			leaving = append(leaving, step{kind: fileOut, path: c.path})
		}
		if c.newMode == modeAbsent || Missing(h.staged(c.path)) { // as outside a sparse checkout
			continue
		}
		for folder := range foldersOf(c.path) {
			makeFolder(folder)
		}
		if c.newMode == modeGitlink {
			makeFolder(c.path)
			continue
		}
		coming = append(coming, m.foldersOut(c.path)...)
		coming = append(coming, step{kind: fileIn, path: c.path, fingerprint: fingerprint(h.staged(c.path))})
	}
	return append(leaving, coming...)
}

// foldersOut removes the folder at path, if there is one, and those in it, deepest first.
func (t Tree) foldersOut(path string) (steps []step) {
	if !t.hasFolder(path) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(t.Dir, path))
	for _, entry := range entries {
		steps = append(steps, t.foldersOut(path+"/"+entry.Name())...)
	}
	return append(steps, step{kind: folderOut, path: path, fingerprint: fingerprint(filepath.Join(t.Dir, path))})
}

// hasFolder reports whether path is a folder of the tree, with no link on the way to it.
func (t Tree) hasFolder(path string) bool {
	return path == "" || t.hasFolder(parentOf(path)) && isFolder(filepath.Join(t.Dir, path))
}

func parentOf(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

// nextIndex writes the index that goes with the staged files, as the two-way merge of
// "git checkout" does, which keeps every other entry. The files must be in place.
func (m move) nextIndex(ctx context.Context, h hold, steps []step) error {
	spare, err := m.revealedIndex(ctx, h.path(newIndex))
	if err != nil {
		return err
	}
	if _, err := spare.git(ctx, "read-tree", "-m", "-i", "--no-recurse-submodules", string(m.from), string(m.to)); err != nil {
		return err
	}
	written := pathSet{}
	for _, s := range steps {
		written[s.path] = written[s.path] || s.kind == fileIn
	}
	var unwritten []string
	for _, c := range m.changes {
		if c.newMode != modeAbsent && !written[c.path] && Missing(h.staged(c.path)) {
			unwritten = append(unwritten, c.path)
		}
	}
	if _, err := spare.run(ctx, invocation{args: []string{"update-index", "-q", "--ignore-submodules", "--refresh"}}); err != nil && !saidNo(err) {
		return err
	}
	// A sparse index has no entries for the files in a folder that it leaves out.
	if err := spare.feed(ctx, unwritten, invocation{args: []string{"update-index", "--skip-worktree"}, config: []string{"index.sparse=false"}}); err != nil {
		return err
	}
	// The marks are a convenience, and no reason to fail a move.
	_ = spare.hide(ctx, m.hidden)
	return nil
}
