package git

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// Setting is one entry of Git's configuration. Its key's section and name are in lower case.
type Setting struct{ Scope, File, Key, Value string }

// Configuration lists the settings that the user's own Git has in the tree, in the order in which
// they override each other. Includes are resolved, unless an option of "git config" says otherwise.
func (t Tree) Configuration(ctx context.Context, options ...string) (settings []Setting, err error) {
	out, err := t.Run(ctx, Command{Args: append([]string{"config", "--list", "--show-scope", "--show-origin", "-z"}, options...)})
	for words := Fields(out); len(words) >= 3; words = words[3:] {
		key, value, hasValue := strings.Cut(words[2], "\n")
		if !hasValue {
			value = "true"
		}
		file := strings.TrimPrefix(words[1], "file:")
		if !filepath.IsAbs(file) {
			file = filepath.Join(t.Dir, file)
		}
		if words[0] != "command" {
			settings = append(settings, Setting{words[0], file, key, value})
		}
	}
	return settings, err
}

// String is the setting as it stands in a file.
func (s Setting) String() string {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	section, name, _ := strings.Cut(s.Key, ".")
	if at := strings.LastIndexByte(name, '.'); at >= 0 {
		section, name = fmt.Sprintf(`%s "%s"`, section, quoted(name[:at])), name[at+1:]
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, quoted(s.Value))
}

// AsPath is the value as Git reads a path.
func (s Setting) AsPath(home string) string {
	if rest, inHome := strings.CutPrefix(s.Value, "~/"); inHome {
		return home + "/" + rest
	}
	return s.Value
}

// isEnabled reports whether a boolean setting is on.
func (c *Client) isEnabled(key string) bool {
	out, _ := c.Home().Git(context.Background(), "config", "--type=bool", key)
	return out == "true"
}

// LoginSettings matches the keys whose values can be secrets.
const LoginSettings = `extraheader$|token$|pass(word)?$`

// HoldsLogin reports whether a setting's value can be a secret.
func HoldsLogin(key string) bool { return regexp.MustCompile(LoginSettings).MatchString(key) }
