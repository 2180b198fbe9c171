package saving

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// Drop is the deletion of saved work: its refs, and the objects that nothing else needs.
type Drop struct {
	*git.Client
	refs    []string
	objects map[string]bool
	began   time.Time
}

// PlanDrop finds the objects that only refs, and autosaves that were replaced, have brought into the
// repository. One stays if any other ref, reflog or index leads to it, or anything unreachable that we
// did not make, such as a dropped stash. No work is saved until Close.
func PlanDrop(ctx context.Context, c *git.Client, refs []string) (*Drop, error) {
	c.SavingLock.Lock()
	d := &Drop{Client: c, refs: refs, objects: map[string]bool{}, began: time.Now()}
	if err := d.findObjects(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Drop) findObjects(ctx context.Context) error {
	s := d.script(ctx)
	saves, others := d.sortRoots(s)
	if saves == nil {
		return s.Err()
	}
	listing := []string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"}
	for _, id := range s.Lines(saves, append(listing, "--no-walk")...) {
		d.objects[id] = true
	}
	// With refs/* left out, --all is the HEAD of every working tree.
	for _, id := range s.Lines(others, append(listing, "--reflog", "--indexed-objects", "--exclude=refs/*", "--all")...) {
		delete(d.objects, id)
	}
	return s.Err()
}

// Close lets work be saved again.
func (d *Drop) Close() { d.SavingLock.Unlock() }

func (d *Drop) script(ctx context.Context) *git.Script {
	return d.Home().WithEnv("LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1").Script(ctx)
}

// sortRoots tells the commits that saving made, and that are to go, from all else that holds objects.
func (d *Drop) sortRoots(s *git.Script) (saves, others []string) {
	var walk []string
	dropped := pathset.New(d.refs)
	for _, line := range s.Lines(nil, "for-each-ref", "--format=%(objectname) %(refname)") {
		if id, ref, _ := strings.Cut(line, " "); dropped[ref] {
			walk = append(walk, id)
		} else {
			walk = append(walk, "^"+id)
			others = append(others, id)
		}
	}
	for _, line := range s.Lines(nil, "fsck", "--connectivity-only", "--dangling", "--no-progress") {
		if id, isCommit := strings.CutPrefix(line, "dangling commit "); isCommit {
			walk = append(walk, id)
		} else if words := strings.Fields(line); len(words) == 3 && words[0] == "dangling" {
			others = append(others, words[2])
		}
	}
	for _, line := range s.Lines(walk, "rev-list", "--stdin", "--no-commit-header", "--format=%H %(trailers:separator=%x00)") {
		id, trailers, _ := strings.Cut(line, " ")
		if slices.Contains(strings.Split(trailers, "\x00"), savedTrailer) {
			saves = append(saves, id)
		} else {
			others = append(others, id)
		}
	}
	return saves, others
}

// DeleteRefs is the first step of a drop, and FreeObjects the second.
func (d *Drop) DeleteRefs(ctx context.Context) error {
	commands := lists.Map(d.refs, func(ref string) string { return "delete " + ref + "\n" })
	return d.Home().Do(ctx, git.Command{Args: []string{"update-ref", "--stdin"}, Stdin: strings.Join(commands, "")})
}

// FreeObjects deletes the objects, unless dryRun is set, and returns the bytes that they took.
func (d *Drop) FreeObjects(ctx context.Context, dryRun bool) (freed int64, err error) {
	if len(d.objects) == 0 {
		return 0, nil
	}
	store := filepath.Join(d.Repo.Common, "objects")
	for id := range maps.Clone(d.objects) {
		file := filepath.Join(store, id[:2], id[2:])
		switch info, err := os.Lstat(file); {
		case err != nil:
		case info.ModTime().After(d.began): // some Git has just been given the same content
			delete(d.objects, id)
		case dryRun || os.Remove(file) == nil:
			freed += info.Size()
		}
	}
	for _, file := range disk.Names(filepath.Join(store, "pack")) {
		if name, isIndex := strings.CutSuffix(file, ".idx"); isIndex {
			size, failed := d.thinPack(ctx, filepath.Join(store, "pack", name), dryRun)
			freed += size
			err = errors.Join(err, failed)
		}
	}
	if graphs := filepath.Join(store, "info", "commit-graph"); !dryRun && (!disk.Missing(graphs) || !disk.Missing(graphs+"s")) {
		// That cache must not list a commit that is gone.
		err = errors.Join(err, d.Home().Do(ctx, git.Cmd("commit-graph", "write", "--reachable", "--no-progress")))
	}
	return freed, err
}

// thinPack replaces a pack that has objects of the drop by one with all its others, as "git repack" would.
func (d *Drop) thinPack(ctx context.Context, pack string, dryRun bool) (freed int64, err error) {
	info, err := os.Stat(pack + ".pack")
	marked := slices.ContainsFunc([]string{".keep", ".promisor", ".mtimes"}, func(mark string) bool { return !disk.Missing(pack + mark) })
	if err != nil || marked || info.ModTime().After(d.began) {
		return 0, disk.UnlessGone(err)
	}
	staying, freed, err := d.readPack(ctx, pack, info.Size())
	if err != nil || freed == 0 || dryRun {
		return freed, err
	}
	if free, known := journal.FreeBytes(pack + ".pack"); known && free < uint64(info.Size()-freed)*11/10 {
		return 0, schemas.Errorf(schemas.CodeEventWriteFailed, "%s of saved work is in a pack that the disk has no room to rewrite; free %s, then run the command again",
			schemas.SizeText(freed), schemas.SizeText(info.Size()-freed))
	}
	s := d.script(ctx)
	s.Lines(staying, "pack-objects", "--quiet", "--non-empty", "--delta-base-offset", filepath.Join(filepath.Dir(pack), "pack"))
	for _, file := range []string{filepath.Join(filepath.Dir(pack), "multi-pack-index"), pack + ".bitmap", pack + ".idx", pack + ".pack", pack + ".rev"} {
		s.Then(func() error { return disk.UnlessGone(os.Remove(file)) })
	}
	if s.Err() != nil {
		return 0, s.Err()
	}
	return freed, nil
}

// readPack returns the objects of a pack that stay, in its order, and the bytes of the others.
func (d *Drop) readPack(ctx context.Context, pack string, size int64) (staying []string, going int64, err error) {
	index, err := os.Open(pack + ".idx")
	if err != nil {
		return nil, 0, err
	}
	defer index.Close()
	out, err := d.Home().Run(ctx, git.Command{Args: []string{"show-index"}, Stream: index})
	at := map[int64]string{}
	for line := range strings.Lines(out) {
		words := strings.Fields(line)
		offset, _ := strconv.ParseInt(words[0], 10, 64)
		at[offset] = words[1]
	}
	offsets := append(slices.Sorted(maps.Keys(at)), size)
	for i, offset := range offsets[:len(at)] {
		if d.objects[at[offset]] {
			going += offsets[i+1] - offset
		} else {
			staying = append(staying, at[offset])
		}
	}
	return staying, going, err
}
