package projections

import (
	"cmp"
	"iter"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Graph is a task graph.
type Graph struct {
	Job
	Parent         schemas.ParentTask
	MaxConcurrency int
	BaseMode       schemas.BaseMode
	BaseCommit     schemas.Commit
	IntentMap      *schemas.IntentMap
	// Subtasks are sorted by ID.
	Subtasks []*Subtask
	// OtherWorktrees are those of the integration and of dropped subtasks.
	OtherWorktrees map[schemas.SubtaskID]*Worktree
	Duties         map[schemas.SubtaskID]*Duty `json:",omitzero"`
	Overlaps       []schemas.Overlap           `json:",omitempty"`
	// Amended is true once a person has changed the graph.
	Amended bool `json:",omitzero"`
	// BaseChecks are those of BaseCommit, and nil until a run needs them. Excused names those whose failures a person accepts.
	BaseChecks *schemas.CheckRun `json:",omitzero"`
	Excused    []string          `json:",omitempty"`

	// Goal is true if a planner makes the graph. It is then Unplanned until it has
	// subtasks that were not rejected, and Unaccepted until those may start.
	Goal       bool         `json:",omitzero"`
	Unplanned  bool         `json:",omitzero"`
	Unaccepted bool         `json:",omitzero"`
	PlannedAt  schemas.Time `json:",omitzero"`
	// PlanID digests the latest plan to have waited for a decision, and Replanned is true if it is not the only one.
	PlanID    string `json:",omitzero"`
	Replanned bool   `json:",omitzero"`

	Stopped     bool
	StopReason  string
	StopCode    schemas.StopCode `json:",omitzero"`
	Integration *schemas.Integration
	// IntegrationSequence is that of the latest IntegrationStarted.
	IntegrationSequence uint64 `json:",omitzero"`
	// MergedBack is true once an integration has been merged into a subtask's branch.
	MergedBack bool `json:",omitzero"`
	// Resolved are the files in which an agent has resolved a conflict.
	Resolved []string `json:",omitempty"`
	// Checkpoint is the last commit of an unfinished integration that is worth
	// going on from: it holds Integration.Applied.
	Checkpoint schemas.Commit
	// Merged is the latest merge of the subtasks' work, in the dependencies mode.
	// The next integration builds on it, so that resolved conflicts stay resolved.
	Merged schemas.Commit
	// Review is the decision on Integration, if there has been one.
	Review     *schemas.GraphReview
	Reviews    []schemas.GraphReview
	Run        *api.Run
	RunEndedAt schemas.Time
	// RoundsNeeded is that of the latest RunEnded.
	RoundsNeeded int `json:",omitzero"`

	// Spans are edited in place, so a view copies them.
	Spans []api.Span `json:",omitempty"`

	CreatedAt schemas.Time
	UpdatedAt schemas.Time
	// RunSequence is that of the latest RunStarted.
	RunSequence uint64 `json:",omitzero"`
}

// Subtask is one node of a graph.
type Subtask struct {
	Work
	Title     string
	DependsOn []schemas.SubtaskID
	Checks    []string `json:",omitzero"`
	schemas.Declarations
}

// ID is the graph's ID.
func (g *Graph) ID() schemas.TaskID { return g.Parent.ID }

// WorkID names one of the graph's subtasks, or its integration.
func (g *Graph) WorkID(id schemas.SubtaskID) schemas.WorkID {
	return schemas.WorkID{TaskID: g.ID(), SubtaskID: id}
}

// Subtask finds a subtask, or returns nil.
func (g *Graph) Subtask(id schemas.SubtaskID) *Subtask {
	i, found := slices.BinarySearchFunc(g.Subtasks, id, func(s *Subtask, id schemas.SubtaskID) int {
		return cmp.Compare(s.ID.SubtaskID, id)
	})
	if !found {
		return nil
	}
	return g.Subtasks[i]
}

// Approved reports whether the graph is final.
func (g *Graph) Approved() bool {
	return g.Review != nil && g.Review.Decision == schemas.ReviewApproved
}

// Integrating reports whether an integration is under way.
func (g *Graph) Integrating() bool {
	return g.Integration != nil && g.Integration.State == schemas.IntegrationStateRunning
}

// RunActive reports whether the daemon is carrying the graph forward.
func (g *Graph) RunActive() bool { return g.Run != nil && g.Run.Active }

// Terms are those of the latest run, and the zero value if there has been none.
func (g *Graph) Terms() schemas.RunTerms {
	if g.Run == nil {
		return schemas.RunTerms{}
	}
	return g.Run.RunTerms
}

// Unattended reports whether agents plan or review the graph. In any other, a run
// reopens work by itself only for a failed check.
func (g *Graph) Unattended() bool { return g.Goal || g.Terms().Review == schemas.ReviewByAgent }

// Held reports whether something works on the graph as a whole, so that its subtasks must stay as they are.
func (g *Graph) Held() bool { return g.Integrating() || g.RunningDuty() != nil }

// AtRest reports whether nothing is under way. The checks of a paused run wait for a client, and so are not.
func (g *Graph) AtRest() bool {
	waits := func(run *schemas.CheckRun) bool {
		return g.Paused() && run.Open() && run.State == schemas.ChecksPending
	}
	busy := slices.ContainsFunc(g.Subtasks, func(s *Subtask) bool { return s.Phase == Running && !waits(s.LatestChecks()) })
	return !busy && !g.RunActive() && g.RunningDuty() == nil && (!g.Integrating() || waits(g.Integration.Checks))
}

// InPhase lists the subtasks that are in a phase, by ID.
func (g *Graph) InPhase(phase Phase) []schemas.SubtaskID {
	var ids []schemas.SubtaskID
	for _, subtask := range g.Subtasks {
		if subtask.Phase == phase {
			ids = append(ids, subtask.ID.SubtaskID)
		}
	}
	return ids
}

// Intent returns a subtask's write intent, or nil where the graph has no map.
func (g *Graph) Intent(id schemas.SubtaskID) *[]string {
	if g.IntentMap == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(g.IntentMap.Subtasks, id, func(s schemas.SubtaskIntent, id schemas.SubtaskID) int {
		return cmp.Compare(s.ID, id)
	})
	if !found {
		return nil
	}
	return &g.IntentMap.Subtasks[i].WriteIntent
}

// Spec returns the graph's definition as it stands. The caller owns it.
func (g *Graph) Spec() schemas.GraphSpec {
	spec := schemas.GraphSpec{SchemaVersion: 1, ParentTask: g.Parent, MaxConcurrency: g.MaxConcurrency, BaseMode: g.BaseMode}
	for _, s := range g.Subtasks {
		spec.Subtasks = append(spec.Subtasks, s.Spec())
	}
	return spec
}

// Spec returns the subtask's definition as it stands.
func (s *Subtask) Spec() schemas.SubtaskSpec {
	return schemas.SubtaskSpec{
		ID: s.ID.SubtaskID, Title: s.Title, Implementer: s.Record.Implementer, Spec: s.Record.Spec,
		DependsOn: slices.Clone(s.DependsOn), Checks: slices.Clone(s.Checks), TimeLimit: s.Record.TimeLimit, Declarations: s.Declarations,
	}
}

// AllDependencies is the set of subtasks that one depends on, directly or not.
func (g *Graph) AllDependencies(id schemas.SubtaskID) map[schemas.SubtaskID]bool {
	found := map[schemas.SubtaskID]bool{}
	for queue := []schemas.SubtaskID{id}; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range g.Subtask(queue[0]).DependsOn {
			if !found[dependency] {
				found[dependency], queue = true, append(queue, dependency)
			}
		}
	}
	return found
}

// DependenciesFirst orders the subtasks so that each follows its dependencies,
// and otherwise by ID.
func (g *Graph) DependenciesFirst() []*Subtask {
	ordered := make([]*Subtask, 0, len(g.Subtasks))
	placed := map[schemas.SubtaskID]bool{}
	unplaced := func(id schemas.SubtaskID) bool { return !placed[id] }
	for range g.Subtasks {
		for _, s := range g.Subtasks {
			if unplaced(s.ID.SubtaskID) && !slices.ContainsFunc(s.DependsOn, unplaced) {
				ordered, placed[s.ID.SubtaskID] = append(ordered, s), true
				break
			}
		}
	}
	return ordered
}

func (s *State) createGraph(e schemas.Event, d schemas.TaskGraphCreated) bool {
	if s.Exists(e.TaskID) || d.Graph.ParentTask.ID != e.TaskID {
		return false
	}
	g := &Graph{
		BaseMode: d.Graph.BaseMode, BaseCommit: d.BaseCommit, Job: Job{Checkout: d.Checkout}, CreatedAt: e.Timestamp,
		Goal: d.Goal, Unplanned: d.Goal, Unaccepted: d.Goal,
		OtherWorktrees: map[schemas.SubtaskID]*Worktree{schemas.IntegrationID: {}},
	}
	g.define(d.Graph, d.IntentMap, e.Timestamp)
	s.Graphs.put(e.TaskID, g)
	return true
}

// define makes the graph match spec, whose subtasks are sorted by ID.
func (g *Graph) define(spec schemas.GraphSpec, intents *schemas.IntentMap, at schemas.Time) {
	g.Parent, g.MaxConcurrency, g.IntentMap = spec.ParentTask, spec.MaxConcurrency, intents
	g.Title, g.Planner, g.Reviewer = g.Parent.Title, g.Parent.Planner, g.Parent.Reviewer
	subtasks := make([]*Subtask, len(spec.Subtasks))
	for i, wanted := range spec.Subtasks {
		s := g.Subtask(wanted.ID)
		if s == nil {
			s = &Subtask{Work: newWork(g.WorkID(wanted.ID), wanted.Implementer, wanted.Spec, at)}
		}
		s.Title, s.DependsOn, s.Checks, s.Declarations = wanted.Title, wanted.DependsOn, wanted.Checks, wanted.Declarations
		s.Record.Implementer, s.Record.TimeLimit = wanted.Implementer, wanted.TimeLimit
		s.setSpec(wanted.Spec)
		subtasks[i] = s
	}
	g.Subtasks = subtasks
	if g.Unaccepted && len(subtasks) > 0 {
		g.namePlan(spec, intents)
	}
}

func (g *Graph) fold(e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.TaskGraphAmended:
		for _, id := range d.Dropped {
			g.Merged = "" // it may hold the dropped work
			if s := g.Subtask(id); s != nil && s.Worktree.Path != "" {
				g.OtherWorktrees[id] = &s.Worktree
			}
		}
		g.define(d.Graph, d.IntentMap, e.Timestamp)
		g.Unplanned, g.Amended = false, true
	case schemas.DutyOpened:
		return g.openDuty(e, d)
	case schemas.PlanProposed, schemas.PlanAccepted, schemas.PlanRejected:
		return g.foldPlan(e)
	case schemas.OverlapNoticed:
		others := slices.DeleteFunc(slices.Clone(g.Overlaps), func(o schemas.Overlap) bool { return slices.Equal(o.SubtaskIDs, d.SubtaskIDs) })
		g.Overlaps = with(others, d.Overlap)
	case schemas.TaskGraphStopped:
		g.Stopped, g.StopReason, g.StopCode = true, d.Reason, d.Code
		g.BaseChecks = cancelled(g.BaseChecks, e)
		if g.Unaccepted && !g.Unplanned && d.Code != schemas.StopMaxTime {
			g.askAboutPlan()
		}
	case schemas.TaskGraphResumed:
		g.Stopped, g.StopReason, g.StopCode = false, "", ""
	case schemas.TaskGraphReviewed:
		g.Review = new(GraphReviewOf(e, d))
		g.Reviews = with(g.Reviews, *g.Review)
	case schemas.RunStarted:
		g.RunSequence, g.Excused = e.Sequence, slices.Concat(g.Excused, d.Excused)
		g.Run = &api.Run{Active: true, StartedAt: e.Timestamp, RunTerms: d.RunTerms}
	case schemas.RunEnded:
		if g.Run == nil {
			return false
		}
		g.Run, g.RunEndedAt = &api.Run{StartedAt: g.Run.StartedAt, Stop: &d.Stop, RunTerms: g.Run.RunTerms}, e.Timestamp
		g.RoundsNeeded = d.RoundsNeeded
	default:
		return g.foldIntegration(e)
	}
	return true
}

// GraphReviewOf is the record of a decision on a graph.
func GraphReviewOf(e schemas.Event, d schemas.TaskGraphReviewed) schemas.GraphReview {
	return schemas.GraphReview{
		Decision: d.Decision, Feedback: d.Feedback, SubtaskIDs: d.SubtaskIDs, FeedbackFor: d.FeedbackFor,
		AggregateCommit: d.AggregateCommit, SourceFingerprint: d.SourceFingerprint, DecidedAt: e.Timestamp, Comments: d.Comments, ByAgent: d.ByAgent,
	}
}

// AllWork yields the subtasks, and then the duties.
func (g *Graph) AllWork() iter.Seq[*Work] {
	return func(yield func(*Work) bool) {
		for _, subtask := range g.Subtasks {
			if !yield(&subtask.Work) {
				return
			}
		}
		for duty := range g.AllDuties() {
			if !yield(&duty.Work) {
				return
			}
		}
	}
}
