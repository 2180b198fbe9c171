package pin

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// StashRef holds the latest entry of the stash, and its reflog the others.
const StashRef = "refs/stash"

// AgentsStash begins the message of an entry that an agent left behind.
const AgentsStash = "left by an agent: "

// StashEntry is one entry of a stash.
type StashEntry struct{ Commit, Message string }

// CommitsOf lists the commits of entries.
func CommitsOf(entries []StashEntry) []string {
	return lists.Map(entries, func(entry StashEntry) string { return entry.Commit })
}

// StashEntries lists the stash, the latest first.
func StashEntries(s *git.Script) (entries []StashEntry) {
	if common := cmp.Or(adapters.Getenv(s.Tree.Env, "GIT_DIR"), s.Tree.Repo.Common); disk.Missing(filepath.Join(common, "logs", StashRef)) && disk.Missing(filepath.Join(common, "reftable")) {
		return nil
	}
	for _, record := range s.List("log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "-z", "--format=%H %gs", StashRef, "--") {
		commit, message, _ := strings.Cut(record, " ")
		entries = append(entries, StashEntry{commit, message})
	}
	return entries
}

// StoreInStash puts an entry on top of the tree's stash.
func StoreInStash(ctx context.Context, t git.Tree, entry StashEntry) error {
	return t.DoAsUser(ctx, "stash", "store", "--quiet", "--message", entry.Message, entry.Commit)
}

// TakenStash is an entry of the user's stash whose edits are in an agent's commits.
type TakenStash struct {
	StashEntry
	Paths []string
}

// telltaleLines is how much of an entry that is still in the stash can be in the work by chance.
const telltaleLines = 3

// StashTaken finds an entry, of those that were pinned and those in the stash now, whose edits
// the commits since base hold. An entry that has gone is told by any one of its files.
func StashTaken(ctx context.Context, t git.Tree, pinned []StashEntry, base, tip schemas.Commit) (*TakenStash, error) {
	s := t.Script(ctx)
	listed := StashEntries(s)
	if len(listed)+len(pinned) == 0 || base == tip {
		return nil, s.Err()
	}
	work := editsOf(s, nil, "--no-merges", string(base)+".."+string(tip))
	if len(work) == 0 {
		return nil, s.Err()
	}
	entries := slices.DeleteFunc(slices.Concat(listed, pinned), func(e StashEntry) bool { return strings.HasPrefix(e.Message, AgentsStash) })
	for i, entry := range entries {
		if slices.Contains(entries[:i], entry) {
			continue
		}
		// Its third parent has its untracked files.
		revs := []string{"--no-walk", "--ignore-missing", "--diff-merges=first-parent", entry.Commit, entry.Commit + "^3"}
		paths, lines := editsOf(s, work, revs...).heldBy(work)
		gone := !slices.Contains(listed, entry)
		if paths != nil && (gone || lines >= telltaleLines || len(paths) == filesIn(ctx, t, revs)) {
			return &TakenStash{entry, paths}, nil
		}
	}
	return nil, s.Err()
}

// edits holds, for each file, the lines that are added or removed, with their signs.
type edits map[string]map[string]bool

// editsOf reads the edits of the commits that "git log" finds by revs. With among, it reads only those files.
func editsOf(s *git.Script, among edits, revs ...string) edits {
	in := git.Command{Args: slices.Concat([]string{
		"log", "--format=", "--patch", "--root", "--unified=0", "--full-index", "--no-renames", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--stdin",
	}, revs), Config: []string{"log.follow=false"}, Stdin: "--\n"}
	for path := range among {
		in.Stdin += ":(top,literal)" + strings.ReplaceAll(path, "\n", "") + "\n"
	}
	found, inHunk := edits{}, false
	var path, blobs string
	for line := range strings.Lines(s.Run(in)) {
		line = strings.TrimRight(line, "\r\n")
		switch names, begins := strings.CutPrefix(line, "diff --git "); {
		case begins:
			path, inHunk = names[:len(names)/2], false
			if strings.HasPrefix(path, `"`) {
				path, _ = strconv.Unquote(path)
			}
			if found[path] == nil {
				found[path] = map[string]bool{}
			}
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case inHunk && len(strings.TrimSpace(line)) > 1 && line[0] != '\\':
			found[path][line] = true
		case strings.HasPrefix(line, "index "):
			_, blobs, _ = strings.Cut(line, "..")
		case strings.HasPrefix(line, "Binary files "):
			found[path][strings.Fields(blobs)[0]] = true
		}
	}
	return found
}

// heldBy lists the files whose every edit is among work's, and counts those edits.
func (e edits) heldBy(work edits) (paths []string, lines int) {
	for _, path := range slices.Sorted(maps.Keys(e)) {
		lacks := func(line string) bool { return !work[path][line] }
		if len(e[path]) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(e[path])), lacks) {
			paths = append(paths, path)
			lines += len(e[path])
		}
	}
	return paths, lines
}

func filesIn(ctx context.Context, t git.Tree, revs []string) int {
	paths, _ := t.List(ctx, append([]string{"log", "--format=", "--name-only", "--root", "--no-renames", "--no-show-signature", "-z"}, revs...)...)
	return len(pathset.New(paths))
}
