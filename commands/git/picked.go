package git

import (
	"context"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// HoldsPick reports whether one of the commits after from, through to, is a
// pick of commit: one that has kept its author, its date and its subject.
func (c *Client) HoldsPick(ctx context.Context, from, to, commit schemas.Commit) (bool, error) {
	const format = "--format=%ae %at %s"
	original, err := c.home().git(ctx, "rev-list", "--no-commit-header", format, "--max-count=1", string(commit))
	if err != nil {
		return false, err
	}
	later, err := c.home().git(ctx, "rev-list", "--no-commit-header", format, string(from)+".."+string(to))
	return slices.Contains(strings.Split(later, "\n"), original), err
}
