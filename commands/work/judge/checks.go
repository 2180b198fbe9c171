// Package judge runs the commands that execute an agent's code, confined: checks, the set-up command and hooks.
// It tells a failure of the work from an obstacle that lies outside it.
package judge

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// CheckTimeDefault bounds a check or a set-up command that names no time limit.
const CheckTimeDefault schemas.TimeLimit = "15m"

// passedOutputBytesMax is what the journal keeps of a command that did as it should.
const passedOutputBytesMax = 2 << 10

// RunChecks carries out checks that are due, in a worktree that holds exactly
// their commit: nothing that an agent left uncommitted or ignored can help them pass.
func RunChecks(ctx context.Context, c *call.Call, id schemas.WorkID, sequence uint64) error {
	place := schemas.WorkID{TaskID: id.TaskID, SubtaskID: cmp.Or(id.SubtaskID, "task")}
	dir := filepath.Join(scratchRoot(c), string(place.TaskID), string(place.SubtaskID))
	var run schemas.CheckRun
	started := c.Record(func(s *projections.State) decide.Events {
		run = *cmp.Or(s.Checks(id), &run)
		return decide.StartChecks(s, id, sequence, dir)
	})
	if started == nil {
		return errors.New("other checks have taken the room")
	}
	fault := checkIn(ctx, c, dir, id, run)
	checked := decide.Checked{Interrupted: ctx.Err() != nil, Fault: c.RedactError(fault)}
	if id.Kind() == schemas.KindIntegrate && !checked.Interrupted {
		checked.Suspects = suspects(c, id)
	}
	EndChecks(c, dir, checked)
	return nil
}

// EndChecks removes the worktree of a ChecksStarted, and records the outcome.
func EndChecks(c *call.Call, dir string, checked decide.Checked) {
	RemoveScratch(c, dir)
	c.Record(func(s *projections.State) decide.Events { return decide.EndChecks(s, dir, checked) })
}

// checkIn runs those of run's checks that have no result yet, and if none fails, guards the tests. Its error is none of the work's doing.
func checkIn(ctx context.Context, c *call.Call, dir string, id schemas.WorkID, run schemas.CheckRun) error {
	cfg := config.TrustedSettings(c)
	commands := slices.DeleteFunc(slices.Clone(cfg.Checks), func(check schemas.Check) bool { return !slices.Contains(run.Names, check.Name) })
	_, setupFailed := run.Result(schemas.SetupName)
	_, guarded := run.Result(schemas.BaseTestsName)
	if len(commands) == 0 || setupFailed || guarded {
		return nil
	}
	if setup := config.SetupOf(cfg); setup.Command != nil {
		commands = slices.Insert(commands, 0, setup)
	}
	k := &checker{Call: c, id: id, dir: dir, run: run, checkout: c.CheckoutOf(id.TaskID)}
	if err := k.fill(ctx); err != nil {
		return err
	}
	if err := k.runAll(ctx, commands); err != nil || ctx.Err() != nil || k.run.Failures() != nil {
		return err
	}
	result, err := k.guardTests(ctx, cfg, commands)
	if result != nil && err == nil {
		k.finish(ctx, *result)
	}
	return err
}

// runAll runs the commands that have no result yet, and returns the first obstacle. A set-up command that passes gets none.
func (k *checker) runAll(ctx context.Context, commands []schemas.Check) (blocked error) {
	for _, command := range commands {
		if _, ended := k.run.Result(command.Name); ended {
			continue
		}
		result, found, err := k.judge(ctx, command)
		if err != nil {
			return err
		}
		if found != nil && blocked == nil {
			blocked = found.fault(command.Name)
		}
		isSetup := command.Name == schemas.SetupName
		if !isSetup || !result.Passed {
			k.finish(ctx, result)
		}
		if ctx.Err() != nil || isSetup && !result.Passed {
			break
		}
	}
	return blocked
}

func (k *checker) finish(ctx context.Context, result schemas.CheckResult) {
	if ctx.Err() == nil {
		k.run.Results = append(slices.Clip(k.run.Results), result)
		k.Record(func(s *projections.State) decide.Events { return decide.FinishCheck(s, k.id, k.run.Sequence, result) })
	}
}

// suspects lists the subtasks whose files a failed integration's output names. Once
// a failure has been sent back in vain, it lists none, which stands for all.
func suspects(c *call.Call, integration schemas.WorkID) (ids []schemas.SubtaskID) {
	var output string
	works := store.View(c.Store, func(s *projections.State) (works []call.Work) {
		g := s.Graph(integration.TaskID)
		for _, failed := range s.Checks(integration).Failures() {
			output += failed.Output
			if failed.TestChange != nil {
				output = strings.Join(failed.TestChange.Paths, " ")
			}
		}
		for _, subtask := range g.Subtasks {
			if output != "" && !g.MergedBack {
				works = append(works, call.CopyOf(s, &subtask.Work))
			}
		}
		return works
	})
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(output, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}) {
		words[strings.TrimRight(word, ".")] = true
	}
	for _, w := range works {
		paths, _ := c.Git().ChangedPaths(c.Life, w.BaseCommit, w.Record.ImplementationCommit)
		if slices.ContainsFunc(paths, func(changed string) bool { return words[path.Base(changed)] }) {
			ids = append(ids, w.ID.SubtaskID)
		}
	}
	return ids
}
