// Package agentgit is the "git" on an agent's PATH. It runs the real Git on a private
// repository, so that the agent cannot change the user's branches, stash, settings or hooks.
package agentgit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// Private is the repository that an agent's "git" uses in place of the user's. It has the real
// objects and index, and copies of the refs, settings and hooks. So the agent can stash, configure
// and branch as it likes. Only HEAD, the assignment's branch and a merge under way are written back.
//
// The worktree stays an ordinary one, since the agent CLIs carry the checkout's trust to no other kind.
type Private struct {
	// Dir is the working tree, and GitDir is where the private repository is kept.
	Dir, GitDir string
	// Branch is the assignment's. It is empty for a detached HEAD.
	Branch string
	// Start is where the round began.
	Start schemas.Commit
	// SaveTo is a real ref, which keeps "git gc" from what only the private refs hold.
	SaveTo string
}

// privateName is the folder of a Private, and privateNote the file in a session's folder that describes it.
const (
	privateName = "private-git"
	privateNote = "private-git.json"
)

// Dir is where the Private of a worktree of ours is kept.
func Dir(worktree string) string {
	gitDir, _ := repo.GitDir(worktree)
	return filepath.Join(gitDir, privateName)
}

// Give has a session's "git" use a private repository in t. That is filled
// on first use, and lasts as long as a worktree of ours, or else until End.
func Give(t git.Tree, sessionDir, branch string, start schemas.Commit, saveTo string) error {
	p := Private{Dir: t.Dir, GitDir: filepath.Join(sessionDir, privateName), Branch: branch, Start: start, SaveTo: saveTo}
	if t.GitDir != "" {
		p.GitDir = Dir(t.Dir)
	}
	note, err := json.Marshal(p)
	if err != nil {
		return err
	}
	// A sandbox can protect only a folder that exists.
	if err := os.MkdirAll(p.GitDir, 0o700); err != nil {
		return err
	}
	return platform.WriteFile(filepath.Join(sessionDir, privateNote), note, false)
}

// End gives a session in the checkout the user's Git again. What its agent left in
// its stash goes into the user's, since edits of the user's may be among it.
func End(ctx context.Context, t git.Tree, sessionDir string) error {
	gitDir := filepath.Join(sessionDir, privateName)
	if err := os.Remove(filepath.Join(sessionDir, privateNote)); err != nil || disk.Missing(filepath.Join(gitDir, seenFile)) {
		return disk.UnlessGone(err)
	}
	own := t.WithGitDir(gitDir).Script(ctx)
	var err error
	for _, entry := range slices.Backward(pin.StashEntries(own)) {
		entry.Message = pin.AgentsStash + entry.Message
		err = errors.Join(err, pin.StoreInStash(ctx, t, entry))
	}
	attachErr := attachAs(ctx, t, own.Tree)
	if err := cmp.Or(own.Err(), err, attachErr); err != nil {
		return err
	}
	return os.RemoveAll(gitDir)
}

// attachAs gives a tree that an agent has left on a branch of its own a real one there, by that name if it is free.
func attachAs(ctx context.Context, t git.Tree, own git.Tree) error {
	attached, head := t.Place(ctx)
	branch, tip := own.Place(ctx)
	if attached != "" || branch == "" || tip != head {
		return nil
	}
	users, err := t.LocalBranch(ctx, branch)
	s := t.Script(ctx)
	s.Fail(err)
	if users != "" && users != tip {
		branch, users = repo.BranchPrefix+"left-"+tip.Short(), ""
	}
	if users == "" {
		s.SetRef("refs/heads/"+branch, tip)
	}
	s.Git("symbolic-ref", "HEAD", "refs/heads/"+branch)
	return s.Err()
}

// mirror is a Private that is in use, with the repository that it stands in for.
type mirror struct {
	Private
	real, own git.Tree
	// realGitDir is the working tree's own Git directory.
	realGitDir string
	seen       seen
}

// seen is what the two had when they were last brought into step. Whichever differs from it has changed.
type seen struct {
	Refs git.RefState
	// Copied holds the text of each file as it was copied, and Origin the user's configuration then.
	Copied map[string]string
	Origin string
	// Needs are the settings that were last insisted on.
	Needs string
	// SaveTo stays as it was at first. It holds Saved, other than those that are Unsaved.
	SaveTo         string
	Saved, Unsaved []string
}

func (w *mirror) inCheckout() bool { return w.real.GitDir == "" }

func (w *mirror) path(name string) string { return filepath.Join(w.GitDir, name) }

const seenFile = "coordinate-agents-seen"

// locked runs step while no other "git" of the agent's does, and keeps what it has seen.
func (w *mirror) locked(ctx context.Context, step func(context.Context) error) error {
	if err := os.MkdirAll(w.GitDir, 0o700); err != nil {
		return err
	}
	turn := flock.New(w.GitDir, flock.SetFlag(os.O_RDONLY))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	w.seen = seen{SaveTo: w.SaveTo, Copied: map[string]string{}}
	before, _ := os.ReadFile(w.path(seenFile))
	_ = json.Unmarshal(before, &w.seen) // there is none at first
	err := step(ctx)
	if after, _ := json.Marshal(w.seen); !slices.Equal(before, after) {
		err = errors.Join(err, platform.WriteFile(w.path(seenFile), after, false))
	}
	return err
}
