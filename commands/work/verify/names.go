package verify

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/lists"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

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
