package git

import (
	"context"
	"os"
	"strings"

	"coordinate-agents/adapters"
)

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
	settings, _ := c.Home().Configuration(context.Background()) // a broken configuration fails the next command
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
