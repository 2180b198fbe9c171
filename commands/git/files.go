package git

import (
	"context"
	"strconv"
	"strings"

	"coordinate-agents/schemas"
)

// FilesAt finds the blob of each path that is a file in a commit. It follows
// symbolic links within the commit, and passes over one that leads out of it.
func (c *Client) FilesAt(ctx context.Context, commit schemas.Commit, paths []string) (map[string]string, error) {
	var asked strings.Builder
	for _, path := range paths {
		asked.WriteString(string(commit) + ":" + path + "\n")
	}
	out, err := c.Home().Run(ctx, Command{Args: []string{"cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks"}, Stdin: asked.String()})
	blobs := map[string]string{}
	for _, path := range paths {
		var answer string
		answer, out, _ = strings.Cut(out, "\n")
		switch kind, value, _ := strings.Cut(answer, " "); kind {
		case "blob":
			blobs[path] = value
		case "symlink", "dangling", "loop", "notdir": // A name of that many bytes follows.
			size, _ := strconv.Atoi(value)
			out = out[min(size+1, len(out)):]
		}
	}
	return blobs, err
}
