package call

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
	"coordinate-agents/sessions"
)

// Work is a copy of all that effects need to know of a piece of work, so that
// they can run outside the state's lock.
type Work struct {
	projections.Work
	// Attempt is the zero value when the work has none.
	Attempt    projections.Attempt
	Brief      api.Brief
	Checkout   string
	InCheckout bool
	// GraphBase is the base commit of a subtask's graph, or the one that a coordinator gave a task.
	GraphBase schemas.Commit
	// CountsFrom is where a coordinator's round began, which may be before GraphBase.
	CountsFrom schemas.Commit
	// Dependencies is the work that a subtask starts from, in its base mode.
	Dependencies []merge.Source
	// Duty is the zero value unless the work is one.
	Duty projections.Duty
	// Picks is true where the integration applies commits, instead of merging.
	Picks bool
}

// CopyOf copies a piece of work out of the state.
func CopyOf(s *projections.State, w *projections.Work) Work {
	copied := Work{Work: *w, Brief: view.Brief(s, w), Checkout: s.Job(w.ID.TaskID).Checkout, InCheckout: s.InCheckout(w.ID)}
	copied.Work.Attempt = nil
	if w.Attempt != nil {
		copied.Attempt = *w.Attempt
	}
	g := s.Graph(w.ID.TaskID)
	if g == nil {
		if hosting := s.Task(w.ID.TaskID).Hosting; hosting != nil {
			copied.GraphBase, copied.CountsFrom = hosting.Head, hosting.StartCommit
		}
		return copied
	}
	copied.GraphBase, copied.Picks = g.BaseCommit, g.BaseMode == schemas.BaseGraph
	if w.ID.IsDuty() {
		copied.Duty = *g.Duties[w.ID.SubtaskID]
		return copied
	}
	if w.Merge != "" {
		copied.Dependencies = []merge.Source{{Name: "the other subtasks", Commit: w.Merge}}
	}
	for _, id := range g.Subtask(w.ID.SubtaskID).DependsOn {
		if g.BaseMode == schemas.BaseDependencies {
			copied.Dependencies = append(copied.Dependencies, merge.Source{Name: string(id), Commit: g.Subtask(id).Record.ImplementationCommit})
		}
	}
	return copied
}

// FindWork copies the work that find picks. It gives the zero value if that is none.
func (rt *Runtime) FindWork(find func(*projections.State) (*projections.Work, error)) (Work, error) {
	return store.Query(rt.Store, func(s *projections.State) (Work, error) {
		w, err := find(s)
		if w == nil || err != nil {
			return Work{}, err
		}
		return CopyOf(s, w), nil
	})
}

// WorkCopy copies a piece of work. It reports false if that was dropped meanwhile.
func (rt *Runtime) WorkCopy(id schemas.WorkID) (Work, bool) {
	copied, _ := rt.FindWork(func(s *projections.State) (*projections.Work, error) { return s.Work(id), nil })
	return copied, copied.ID.TaskID != ""
}

// WorkOf copies the work that a session has in hand.
func (rt *Runtime) WorkOf(session schemas.SessionID, round int) (Work, error) {
	return rt.FindWork(func(s *projections.State) (*projections.Work, error) { return decide.Assignment(s, session, round) })
}

// StillOpen copies work anew, unless its attempt has ended.
func (rt *Runtime) StillOpen(copied Work) (Work, error) {
	return rt.FindWork(func(s *projections.State) (*projections.Work, error) {
		return decide.StillOpen(s, copied.ID, copied.Attempt.Sequence)
	})
}

// Tree returns the working tree that the work's latest round was given.
func (w Work) Tree(client *git.Client) (git.Tree, error) {
	if w.InCheckout {
		return client.Checkout(w.Checkout), client.CheckOwn(w.ID, w.Checkout)
	}
	return client.Worktree(w.Worktree.Path)
}

// BranchOf names the branch of a task, a subtask or an integration.
func BranchOf(id schemas.WorkID) string {
	return repo.BranchPrefix + string(id.TaskID) + wording.After("/", id.SubtaskID)
}

// SessionCopy gives the zero value if there is no such session.
func (rt *Runtime) SessionCopy(id schemas.SessionID) projections.Session {
	return store.View(rt.Store, func(s *projections.State) projections.Session { return *cmp.Or(s.Session(id), &projections.Session{}) })
}

// CloseTimeoutDefault is how long an agent gets to end, unless a person says otherwise.
const CloseTimeoutDefault = 2 * time.Second

// Host returns the way to a session's host on this machine.
func (rt *Runtime) Host(id schemas.SessionID) sessions.Host {
	return store.View(rt.Store, func(s *projections.State) sessions.Host {
		return sessions.Host{Dir: rt.Repo.SessionDir(id), Handle: s.Session(id).Host}
	})
}

// ReleaseOf gives the zero value for a job whose release is not authorized.
func (rt *Runtime) ReleaseOf(id schemas.TaskID) api.Release {
	return store.View(rt.Store, func(s *projections.State) api.Release { return *cmp.Or(view.Release(s, id), &api.Release{}) })
}

// TaskOrGraph shows a job as a task. With no ID it is the latest task, or in a
// repository that has only graphs, the latest graph.
func TaskOrGraph(s *projections.State, id schemas.TaskID) (api.TaskResult, error) {
	if s.Graph(id) != nil || (id == "" && s.Tasks.Len == 0 && s.Graphs.Len > 0) {
		g, err := decide.FindGraph(s, id)
		if err != nil {
			return api.TaskResult{}, err
		}
		return view.GraphAsTask(s, g), nil
	}
	t, err := decide.FindTask(s, id)
	if err != nil {
		return api.TaskResult{}, err
	}
	return api.TaskResult{Task: view.Task(s, t)}, nil
}

// WorkIDs names subtasks of a graph.
func WorkIDs(id schemas.TaskID, subtasks []schemas.SubtaskID) []schemas.WorkID {
	return lists.Map(subtasks, func(subtask schemas.SubtaskID) schemas.WorkID { return schemas.WorkID{TaskID: id, SubtaskID: subtask} })
}

// WorktreeOf gives the zero value for work that has never had one.
func (rt *Runtime) WorktreeOf(id schemas.WorkID) projections.Worktree {
	return store.View(rt.Store, func(s *projections.State) projections.Worktree {
		return *cmp.Or(s.Worktree(id), &projections.Worktree{})
	})
}

// CheckoutOf returns the working tree that a job was created from.
func (rt *Runtime) CheckoutOf(id schemas.TaskID) string {
	return store.View(rt.Store, func(s *projections.State) string { return s.Job(id).Checkout })
}

// SavedRefOf names a ref that keeps work which would otherwise be lost.
func SavedRefOf(id schemas.WorkID, sequence uint64) string {
	return fmt.Sprint(SavedRefsOf(id), sequence)
}

// SavedRefsOf is the prefix of the refs that keep a piece of work's saved edits.
func SavedRefsOf(id schemas.WorkID) string {
	return saving.Refs + strings.TrimPrefix(BranchOf(id), repo.BranchPrefix) + "/"
}
