package api

import (
	"fmt"

	"coordinate-agents/schemas"
)

// SharedKind is a part of the Git state that all worktrees share.
type SharedKind string

// The kinds of shared state.
const (
	SharedBranch  SharedKind = "branch"
	SharedTag     SharedKind = "tag"
	SharedStash   SharedKind = "stash"
	SharedSetting SharedKind = "setting"
	SharedHook    SharedKind = "hook"
)

// Values lists the kinds of shared state.
func (SharedKind) Values() []SharedKind {
	return []SharedKind{SharedBranch, SharedTag, SharedStash, SharedSetting, SharedHook}
}

// SharedChange is something of the user's that is not as it was when a task or graph began.
// Git does not record who changed it, so that may have been the user.
type SharedChange struct {
	Kind SharedKind `json:"kind"`
	// Name is what "release restore" takes.
	Name string `json:"name"`
	// Was and Now are empty where it did not exist, and no longer does.
	Was string `json:"was"`
	Now string `json:"now"`
	// Commits are the latest that a branch has gained, each with its author and subject.
	Commits []string `json:"commits,omitempty"`
}

func (c SharedChange) String() string {
	was, now := c.Was, c.Now
	if c.Kind == SharedBranch || c.Kind == SharedTag {
		was, now = schemas.Commit(was).Short(), schemas.Commit(now).Short()
	}
	switch {
	case was == "":
		return fmt.Sprintf("%s %s is new: %s", c.Kind, c.Name, now)
	case now == "":
		return fmt.Sprintf("%s %s is gone; it was: %s", c.Kind, c.Name, was)
	default:
		return fmt.Sprintf("%s %s went from %s to %s", c.Kind, c.Name, was, now)
	}
}

// SharedChanges is for a person to read before a release.
type SharedChanges struct {
	Shared []SharedChange `json:"sharedChanges,omitempty"`
}

// ReleaseRestoreInput puts shared state back.
type ReleaseRestoreInput struct {
	TaskID schemas.TaskID `json:"taskId" flag:"id" cli:"arg" help:"A task or graph."`
	Only   []string       `json:"only,omitzero" help:"The names to put back, as inspect lists them (default: all, your own changes too)."`
}

// ReleaseRestoreResult says what was put back, and where all that it replaced is kept.
type ReleaseRestoreResult struct {
	TaskID   schemas.TaskID `json:"taskId"`
	Restored []SharedChange `json:"restored"`
	// SavedRef has the replaced commits as its parents, and SavedFiles is a folder with the replaced settings and hooks.
	SavedRef   string `json:"savedRef,omitzero"`
	SavedFiles string `json:"savedFiles,omitzero"`
}
