package commands

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

const checkTimeDefault schemas.TimeLimit = "15m"

const (
	checksAtOnceDefault = 2
	// passedOutputBytesMax is what the journal keeps of a command that did as it should.
	passedOutputBytesMax = 2 << 10
)

func checksAtOnce(config schemas.ProjectConfig) int {
	return cmp.Or(config.Tasks.CheckConcurrency, checksAtOnceDefault)
}

// commandNotesDir is how the next daemon finds the checks that this one leaves running.
func (rt *Runtime) commandNotesDir() string { return filepath.Join(rt.repo.StateDir(), "running") }

// startChecks runs the checks that are due in a task or graph. Those of a paused
// run wait for a client, whose environment they need.
func (rt *Runtime) startChecks(id schemas.TaskID) {
	joined := rt.knowsCaller(id)
	due := view(rt, func(s *projections.State) map[schemas.WorkID]uint64 {
		due := map[schemas.WorkID]uint64{}
		if g := s.Graphs[id]; joined || g == nil || !g.Paused() {
			for _, work := range s.PendingChecks(id) {
				due[work] = s.Checks(work).Sequence
			}
		}
		return due
	})
	for work, sequence := range due {
		rt.effects.Go(func() { rt.callerOf(id).runChecks(work, sequence) })
	}
}

// runChecks carries out checks that are due, in a worktree that holds exactly
// their commit: nothing that an agent left uncommitted or ignored can help them pass.
func (c *Call) runChecks(id schemas.WorkID, sequence uint64) {
	ctx, cancel := c.rt.while(c.rt.serving, func(s *projections.State) bool { return decide.ChecksWanted(s, id, sequence) })
	defer cancel()
	place := schemas.WorkID{TaskID: id.TaskID, SubtaskID: cmp.Or(id.SubtaskID, "task")}
	dir := filepath.Join(c.scratchRoot(), string(place.TaskID), string(place.SubtaskID))
	var run schemas.CheckRun
	for started := false; !started; {
		atOnce := checksAtOnce(c.rt.settings())
		start := func(s *projections.State) decide.Events {
			run = *cmp.Or(s.Checks(id), &run)
			return decide.StartChecks(s, id, sequence, dir, atOnce)
		}
		if c.rt.await(ctx, func(s *projections.State) bool { return start(s) != nil }) != nil || ctx.Err() != nil {
			return
		}
		started = c.record(start) != nil
	}
	fault := c.rt.excludeWorktree(place, dir)
	if fault == nil {
		fault = c.checkIn(ctx, dir, id, run)
	}
	checked := decide.Checked{Interrupted: ctx.Err() != nil, Fault: c.redactError(fault)}
	if id.SubtaskID == schemas.IntegrationID && !checked.Interrupted {
		checked.Suspects = c.suspects(id)
	}
	c.endChecks(dir, checked)
}

// endChecks removes the worktree of a ChecksStarted, and records the outcome.
func (c *Call) endChecks(dir string, checked decide.Checked) {
	if err := c.git().RemoveScratch(dir); err != nil {
		c.rt.options.Log.Printf("remove %s: %v", dir, err)
	}
	c.record(func(s *projections.State) decide.Events { return decide.EndChecks(s, dir, checked) })
}

// checkIn runs those of run's checks that have no result yet. Its error is none of the work's doing.
func (c *Call) checkIn(ctx context.Context, dir string, id schemas.WorkID, run schemas.CheckRun) error {
	config, checkout := c.rt.trustedSettings(), c.rt.checkout(id.TaskID)
	finish := func(result schemas.CheckResult) {
		if ctx.Err() == nil {
			c.record(func(s *projections.State) decide.Events { return decide.FinishCheck(s, id, run.Sequence, result) })
		}
	}
	hasResult := func(name string) bool {
		return slices.ContainsFunc(run.Results, func(result schemas.CheckResult) bool { return result.Name == name })
	}
	left := slices.DeleteFunc(slices.Clone(config.Checks), func(check schemas.Check) bool {
		return !slices.Contains(run.Names, check.Name) || hasResult(check.Name)
	})
	if len(left) == 0 || hasResult(schemas.SetupName) {
		return nil
	}
	err := c.git().RemoveScratch(dir)
	var tree git.Tree
	if err == nil {
		tree, err = c.git().AddScratch(c.rt.life, dir, run.Commit, checkout)
	}
	if err == nil {
		err = tree.Provide(ctx, checkout)
	}
	if err != nil {
		return err
	}
	setup := setupOf(config)
	if setup.Command != nil {
		left = slices.Insert(left, 0, setup)
	}
	for i, check := range left {
		// What the command before has changed is no part of the commit.
		if i > 0 {
			if err := tree.ResetTracked(c.rt.life, run.Commit); err != nil {
				return err
			}
		}
		result, err := c.execute(ctx, tree, check, run.Sequence)
		if check.Name != schemas.SetupName || !result.Passed {
			finish(result)
		}
		if err != nil || ctx.Err() != nil || check.Name == schemas.SetupName && !result.Passed {
			return err
		}
	}
	return nil
}

// setupOf gives the set-up command the shape of a check. Its Command is nil if there is none.
func setupOf(config schemas.ProjectConfig) schemas.Check {
	if len(config.Worktrees.Setup) == 0 {
		return schemas.Check{}
	}
	return schemas.Check{Name: schemas.SetupName, Command: config.Worktrees.Setup, TimeLimit: config.Worktrees.SetupTimeLimit}
}

// execute runs one of the project's commands as the caller. The error is for an
// executable that the machine lacks; one that the commit lacks is a plain failure.
func (c *Call) execute(ctx context.Context, tree git.Tree, check schemas.Check, sequence uint64) (schemas.CheckResult, error) {
	dir := tree.Dir
	result := schemas.CheckResult{
		Name: check.Name, Command: c.redactArgs(check.Command),
		LogPath: filepath.Join(c.rt.checkLogsDir(), fmt.Sprintf("%d-%s.log", sequence, check.Name)),
	}
	c.rt.logs.open.Store(result.LogPath, true)
	defer c.rt.logEnded(result.LogPath)
	defer c.rt.logs.open.Delete(result.LogPath)
	outcome := checks.Run(ctx, checks.Command{
		Argv: check.Command, Dir: dir, TimeLimit: cmp.Or(check.TimeLimit, checkTimeDefault).Std(), LogPath: result.LogPath, NotesDir: c.rt.commandNotesDir(),
		Env: lastOfEach(append(WithoutSession(c.env), "PWD="+dir, git.Ceiling(dir), EnvCheck+"="+c.rt.repo.Home)), Secrets: tree.ProvidedVariables(),
	})
	result.ExitCode, result.Signal, result.TimedOut = outcome.ExitCode, outcome.Signal, outcome.TimedOut
	result.DurationMs, result.Output, result.Truncated = outcome.Duration.Milliseconds(), outcome.Output, outcome.Truncated
	if result.Passed = outcome.Passed(); result.Passed {
		result.Output = lastBytes(outcome.Output, passedOutputBytesMax)
		result.Truncated = result.Truncated || len(result.Output) < len(outcome.Output)
	}
	if outcome.StartError == nil {
		return result, nil
	}
	result.Output, result.LogPath = c.redactError(outcome.StartError).Message, ""
	if program := check.Command[0]; !filepath.IsAbs(program) && strings.ContainsRune(program, '/') {
		return result, nil
	}
	return result, schemas.Errorf(schemas.CodeExecutableNotFound, "%s could not be started: %s", check.Name, result.Output).
		WithHint("install it, or mend the command")
}

// suspects lists the subtasks whose files a failed integration's output names. Once
// a failure has been sent back in vain, it lists none, which stands for all.
func (c *Call) suspects(integration schemas.WorkID) (ids []schemas.SubtaskID) {
	var output string
	jobs := view(c.rt, func(s *projections.State) (jobs []job) {
		g := s.Graphs[integration.TaskID]
		for _, failed := range cmp.Or(s.Checks(integration), &schemas.CheckRun{}).Failures() {
			output += failed.Output
		}
		for _, subtask := range g.Subtasks {
			if output != "" && !g.Entangled {
				jobs = append(jobs, jobFrom(s, &subtask.Work))
			}
		}
		return jobs
	})
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(output, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}) {
		words[strings.TrimRight(word, ".")] = true
	}
	for _, j := range jobs {
		paths, _ := c.git().ChangedPaths(c.rt.life, j.BaseCommit, j.Record.ImplementationCommit)
		if slices.ContainsFunc(paths, func(changed string) bool { return words[path.Base(changed)] }) {
			ids = append(ids, j.ID.SubtaskID)
		}
	}
	return ids
}
