package judge

import (
	"context"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// checkRunsMax allows for a run beside others, a run alone, and a run after an agent's server was ended.
const checkRunsMax = 3

// checker runs the set-up command and the checks of one commit, in a scratch worktree.
type checker struct {
	*call.Call
	id            schemas.WorkID
	dir, checkout string
	run           schemas.CheckRun
	tree          git.Tree
	// done are the commands that have a result, and used is true once any has run in the worktree.
	done []schemas.Check
	used bool
	// logPrefix keeps a log from replacing that of an earlier run of the same command.
	logPrefix string
}

// fill replaces whatever is at dir with the commit.
func (k *checker) fill(ctx context.Context) (err error) {
	if err := worktrees.RemoveScratch(k.Git(), k.dir); err != nil {
		return err
	}
	if k.tree, err = worktrees.AddScratch(k.Life, k.Git(), k.dir, k.run.Commit, k.checkout); err != nil {
		return err
	}
	// A hook that cannot run has been reported for the agent's worktree.
	if _, err := PostCheckout(k.Call, k.tree, k.checkout); err != nil {
		return err
	}
	k.used = false
	return include.Copy(ctx, k.tree, k.checkout)
}

// next has use run a command. What the command before has changed is no part of the commit, and is put back first.
func (k *checker) next(command schemas.Check, use func(*Confined)) error {
	if k.used {
		if err := worktrees.ResetTracked(k.Life, k.tree, k.run.Commit); err != nil {
			return err
		}
	}
	k.used = true
	return InConfinement(k.Call, k.tree, command, func(x *Confined) {
		if command.Name != schemas.SetupName {
			// Go would reuse a pass that another copy's server had given.
			goFlags := strings.TrimSpace("-count=1 " + confine.GoFlags(x.env))
			x.env = append(x.site.WithEmptyVenv(x.env, k.Env), "CI=true", "GOFLAGS="+goFlags)
		}
		use(x)
	})
}

// judge runs a command until it is fair to blame the commit. One that fails, other than as the base is known to, runs again,
// alone and in a new worktree. It then has to pass twice in a row, since the work may have brought the race.
func (k *checker) judge(ctx context.Context, command schemas.Check) (first schemas.CheckResult, found *Obstacle, err error) {
	defer func() { k.done = append(k.done, command) }()
	first, found, err = k.undisturbed(ctx, command, false)
	if err != nil || ctx.Err() != nil || found != nil || first.Passed || k.failsAsBase(&first) {
		return first, found, err
	}
	defer func(prefix string) { k.logPrefix = prefix }(k.logPrefix)
	k.logPrefix += "again-"
	for range 2 {
		if err := k.startOver(ctx); err != nil {
			return first, nil, err
		}
		again, found, err := k.undisturbed(ctx, command, true)
		if err != nil || !again.Passed {
			k.failsAsBase(&again)
			return again, found, err
		}
	}
	first.Passed, first.Flaky, first.Symptoms = true, true, ""
	return first, nil, nil
}

// failsAsBase reports whether the base is known to have all the failures of a result, which it marks if they are excused.
func (k *checker) failsAsBase(result *schemas.CheckResult) bool {
	return store.View(k.Store, func(s *projections.State) bool {
		g := s.Graph(k.id.TaskID)
		same := g != nil && k.id.Kind() != schemas.KindBase && g.FailsOnBase(*result)
		result.Excused = same && g.Excuses(k.id.SubtaskID, result.Name)
		return same
	})
}

// undisturbed runs a command until its result is the commit's own. If another copy of the project may have
// answered a check or held its port, it runs again alone, after the servers that agents left are ended.
func (k *checker) undisturbed(ctx context.Context, command schemas.Check, alone bool) (result schemas.CheckResult, found *Obstacle, err error) {
	if command.Name == schemas.SetupName {
		err = k.next(command, func(x *Confined) { result, found = x.RunAndExplain(ctx, k.logName(command), k.checkout) })
		return result, found, err
	}
	for runs := 1; ; runs++ {
		tried, err := k.try(ctx, command, alone || runs > 1)
		if err != nil || ctx.Err() != nil || !tried.any() {
			return tried.result, tried.obstacle, err
		}
		ended := endAgentsServers(k.Call, tried.servers)
		if runs == checkRunsMax || runs > 1 && !ended {
			found = serverObstacle(command, tried.servers)
			tried.result.Passed, tried.result.Obstacle, tried.result.Symptoms = false, found.what, ""
			return tried.result, found, nil
		}
		if err := k.startOver(ctx); err != nil {
			return tried.result, nil, err
		}
	}
}

// startOver makes a new worktree, since a task runner may have kept in the old one what another
// copy answered. The commands that are done run again there, for the files that they leave.
func (k *checker) startOver(ctx context.Context) error {
	if err := k.fill(ctx); err != nil {
		return err
	}
	for _, command := range k.done {
		_, endTurn, err := call.Memory[turns](k.Runtime).take(ctx, false)
		if err != nil {
			return err
		}
		var result schemas.CheckResult
		err = k.next(command, func(x *Confined) { result, _ = x.run(ctx, "") })
		endTurn()
		if err != nil {
			return err
		}
		if command.Name == schemas.SetupName && !result.Passed {
			return (&Obstacle{result.Ending() + " when it was run again", schemas.Cause{Kind: schemas.CauseFlaky}}).fault(command.Name)
		}
	}
	return nil
}

func (k *checker) logName(command schemas.Check) string {
	return LogName(k.run.Sequence, k.logPrefix+command.Name)
}

// checkTry is one run of a check.
type checkTry struct {
	result   schemas.CheckResult
	obstacle *Obstacle
	interference
}

func (k *checker) try(ctx context.Context, check schemas.Check, alone bool) (tried checkTry, err error) {
	crowded, endTurn, err := call.Memory[turns](k.Runtime).take(ctx, alone)
	if err != nil {
		return tried, err
	}
	defer endTurn()
	err = k.next(check, func(x *Confined) {
		interfered := x.watchPorts(k.run.Commit, crowded, alone)
		tried.result, tried.obstacle = x.RunAndExplain(ctx, k.logName(check), k.checkout)
		tried.interference = interfered(tried.result)
	})
	return tried, err
}
