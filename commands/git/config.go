package git

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/repo"
)

// Setting is one entry of Git's configuration. Its key's section and name are in lower case.
type Setting struct{ Scope, File, Key, Value string }

// Configuration lists the settings that the user's own Git has in the tree, in the order in which
// they override each other. Includes are resolved, unless an option of "git config" says otherwise.
func (s *Script) Configuration(options ...string) (settings []Setting) {
	args := append([]string{"config", "--list", "--show-scope", "--show-origin", "-z"}, options...)
	for words := s.List(args...); len(words) >= 3; words = words[3:] {
		key, value, hasValue := strings.Cut(words[2], "\n")
		if !hasValue {
			value = "true"
		}
		file := repo.PathFrom(s.Tree.Dir, strings.TrimPrefix(words[1], "file:"))
		if words[0] != "command" {
			settings = append(settings, Setting{words[0], file, key, value})
		}
	}
	return settings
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

// The hooks that are run for agents, always in a lend.Loan.
const (
	PreCommit        = "pre-commit"
	PrepareCommitMsg = "prepare-commit-msg"
	CommitMsg        = "commit-msg"
	PostCommit       = "post-commit"
	PostCheckout     = "post-checkout"
)

// noHooks are the settings that keep Git itself from running any hook. The first
// covers files, and the others the hooks that are defined in the configuration.
func noHooks() []string {
	config := []string{"core.hooksPath=" + os.DevNull}
	for _, event := range []string{
		PreCommit, PrepareCommitMsg, CommitMsg, PostCommit, PostCheckout,
		"pre-merge-commit", "post-merge", "post-rewrite", "post-index-change", "reference-transaction",
	} {
		config = append(config, "hook."+event+".enabled=false")
	}
	return config
}

// HookSettings is what the configuration says of hooks.
type HookSettings struct {
	// Path is core.hooksPath, and events holds the events of each configured hook, by its name.
	Path   string
	Events map[string][]string
}

func (c *Client) readHookSettings() HookSettings {
	found := HookSettings{Events: map[string][]string{}}
	settings := c.Home().Script(context.Background()).Configuration() // a broken configuration fails the next command
	for _, s := range settings {
		if s.Key == "core.hookspath" {
			found.Path = s.AsPath(adapters.Getenv(c.Env, "HOME"))
		}
		if name, isEvent := strings.CutSuffix(s.Key, ".event"); isEvent && strings.HasPrefix(name, "hook.") {
			found.Events[name] = append(found.Events[name], s.Value)
		}
	}
	return found
}

// disabledByName turns off the configured hooks in a Git that cannot do that by their event.
func (h HookSettings) disabledByName() (config []string) {
	for name := range h.Events {
		config = append(config, name+".enabled=false")
	}
	return config
}
