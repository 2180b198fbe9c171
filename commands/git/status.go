package git

import (
	"context"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/schemas"
)

// Ignored lists the files that are there but ignored. A folder that is ignored
// as a whole is one entry, ending in a slash.
func (t Tree) Ignored(ctx context.Context) ([]string, error) {
	status, err := t.status(ctx, withIgnored, "--ignore-submodules=all")
	return status.Ignored, err
}

// Status is a working tree's commit, branch and uncommitted paths.
type Status struct {
	// Head is empty before the first commit, and Branch on a detached HEAD.
	Head    schemas.Commit
	Branch  string
	Entries []Entry
	// Ignored is what Tree.Ignored lists. It is known for a worktree of ours, and after StatusSince.
	Ignored []string
	// Unedited are the files that only Git takes for modified.
	Unedited []IndexEntry
}

// Entry is one uncommitted path. A rename is two entries.
type Entry struct {
	Path string
	// Staged and Unstaged are Git's status letters; '.' is unchanged and '?' untracked.
	Staged, Unstaged byte
	Unmerged         bool
	// InnerChanges marks a submodule with uncommitted changes of its own, which
	// no commit of the outer repository takes in.
	InnerChanges bool
	// PointerMoved marks a submodule that has another commit checked out than the index names.
	PointerMoved bool
}

// OnlyInnerChanges reports whether e is such a submodule, and gives the outer
// repository nothing to commit.
func (e Entry) OnlyInnerChanges() bool { return e.InnerChanges && !e.PointerMoved && e.Staged == '.' }

// NestedRepository reports whether e is a repository of its own that is no
// submodule. Git would record its name and none of its files.
func (e Entry) NestedRepository() bool { return strings.HasSuffix(e.Path, "/") }

// Status reads the tree without writing to it, not even to its index. It leaves
// out provided files that are untracked, and files that are as Git checked them out.
func (t Tree) Status(ctx context.Context) (Status, error) {
	if t.GitDir == "" {
		return t.status(ctx)
	}
	return t.status(ctx, withIgnored)
}

// withIgnored has "git status" list ignored files too, without looking into an ignored folder.
const withIgnored = "--ignored=matching"

func (t Tree) status(ctx context.Context, options ...string) (Status, error) {
	provided, err := t.Provided()
	if err != nil {
		return Status{}, err
	}
	records, err := t.List(ctx, append([]string{"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=none"}, options...)...)
	status, modified := parseStatus(records)
	status.Unedited = t.findUnedited(ctx, modified)
	unedited, setUp := pathset.New(pathsOf(status.Unedited)), t.SetUpEdits()
	var entries []Entry
	for _, e := range status.Entries {
		if e.InnerChanges && !e.PointerMoved && t.Checkout(filepath.Join(t.Dir, e.Path)).isUnedited(ctx) {
			e.InnerChanges, e.Unstaged = false, '.'
		}
		if unedited[e.Path] {
			e.Unstaged = '.'
		}
		unchanged := e.Staged == '.' && e.Unstaged == '.'
		if !unchanged && (e.Unstaged != '?' || !provided.Covers(e.Path) && !setUp[e.Path]) {
			entries = append(entries, e)
		}
	}
	status.Entries = entries
	return status, err
}

// parseStatus also returns the plain files whose content alone differs from the index.
func parseStatus(records []string) (status Status, modified []IndexEntry) {
	for _, record := range records {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			key, value, _ := strings.Cut(rest, " ")
			if key == "branch.oid" && value != "(initial)" {
				status.Head = schemas.Commit(value)
			} else if key == "branch.head" && value != "(detached)" {
				status.Branch = value
			}
		case "1":
			words := strings.SplitN(rest, " ", 8)
			submodule := words[1] // S or N, then C, M and U or a dot for each
			status.Entries = append(status.Entries, Entry{
				Path: words[7], Staged: rest[0], Unstaged: rest[1], InnerChanges: submodule[2:] != "..", PointerMoved: submodule[1] == 'C',
			})
			if staged, onDisk := words[3], words[4]; rest[1] == 'M' && staged == onDisk && strings.HasPrefix(staged, "100") {
				modified = append(modified, IndexEntry{Path: words[7], Mode: staged, ID: words[6]})
			}
		case "u":
			status.Entries = append(status.Entries, Entry{Path: strings.SplitN(rest, " ", 10)[9], Staged: rest[0], Unstaged: rest[1], Unmerged: true})
		case "?":
			status.Entries = append(status.Entries, Entry{Path: rest, Staged: '.', Unstaged: '?'})
		case "!":
			status.Ignored = append(status.Ignored, rest)
		}
	}
	return status, modified
}

// StatusSince is Status, and reports whether the commit that it found is start or descends from it.
func (t Tree) StatusSince(ctx context.Context, start schemas.Commit) (status Status, descends bool, err error) {
	status, err = t.status(ctx, withIgnored)
	if err != nil || status.Head == "" {
		return status, false, err
	}
	descends, err = t.IsAncestor(ctx, start, status.Head)
	return status, descends, err
}

// Paths lists the paths of the entries that keep accepts, or of all if it is nil.
func Paths(entries []Entry, keep func(Entry) bool) []string {
	var paths []string
	for _, entry := range entries {
		if keep == nil || keep(entry) {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// Unmerged lists the paths that are in conflict.
func (s Status) Unmerged() []string {
	return Paths(s.Entries, func(e Entry) bool { return e.Unmerged })
}
