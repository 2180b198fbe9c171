package verify

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/lists"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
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
