// Package land fast-forwards one of the user's branches, along with each working tree that
// has it checked out. A landing either happens whole, or is put back, even after a crash.
package land

import (
	"context"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
)

// Check says why Advance would refuse. It changes nothing, except as Settle does.
func Check(ctx context.Context, c *git.Client, branch string, from, to schemas.Commit) error {
	c.LandingLock.Lock()
	defer c.LandingLock.Unlock()
	_, err := planAdvance(ctx, c, branch, from, to)
	return err
}

// Advance moves the user's branch forward to a descendant, if it is still at
// from. The working trees that have it checked out move with it or nothing does,
// and it refuses a move that would touch uncommitted work. The branch goes last:
// after a crash before that, Settle puts the files back.
func Advance(ctx context.Context, c *git.Client, branch string, from, to schemas.Commit) error {
	c.LandingLock.Lock()
	defer c.LandingLock.Unlock()
	moves, err := planAdvance(ctx, c, branch, from, to)
	if err != nil || from == to {
		return err
	}
	s := c.Home().Script(ctx)
	for _, m := range moves {
		s.Then(func() error { return m.prepare(ctx) })
	}
	// From the first file on, stopping would be worse than finishing.
	ctx = context.WithoutCancel(ctx)
	for _, m := range moves {
		s.Then(func() error { return m.apply(ctx) })
	}
	s.Then(func() error { return moveBranch(ctx, c, moves, branch, from, to) })
	// After a success this only tidies up, which the next landing or daemon can do as well.
	failed := settleMoves(ctx, c)
	if s.Err() != nil {
		return notPutBack(blameFullDisk(s.Err()), failed)
	}
	if c.Settings.HooksOnLanding() && len(moves) > 0 {
		// As in "git merge", this hook has no say in the outcome.
		_, _ = moves[0].Run(ctx, commandWithHooks(c, "hook", "run", "--ignore-missing", "post-merge", "--", "0"))
	}
	return nil
}

func moveBranch(ctx context.Context, c *git.Client, moves []move, branch string, from, to schemas.Commit) error {
	// Run where the branch is checked out, Git also writes the reflog of that HEAD.
	where := move{Tree: c.Home(), from: to, to: to, branch: branch}
	if len(moves) > 0 {
		where = moves[0]
	}
	if c.Repo.Common != where.Dir {
		if err := where.noteRefLocks(ctx); err != nil {
			return err
		}
	}
	_, err := where.Run(ctx, commandWithHooks(c, "update-ref", "--no-deref", "--create-reflog", "-m", reflogMessage(to), "refs/heads/"+branch, string(to), string(from)))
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
	return schemas.AsError(cause).Because(schemas.Cause{Kind: schemas.CauseFilesNotWritten})
}

func reflogMessage(to schemas.Commit) string {
	return "coordinate-agents release land: fast-forward to " + to.Short()
}

// planAdvance returns the moves of working trees that go with the branch's, each
// before those of its submodules.
func planAdvance(ctx context.Context, c *git.Client, branch string, from, to schemas.Commit) ([]move, error) {
	if err := settleMoves(ctx, c); err != nil {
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
	s := c.Home().Script(ctx)
	s.Fail(c.CheckNotDetachedFrom(branch))
	var moves []move
	for _, dir := range s.TreesOnBranch(branch) {
		tree := c.Checkout(dir)
		s.Then(func() error { return tree.CheckIdle(ctx, branch) })
		moves = append(moves, planMove(s.In(tree), dir, "", from, to)...)
	}
	return moves, s.Err()
}

func moved(branch string, from, tip schemas.Commit) error {
	if tip == "" {
		return schemas.Errorf(schemas.CodeStaleIntegration, "there is no branch %s any more", branch).Because(schemas.Cause{Kind: schemas.CauseTargetMissing})
	}
	return schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s has moved from %s to %s", branch, from.Short(), tip.Short()).
		Because(schemas.Cause{Kind: schemas.CauseChangedMeanwhile})
}

// commandWithHooks prepares a command that a person's landing runs, with hooks if that person has asked for them.
func commandWithHooks(c *git.Client, args ...string) git.Command {
	return git.Command{Args: args, Env: c.Identity(), Hooks: c.Settings.HooksOnLanding(), Timeout: git.HookTimeout(c.Settings)}
}
