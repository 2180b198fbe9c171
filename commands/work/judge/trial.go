package judge

import (
	"context"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// trialFolder is the trial's worktree, below the folder of scratch worktrees. No task can have the name.
const trialFolder = "__trial__"

// Trial runs commands on a commit exactly as checks are run, whether or not the project has them. It records nothing.
type Trial struct {
	k *checker
	// filled is false until the worktree is fit for the next command, and setUp is true once a set-up command has passed in it.
	filled, setUp bool
}

// InTrial has use try commands on a commit of the caller's checkout. A repository has one trial at a time.
func InTrial(c *call.Call, commit schemas.Commit, use func(*Trial) error) error {
	defer c.Locks.Lock(trialFolder)()
	dir := filepath.Join(scratchRoot(c), trialFolder, "head")
	defer RemoveScratch(c, dir)
	return use(&Trial{k: &checker{Call: c, dir: dir, run: schemas.CheckRun{Commit: commit}, checkout: c.Root}})
}

// Run runs a check or the set-up command. The cause is set for a failure that is none of the commit's doing.
// After a set-up command that failed, the next command gets a new worktree.
func (t *Trial) Run(ctx context.Context, command schemas.Check) (result schemas.CheckResult, cause schemas.Cause, err error) {
	if !t.filled {
		t.filled, t.k.done = true, nil
		if err := t.k.fill(ctx); err != nil {
			return result, cause, err
		}
	}
	result, found, err := t.k.judge(ctx, command)
	isSetup := command.Name == schemas.SetupName
	if isSetup {
		t.filled, t.setUp = result.Passed, result.Passed
	}
	if found == nil {
		return result, cause, err
	}
	// An obstacle is explained by the project's settings, which may have neither this set-up command nor this check.
	wantsSetup := slices.Contains([]schemas.CauseKind{schemas.CauseNoSetup, schemas.CauseKnownSetupUnused}, found.Cause.Kind)
	switch cause = found.Cause; {
	case wantsSetup && (isSetup || t.setUp):
		result.Obstacle, cause = "", schemas.Cause{}
	case cause.Path != "" && !isSetup:
		cause.Check, cause.Values = command.Name, nil
	}
	return result, cause, err
}

// RemoveLeftoverTrial removes the worktree of a trial whose daemon was killed.
func RemoveLeftoverTrial(c *call.Call) {
	for _, dir := range c.Git().OwnWorktrees() {
		if above := filepath.Dir(dir); filepath.Base(above) == trialFolder && filepath.Base(filepath.Dir(above)) == repo.ScratchFolder {
			RemoveScratch(c, dir)
			RemoveLeftoverTemporaries(c)
		}
	}
}
