package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// The exit codes with which a shell says that it could not start a program.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

// hookResult is how the hooks of one event ended.
type hookResult struct {
	schemas.CheckResult
	// Obstacle is what they complained of, even if they passed.
	Obstacle *Obstacle
}

// NotRun words a failure that is due to the obstacle.
func (r hookResult) NotRun() string {
	return fmt.Sprintf("the %s %s; %s", r.Name, r.Obstacle.what, r.Obstacle.Cause.Remedy())
}

// refusal words any other failure.
func (r hookResult) refusal() *schemas.Error {
	err := schemas.Errorf(schemas.CodeGitFailed, "the %s %s:\n%s", r.Name, r.Ending(), projections.Indent(r.Output))
	err.ExitCode = r.ExitCode
	return err
}

// runHook runs checkout's hooks of an event, confined, in a worktree that is lent.
func runHook(ctx context.Context, c *call.Call, loan *lend.Loan, checkout, event string, args ...string) (result hookResult, err error) {
	argv, err := loan.HookCommand(ctx, lend.FindHooks(c.Git(), checkout), event, args...)
	if err != nil {
		return hookResult{}, err
	}
	config := c.Settings()
	limit := schemas.TimeLimit(git.HookTimeout(config.Git).String())
	hook := schemas.Check{Name: event + " hook", Command: argv, TimeLimit: limit, Allow: config.Worktrees.Allow}
	err = inLoan(c, loan, hook, func(x *Confined) {
		ended, outcome := x.run(ctx, "")
		result = hookResult{ended, x.hookObstacle(outcome, checkout)}
	})
	return result, cmp.Or(err, ctx.Err())
}

// hookObstacle finds what kept a hook from doing its job: a missing tool, or its confinement.
func (x *Confined) hookObstacle(outcome checks.Outcome, checkout string) *Obstacle {
	if outcome.StartError != nil {
		return x.notStarted(outcome, checkout)
	}
	output, exitCode := outcome.Output, outcome.ExitCode
	install := schemas.Cause{Kind: schemas.CauseHookProgramMissing}
	if found := cmp.Or(x.lacksDependency(output, checkout), x.denied(output)); found != nil {
		return found
	}
	if program := x.site.MissingProgram(output, x.env); program != "" {
		return &Obstacle{"needs " + program + ", which was not found", install}
	}
	if denial, found := x.denial(output); found {
		return &Obstacle{"was denied " + denial.Path, schemas.Cause{Kind: schemas.CauseHookLeftWorktree}}
	}
	if exitCode != nil && (*exitCode == exitNotExecutable || *exitCode == exitNotFound) {
		line, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
		return &Obstacle{"could not start a program (" + call.LastBytes(line, 200) + ")", install}
	}
	return nil
}

// PostCheckout runs that hook in a worktree that has just been filled. It returns why the hook could not run, if so.
func PostCheckout(c *call.Call, tree git.Tree, checkout string) (notRun string, err error) {
	ctx := c.Life
	if !lend.FindHooks(c.Git(), checkout).Has(git.PostCheckout) {
		return "", nil
	}
	head, err := tree.Head(ctx)
	if err != nil {
		return "", err
	}
	loan, err := lend.Begin(ctx, tree)
	if err != nil {
		return "", err
	}
	result, err := runHook(ctx, c, loan, checkout, git.PostCheckout, strings.Repeat("0", len(head)), string(head), "1")
	err = errors.Join(err, loan.Return())
	switch {
	case err != nil || result.Passed:
		return "", err
	case result.Obstacle != nil:
		return result.NotRun(), nil
	default:
		return "", result.refusal().Because(schemas.Cause{Kind: schemas.CauseCheckoutHookFailed})
	}
}
