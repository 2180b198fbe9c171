package commands

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// job is a copy of all that effects need to know of a piece of work, so that
// they can run outside the state's lock.
type job struct {
	projections.Work
	// attempt is the zero value when the work has none.
	attempt    projections.Attempt
	brief      api.Brief
	checkout   string
	inCheckout bool
	// graphBase is the base commit of a subtask's graph, or the one that a coordinator gave a task.
	graphBase schemas.Commit
	// countsFrom is where a coordinator's round began, which may be before graphBase.
	countsFrom schemas.Commit
	// dependencies is the work that a subtask starts from, in its base mode.
	dependencies []merge.Source
	// duty is the zero value unless the work is one.
	duty projections.Duty
	// picks is true where the integration applies commits, instead of merging.
	picks bool
}

func jobFrom(s *projections.State, w *projections.Work) job {
	j := job{Work: *w, brief: view.Brief(s, w), checkout: s.Job(w.ID.TaskID).Checkout, inCheckout: s.InCheckout(w.ID)}
	j.Attempt = nil
	if w.Attempt != nil {
		j.attempt = *w.Attempt
	}
	g := s.Graph(w.ID.TaskID)
	if g == nil {
		if hosting := s.Task(w.ID.TaskID).Hosting; hosting != nil {
			j.graphBase, j.countsFrom = hosting.Head, hosting.StartCommit
		}
		return j
	}
	j.graphBase, j.picks = g.BaseCommit, g.BaseMode == schemas.BaseGraph
	if w.ID.SubtaskID.IsDuty() {
		j.duty = *g.Duties[w.ID.SubtaskID]
		return j
	}
	if w.Merge != "" {
		j.dependencies = []merge.Source{{Name: "the other subtasks", Commit: w.Merge}}
	}
	for _, id := range g.Subtask(w.ID.SubtaskID).DependsOn {
		if g.BaseMode == schemas.BaseDependencies {
			j.dependencies = append(j.dependencies, merge.Source{Name: string(id), Commit: g.Subtask(id).Record.ImplementationCommit})
		}
	}
	return j
}

// job copies a piece of work. It reports false if that was dropped meanwhile.
func (rt *Runtime) job(id schemas.WorkID) (job, bool) {
	j := store.View(rt.store, func(s *projections.State) job {
		if w := s.Work(id); w != nil {
			return jobFrom(s, w)
		}
		return job{}
	})
	return j, j.ID.TaskID != ""
}

// jobOf copies the work that a session has in hand.
func (rt *Runtime) jobOf(session schemas.SessionID, round int) (job, error) {
	return store.Query(rt.store, func(s *projections.State) (job, error) {
		w, err := decide.Assignment(s, session, round)
		if err != nil {
			return job{}, err
		}
		return jobFrom(s, w), nil
	})
}

// stillOpen copies a job anew, unless its assignment has ended.
func (rt *Runtime) stillOpen(j job) (job, error) {
	return store.Query(rt.store, func(s *projections.State) (job, error) {
		w, err := decide.StillOpen(s, j.ID, j.attempt.Sequence)
		if err != nil {
			return job{}, err
		}
		return jobFrom(s, w), nil
	})
}

// onWorker reports whether the latest round was placed on a worker.
func (j job) onWorker() bool { return j.Record.Dispatch != nil && j.Record.Dispatch.Worker != "" }

// tree returns the working tree that the job's latest round was given.
func (j job) tree(client *git.Client) (git.Tree, error) {
	if j.inCheckout {
		return client.Checkout(j.checkout), client.CheckOwn(j.ID, j.checkout)
	}
	return client.Worktree(j.Worktree.Path)
}

// branchOf names the branch of a task, a subtask or an integration.
func branchOf(id schemas.WorkID) string {
	if id.SubtaskID == "" {
		return repo.BranchPrefix + string(id.TaskID)
	}
	return repo.BranchPrefix + string(id.TaskID) + "/" + string(id.SubtaskID)
}

// noteLeft records what an agent on the bus has left in a round that was cut off. For others, that is done when their session ends.
func (c *Call) noteLeft(id schemas.WorkID) {
	j, _ := c.rt.job(id)
	left := c.rt.leftBehind(j)
	c.record(func(s *projections.State) decide.Events {
		if w := s.Work(id); w != nil && w.CutOff != 0 {
			return decide.Leave(w, left)
		}
		return nil
	})
}

// leftBehind looks at what an agent left in a round that it did not complete.
// Whatever cannot be seen stays as it was known.
func (rt *Runtime) leftBehind(j job) schemas.WorkLeft {
	if j.StartCommit == "" {
		return j.Left
	}
	rt.takeBackUnreported(j)
	client := rt.callerOf(j.ID.TaskID).git()
	var left schemas.WorkLeft
	var err error
	if j.inCheckout {
		rt.leaveCheckout(j)
		var status git.Status
		status, err = client.Checkout(j.checkout).Status(rt.life)
		left.Commit, left.Changes = status.Head, stamp(j.checkout, slices.DeleteFunc(status.Entries, j.usersOwn))
	} else {
		left.Commit, err = client.Ref(rt.life, "refs/heads/"+j.Worktree.Branch)
	}
	if err != nil {
		return j.Left
	}
	if left.Commit == j.StartCommit {
		left.Commit = ""
	}
	return left
}

// sessionCopy gives the zero value if there is no such session.
func (rt *Runtime) sessionCopy(id schemas.SessionID) projections.Session {
	return store.View(rt.store, func(s *projections.State) projections.Session { return *cmp.Or(s.Session(id), &projections.Session{}) })
}
