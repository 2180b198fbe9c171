package git

import (
	"context"
	"strings"
)

// Ignored lists the files that are there but ignored. A folder that is ignored
// as a whole is one entry, ending in a slash.
func (t Tree) Ignored(ctx context.Context) ([]string, error) {
	out, err := t.git(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	var paths []string
	for _, record := range fields(out) {
		if path, ignored := strings.CutPrefix(record, "! "); ignored {
			paths = append(paths, path)
		}
	}
	return paths, err
}
