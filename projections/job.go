package projections

import (
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Job is what a task and a graph share.
type Job struct {
	Title    string
	Planner  schemas.AgentID
	Reviewer schemas.AgentID
	// Checkout is the working tree that the job was created from.
	Checkout string
	Imported *schemas.Imported `json:",omitzero"`
	// Release is nil until a person has authorized one.
	Release *api.Release `json:",omitzero"`
	// LandingSequence is that of the latest ReleaseLandingStarted.
	LandingSequence uint64 `json:",omitzero"`
	// Updated is the sequence of the job's last change.
	Updated uint64
	// Messages are the journal's messages about the job.
	Messages []uint64
}

// Landing reports whether a branch is about to be moved to the job's work.
func (j *Job) Landing() bool {
	return j.Release != nil && j.Release.State == schemas.ReleaseStateLanding
}

// Task finds a single task, or returns nil.
func (s *State) Task(id schemas.TaskID) *Task {
	if s.Graphs.Held[id] != nil {
		return nil // The two share one namespace, so the archive need not be asked.
	}
	return s.Tasks.Get(id)
}

// Graph finds a graph, or returns nil.
func (s *State) Graph(id schemas.TaskID) *Graph {
	if s.Tasks.Held[id] != nil {
		return nil
	}
	return s.Graphs.Get(id)
}

// Job finds a task or a graph, or returns nil.
func (s *State) Job(id schemas.TaskID) *Job {
	if g := s.Graph(id); g != nil {
		return &g.Job
	}
	if t := s.Task(id); t != nil {
		return &t.Job
	}
	return nil
}

// Exists reports whether id names a task or a graph.
func (s *State) Exists(id schemas.TaskID) bool { return s.Job(id) != nil }

// ActiveJobs lists, by ID, the jobs that have anything under way. They are always in memory.
func (s *State) ActiveJobs() (ids []schemas.TaskID) {
	for id, t := range s.Tasks.Held {
		if t.active() || t.Landing() {
			ids = append(ids, id)
		}
	}
	for id, g := range s.Graphs.Held {
		if g.active() || g.Landing() {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// WorkOf lists a task's own work, or a graph's subtasks and then its duties.
func (s *State) WorkOf(id schemas.TaskID) []*Work {
	if t := s.Task(id); t != nil {
		return []*Work{&t.Work}
	}
	return slices.Collect(s.Graph(id).AllWork())
}

func (s *State) taskRow(t *Task) Row {
	return Row{Rank: t.Updated, Status: string(s.Status(t)), Words: t.Title + " " + string(t.Record.Implementer), Worktrees: t.Worktree.Path != ""}
}

func (g *Graph) row() Row {
	row := Row{Rank: g.Updated, Words: g.Title + " " + string(g.Parent.Implementer), Worktrees: true}
	if g.Approved() {
		row.Status = string(schemas.GraphApproved)
	} else if g.Stopped {
		row.Status = string(schemas.GraphStopped)
	}
	return row
}

// FinishedAt reports whether a task or graph is approved or stopped, with nothing
// under way, and when it last changed.
func (s *State) FinishedAt(id schemas.TaskID) (at schemas.Time, finished bool) {
	if g := s.Graph(id); g != nil && !g.Landing() {
		return g.UpdatedAt, (g.Approved() || g.Stopped) && g.AtRest() && !g.Integrating()
	}
	if t := s.Task(id); t != nil && !t.Landing() {
		return t.Record.UpdatedAt, t.Approved || t.Phase == Stopped
	}
	return "", false
}

// Finished is FinishedAt without the time.
func (s *State) Finished(id schemas.TaskID) bool {
	_, finished := s.FinishedAt(id)
	return finished
}
