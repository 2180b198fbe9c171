package land

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
)

// stage has Git write the move's new files into a folder of their own, which is all of a
// move that takes time and room. The tree and its index are not touched.
func (m move) stage(ctx context.Context, h hold) error {
	s := m.revealedIndex(m.Script(ctx), h.path("index.staging"))
	defer os.Remove(s.Tree.Index)
	s.Run(git.Command{
		Args:   []string{"read-tree", "-m", "-u", "--no-recurse-submodules", string(m.from), string(m.to)},
		Env:    []string{"GIT_DIR=" + m.GitPath(""), "GIT_WORK_TREE=" + h.staged(""), filtersFolder + "=" + m.Dir},
		Config: filtersInTree(s),
	})
	return s.Err()
}

// filtersFolder is the variable that names the tree to the filters of filtersInTree.
const filtersFolder = "COORDINATE_AGENTS_FILTERS_FOLDER"

// filtersInTree returns settings with which filters run in the tree although Git writes
// elsewhere. A filter may be a script of the project's, or read its key there.
func filtersInTree(s *git.Script) (config []string) {
	for _, entry := range s.Ask("config", "-z", "--get-regexp", `^filter\..*\.(smudge|clean|process)$`) {
		key, command, _ := strings.Cut(entry, "\n")
		if command != "" {
			command = `export GIT_WORK_TREE="$` + filtersFolder + `"; cd "$GIT_WORK_TREE" || exit; ` + command
		}
		config = append(config, key+"="+command)
	}
	return config
}

// steps lists what takes the tree from its files to the staged ones: first all that leaves.
func (m move) steps(h hold) []step {
	var leaving, coming []step
	made := pathset.Set{}
	makeFolder := func(path string) {
		if !made[path] && !m.HasFolder(path) {
			made[path] = true
			coming = append(coming, step{kind: folderIn, path: path, fingerprint: disk.Fingerprint(h.staged(path))})
		}
	}
	for _, c := range m.changes {
		if c.OldMode != git.ModeAbsent && c.OldMode != git.ModeGitlink && m.HasFolder(pathset.ParentOf(c.Path)) && !disk.Missing(filepath.Join(m.Dir, c.Path)) {
			leaving = append(leaving, step{kind: fileOut, path: c.Path})
		}
		if c.NewMode == git.ModeAbsent || disk.Missing(h.staged(c.Path)) { // as outside a sparse checkout
			continue
		}
		for folder := range pathset.FoldersOf(c.Path) {
			makeFolder(folder)
		}
		if c.NewMode == git.ModeGitlink {
			makeFolder(c.Path)
			continue
		}
		coming = append(coming, foldersOut(m.Tree, c.Path)...)
		coming = append(coming, step{kind: fileIn, path: c.Path, fingerprint: disk.Fingerprint(h.staged(c.Path))})
	}
	return append(leaving, coming...)
}

// foldersOut removes the folder at path, if there is one, and those in it, deepest first.
func foldersOut(t git.Tree, path string) (steps []step) {
	if !t.HasFolder(path) {
		return nil
	}
	for _, name := range disk.Names(filepath.Join(t.Dir, path)) {
		steps = append(steps, foldersOut(t, path+"/"+name)...)
	}
	return append(steps, step{kind: folderOut, path: path, fingerprint: disk.Fingerprint(filepath.Join(t.Dir, path))})
}

// nextIndex writes the index that goes with the staged files, as the two-way merge of
// "git checkout" does, which keeps every other entry. The files must be in place.
func (m move) nextIndex(script *git.Script, h hold, steps []step) {
	spare := m.revealedIndex(script, h.path(newIndex))
	spare.Git("read-tree", "-m", "-i", "--no-recurse-submodules", string(m.from), string(m.to))
	written := pathset.Set{}
	for _, s := range steps {
		written[s.path] = written[s.path] || s.kind == fileIn
	}
	var unwritten []string
	for _, c := range m.changes {
		if c.NewMode != git.ModeAbsent && !written[c.Path] && disk.Missing(h.staged(c.Path)) {
			unwritten = append(unwritten, c.Path)
		}
	}
	spare.Ask("update-index", "-q", "--ignore-submodules", "--refresh")
	// A sparse index has no entries for the files in a folder that it leaves out.
	spare.In(spare.Tree.WithConfig("index.sparse=false")).Run(git.UpdateIndex(unwritten, "--skip-worktree"))
	if spare.Err() == nil {
		// The marks are a convenience, and no reason to fail a move, so they have a script of their own.
		spare.Tree.Script(spare.Ctx).Hide(m.hidden)
	}
}
