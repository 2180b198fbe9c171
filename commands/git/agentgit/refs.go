package agentgit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// A merge under way is told by these, of which the first two are refs, and the others always files.
var (
	mergeRefs  = []string{"CHERRY_PICK_HEAD", "REVERT_HEAD"}
	mergeFiles = []string{"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"}
)

// wholeState reads all that a private repository copies.
func wholeState(s *git.Script, gitDir string) git.RefState {
	state := s.ReadRefs()
	maps.DeleteFunc(state, func(name, _ string) bool { return name == pin.StashRef || strings.HasPrefix(name, pin.Refs) })
	for _, name := range append([]string{"HEAD"}, mergeRefs...) {
		if state[name] == "" && (!disk.Missing(filepath.Join(gitDir, name)) || !disk.Missing(filepath.Join(gitDir, "reftable"))) {
			if commit, _ := s.Tree.Resolve(s.Ctx, name); commit != "" {
				state[name] = string(commit)
			}
		}
	}
	for _, name := range mergeFiles {
		if text := disk.Text(filepath.Join(gitDir, name)); text != "" {
			state[name] = text
		}
	}
	return state
}

// setRefs gives each of names its value in state, or deletes it. The plain refs change together.
func setRefs(ctx context.Context, t git.Tree, gitDir string, state git.RefState, names []string) (err error) {
	var updates strings.Builder
	for _, name := range names {
		value := state[name]
		switch target, isSymbolic := strings.CutPrefix(value, git.Symbolic); {
		case slices.Contains(mergeFiles, name) && value == "":
			err = errors.Join(err, disk.UnlessGone(os.Remove(filepath.Join(gitDir, name))))
		case slices.Contains(mergeFiles, name):
			err = errors.Join(err, os.WriteFile(filepath.Join(gitDir, name), []byte(value), 0o666))
		case isSymbolic:
			err = errors.Join(err, t.Do(ctx, git.Cmd("symbolic-ref", name, target)))
		case value != "":
			fmt.Fprintf(&updates, "update %s %s\n", name, value)
		case name != "HEAD":
			fmt.Fprintf(&updates, "delete %s\n", name)
		}
	}
	if updates.Len() > 0 && err == nil {
		err = t.Do(ctx, git.Command{Args: []string{"update-ref", "--no-deref", "--stdin"}, Stdin: updates.String()})
	}
	return err
}

// branches lists the assignment's, and any other that the user has switched the checkout to.
func (w *mirror) branches() []string {
	branches := []string{"refs/heads/" + w.Branch}
	if now, attached := strings.CutPrefix(w.seen.Refs["HEAD"], git.Symbolic); attached && w.inCheckout() {
		branches = append(branches, now)
	}
	return slices.Compact(branches)
}

// shared lists what is written back.
func (w *mirror) shared() []string {
	return slices.Concat(w.branches(), []string{"HEAD"}, mergeRefs, mergeFiles)
}

// follow brings in what has changed in the real repository. Of what
// is not shared, a ref that the agent has changed stays the agent's.
func (w *mirror) follow(ctx context.Context) error {
	s := w.real.Script(ctx)
	now := wholeState(s, w.realGitDir)
	delete(now, w.seen.SaveTo)
	if w.seen.Refs == nil {
		s.Then(func() error { return w.begin(ctx, now) })
	} else if changed := now.Differing(w.seen.Refs); len(changed) > 0 {
		own := wholeState(s.In(w.own), w.GitDir)
		s.Then(func() error { return w.catchUp(ctx, own, now, changed) })
	}
	if s.Err() == nil {
		w.seen.Refs = now
	}
	return s.Err()
}

// begin writes the first refs, which may be many, as one file.
func (w *mirror) begin(ctx context.Context, now git.RefState) error {
	var packed strings.Builder
	var rest []string
	for name, value := range now {
		if strings.HasPrefix(name, "refs/") && !strings.HasPrefix(value, git.Symbolic) {
			fmt.Fprintln(&packed, value, name)
		} else if name != "HEAD" {
			rest = append(rest, name)
		}
	}
	return errors.Join(
		platform.WriteFile(w.path("packed-refs"), []byte(packed.String()), false),
		platform.WriteFile(w.path("HEAD"), []byte(now["HEAD"]+"\n"), false),
		setRefs(ctx, w.own, w.GitDir, now, rest),
	)
}

func (w *mirror) catchUp(ctx context.Context, own, now git.RefState, changed []string) (err error) {
	var others []string
	for _, name := range changed {
		switch {
		case slices.Contains(w.shared(), name):
			err = errors.Join(err, setRefs(ctx, w.own, w.GitDir, now, []string{name}))
		case own[name] == w.seen.Refs[name] && own["HEAD"] != git.Symbolic+name, now["HEAD"] == git.Symbolic+name:
			others = append(others, name)
		}
	}
	// Together they fail if one clashes with a name of the agent's, as a/b does with a.
	if setRefs(ctx, w.own, w.GitDir, now, others) != nil {
		for _, name := range others {
			_ = setRefs(ctx, w.own, w.GitDir, now, []string{name})
		}
	}
	// Whoever moved HEAD has ended what the agent had under way.
	if now.Head() != w.seen.Refs.Head() {
		for _, name := range []string{"sequencer", "rebase-merge", "rebase-apply"} {
			err = errors.Join(err, os.RemoveAll(w.path(name)))
		}
	}
	return err
}

// publish writes back what the agent has changed of all that is shared.
func (w *mirror) publish(ctx context.Context) error {
	s := w.own.Script(ctx)
	// Somebody may put the real branch back to just where the stamp has it.
	s.Fail(disk.UnlessGone(os.Remove(w.path(stampFile))))
	own := wholeState(s, w.GitDir)
	if s.Err() != nil {
		return s.Err()
	}
	was, branches := w.seen.Refs, w.branches()
	for _, branch := range branches {
		if own[branch] == "" && was[branch] != "" {
			// It was renamed or deleted, and the agent needs it for its report.
			own[branch] = was[branch]
			_ = setRefs(ctx, w.own, w.GitDir, own, []string{branch})
		}
	}
	// Any other branch is the agent's own, so the real HEAD is detached where that is.
	stayed := own["HEAD"] == was["HEAD"] && own.Head() == was.Head()
	if !stayed && !slices.Contains(branches, strings.TrimPrefix(own["HEAD"], git.Symbolic)) {
		own["HEAD"] = own.Head()
	}
	for _, name := range w.shared() {
		switch {
		case own[name] == was[name], name == "HEAD" && own[name] == "":
			continue
		case slices.Contains(branches, name):
			s.In(w.real).Git("update-ref", "-m", "coordinate-agents: by the agent", name, own[name], was[name])
		default:
			s.Fail(setRefs(ctx, w.real, w.realGitDir, own, []string{name}))
		}
		if s.Err() != nil {
			return s.Err()
		}
		was[name] = own[name]
		if own[name] == "" {
			delete(was, name)
		}
	}
	return w.saveOwn(ctx, own)
}

// saveOwn keeps what only the private refs and stash hold under a real ref.
func (w *mirror) saveOwn(ctx context.Context, own git.RefState) error {
	s := w.own.Script(ctx)
	tips := pin.CommitsOf(pin.StashEntries(s))
	for _, name := range own.Differing(w.seen.Refs) {
		// What was fetched can be fetched again.
		if tip := own[name]; tip != "" && !strings.HasPrefix(tip, git.Symbolic) && strings.HasPrefix(name, "refs/") && !strings.HasPrefix(name, "refs/remotes/") {
			tips = append(tips, tip)
		}
	}
	if slices.Equal(tips, w.seen.Saved) {
		return s.Err()
	}
	// Each is judged once, and fetched tags can be many.
	fresh := slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return slices.Contains(w.seen.Saved, tip) })
	unfetched := s.Run(git.Command{Args: []string{"rev-list", "--ignore-missing", "--stdin", "--not", "--remotes", "--"}, Stdin: strings.Join(fresh, "\n") + "\n"})
	if s.Err() != nil {
		return s.Err()
	}
	for _, tip := range fresh {
		if !strings.Contains(unfetched, tip) || !w.maySave(ctx, tip) {
			w.seen.Unsaved = append(w.seen.Unsaved, tip)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return slices.Contains(w.seen.Unsaved, tip) })
	err := pin.Commits(ctx, w.real.Client, w.seen.SaveTo, "An agent's own stash, branches and tags", kept)
	if err == nil {
		w.seen.Saved = tips
	}
	return err
}

// maySave reports whether a real ref may lead to tip: its history is whole, and it adds none of the user's secrets.
func (w *mirror) maySave(ctx context.Context, tip string) bool {
	if _, err := w.real.Git(ctx, "rev-list", "--quiet", "--objects", tip, "--not", "--all", "--"); err != nil {
		return false
	}
	known := leakscan.NotedSecrets(w.real)
	if len(known) == 0 {
		return true
	}
	found, _ := leakscan.Search(ctx, w.real, known, schemas.Commit(tip), w.Start)
	return len(found.Leaks) == 0
}

const stampFile = "coordinate-agents-stamp"

// followIfChanged spares most commands the reading of all refs, which takes 100 ms for 20,000.
func (w *mirror) followIfChanged(ctx context.Context) error {
	if last, _ := os.ReadFile(w.path(stampFile)); slices.Equal(last, w.stamp()) {
		return w.linkShared()
	}
	return w.locked(ctx, func(ctx context.Context) error {
		if err := w.updateFiles(ctx); err != nil {
			return err
		}
		stamp := w.stamp()
		if err := w.follow(ctx); err != nil {
			return err
		}
		return platform.WriteFile(w.path(stampFile), stamp, false)
	})
}

// stamp differs once there is something to follow. What is shared counts by its content, and other
// refs by the times of their folders. Those of other agents do not count, as they change all the time.
func (w *mirror) stamp() []byte {
	sum, common := sha256.New(), w.real.Repo.Common
	fmt.Fprintln(sum, w.Private, common)
	files := []string{w.path("config"), filepath.Join(common, "config"), filepath.Join(common, "refs/heads", w.Branch), filepath.Join(common, "reftable/tables.list")}
	for _, name := range slices.Concat([]string{"HEAD", "reftable/tables.list"}, mergeRefs, mergeFiles) {
		files = append(files, filepath.Join(w.realGitDir, name))
	}
	if branch, attached := strings.CutPrefix(disk.Text(filepath.Join(w.realGitDir, "HEAD")), git.Symbolic); attached {
		files = append(files, filepath.Join(common, strings.TrimSpace(branch)))
	}
	for _, file := range files {
		fmt.Fprintf(sum, "%q", disk.Text(file))
	}
	fmt.Fprintln(sum, disk.ModifiedAt(filepath.Join(common, "packed-refs")).UnixNano())
	_ = filepath.WalkDir(filepath.Join(common, "refs"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
		case entry.Name()+"/" == repo.BranchPrefix:
			return filepath.SkipDir
		default:
			fmt.Fprintln(sum, disk.ModifiedAt(path).UnixNano())
		}
		return nil
	})
	return sum.Sum(nil)
}
