package projections

import (
	"coordinate-agents/schemas"
)

// WorktreeState is how far a worktree's making or removal has got.
type WorktreeState string

// The worktree states. Creating and Removing are open intents.
const (
	WorktreeAbsent   WorktreeState = ""
	WorktreeCreating WorktreeState = "creating"
	WorktreePresent  WorktreeState = "present"
	WorktreeRemoving WorktreeState = "removing"
)

// Worktree is a worktree of ours, with its branch.
type Worktree struct {
	Path   string        `json:",omitzero"`
	Branch string        `json:",omitzero"`
	State  WorktreeState `json:",omitzero"`
	// SettingUp is true while the set-up command runs in one that is being made.
	SettingUp bool `json:",omitzero"`
	// OwnsBranch is true once the branch is ours and may hold work.
	OwnsBranch bool `json:",omitzero"`
	// SaveTo is the ref named by an open removal.
	SaveTo string `json:",omitzero"`
	// SavedRef holds what was uncommitted at the latest removal that saved any.
	SavedRef string `json:",omitzero"`
	// ReplacedRef holds the branch as it was before this worktree moved it.
	ReplacedRef string `json:",omitzero"`
	// Kept is true if the latest removal was refused.
	Kept bool `json:",omitzero"`
	// Restore is true until SavedRef's changes are back in a worktree.
	Restore   bool         `json:",omitzero"`
	RemovedAt schemas.Time `json:",omitzero"`
}

// Worktree finds the worktree of a task, a subtask (dropped ones too) or an
// integration. It returns nil if id names none of these.
func (s *State) Worktree(id schemas.WorkID) *Worktree {
	if w := s.Work(id); w != nil {
		return &w.Worktree
	}
	if g := s.Graphs[id.TaskID]; g != nil {
		return g.OtherWorktrees[id.SubtaskID]
	}
	return nil
}

func (s *State) foldWorktree(e schemas.Event) bool {
	w := s.Worktree(e.Work())
	if w == nil {
		return false
	}
	_, w.SettingUp = e.Data.(schemas.WorktreeSetupStarted)
	switch d := e.Data.(type) {
	case schemas.WorktreeRequested:
		w.Path, w.Branch, w.State, w.ReplacedRef = d.Path, d.Branch, WorktreeCreating, d.SaveTipTo
	case schemas.WorktreeCreated:
		w.State, w.OwnsBranch, w.Restore, w.RemovedAt = WorktreePresent, true, false, ""
	case schemas.WorktreeAbandoned:
		w.State = WorktreeAbsent
		if !w.OwnsBranch {
			*w = Worktree{}
		}
	case schemas.WorktreeRemovalRequested:
		w.State, w.SaveTo, w.Kept = WorktreeRemoving, d.SaveTo, false
	case schemas.WorktreeRemoved:
		w.State, w.SaveTo, w.RemovedAt = WorktreeAbsent, "", e.Timestamp
		if d.SavedRef != "" {
			w.SavedRef, w.Restore = d.SavedRef, true
		}
	case schemas.SavedWorkDropped:
		switch d.Ref {
		case w.SavedRef:
			w.SavedRef, w.Restore = "", false
		case w.ReplacedRef:
			w.ReplacedRef = ""
		}
	case schemas.WorktreeKept:
		w.State, w.SaveTo, w.Kept = WorktreePresent, "", true
	}
	return true
}
