package git

import (
	"context"
	"errors"
	"slices"

	"coordinate-agents/schemas"
)

// CheckAdvance says why Advance would refuse. It changes no ref, index or file.
func (c *Client) CheckAdvance(ctx context.Context, branch string, from, to schemas.Commit) error {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	_, err := c.planAdvance(ctx, branch, from, to)
	return err
}

// Advance moves the user's branch forward to a descendant, if it is still at
// from. The working trees that have it checked out move with it or nothing does,
// and it refuses a move that would touch uncommitted work. The files go first: if
// a crash comes between them and the branch, calling it again finishes the move.
func (c *Client) Advance(ctx context.Context, branch string, from, to schemas.Commit) error {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	moves, err := c.planAdvance(ctx, branch, from, to)
	if err != nil || from == to {
		return err
	}
	// From the first file on, stopping would be worse than finishing.
	ctx = context.WithoutCancel(ctx)
	for i, m := range moves {
		if err := m.apply(ctx); err != nil {
			return undo(ctx, moves[:i], err)
		}
	}
	// Run where the branch is checked out, Git also writes the reflog of that HEAD.
	where := c.home()
	if len(moves) > 0 {
		where = moves[0].Tree
	}
	update := c.landing("update-ref", "--no-deref", "--create-reflog", "-m", reflogMessage(to), "refs/heads/"+branch, string(to), string(from))
	if _, err := where.run(ctx, update); err != nil {
		switch tip, readErr := c.LocalBranch(ctx, branch); {
		case readErr == nil && tip == to: // a hook hung after the branch had moved
		case readErr == nil && tip != from:
			return undo(ctx, moves, moved(branch, from, tip))
		default:
			return undo(ctx, moves, err)
		}
	}
	if c.settings.HooksOnLanding() && len(moves) > 0 {
		// As in "git merge", this hook has no say in the outcome.
		_, _ = where.run(ctx, c.landing("hook", "run", "--ignore-missing", "post-merge", "--", "0"))
	}
	return nil
}

func reflogMessage(to schemas.Commit) string {
	return "coordinate-agents release land: fast-forward to " + to.Short()
}

// planAdvance returns the moves of working trees that go with the branch's, each
// before those of its submodules.
func (c *Client) planAdvance(ctx context.Context, branch string, from, to schemas.Commit) ([]move, error) {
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

// undo takes back moves after cause has stopped the rest.
func undo(ctx context.Context, moves []move, cause error) error {
	var failed error
	for _, m := range slices.Backward(moves) {
		failed = errors.Join(failed, m.takeBack(ctx))
	}
	return withFailedUndo(cause, failed)
}

func withFailedUndo(cause, failed error) error {
	if failed == nil {
		return cause
	}
	err := schemas.AsError(cause)
	err.Message += "; the branch has not been moved, but not every file could be put back: " + failed.Error()
	return err.WithHint("mend that, and see \"git status\" for the files that differ")
}
