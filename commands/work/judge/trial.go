package judge

import (
	"context"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// trialFolder is the trial's worktree, below the folder of scratch worktrees. No task can have the name.
const trialFolder = "__trial__"

// Trial runs commands on a commit exactly as checks are run, whether or not the project has them. It records nothing.
type Trial struct {
	k *checker
	// ready is true while the worktree holds only what the commands that passed have left.
	ready bool
}

// InTrial has use try commands on a commit of the caller's checkout. A repository has one trial at a time.
func InTrial(c *call.Call, commit schemas.Commit, use func(*Trial) error) error {
	defer c.Locks.Lock(trialFolder)()
	dir := filepath.Join(scratchRoot(c), trialFolder, "head")
	defer RemoveScratch(c, dir)
	return use(&Trial{k: &checker{Call: c, dir: dir, run: schemas.CheckRun{Commit: commit}, checkout: c.Root}})
}

// Run runs a check or the set-up command. The cause is set for a failure that is none of the commit's doing.
// A command that fails may not be adopted, so no later one gets the files that it has left.
func (t *Trial) Run(ctx context.Context, command schemas.Check) (schemas.CheckResult, schemas.Cause, error) {
	if !t.ready {
		if err := t.k.startOver(ctx); err != nil {
			return schemas.CheckResult{}, schemas.Cause{}, err
		}
	}
	passed := t.k.done
	result, found, err := t.k.judge(ctx, command)
	t.ready = result.Passed
	if !result.Passed {
		t.k.done = passed
	}
	if found == nil {
		return result, schemas.Cause{}, err
	}
	// An obstacle is explained by the project's settings, which may have neither this set-up command nor this check.
	cause, isSetup := found.Cause, command.Name == schemas.SetupName
	wantsSetup := slices.Contains([]schemas.CauseKind{schemas.CauseNoSetup, schemas.CauseKnownSetupUnused}, cause.Kind)
	hasSetup := isSetup || len(passed) > 0 && passed[0].Name == schemas.SetupName
	switch {
	case wantsSetup && hasSetup:
		result.Obstacle, cause = "", schemas.Cause{}
	case cause.Path != "" && !isSetup:
		cause.Check, cause.Values = command.Name, nil
	}
	return result, cause, err
}

// RemoveLeftoverTrial removes the worktree of a trial whose daemon was killed.
func RemoveLeftoverTrial(c *call.Call) {
	for _, entry := range c.Git().LinkedGitDirs() {
		dir := git.FolderOfEntry(entry)
		above := filepath.Dir(dir)
		if git.MarkedOurs(entry) && filepath.Base(above) == trialFolder && filepath.Base(filepath.Dir(above)) == repo.ScratchFolder {
			RemoveScratch(c, dir)
			RemoveLeftoverTemporaries(c)
		}
	}
}
