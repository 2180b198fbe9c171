package git

import (
	"context"
	"strings"

	"coordinate-agents/schemas"
)

// CheckAdvance says why Advance would refuse. It changes nothing, except as SettleAdvance does.
func (c *Client) CheckAdvance(ctx context.Context, branch string, from, to schemas.Commit) error {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	_, err := c.planAdvance(ctx, branch, from, to)
	return err
}

// Advance moves the user's branch forward to a descendant, if it is still at
// from. The working trees that have it checked out move with it or nothing does,
// and it refuses a move that would touch uncommitted work. The branch goes last:
// after a crash before that, SettleAdvance puts the files back.
func (c *Client) Advance(ctx context.Context, branch string, from, to schemas.Commit) error {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	moves, err := c.planAdvance(ctx, branch, from, to)
	if err != nil || from == to {
		return err
	}
	for _, m := range moves {
		if err == nil {
			err = m.prepare(ctx)
		}
	}
	// From the first file on, stopping would be worse than finishing.
	ctx = context.WithoutCancel(ctx)
	for _, m := range moves {
		if err == nil {
			err = m.apply(ctx)
		}
	}
	if err == nil {
		err = c.moveBranch(ctx, moves, branch, from, to)
	}
	// After a success this only tidies up, which the next landing or daemon can do as well.
	failed := c.settleMoves(ctx)
	if err != nil {
		return notPutBack(blameFullDisk(err), failed)
	}
	if c.settings.HooksOnLanding() && len(moves) > 0 {
		// As in "git merge", this hook has no say in the outcome.
		_, _ = moves[0].run(ctx, c.landing("hook", "run", "--ignore-missing", "post-merge", "--", "0"))
	}
	return nil
}

func (c *Client) moveBranch(ctx context.Context, moves []move, branch string, from, to schemas.Commit) error {
	// Run where the branch is checked out, Git also writes the reflog of that HEAD.
	where := move{Tree: c.home(), from: to, to: to, branch: branch}
	if len(moves) > 0 {
		where = moves[0]
	}
	if c.repo.Common != where.Dir {
		if err := where.noteRefLocks(ctx); err != nil {
			return err
		}
	}
	_, err := where.run(ctx, c.landing("update-ref", "--no-deref", "--create-reflog", "-m", reflogMessage(to), "refs/heads/"+branch, string(to), string(from)))
	if err == nil {
		return nil
	}
	switch tip, readErr := c.LocalBranch(ctx, branch); {
	case readErr == nil && tip == to: // a hook hung after the branch had moved
		return nil
	case readErr == nil && tip != from:
		return moved(branch, from, tip)
	default:
		return err
	}
}

// blameFullDisk names the next step where a landing has failed for want of room.
func blameFullDisk(cause error) error {
	text := strings.ToLower(cause.Error())
	if !strings.Contains(text, "no space left") && !strings.Contains(text, "quota exceeded") && !strings.Contains(text, "unable to write") {
		return cause
	}
	return schemas.AsError(cause).WithHint("the branch and your files are as they were; if the disk is full, free some space, as with \"coordinate-agents gc\", then land again")
}

func reflogMessage(to schemas.Commit) string {
	return "coordinate-agents release land: fast-forward to " + to.Short()
}

// planAdvance returns the moves of working trees that go with the branch's, each
// before those of its submodules.
func (c *Client) planAdvance(ctx context.Context, branch string, from, to schemas.Commit) ([]move, error) {
	if err := c.settleMoves(ctx); err != nil {
		return nil, notPutBack(schemas.Errorf(schemas.CodeGitFailed, "an earlier landing was cut short"), err)
	}
	if tip, err := c.LocalBranch(ctx, branch); err != nil {
		return nil, err
	} else if tip != from || tip == "" {
		return nil, moved(branch, from, tip)
	}
	if forward, err := c.IsAncestor(ctx, from, to); err != nil {
		return nil, err
	} else if !forward {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s does not contain %s, the tip of %s", to.Short(), from.Short(), branch).
			WithHint("merge the two first")
	}
	if err := c.checkNotDetachedFrom(branch); err != nil {
		return nil, err
	}
	holders, err := c.holders(ctx, branch)
	if err != nil {
		return nil, err
	}
	var moves []move
	for _, dir := range holders {
		tree := c.Checkout(dir)
		if err := tree.checkIdle(ctx, branch); err != nil {
			return nil, err
		}
		planned, err := tree.planMove(ctx, dir, "", from, to)
		if err != nil {
			return nil, err
		}
		moves = append(moves, planned...)
	}
	return moves, nil
}

func moved(branch string, from, tip schemas.Commit) error {
	if tip == "" {
		return schemas.Errorf(schemas.CodeStaleIntegration, "there is no branch %s any more", branch).WithHint("name another branch, or make that one again")
	}
	return schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s has moved from %s to %s", branch, from.Short(), tip.Short()).
		WithHint("run the command again")
}
