package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/schemas"
)

func (t Tree) postCheckout(ctx context.Context) error {
	if Missing(filepath.Join(t.hooksDir(), "post-checkout")) {
		return nil
	}
	head, err := t.Head(ctx)
	if err != nil {
		return err
	}
	// The hook is the one in the user's checkout: a relative core.hooksPath
	// would otherwise run whatever an agent has committed.
	_, err = t.run(ctx, invocation{
		args:   []string{"hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(head)), string(head), "1"},
		config: []string{"core.hooksPath=" + t.hooksDir()}, hooks: true, timeout: commitWithHookTimeout,
	})
	if schemas.HasCode(err, schemas.CodeGitFailed) {
		failure := schemas.AsError(err)
		failure.Message = "the post-checkout hook failed: " + failure.Message
		return failure
	}
	return err
}

func (c *Client) findHooks() string {
	out, _ := c.home().run(context.Background(), invocation{args: []string{"rev-parse", "--git-path", "hooks"}, hooks: true})
	dir := cmp.Or(strings.TrimSuffix(out, "\n"), os.DevNull)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.repo.Home, dir)
	}
	return dir
}
