package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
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

// CommitHooks takes one commit that is made for an agent through the user's hooks.
type CommitHooks struct {
	*call.Call
	Checkout string
	Draft    *lend.Draft
	// AllowBroken is the agent's word that an obstacle, and not its work, is why a hook fails.
	AllowBroken bool
	// NotRun says, for each hook that could not run, why. Such a hook holds nothing up.
	NotRun []string
}

// DraftPath is where the commit hooks of a piece of work run.
func DraftPath(c *call.Call, id schemas.WorkID) string {
	return filepath.Join(scratchRoot(c), string(id.TaskID), "__hooks__"+string(id.SubtaskID))
}

// HasCommitHooks reports whether a commit in checkout would run any hook.
func HasCommitHooks(c *call.Call, checkout string) bool {
	return lend.FindHooks(c.Git(), checkout).Has(git.PreCommit, git.PrepareCommitMsg, git.CommitMsg, git.PostCommit)
}

// Before runs the hooks that have a say in the commit, and returns the message as they leave it.
func (h *CommitHooks) Before(ctx context.Context, message string) (string, error) {
	const reword = `report again with a commit message that the hook accepts: --message "…", or "message" for the done tool`
	for _, step := range []struct {
		event, remedy string
		args          []string
	}{
		{git.PreCommit, "mend what the hook reports, and report again", nil},
		{git.PrepareCommitMsg, reword, []string{lend.MessageFile, "message"}},
		{git.CommitMsg, reword, []string{lend.MessageFile}},
	} {
		if !lend.FindHooks(h.Git(), h.Checkout).Has(step.event) {
			continue
		}
		result, edited, err := h.run(ctx, message, step.event, step.args)
		if err != nil {
			return "", err
		}
		if result.Passed {
			message = edited
			continue
		}
		cause, err := h.causeOf(ctx, result, step.event, step.args)
		switch {
		case err != nil:
			return "", err
		case cause == byWork:
			return "", result.refusal().WithHint("your edits are kept; %s", step.remedy)
		case cause == byEither && !h.AllowBroken:
			return "", result.refusal().WithHint("your edits are kept; %s. If the only trouble is that the hook %s, and your work is not the cause, report with --allow-broken-hook",
				step.remedy, result.Obstacle.what)
		}
		h.NotRun = append(h.NotRun, result.NotRun())
	}
	return message, nil
}

// After runs post-commit, which has no say, once the commit is made.
func (h *CommitHooks) After(ctx context.Context, made schemas.Commit) {
	if !lend.FindHooks(h.Git(), h.Checkout).Has(git.PostCommit) || h.Draft.MoveTo(h.Life, made) != nil {
		return
	}
	result, _, err := h.run(ctx, "", git.PostCommit, nil)
	if err == nil && !result.Passed && result.Obstacle != nil {
		h.NotRun = append(h.NotRun, result.NotRun())
	}
}

// run runs the hooks of an event on the draft. If they pass, the draft keeps what they have staged.
func (h *CommitHooks) run(ctx context.Context, message, event string, args []string) (result hookResult, edited string, err error) {
	loan, err := h.Draft.Lend(h.Life, message)
	if err != nil {
		return result, "", err
	}
	result, err = runHook(ctx, h.Call, loan, h.Checkout, event, args...)
	if err != nil || !result.Passed {
		return result, "", errors.Join(err, loan.Return())
	}
	edited, err = h.Draft.Keep(h.Life, loan)
	return result, edited, err
}

// hookCause is why a hook has failed.
type hookCause int

const (
	byWork hookCause = iota
	byObstacle
	// byEither is for an obstacle that shows only with the work, as when a tool is called for some kinds of file.
	byEither
)

// causeOf tells a hook that could not run from one that refused, and only mentioned an obstacle
// on its way, such as a log that it could not write. It tries the hook on an empty commit.
func (h *CommitHooks) causeOf(ctx context.Context, failed hookResult, event string, args []string) (hookCause, error) {
	if failed.Obstacle == nil {
		return byWork, nil
	}
	var control hookResult
	err := h.Draft.WhileEmpty(h.Life, func(lastMessage string) error {
		loan, err := h.Draft.Lend(h.Life, lastMessage)
		if err != nil {
			return err
		}
		control, err = runHook(ctx, h.Call, loan, h.Checkout, event, args...)
		return errors.Join(err, loan.Return())
	})
	switch {
	case control.Obstacle == nil || control.Passed && control.Obstacle.what != failed.Obstacle.what:
		return byEither, err
	case control.Passed:
		return byWork, err
	default:
		return byObstacle, err
	}
}
