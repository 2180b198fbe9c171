package judge

import (
	"cmp"
	"context"
	"slices"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/guard"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// declarations are what work has said of its changes to the tests.
type declarations struct {
	// base has the tests that count. It is empty for work that is not held to any.
	base    schemas.Commit
	reasons []string
	// all is true if the reasons cover every file. Otherwise they cover those that rounds have changed.
	all    bool
	rounds []schemas.Evidence
}

// declarationsOf leaves to the integration a subtask that has declared a change, and to its coordinator a worker's task.
func declarationsOf(s *projections.State, id schemas.WorkID) (d declarations) {
	g, w := s.Graph(id.TaskID), s.Work(id)
	switch {
	case id.Kind() == schemas.KindIntegrate:
		d.base = g.BaseCommit
		for _, subtask := range g.Subtasks {
			if reason := s.DeclaredTestChange(&subtask.Work); reason != "" {
				d.reasons, d.rounds = append(d.reasons, string(subtask.ID.SubtaskID)+": "+reason), append(d.rounds, subtask.Record.Evidence...)
			}
		}
		if g.Integration.ByHand != "" {
			d.reasons, d.all = append(d.reasons, "commits were added to the integration by hand"), true
		}
	case w == nil, g == nil && s.Task(id.TaskID).Hosting != nil:
	case s.DeclaredTestChange(w) == "":
		d.base = w.BaseCommit
	case g == nil:
		d = declarations{base: w.BaseCommit, reasons: []string{s.DeclaredTestChange(w)}, all: true}
	}
	return d
}

// guardTests runs checks, which have passed, on the work's code with the base's tests. It gives nil if the work has left those alone.
func (k *checker) guardTests(ctx context.Context, config schemas.ProjectConfig, commands []schemas.Check) (*schemas.CheckResult, error) {
	declared := store.View(k.Store, func(s *projections.State) declarations { return declarationsOf(s, k.id) })
	if declared.base == "" {
		return nil, nil
	}
	work := guard.Work{Tree: k.tree, Base: declared.base, Commit: k.run.Commit}
	edits, err := work.Edits(ctx, config)
	if err != nil || edits == nil {
		return nil, err
	}
	result, err := k.withoutEdits(ctx, work, edits, commands)
	if err != nil || result.Passed {
		return &result, err
	}
	covered, uncovered, err := k.split(edits, declared)
	if err != nil {
		return nil, err
	}
	// One subtask's declaration must not hide what another has done.
	rest := result
	if covered != nil {
		rest, err = k.withoutEdits(ctx, work, uncovered, commands)
	}
	if !rest.Passed {
		rest.TestChange = guard.ChangeOf(uncovered, nil)
		return &rest, err
	}
	result.Passed, result.TestChange = true, guard.ChangeOf(edits, declared.reasons)
	return &result, err
}

// split tells the edits that declarations cover from the others.
func (k *checker) split(edits []guard.Edit, declared declarations) (covered, uncovered []guard.Edit, err error) {
	var paths []string
	for _, round := range declared.rounds {
		changed, err := k.Git().ChangedPaths(k.Life, cmp.Or(round.StartCommit, declared.base), round.RelatedCommit)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, changed...)
	}
	for _, edit := range edits {
		if declared.all || slices.Contains(paths, edit.Path) {
			covered = append(covered, edit)
		} else {
			uncovered = append(uncovered, edit)
		}
	}
	return covered, uncovered, nil
}

// withoutEdits runs commands on the work with edits taken back, until one fails.
func (k *checker) withoutEdits(ctx context.Context, work guard.Work, edits []guard.Edit, commands []schemas.Check) (schemas.CheckResult, error) {
	whole := schemas.CheckResult{Name: schemas.BaseTestsName, Passed: true}
	if i := slices.IndexFunc(edits, func(edit guard.Edit) bool { return edit.Inline }); i >= 0 {
		whole.Passed, whole.Output = false, "Tests or their settings were changed inside "+git.Name(edits[i].Path)+"\n"
		return whole, nil
	}
	for _, trial := range guard.Trials(edits) {
		commit, err := work.Restore(ctx, trial)
		if err == nil {
			whole, err = k.passesAs(ctx, commit, commands, whole)
		}
		if err != nil || !whole.Passed {
			return whole, err
		}
	}
	return whole, nil
}

// passesAs runs commands on another commit than the work's. It adds their time to whole, or gives the first failure in its place.
func (k *checker) passesAs(ctx context.Context, commit schemas.Commit, commands []schemas.Check, whole schemas.CheckResult) (schemas.CheckResult, error) {
	restored := &checker{Call: k.Call, id: k.id, dir: k.dir, checkout: k.checkout, run: k.run, logPrefix: "base-tests-"}
	restored.run.Commit = commit
	if err := restored.fill(ctx); err != nil {
		return whole, err
	}
	for _, command := range commands {
		result, found, err := restored.judge(ctx, command)
		switch {
		case err != nil:
			return whole, err
		case found != nil && found.isServer():
			return whole, found.fault(command.Name)
		}
		whole.DurationMs += result.DurationMs
		// A failure is excused here only if the work has not hidden it.
		own, _ := k.run.Result(command.Name)
		excused := result.Excused && own.Excused
		if !result.Passed && !excused {
			return schemas.CheckResult{
				Name: whole.Name, DurationMs: whole.DurationMs, Command: result.Command, ExitCode: result.ExitCode, Signal: result.Signal, TimedOut: result.TimedOut,
				Output: result.Output, Truncated: result.Truncated, LogPath: result.LogPath, Confinement: result.Confinement,
			}, nil
		}
	}
	return whole, nil
}
