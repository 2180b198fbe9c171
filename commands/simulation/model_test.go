package simulation

import (
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// model knows, from the events alone and without package projections, enough to
// tell an event that must not happen.
type model struct {
	graphs map[schemas.TaskID]*modelGraph
	work   map[schemas.WorkID]*modelWork
	shared map[schemas.TaskID]bool // tasks in the checkout
	// worktrees holds the work that has one, or a part of one.
	worktrees map[schemas.WorkID]bool
	byAgent   map[schemas.SessionID]schemas.WorkID
	// confirmed are the commits that the modelled Git has vouched for, and for which assignment.
	confirmed map[schemas.Commit]uint64
	// told counts how often an agent was given each round.
	told   map[toldKey]int
	config *schemas.ProjectConfig
	// owed are the checks that the project had when a commit was reported, integrated or to be landed.
	owed   map[schemas.Commit][]string
	terms  map[schemas.TaskID]*modelTerms
	tokens map[string]int64
	// runs are the checks that are due or running, checkDirs their worktrees, and passed each check's latest word on a commit.
	runs      map[schemas.WorkID]*modelChecks
	checkDirs map[string]schemas.WorkID
	passed    map[schemas.Commit]map[string]bool
	// inherited are the checks that had failed on the integration which a subtask was given.
	inherited map[schemas.WorkID][]string
	// merges gives the commit that the modelled Git has merged into the user's branch, by the result.
	merges               map[schemas.Commit]schemas.Commit
	approved, authorized map[schemas.TaskID]schemas.Commit
	landings             map[schemas.TaskID]schemas.Landing
	pairs                map[schemas.WorkspaceID]*modelPair
}

type toldKey struct {
	work  schemas.WorkID
	round int
}

type modelGraph struct {
	excused []string
	// told is true once the run has sent a plan back, and reviewed gives each subtask's last round that a review sent back.
	told     bool
	reviewed map[schemas.SubtaskID]int

	spec              schemas.GraphSpec
	intents           *schemas.IntentMap
	stopped, approved bool
	// integrated is the aggregate commit, and sources the commits that went into it.
	integrated schemas.Commit
	sources    []schemas.Commit
	// unaccepted is true for a goal until its plan is accepted.
	unaccepted, running bool
	// sentBack is why the integration goes back to the subtasks, if it does.
	sentBack     cause
	agentReviews int
	// reviewing is the commit that a reviewer was last called for.
	reviewing schemas.Commit
	// resolving is the work whose present conflict a person has given to an agent.
	resolving schemas.SubtaskID
}

type modelWork struct {
	assignment uint64 // 0 unless running
	succeeded  bool
	commit     schemas.Commit
	halted     bool
	checking   bool
	reminded   bool
	// failure is the code with which it halted, unless that was none of the work's doing.
	failure schemas.Code
}

func newModel() model {
	return model{
		inherited: map[schemas.WorkID][]string{}, worktrees: map[schemas.WorkID]bool{},
		config: &schemas.ProjectConfig{}, owed: map[schemas.Commit][]string{}, terms: map[schemas.TaskID]*modelTerms{}, tokens: map[string]int64{},
		runs: map[schemas.WorkID]*modelChecks{}, checkDirs: map[string]schemas.WorkID{}, passed: map[schemas.Commit]map[string]bool{},
		merges: map[schemas.Commit]schemas.Commit{}, approved: map[schemas.TaskID]schemas.Commit{}, authorized: map[schemas.TaskID]schemas.Commit{},
		landings: map[schemas.TaskID]schemas.Landing{}, pairs: map[schemas.WorkspaceID]*modelPair{},
		graphs: map[schemas.TaskID]*modelGraph{}, work: map[schemas.WorkID]*modelWork{}, shared: map[schemas.TaskID]bool{},
		byAgent: map[schemas.SessionID]schemas.WorkID{}, confirmed: map[schemas.Commit]uint64{}, told: map[toldKey]int{},
	}
}

func (m model) of(id schemas.WorkID) *modelWork {
	if m.work[id] == nil {
		m.work[id] = &modelWork{}
	}
	return m.work[id]
}

func (m model) tell(id schemas.WorkID, round int) {
	m.told[toldKey{id, round}]++
	require(m.told[toldKey{id, round}] == 1, "round %d of %s was given to an agent twice", round, id)
}

func (m model) check(e schemas.Event, byPerson bool) {
	m.checkAutonomy(e, byPerson)
	m.checkChecks(e)
	m.checkPair(e, byPerson)
	m.checkRelease(e, byPerson)
	w, g := m.of(e.Work()), m.graphs[e.TaskID]
	switch d := e.Data.(type) {
	case schemas.ConfigChanged:
		*m.config = d.Config
	case schemas.TaskCreated:
		m.shared[e.TaskID] = !d.Isolated
	case schemas.TaskGraphCreated:
		m.graphs[e.TaskID] = &modelGraph{spec: d.Graph, intents: d.IntentMap, unaccepted: d.Goal, reviewed: map[schemas.SubtaskID]int{}}
	case schemas.PlanProposed:
		require(g.unaccepted && reflect.DeepEqual(d.Graph.ParentTask, g.spec.ParentTask), "a planner changed an accepted plan, or the goal")
		g.spec, g.intents = d.Graph, d.IntentMap
	case schemas.PlanAccepted:
		require(g.unaccepted && !g.stopped && g.spec.Subtasks != nil, "there was no plan to accept")
		g.unaccepted = false
	case schemas.DutyOpened:
		require(w.assignment == 0 && !g.stopped && !g.approved, "%s was opened while it ran, or in %+v", e.Work(), g)
		*w = modelWork{}
	case schemas.DutyDone:
		require(w.assignment != 0, "%s answered with no assignment", e.Work())
		*w = modelWork{succeeded: true}
	case schemas.TokensReported:
		m.tokens[d.Conversation] += d.Added.Input + d.Added.Output
		require(m.tokens[d.Conversation] == d.Total.Input+d.Total.Output, "tokens were lost or counted twice")
	case schemas.TaskGraphAmended:
		m.checkAmendment(e, d)
	case schemas.TaskGraphStopped, schemas.TaskGraphResumed:
		g.stopped = e.Type == schemas.TypeOf(schemas.TaskGraphStopped{})
	case schemas.WorkDispatched:
		m.checkDispatch(e)
		w.assignment, m.byAgent[e.SessionID] = e.Sequence, e.Work()
	case schemas.ImplementationDone:
		require(w.assignment != 0 && m.confirmed[d.Commit] == w.assignment, "%s succeeded without evidence for this assignment", e.Work())
		require(d.ScopeAudit == nil || !d.ScopeAudit.Drift || g.intents.ScopePolicy != schemas.ScopeStrict, "drift passed the strict policy")
		*w = modelWork{succeeded: d.Checks == nil, checking: d.Checks != nil, commit: d.Commit}
	case schemas.WorkFailed:
		*w = (modelWork{halted: true, commit: w.commit})
		if d.Error.Stage != schemas.StageCheckStart {
			w.failure = d.Error.Code
		}
	case schemas.WorkStopped:
		*w = modelWork{halted: true}
	case schemas.WorkWithdrawn:
		*w = modelWork{}
	case schemas.WorkResumed:
		require(g == nil || !g.approved, "an approved graph was reopened")
		*w = modelWork{}
	case schemas.TaskReviewed:
		require(byPerson && (w.succeeded || w.commit != "" && d.Decision != schemas.ReviewApproved), "%s was reviewed with no accepted report", e.Work())
		if d.Decision != schemas.ReviewApproved {
			*w = modelWork{}
		}
	case schemas.IntegrationStarted:
		require(!g.stopped && !g.approved, "an integration began in %+v", g)
		g.integrated, g.sources = "", m.sources(g)
	case schemas.IntegrationBuilt:
		g.integrated = d.AggregateCommit
	case schemas.IntegrationSucceeded:
		require(slices.Equal(g.sources, m.sources(g)), "the subtasks changed under their integration")
		g.integrated = d.AggregateCommit
	case schemas.TaskGraphReviewed:
		require(!g.approved && g.integrated != "" && g.integrated == d.AggregateCommit && slices.Equal(g.sources, m.sources(g)),
			"the review is not of the current integration")
		g.approved = d.Decision == schemas.ReviewApproved
	case schemas.WorktreeRemovalRequested:
		require(w.assignment == 0, "the worktree of %s was removed under its agent", e.Work())
	case schemas.WorktreeRequested:
		require(!m.worktrees[e.Work()], "the worktree of %s was made over the last one", e.Work())
		m.worktrees[e.Work()] = true
	case schemas.WorktreeAbandoned, schemas.WorktreeRemoved:
		delete(m.worktrees, e.Work())
	}
}

// sources lists the commits of a graph's subtasks, all of which must have succeeded.
func (m model) sources(g *modelGraph) (commits []schemas.Commit) {
	for _, subtask := range g.spec.Subtasks {
		w := m.of(schemas.WorkID{TaskID: g.spec.ParentTask.ID, SubtaskID: subtask.ID})
		require(w.succeeded, "integration or review before %s succeeded", subtask.ID)
		commits = append(commits, w.commit)
	}
	return commits
}

func (m model) checkAmendment(e schemas.Event, d schemas.TaskGraphAmended) {
	g := m.graphs[e.TaskID]
	for _, old := range g.spec.Subtasks {
		w := m.of(schemas.WorkID{TaskID: e.TaskID, SubtaskID: old.ID})
		i := slices.IndexFunc(d.Graph.Subtasks, func(s schemas.SubtaskSpec) bool { return s.ID == old.ID })
		same := i >= 0 && d.Graph.Subtasks[i].Spec == old.Spec && slices.Equal(d.Graph.Subtasks[i].DependsOn, old.DependsOn)
		require(w.assignment == 0 && !w.checking || (same && d.Graph.Subtasks[i].Implementer == old.Implementer), "%s was amended while it ran", old.ID)
		require(!w.succeeded || same || i < 0, "%s still counts as succeeded under a new spec", old.ID)
	}
	g.spec, g.intents = d.Graph, d.IntentMap
}

func (m model) checkDispatch(e schemas.Event) {
	id, g := e.Work(), m.graphs[e.TaskID]
	require(*m.of(id) == modelWork{}, "%s was dispatched while %+v", id, *m.of(id))
	if last, used := m.byAgent[e.SessionID]; used && e.SessionID != "" {
		require(m.of(last).assignment == 0 || last == id, "a session with an open assignment was reused")
		require(last == id || (m.shared[last.TaskID] && m.shared[id.TaskID]), "a session was reused in another directory")
	}
	running := 0
	for other, w := range m.work {
		if other.TaskID == id.TaskID && w.assignment != 0 {
			require(!other.SubtaskID.IsDuty() || !id.SubtaskID.IsDuty(), "%s and %s are at work at once", id, other)
		}
		if w.assignment == 0 && !w.checking || other.SubtaskID.IsDuty() {
			continue
		}
		require(w.checking || !m.shared[other.TaskID] || !m.shared[id.TaskID], "%s and %s have the checkout at once", id, other)
		if other.TaskID == id.TaskID {
			running++
			require(!g.overlap(id.SubtaskID, other.SubtaskID), "%s and %s may write the same paths", id, other)
		}
	}
	if g == nil {
		return
	}
	require(!g.stopped && !g.approved && (id.SubtaskID.IsDuty() || running < g.spec.MaxConcurrency), "%s was dispatched beside %d others in %+v", id, running, g)
	require(g.unaccepted == (id.SubtaskID == schemas.PlannerID), "%s was dispatched on the wrong side of the plan's acceptance", id)
	if id.SubtaskID == schemas.ReviewerID {
		require(slices.Equal(g.sources, m.sources(g)), "a reviewer was given a stale integration")
		m.requirePassed(g.integrated, m.owed[g.integrated], "it went to a reviewer")
	}
	for _, subtask := range g.spec.Subtasks {
		for _, dependency := range subtask.DependsOn {
			done := m.of(schemas.WorkID{TaskID: id.TaskID, SubtaskID: dependency}).succeeded
			require(subtask.ID != id.SubtaskID || done, "%s started before %s", id, dependency)
		}
	}
}

// overlap knows the simulation's intents, which are all folders.
func (g *modelGraph) overlap(a, b schemas.SubtaskID) bool {
	if g.intents == nil {
		return false
	}
	of := map[schemas.SubtaskID][]string{}
	for _, entry := range g.intents.Subtasks {
		of[entry.ID] = entry.WriteIntent
	}
	for _, x := range of[a] {
		for _, y := range of[b] {
			if strings.HasPrefix(x+"/", y+"/") || strings.HasPrefix(y+"/", x+"/") {
				return true
			}
		}
	}
	return false
}
