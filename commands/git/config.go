package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// setting is one entry of Git's configuration. Its key's section and name are in lower case.
type setting struct{ scope, file, key, value string }

// configuration lists the settings that the user's own Git has in the tree, in the order in which
// they override each other. Includes are resolved, unless an option of "git config" says otherwise.
func (t Tree) configuration(ctx context.Context, options ...string) (settings []setting, err error) {
	out, err := t.run(ctx, invocation{args: append([]string{"config", "--list", "--show-scope", "--show-origin", "-z"}, options...)})
	for words := fields(out); len(words) >= 3; words = words[3:] {
		key, value, hasValue := strings.Cut(words[2], "\n")
		if !hasValue {
			value = "true"
		}
		file := strings.TrimPrefix(words[1], "file:")
		if !filepath.IsAbs(file) {
			file = filepath.Join(t.Dir, file)
		}
		if words[0] != "command" {
			settings = append(settings, setting{words[0], file, key, value})
		}
	}
	return settings, err
}

// String is the setting as it stands in a file.
func (s setting) String() string {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	section, name, _ := strings.Cut(s.key, ".")
	if at := strings.LastIndexByte(name, '.'); at >= 0 {
		section, name = fmt.Sprintf(`%s "%s"`, section, quoted(name[:at])), name[at+1:]
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, quoted(s.value))
}

// path is the value as Git reads a path.
func (s setting) path(home string) string {
	if rest, inHome := strings.CutPrefix(s.value, "~/"); inHome {
		return home + "/" + rest
	}
	return s.value
}

// isEnabled reports whether a boolean setting is on.
func (c *Client) isEnabled(key string) bool {
	out, _ := c.home().git(context.Background(), "config", "--type=bool", key)
	return out == "true"
}
