package verify

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// findHiddenFiles deals, before anything is committed, with the agent's files that Git does not see.
func (v *verifier) findHiddenFiles() error {
	if err := inOrder(v.dropStaleLinks, v.addIgnored); err != nil {
		return err
	}
	// With too many to record, the user's ignored files cannot be told from the agent's.
	if len(v.work.UserChanges.Ignored) >= workdir.IgnoredMax {
		return nil
	}
	v.ignored = slices.DeleteFunc(unversioned.Sources(v.tree, v.status), func(path string) bool { return !v.isAgents(path) })
	if len(v.ignored) == 0 || v.report.AllowDirty {
		return nil
	}
	return call.Dirty(v.ignored, "Git ignores source files that you made, so no commit has them: %s", wording.List(v.ignored)).
		WithHint("if they are part of the work, report again with --add-ignored FILE for each, beside --commit-all or --path; if not, report with --allow-dirty")
}

// dropStaleLinks lets --commit-all take the files of what was a nested repository, and refuses one that still is.
func (v *verifier) dropStaleLinks() error {
	staged := slices.ContainsFunc(v.status.Entries, func(e git.Entry) bool { return e.Staged != '.' })
	if !v.report.CommitAll || (v.status.Head == v.base() && !staged) {
		return nil
	}
	nested, stale, err := mistakes.StagedLinks(v.Life, v.tree, v.base(), v.isAgents)
	if nested != nil {
		return nestedRepositories(nested)
	}
	if err != nil || stale == nil {
		return err
	}
	if err := v.tree.Untrack(v.Life, stale); err != nil {
		return err
	}
	return v.look()
}

// addIgnored stages the ignored files that the report names.
func (v *verifier) addIgnored() error {
	if len(v.report.AddIgnored) == 0 {
		return nil
	}
	if err := unversioned.StageIgnored(v.Life, v.tree, v.status, v.report.AddIgnored, v.isAgents); err != nil {
		return err
	}
	return v.look()
}

// mayBeAgents reports whether a change was not in the user's checkout before the round began.
func (v *verifier) mayBeAgents(e git.Entry) bool { return !workdir.UsersOwn(v.work, e) }

// isAgents reports whether a new path was not in the user's checkout before the round began.
func (v *verifier) isAgents(path string) bool {
	return v.mayBeAgents(git.Entry{Path: path, Unstaged: '?'})
}

// base is what the work builds on. In the checkout, commits before this round may be the user's.
func (v *verifier) base() schemas.Commit {
	if v.work.InCheckout {
		return v.work.StartCommit
	}
	return cmp.Or(v.work.BaseCommit, v.work.StartCommit)
}

// checkAdditions refuses commits that add a link to a nested repository, or
// conflict markers. It returns the files in which the report allows those.
func (v *verifier) checkAdditions() (marked []string, err error) {
	added, err := mistakes.Added(v.Life, v.tree, v.base(), v.status.Head)
	switch {
	case err != nil:
		return nil, err
	case len(added.StrayLinks) > 0:
		return nil, nestedRepositories(added.StrayLinks)
	case v.work.Duty.Conflict != nil:
		return nil, nil // checkResolvedFiles knows which markers the other side brought
	case added.Marked != nil && !v.report.AllowMarkers:
		return nil, call.BadFiles(added.Marked, "your commits add conflict markers to %s").
			WithHint("resolve them, and report again; if they belong there, as in a test's data, report with --allow-markers")
	default:
		return added.Marked, nil
	}
}

// checkLinks refuses a symbolic link through which checks would use another copy of the project.
func (v *verifier) checkLinks(checks []schemas.Check) error {
	if len(checks) == 0 {
		return nil
	}
	links, err := mistakes.LinksInto(v.Life, v.tree, v.base(), v.status.Head, judge.CopiesBeside(v.Call, ""))
	if err != nil || links == nil {
		return err
	}
	return call.BadFiles(links, "your commits add symbolic links that lead out of the commit, into a working tree on this machine: %s").
		WithHint("remove them or make them relative, and report again with --commit-all")
}

func nestedRepositories(links []string) error {
	gitDirs := lists.Map(call.FirstPaths(links), func(link string) string { return link + "/.git" })
	return call.BadFiles(links, "Git has none of the files in %s, only a link to a repository of its own that is no submodule").
		WithHint("run \"rm -rf %s\", and report again with --commit-all", schemas.ShellLine(gitDirs...))
}

// checkStash refuses commits that have taken in an entry of the user's stash. It returns the files in which the report allows that.
func (v *verifier) checkStash() ([]string, error) {
	if v.work.Duty.Conflict != nil || v.work.Venue() == projections.OnWorker {
		return nil, nil // the edits are those of accepted work, or were made far from the stash
	}
	pins, _ := workdir.ReadPins(v.Call, v.work.ID.TaskID)
	taken, err := pin.StashTaken(v.Life, v.tree, pins.Stash, v.work.StartCommit, v.status.Head)
	switch {
	case err != nil || taken == nil:
		return nil, err
	case v.report.AllowStash:
		return taken.Paths, nil
	default:
		return nil, call.BadFiles(taken.Paths, "your commits hold the user's stashed edits of %s").
			WithHint("take them out of every commit (git reset %s, undo those edits, and commit the rest), and report again; the entry is safe as %s. If you made them yourself, report with --allow-stash",
				v.work.StartCommit.Short(), schemas.Commit(taken.Commit).Short())
	}
}

// In the checkout, nothing tells an agent's file from one that the user wrote meanwhile.
// So a report there commits only the files that it names, and no folder stands for them.

// candidatesMax bounds the files that a refusal offers.
const candidatesMax = 1000

// checkNames refuses a report that is to commit, unless it is clear which files.
func (v *verifier) checkNames() error {
	report := &v.report
	if !v.work.InCheckout && (report.CommitAll || len(report.Paths) == 0) {
		return nil
	}
	report.Paths, report.AddIgnored = v.fromTop(report.Paths), v.fromTop(report.AddIgnored)
	report.CommitAll = report.CommitAll || len(report.Paths) > 0
	// The files of what was a nested repository can be named only once Git sees them.
	if err := inOrder(v.dropStaleLinks, v.checkNamesAreFiles); err != nil {
		return err
	}
	isNamed := v.namedByReport()
	unnamed := git.Paths(v.status.Entries, func(e git.Entry) bool { return !isNamed(e) && v.mayBeAgents(e) })
	switch {
	case unnamed != nil && !v.work.InCheckout:
		return call.Dirty(unnamed, "a worktree's changes are committed together, and you did not name %s", wording.List(unnamed)).
			WithHint("report with --commit-all in place of --path")
	case unnamed != nil && report.CommitAll && len(report.Paths) == 0:
		return v.askForNames("the user may have written in this checkout too, so only the files that you name are committed")
	default:
		return nil
	}
}

// checkNamesAreFiles lets a file pass that has nothing to commit, as after a report that was refused later.
func (v *verifier) checkNamesAreFiles() error {
	known := namesOf(git.Paths(v.status.Entries, nil))
	var absent []string
	for _, name := range slices.Concat(v.report.Paths, v.report.AddIgnored) {
		switch {
		case known[name]:
		case !filepath.IsLocal(name):
			return v.askForNames(fmt.Sprintf("%q is not in %s", name, v.tree.Dir))
		case workdir.StampOf(v.tree.Dir, name) == workdir.StampFolder:
			return v.askForNames(fmt.Sprintf("%q is a folder, and only files can be named", name))
		case workdir.StampOf(v.tree.Dir, name) == workdir.StampAbsent:
			absent = append(absent, name)
		}
	}
	if absent == nil {
		return nil
	}
	committed, err := v.tree.ChangedPaths(v.Life, v.work.StartCommit, v.status.Head)
	known = namesOf(committed)
	absent = slices.DeleteFunc(absent, func(name string) bool { return known[name] })
	if err != nil || len(absent) == 0 {
		return err
	}
	return v.askForNames("there is no file " + wording.List(absent))
}

// askForNames is a refusal that lists the files which may be the agent's.
func (v *verifier) askForNames(why string) error {
	candidates := lists.Map(git.Paths(v.status.Entries, v.mayBeAgents), git.Name)
	err := schemas.Errorf(schemas.CodeDirtyWorktree, "%s", why).
		WithHint("report again with --path FILE (paths) for each file that you added, changed or deleted, from the top of %s; "+
			"if you have committed all yours, report without --path and --commit-all", v.tree.Dir)
	err.Paths = candidates[:min(len(candidates), candidatesMax)]
	if candidates != nil {
		err.Message += "; changed since you began: " + schemas.ShellLine(call.FirstPaths(candidates)...)
	}
	if more := len(candidates) - len(call.FirstPaths(candidates)); more > 0 {
		err.Message += fmt.Sprintf(" and %d more", more)
	}
	return err
}

// fromTop spells names as Git does.
func (v *verifier) fromTop(names []string) []string {
	top := v.tree.Dir + string(filepath.Separator)
	return lists.Map(names, func(name string) string { return path.Clean(filepath.ToSlash(strings.TrimPrefix(name, top))) })
}

// offered returns the uncommitted changes that the report may commit.
func (v *verifier) offered() []git.Entry {
	if !v.work.InCheckout {
		return v.status.Entries
	}
	isNamed := v.namedByReport()
	return slices.DeleteFunc(slices.Clone(v.status.Entries), func(e git.Entry) bool { return !isNamed(e) })
}

func (v *verifier) namedByReport() func(git.Entry) bool {
	names := namesOf(slices.Concat(v.report.Paths, v.report.AddIgnored))
	return func(e git.Entry) bool { return names[git.Name(e.Path)] }
}

func namesOf(paths []string) map[string]bool {
	names := map[string]bool{}
	for _, path := range paths {
		names[git.Name(path)] = true
	}
	return names
}
