package commands

import (
	"context"
	"strings"

	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
)

// judge runs a check until its result is the commit's own. If another copy of the project may have
// answered it or held its port, it runs again alone, after the servers that agents left are ended.
func (c *Call) judge(ctx context.Context, tree git.Tree, check schemas.Check, run schemas.CheckRun, checkout string) (schemas.CheckResult, *obstacle, error) {
	if check.Name == schemas.SetupName {
		return c.setUp(ctx, tree, check, run.Sequence, checkout)
	}
	for runs := 1; ; runs++ {
		tried, err := c.tryCheck(ctx, tree, check, run, checkout, runs > 1)
		if err != nil || ctx.Err() != nil || !tried.any() {
			return tried.result, tried.obstacle, err
		}
		ended := c.endAgentsServers(tried.servers)
		if runs == checkRunsMax || runs > 1 && !ended {
			found := serverObstacle(check, tried.servers)
			tried.result.Passed, tried.result.Obstacle = false, found.what
			return tried.result, found, nil
		}
		if err := tree.ResetTracked(c.rt.life, run.Commit); err != nil {
			return tried.result, nil, err
		}
	}
}

// checkTry is one run of a check.
type checkTry struct {
	result   schemas.CheckResult
	obstacle *obstacle
	interference
}

func (c *Call) tryCheck(ctx context.Context, tree git.Tree, check schemas.Check, run schemas.CheckRun, checkout string, alone bool) (tried checkTry, err error) {
	crowded, endTurn, err := c.rt.turns.take(ctx, alone)
	if err != nil {
		return tried, err
	}
	defer endTurn()
	err = c.inConfinement(tree, check, func(x *confined) {
		// Go would reuse a pass that another server had given.
		goFlags := strings.TrimSpace("-count=1 " + confine.GoFlags(x.env))
		x.env = append(x.site.WithEmptyVenv(x.env, c.env), "CI=true", "GOFLAGS="+goFlags)
		interfered := x.watchPorts(run.Commit, crowded, alone)
		tried.result, tried.obstacle = x.runAndExplain(ctx, run.Sequence, checkout)
		tried.interference = interfered(tried.result)
	})
	return tried, err
}
