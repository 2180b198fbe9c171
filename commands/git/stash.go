package git

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

const stashRef = "refs/stash"

// agentsStash begins the message of an entry that an agent left behind.
const agentsStash = "left by an agent: "

// StashEntry is one entry of a stash.
type StashEntry struct{ Commit, Message string }

func commitsOf(entries []StashEntry) (commits []string) {
	for _, entry := range entries {
		commits = append(commits, entry.Commit)
	}
	return commits
}

// stashEntries lists the stash, the latest first.
func (t Tree) stashEntries(ctx context.Context) (entries []StashEntry, err error) {
	if common := cmp.Or(adapters.Getenv(t.env, "GIT_DIR"), t.repo.Common); Missing(filepath.Join(common, "logs", stashRef)) && Missing(filepath.Join(common, "reftable")) {
		return nil, nil
	}
	out, err := t.git(ctx, "log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "-z", "--format=%H %gs", stashRef, "--")
	for _, record := range fields(out) {
		commit, message, _ := strings.Cut(record, " ")
		entries = append(entries, StashEntry{commit, message})
	}
	return entries, err
}

func (t Tree) storeInStash(ctx context.Context, entry StashEntry) error {
	_, err := t.run(ctx, invocation{args: []string{"stash", "store", "--quiet", "--message", entry.Message, entry.Commit}, env: t.identity()})
	return err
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
func (t Tree) StashTaken(ctx context.Context, pinned []StashEntry, base, tip schemas.Commit) (*TakenStash, error) {
	listed, err := t.stashEntries(ctx)
	if err != nil || len(listed)+len(pinned) == 0 || base == tip {
		return nil, err
	}
	work, err := t.editsOf(ctx, nil, "--no-merges", string(base)+".."+string(tip))
	if err != nil || len(work) == 0 {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Concat(listed, pinned), func(e StashEntry) bool { return strings.HasPrefix(e.Message, agentsStash) })
	for i, entry := range entries {
		if slices.Contains(entries[:i], entry) {
			continue
		}
		// Its third parent has its untracked files.
		revs := []string{"--no-walk", "--ignore-missing", "--diff-merges=first-parent", entry.Commit, entry.Commit + "^3"}
		stashed, err := t.editsOf(ctx, work, revs...)
		if err != nil {
			return nil, err
		}
		paths, lines := stashed.heldBy(work)
		gone := !slices.Contains(listed, entry)
		if paths != nil && (gone || lines >= telltaleLines || len(paths) == t.filesIn(ctx, revs)) {
			return &TakenStash{entry, paths}, nil
		}
	}
	return nil, nil
}

// edits holds, for each file, the lines that are added or removed, with their signs.
type edits map[string]map[string]bool

// editsOf reads the edits of the commits that "git log" finds by revs. With among, it reads only those files.
func (t Tree) editsOf(ctx context.Context, among edits, revs ...string) (edits, error) {
	in := invocation{args: slices.Concat([]string{
		"log", "--format=", "--patch", "--root", "--unified=0", "--full-index", "--no-renames", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--stdin",
	}, revs), config: []string{"log.follow=false"}, stdin: "--\n"}
	for path := range among {
		in.stdin += ":(top,literal)" + strings.ReplaceAll(path, "\n", "") + "\n"
	}
	out, err := t.run(ctx, in)
	found, inHunk := edits{}, false
	var path, blobs string
	for line := range strings.Lines(out) {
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
	return found, err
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

func (t Tree) filesIn(ctx context.Context, revs []string) int {
	out, _ := t.git(ctx, append([]string{"log", "--format=", "--name-only", "--root", "--no-renames", "--no-show-signature", "-z"}, revs...)...)
	return len(newPathSet(fields(out)))
}
