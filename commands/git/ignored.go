package git

import "context"

// Ignored lists the files that are there but ignored. A folder that is ignored
// as a whole is one entry, ending in a slash.
func (t Tree) Ignored(ctx context.Context) ([]string, error) {
	status, err := t.status(ctx, withIgnored, "--ignore-submodules=all")
	return status.ignored, err
}
