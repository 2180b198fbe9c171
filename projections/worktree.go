package projections

import (
	"cmp"
	"iter"
	"maps"
	"slices"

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
	// Restore is true until SavedRef's changes are back in a worktree.
	Restore   bool         `json:",omitzero"`
	RemovedAt schemas.Time `json:",omitzero"`
	// Sequence is that of the latest request to make or remove it, and RemovalSequence that of the latest to remove it.
	Sequence        uint64 `json:",omitzero"`
	RemovalSequence uint64 `json:",omitzero"`
	// Kept says why the latest removal was refused.
	Kept *schemas.Error `json:",omitzero"`
}

// Worktree finds the worktree of a task, a subtask (dropped ones too) or an
// integration. It returns nil if id names none of these.
func (s *State) Worktree(id schemas.WorkID) *Worktree {
	if w := s.Work(id); w != nil {
		return &w.Worktree
	}
	if g := s.Graph(id.TaskID); g != nil {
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
		w.Sequence = e.Sequence
	case schemas.WorktreeCreated:
		w.State, w.OwnsBranch, w.Restore, w.RemovedAt = WorktreePresent, true, false, ""
	case schemas.WorktreeAbandoned:
		w.State = WorktreeAbsent
		if !w.OwnsBranch {
			*w = Worktree{}
		}
	case schemas.WorktreeRemovalRequested:
		w.State, w.SaveTo, w.Kept = WorktreeRemoving, d.SaveTo, nil
		w.Sequence, w.RemovalSequence = e.Sequence, e.Sequence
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
		w.State, w.SaveTo, w.Kept = WorktreePresent, "", d.Error
	}
	return true
}

// changing reports whether the worktree is being made or removed.
func (w *Worktree) changing() bool { return w.State == WorktreeCreating || w.State == WorktreeRemoving }

// InUse reports whether an agent, its checks or an integration is at work in a worktree.
func (s *State) InUse(id schemas.WorkID) bool {
	if id.Kind() == schemas.KindIntegrate {
		return s.Graph(id.TaskID).Integrating()
	}
	w := s.Work(id)
	return w != nil && w.Phase == Running
}

// ChangingWorktrees reports whether any worktree is being made or removed.
func (s *State) ChangingWorktrees() bool {
	return slices.ContainsFunc(s.ActiveJobs(), func(id schemas.TaskID) bool { return s.worktreesOf(id, (*Worktree).changing) != nil })
}

// WorktreesOnDisk lists the work whose worktree is there, or is being made or removed.
func (s *State) WorktreesOnDisk() []schemas.WorkID {
	return s.Worktrees(func(w *Worktree) bool { return w.State != WorktreeAbsent })
}

// PresentWorktrees lists the work that has a worktree, by task or graph.
func (s *State) PresentWorktrees() []schemas.WorkID {
	return s.Worktrees(func(w *Worktree) bool { return w.State == WorktreePresent })
}

// Worktrees lists the work whose worktree keep accepts, by task or graph. It reads every job that has had one.
func (s *State) Worktrees(keep func(*Worktree) bool) (ids []schemas.WorkID) {
	for _, rows := range []iter.Seq[Row]{s.Tasks.Rows(), s.Graphs.Rows()} {
		for row := range rows {
			if row.Worktrees {
				ids = append(ids, s.worktreesOf(schemas.TaskID(row.ID), keep)...)
			}
		}
	}
	return ids
}

func (s *State) worktreesOf(id schemas.TaskID, keep func(*Worktree) bool) (ids []schemas.WorkID) {
	for _, w := range s.WorkOf(id) {
		if keep(&w.Worktree) {
			ids = append(ids, w.ID)
		}
	}
	others := cmp.Or(s.Graph(id), &Graph{}).OtherWorktrees
	for _, other := range slices.Sorted(maps.Keys(others)) {
		if keep(others[other]) {
			ids = append(ids, schemas.WorkID{TaskID: id, SubtaskID: other})
		}
	}
	return ids
}
