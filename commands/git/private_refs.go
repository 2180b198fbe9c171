package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// refState gives each ref's object, or "ref: " and its target. It also has HEAD, and the marks of a merge under way.
type refState map[string]string

const symbolic = "ref: "

// A merge under way is told by these, of which the first two are refs, and the others always files.
var (
	mergeRefs  = []string{"CHERRY_PICK_HEAD", "REVERT_HEAD"}
	mergeFiles = []string{"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE"}
)

// refState reads the refs that match patterns, or all of them.
func (t Tree) refState(ctx context.Context, patterns ...string) (refState, error) {
	out, err := t.git(ctx, append([]string{"for-each-ref", "--format=%(HEAD)%(refname) %(objectname) %(symref)"}, patterns...)...)
	state := refState{}
	for line := range strings.Lines(out) {
		words := strings.Split(strings.TrimSuffix(line[1:], "\n"), " ") // A name may hold any other space.
		state[words[0]] = words[1]
		if words[2] != "" {
			state[words[0]] = symbolic + words[2]
		}
		if line[0] == '*' {
			state["HEAD"] = symbolic + words[0]
		}
	}
	return state, err
}

// wholeState reads all that a private repository copies.
func (t Tree) wholeState(ctx context.Context, gitDir string) (refState, error) {
	state, err := t.refState(ctx)
	maps.DeleteFunc(state, func(name, _ string) bool { return name == stashRef || strings.HasPrefix(name, PinnedRefs) })
	for _, name := range append([]string{"HEAD"}, mergeRefs...) {
		if state[name] == "" && (!Missing(filepath.Join(gitDir, name)) || !Missing(filepath.Join(gitDir, "reftable"))) {
			if commit, _ := t.Resolve(ctx, name); commit != "" {
				state[name] = string(commit)
			}
		}
	}
	for _, name := range mergeFiles {
		if text, _ := os.ReadFile(filepath.Join(gitDir, name)); len(text) > 0 {
			state[name] = string(text)
		}
	}
	return state, err
}

// head is the commit that HEAD leads to.
func (s refState) head() string {
	if branch, attached := strings.CutPrefix(s["HEAD"], symbolic); attached {
		return s[branch]
	}
	return s["HEAD"]
}

// differing lists the names whose values are not the same in both.
func (s refState) differing(other refState) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(other))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s[name] == other[name] })
}

// set gives each of names its value in state, or deletes it. The plain refs change together.
func (t Tree) set(ctx context.Context, gitDir string, state refState, names []string) (err error) {
	var updates strings.Builder
	for _, name := range names {
		value := state[name]
		switch target, isSymbolic := strings.CutPrefix(value, symbolic); {
		case slices.Contains(mergeFiles, name) && value == "":
			err = errors.Join(err, unlessGone(os.Remove(filepath.Join(gitDir, name))))
		case slices.Contains(mergeFiles, name):
			err = errors.Join(err, os.WriteFile(filepath.Join(gitDir, name), []byte(value), 0o666))
		case isSymbolic:
			_, failed := t.git(ctx, "symbolic-ref", name, target)
			err = errors.Join(err, failed)
		case value != "":
			fmt.Fprintf(&updates, "update %s %s\n", name, value)
		case name != "HEAD":
			fmt.Fprintf(&updates, "delete %s\n", name)
		}
	}
	if updates.Len() > 0 && err == nil {
		_, err = t.run(ctx, invocation{args: []string{"update-ref", "--no-deref", "--stdin"}, stdin: updates.String()})
	}
	return err
}

// branches lists the assignment's, and any other that the user has switched the checkout to.
func (w *twins) branches() []string {
	branches := []string{"refs/heads/" + w.Branch}
	if now, attached := strings.CutPrefix(w.seen.Refs["HEAD"], symbolic); attached && w.inCheckout() {
		branches = append(branches, now)
	}
	return slices.Compact(branches)
}

// shared lists what is written back.
func (w *twins) shared() []string {
	return slices.Concat(w.branches(), []string{"HEAD"}, mergeRefs, mergeFiles)
}

// follow brings in what has changed in the real repository. Of what
// is not shared, a ref that the agent has changed stays the agent's.
func (w *twins) follow(ctx context.Context) error {
	now, err := w.real.wholeState(ctx, w.realGitDir)
	if err != nil {
		return err
	}
	delete(now, w.seen.SaveTo)
	if w.seen.Refs == nil {
		err = w.begin(ctx, now)
	} else if changed := now.differing(w.seen.Refs); len(changed) > 0 {
		err = w.catchUp(ctx, now, changed)
	}
	if err == nil {
		w.seen.Refs = now
	}
	return err
}

// begin writes the first refs, which may be many, as one file.
func (w *twins) begin(ctx context.Context, now refState) error {
	var packed strings.Builder
	var rest []string
	for name, value := range now {
		if strings.HasPrefix(name, "refs/") && !strings.HasPrefix(value, symbolic) {
			fmt.Fprintln(&packed, value, name)
		} else if name != "HEAD" {
			rest = append(rest, name)
		}
	}
	return errors.Join(
		repo.WriteFile(w.path("packed-refs"), []byte(packed.String()), false),
		repo.WriteFile(w.path("HEAD"), []byte(now["HEAD"]+"\n"), false),
		w.own.set(ctx, w.GitDir, now, rest),
	)
}

func (w *twins) catchUp(ctx context.Context, now refState, changed []string) error {
	own, err := w.own.wholeState(ctx, w.GitDir)
	if err != nil {
		return err
	}
	var others []string
	for _, name := range changed {
		switch {
		case slices.Contains(w.shared(), name):
			err = errors.Join(err, w.own.set(ctx, w.GitDir, now, []string{name}))
		case own[name] == w.seen.Refs[name] && own["HEAD"] != symbolic+name, now["HEAD"] == symbolic+name:
			others = append(others, name)
		}
	}
	// Together they fail if one clashes with a name of the agent's, as a/b does with a.
	if w.own.set(ctx, w.GitDir, now, others) != nil {
		for _, name := range others {
			_ = w.own.set(ctx, w.GitDir, now, []string{name})
		}
	}
	// Whoever moved HEAD has ended what the agent had under way.
	if now.head() != w.seen.Refs.head() {
		for _, name := range []string{"sequencer", "rebase-merge", "rebase-apply"} {
			err = errors.Join(err, os.RemoveAll(w.path(name)))
		}
	}
	return err
}

// publish writes back what the agent has changed of all that is shared.
func (w *twins) publish(ctx context.Context) error {
	// Somebody may put the real branch back to just where the stamp has it.
	if err := unlessGone(os.Remove(w.path(stampFile))); err != nil {
		return err
	}
	own, err := w.own.wholeState(ctx, w.GitDir)
	if err != nil {
		return err
	}
	was, branches := w.seen.Refs, w.branches()
	for _, branch := range branches {
		if own[branch] == "" && was[branch] != "" {
			// It was renamed or deleted, and the agent needs it for its report.
			own[branch] = was[branch]
			_ = w.own.set(ctx, w.GitDir, own, []string{branch})
		}
	}
	// Any other branch is the agent's own, so the real HEAD is detached where that is.
	stayed := own["HEAD"] == was["HEAD"] && own.head() == was.head()
	if !stayed && !slices.Contains(branches, strings.TrimPrefix(own["HEAD"], symbolic)) {
		own["HEAD"] = own.head()
	}
	for _, name := range w.shared() {
		switch {
		case own[name] == was[name], name == "HEAD" && own[name] == "":
			continue
		case slices.Contains(branches, name):
			_, err = w.real.git(ctx, "update-ref", "-m", "coordinate-agents: by the agent", name, own[name], was[name])
		default:
			err = w.real.set(ctx, w.realGitDir, own, []string{name})
		}
		if err != nil {
			return err
		}
		was[name] = own[name]
		if own[name] == "" {
			delete(was, name)
		}
	}
	return w.saveOwn(ctx, own)
}

// saveOwn keeps what only the private refs and stash hold under a real ref.
func (w *twins) saveOwn(ctx context.Context, own refState) error {
	entries, err := w.own.stashEntries(ctx)
	tips := commitsOf(entries)
	for _, name := range own.differing(w.seen.Refs) {
		// What was fetched can be fetched again.
		if tip := own[name]; tip != "" && !strings.HasPrefix(tip, symbolic) && strings.HasPrefix(name, "refs/") && !strings.HasPrefix(name, "refs/remotes/") {
			tips = append(tips, tip)
		}
	}
	if err != nil || slices.Equal(tips, w.seen.Saved) {
		return err
	}
	// Each is judged once, and fetched tags can be many.
	fresh := slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return slices.Contains(w.seen.Saved, tip) })
	unfetched, err := w.own.run(ctx, invocation{args: []string{"rev-list", "--ignore-missing", "--stdin", "--not", "--remotes", "--"}, stdin: strings.Join(fresh, "\n") + "\n"})
	if err != nil {
		return err
	}
	for _, tip := range fresh {
		if !strings.Contains(unfetched, tip) || !w.maySave(ctx, tip) {
			w.seen.Unsaved = append(w.seen.Unsaved, tip)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(tips), func(tip string) bool { return slices.Contains(w.seen.Unsaved, tip) })
	err = w.real.Pin(ctx, w.seen.SaveTo, "An agent's own stash, branches and tags", kept)
	if err == nil {
		w.seen.Saved = tips
	}
	return err
}

// maySave reports whether a real ref may lead to tip: its history is whole, and it adds none of the user's secrets.
func (w *twins) maySave(ctx context.Context, tip string) bool {
	if _, err := w.real.git(ctx, "rev-list", "--quiet", "--objects", tip, "--not", "--all", "--"); err != nil {
		return false
	}
	known := w.real.NotedSecrets()
	if len(known) == 0 {
		return true
	}
	found, _ := w.real.Search(ctx, known, schemas.Commit(tip), w.Start)
	return len(found.Leaks) == 0
}
