package judge

import (
	"context"
	"errors"
	"path/filepath"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/schemas"
)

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
