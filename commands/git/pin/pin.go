// Package pin records the user's branches, tags, stash, settings and hooks before an agent
// works, tells what has changed since, and restores it.
package pin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Refs begins the refs that keep the user's branch tips and stash entries from "git gc".
const Refs = "refs/coordinate-agents/pinned/"

// Snapshot is the user's part of what all worktrees share.
type Snapshot struct {
	// Refs has the branches, other than ours, and the tags.
	Refs  map[string]string
	Stash []StashEntry
	// Settings has each key's values. Those of the user's global file begin with globalPrefix.
	Settings map[string][]string
	Hooks    map[string]Hook
}

const globalPrefix = "global:"

// Hook is a file in the folder of hooks. Text is where it leads if it is a link.
type Hook struct {
	Text []byte
	Mode fs.FileMode
}

// Take reads the user's state as it is now.
func Take(ctx context.Context, c *git.Client) (Snapshot, error) {
	script, now := c.Home().Script(ctx), Snapshot{Settings: map[string][]string{}, Hooks: map[string]Hook{}}
	for _, s := range script.Configuration("--no-includes") {
		if s.Scope == "global" {
			s.Key = globalPrefix + s.Key
		}
		if s.Scope == "global" || s.Scope == "local" {
			now.Settings[s.Key] = append(now.Settings[s.Key], s.Value)
		}
	}
	hooks, _ := os.ReadDir(hookFile(c, ""))
	for _, entry := range hooks {
		if info, err := entry.Info(); err == nil && !info.IsDir() && filepath.Ext(entry.Name()) != ".sample" {
			text, _ := os.Readlink(hookFile(c, entry.Name()))
			if info.Mode().IsRegular() {
				text = disk.Text(hookFile(c, entry.Name()))
			}
			now.Hooks[entry.Name()] = Hook{[]byte(text), info.Mode()}
		}
	}
	now.Refs = script.ReadRefs("refs/heads", "refs/tags")
	maps.DeleteFunc(now.Refs, func(name, value string) bool {
		return name == "HEAD" || strings.HasPrefix(name, "refs/heads/"+repo.BranchPrefix) || strings.HasPrefix(value, git.Symbolic)
	})
	now.Stash = StashEntries(script)
	return now, script.Err()
}

func hookFile(c *git.Client, name string) string { return filepath.Join(c.Repo.Common, "hooks", name) }

// Tips lists the commits of the branches and the stash.
func (s Snapshot) Tips() []string {
	tips := CommitsOf(s.Stash)
	for _, name := range slices.Sorted(maps.Keys(s.Refs)) {
		if strings.HasPrefix(name, "refs/heads/") {
			tips = append(tips, s.Refs[name])
		}
	}
	return tips
}

// AddStash adds the entries that the stash has gained, and reports whether there are any.
func AddStash(ctx context.Context, c *git.Client, s *Snapshot) (bool, error) {
	script := c.Home().Script(ctx)
	gained := slices.DeleteFunc(StashEntries(script), func(entry StashEntry) bool { return slices.Contains(s.Stash, entry) })
	s.Stash = append(gained, s.Stash...)
	return len(gained) > 0, script.Err()
}

// Commits points ref at an empty commit whose parents are those of tips that are or name commits.
// With no tips, it deletes ref. One ref does for any number, and leaves Git's listings short.
func Commits(ctx context.Context, c *git.Client, ref, subject string, tips []string) error {
	if len(tips) == 0 {
		return c.DropRef(ctx, ref)
	}
	// Written as an object, it needs no identity, and no argument for each parent.
	s := c.Home().Script(ctx)
	text := []string{"tree " + s.Git("mktree")}
	for _, parent := range s.Lines(tips, "rev-list", "--no-walk", "--ignore-missing", "--stdin") {
		text = append(text, "parent "+parent)
	}
	by := fmt.Sprintf("coordinate-agents <coordinate-agents@localhost> %d +0000", time.Now().Unix())
	text = append(text, "author "+by, "committer "+by, "", subject, "")
	commit := s.Run(git.Command{Args: []string{"hash-object", "-t", "commit", "-w", "--stdin"}, Stdin: strings.Join(text, "\n")})
	s.Git("update-ref", ref, strings.TrimSpace(commit))
	return s.Err()
}

// commitsShownMax bounds the commits that are listed for a branch.
const commitsShownMax = 20

// Changes says how now differs from was. A stash entry counts only if it has gone.
func Changes(ctx context.Context, c *git.Client, was, now Snapshot) (changes []api.SharedChange) {
	for _, ref := range git.RefState(was.Refs).Differing(now.Refs) {
		change := api.SharedChange{Kind: api.SharedTag, Name: strings.TrimPrefix(ref, "refs/tags/"), Was: was.Refs[ref], Now: now.Refs[ref]}
		if branch, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			change.Kind, change.Name = api.SharedBranch, branch
			if change.Was != "" && change.Now != "" {
				change.Commits, _ = c.Home().List(ctx, "log", "-z", "--no-show-signature", "--format=%h %an: %s", fmt.Sprint("--max-count=", commitsShownMax), change.Was+".."+change.Now, "--")
			}
		}
		changes = append(changes, change)
	}
	for _, entry := range was.Stash {
		if !slices.Contains(CommitsOf(now.Stash), entry.Commit) {
			changes = append(changes, api.SharedChange{Kind: api.SharedStash, Name: schemas.Commit(entry.Commit).Short(), Was: entry.Message})
		}
	}
	changes = appendChanged(changes, api.SharedSetting, was.Settings, now.Settings, func(values []string) string {
		return cmp.Or(strings.Join(values, ", "), `""`)
	})
	return appendChanged(changes, api.SharedHook, was.Hooks, now.Hooks, func(hook Hook) string {
		return fmt.Sprintf("%d bytes, %s, %.4x", len(hook.Text), hook.Mode, sha256.Sum256(hook.Text))
	})
}

func appendChanged[V any](changes []api.SharedChange, kind api.SharedKind, was, now map[string]V, word func(V) string) []api.SharedChange {
	worded := func(values map[string]V) git.RefState {
		words := git.RefState{}
		for name, value := range values {
			words[name] = word(value)
		}
		return words
	}
	before, after := worded(was), worded(now)
	for _, name := range before.Differing(after) {
		changes = append(changes, api.SharedChange{Kind: kind, Name: name, Was: before[name], Now: after[name]})
	}
	return changes
}
