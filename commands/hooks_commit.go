package commands

import (
	"context"
	"errors"
	"path/filepath"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/schemas"
)

// commitHooks takes one commit that is made for an agent through the user's hooks.
type commitHooks struct {
	*Call
	checkout string
	draft    *lend.Draft
	// allowBroken is the agent's word that an obstacle, and not its work, is why a hook fails.
	allowBroken bool
	// notRun says, for each hook that could not run, why. Such a hook holds nothing up.
	notRun []string
}

// draftPath is where the commit hooks of a piece of work run.
func (c *Call) draftPath(id schemas.WorkID) string {
	return filepath.Join(c.scratchRoot(), string(id.TaskID), "__hooks__"+string(id.SubtaskID))
}

func (c *Call) hasCommitHooks(checkout string) bool {
	return lend.FindHooks(c.git(), checkout).Has(git.PreCommit, git.PrepareCommitMsg, git.CommitMsg, git.PostCommit)
}

// before runs the hooks that have a say in the commit, and returns the message as they leave it.
func (h *commitHooks) before(ctx context.Context, message string) (string, error) {
	const reword = `report again with a commit message that the hook accepts: --message "…", or "message" for the done tool`
	for _, step := range []struct {
		event, remedy string
		args          []string
	}{
		{git.PreCommit, "mend what the hook reports, and report again", nil},
		{git.PrepareCommitMsg, reword, []string{lend.MessageFile, "message"}},
		{git.CommitMsg, reword, []string{lend.MessageFile}},
	} {
		if !lend.FindHooks(h.git(), h.checkout).Has(step.event) {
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
		case cause == byEither && !h.allowBroken:
			return "", result.refusal().WithHint("your edits are kept; %s. If the only trouble is that the hook %s, and your work is not the cause, report with --allow-broken-hook",
				step.remedy, result.obstacle.what)
		}
		h.notRun = append(h.notRun, result.notRun())
	}
	return message, nil
}

// run runs the hooks of an event on the draft. If they pass, the draft keeps what they have staged.
func (h *commitHooks) run(ctx context.Context, message, event string, args []string) (result hookResult, edited string, err error) {
	loan, err := h.draft.Lend(h.rt.life, message)
	if err != nil {
		return result, "", err
	}
	result, err = h.runHook(ctx, loan, h.checkout, event, args...)
	if err != nil || !result.Passed {
		return result, "", errors.Join(err, loan.Return())
	}
	edited, err = h.draft.Keep(h.rt.life, loan)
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
func (h *commitHooks) causeOf(ctx context.Context, failed hookResult, event string, args []string) (hookCause, error) {
	if failed.obstacle == nil {
		return byWork, nil
	}
	var control hookResult
	err := h.draft.WhileEmpty(h.rt.life, func(lastMessage string) error {
		loan, err := h.draft.Lend(h.rt.life, lastMessage)
		if err != nil {
			return err
		}
		control, err = h.runHook(ctx, loan, h.checkout, event, args...)
		return errors.Join(err, loan.Return())
	})
	switch {
	case control.obstacle == nil || control.Passed && control.obstacle.what != failed.obstacle.what:
		return byEither, err
	case control.Passed:
		return byWork, err
	default:
		return byObstacle, err
	}
}

// after runs post-commit, which has no say, once the commit is made.
func (h *commitHooks) after(ctx context.Context, made schemas.Commit) {
	if !lend.FindHooks(h.git(), h.checkout).Has(git.PostCommit) || h.draft.MoveTo(h.rt.life, made) != nil {
		return
	}
	result, _, err := h.run(ctx, "", git.PostCommit, nil)
	if err == nil && !result.Passed && result.obstacle != nil {
		h.notRun = append(h.notRun, result.notRun())
	}
}
