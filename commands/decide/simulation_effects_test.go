package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// This file stands in for package commands' effects: Git, hosts and agents. Each
// effect is cut at its appends, so that anything may happen in between.

func (w *world) finishEffect() {
	keys := slices.SortedFunc(maps.Keys(w.effects), func(a, b schemas.WorkID) int { return strings.Compare(a.String(), b.String()) })
	if key := pick(w, keys); w.effects[key] != nil {
		effect := w.effects[key]
		delete(w.effects, key)
		effect()
	}
}

func (w *world) later(about schemas.WorkID, do func()) {
	w.jobs = append(w.jobs, job{about: about, do: do})
}

func (j job) waits() bool { return j.ready != nil && !j.ready() }

// finishJob takes one job a step further, and reports whether any could be.
func (w *world) finishJob() bool {
	for _, i := range w.Perm(len(w.jobs)) {
		if j := w.jobs[i]; !j.waits() {
			w.jobs = slices.Delete(w.jobs, i, i+1)
			j.do()
			return true
		}
	}
	return false
}

func (w *world) dispatchAll(byPerson bool, g *projections.Graph, subtasks []schemas.SubtaskID) {
	var ids []schemas.WorkID
	for _, id := range subtasks {
		ids = append(ids, g.WorkID(id))
	}
	w.dispatch(byPerson, ids...)
}

func (w *world) dispatch(byPerson bool, ids ...schemas.WorkID) {
	var orders []decide.Order
	for _, id := range ids {
		if err := decide.CheckDispatch(w.state, id, "", nil); err != nil {
			w.checkRefusal(err)
			continue
		}
		work := w.state.Work(id)
		order := decide.Order{
			Work: id, Agent: schemas.AgentRef{ID: work.Record.Implementer}, Directory: "/repo",
			NewSession: schemas.SessionID(fmt.Sprintf("session_%032x", w.next())),
		}
		if order.Agent.ID == onBus {
			order.NewSession = ""
		}
		if !w.state.InCheckout(id) {
			order.Directory = "/worktrees/" + id.String()
			if work.Worktree.State != projections.WorktreePresent {
				order.NewWorktree = id.String()
			}
		}
		if w.effects[id] == nil {
			orders = append(orders, order)
		}
	}
	events, refusals := decide.Dispatch(w.state, orders)
	for _, err := range refusals {
		w.checkRefusal(err)
	}
	for _, e := range w.commit(byPerson, events) {
		if _, ok := e.Data.(schemas.WorkDispatched); ok {
			w.joined[e.TaskID] = true
			w.effects[e.Work()] = func() { w.setUp(e.Work(), e.Sequence) }
		}
	}
}

// setUp runs the project's set-up command in a worktree that is being made.
func (w *world) setUp(id schemas.WorkID, assignment uint64) {
	if w.config.Worktrees.Setup == nil || !w.state.Work(id).Holds(assignment) || w.state.Worktree(id).State != projections.WorktreeCreating {
		w.prepare(id, assignment, w.mishap(4))
		return
	}
	w.commit(false, decide.Events{decide.On(id, schemas.WorktreeSetupStarted{Command: w.config.Worktrees.Setup})})
	w.effects[id] = func() {
		result := w.execute(schemas.SetupName, 8)
		w.commit(false, decide.Events{decide.On(id, schemas.WorktreeSetupEnded{CheckResult: result})})
		w.effects[id] = func() { w.prepare(id, assignment, !result.Passed) }
	}
}

func (w *world) prepare(id schemas.WorkID, assignment uint64, failed bool) {
	if worktree := w.state.Worktree(id); worktree != nil && worktree.State == projections.WorktreeCreating {
		outcome := map[bool]schemas.Payload{true: schemas.WorktreeAbandoned{}, false: schemas.WorktreeCreated{}}[failed]
		w.commit(false, decide.Events{decide.On(id, outcome)})
	}
	work := w.state.Work(id)
	if failed || !work.Holds(assignment) {
		w.commit(false, decide.Fail(w.state, id, assignment, schemas.Errorf(schemas.CodeGitFailed, "no"), schemas.WorkLeft{}))
		return
	}
	if w.mergesDependencies(id) && w.mishap(2*w.flakiness) {
		w.commit(false, decide.Fail(w.state, id, assignment, schemas.Errorf(schemas.CodeIntegrationConflict, "no"), schemas.WorkLeft{}))
		return
	}
	session, round := work.Assignment.Session, work.Record.Round
	handover := decide.Handover{Prepared: schemas.WorkPrepared{StartCommit: "start", BaseCommit: "base"}}
	if work.Assignment.OnBus() {
		w.commit(false, decide.HandOver(w.state, id, assignment, handover))
		return
	}
	if work.Record.Dispatch.ReusedSession {
		handover.Input = &schemas.SessionInputQueued{ID: decide.PromptID(assignment), Prompt: true}
	} else {
		handover.Session = &schemas.SessionRequested{Cwd: work.Directory}
	}
	if w.commit(false, decide.HandOver(w.state, id, assignment, handover)) == nil {
		return
	}
	w.effects[id] = func() {
		if handover.Session != nil {
			w.hosts[session] = &host{alive: true}
		}
		h := w.hosts[session]
		h.alive = h.alive && (handover.Input == nil || !w.mishap(30))
		switch {
		case !h.alive:
			w.end(session)
			return
		case handover.Input != nil && w.mishap(10):
			h.deliveries = append(h.deliveries, schemas.Delivery{ID: handover.Input.ID, State: schemas.DeliveryFailed})
		default:
			h.knows, h.turnEnded = assignment, false
			if handover.Input != nil {
				h.deliveries = append(h.deliveries, schemas.Delivery{ID: handover.Input.ID, State: schemas.DeliveryDelivered})
			}
			w.model.tell(id, round)
		}
		w.effects[id] = func() { w.observe(session, nil) }
	}
}

func (w *world) mergesDependencies(id schemas.WorkID) bool {
	g := w.state.Graphs[id.TaskID]
	return g != nil && g.BaseMode == schemas.BaseDependencies && !id.SubtaskID.IsDuty() && len(g.Subtask(id.SubtaskID).DependsOn) > 0
}

func (w *world) observe(id schemas.SessionID, orphans []string) {
	if h := w.hosts[id]; h.alive {
		state := schemas.SessionStateChanged{State: schemas.SessionRunning, TurnEnded: h.turnEnded, AtPrompt: h.turnEnded}
		if h.turnEnded || w.chance(3) {
			state.State = schemas.SessionIdle
		}
		w.commit(false, decide.Observe(w.state, id, decide.Observation{SessionStateChanged: state, Deliveries: h.deliveries, Orphans: orphans}))
	}
}

func (w *world) agentActs() {
	if id := pick(w, w.state.LiveSessions); id != "" {
		w.act(id)
	}
}

// act lets a session's agent, or its host, do something.
func (w *world) act(id schemas.SessionID) {
	session, h := w.state.Sessions[id], w.hosts[id]
	if h == nil || w.effects[session.WorkID()] != nil {
		return
	}
	work, err := decide.Assignment(w.state, id, 0)
	switch {
	case !h.alive || session.Closing || w.mishap(3):
		w.end(id)
	case err != nil || !work.Holds(h.knows):
		// A report that comes late, or for another round, counts for nothing.
		late := decide.Complete(w.state, session.WorkID(), h.knows, decide.Confirmed{Commit: "late"})
		require(late == nil, "a late report was accepted")
		w.observe(id, nil)
		w.commit(false, decide.TrimSessions(w.state, 2))
	case w.mishap(15), h.turnEnded && w.mishap(85):
		h.turnEnded = true
		w.observe(id, nil)
	case w.mishap(3):
		w.commit(false, decide.Fail(w.state, work.ID, h.knows, schemas.Errorf(schemas.CodeAgentGaveUp, "no"), schemas.WorkLeft{}))
	case w.mishap(2):
		w.commit(false, decide.TimeOut(w.state, work.ID, h.knows))
	case work.ID.SubtaskID == schemas.PlannerID:
		w.propose(work.ID, h.knows)
	case work.ID.SubtaskID == schemas.ReviewerID:
		w.giveVerdict(work.ID, h.knows)
	case w.chance(50):
		w.commit(false, decide.Events{decide.OnWork(work, schemas.CommitRequested{})})
		assignment := h.knows
		w.effects[work.ID] = func() { w.report(work.ID, assignment) }
	default:
		w.report(work.ID, h.knows)
	}
	if w.chance(20) {
		h.tokens.Input, h.tokens.Output = h.tokens.Input+w.Int64N(2), h.tokens.Output+w.Int64N(2)
		w.commit(false, decide.ReportTokens(w.state, session, string(id), h.tokens))
	}
}

func (w *world) report(id schemas.WorkID, assignment uint64) {
	work := w.state.Work(id)
	if work.Holds(assignment) && work.Assignment.Committing != nil && w.mishap(15) {
		w.commit(false, decide.Events{decide.OnWork(work, schemas.CommitRefused{Error: schemas.Errorf(schemas.CodeGitFailed, "no")})})
		return
	}
	report := decide.Confirmed{Commit: w.newCommit("commit"), Checks: w.config.Checks}
	if w.mishap(15) {
		report.Written = []string{"elsewhere/file"}
	}
	w.model.confirmed[report.Commit] = assignment
	for _, e := range w.commit(false, decide.Complete(w.state, id, assignment, report)) {
		switch d := e.Data.(type) {
		case schemas.ImplementationDone:
			if d.Checks != nil {
				w.startChecks(id.TaskID)
			}
		case schemas.IntegrationResolved:
			w.attemptIntegration(w.state.Graphs[id.TaskID], false)
		}
	}
}

func (w *world) end(id schemas.SessionID) {
	end := decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionFailed}, Lost: w.chance(35)}
	if h := w.hosts[id]; h != nil {
		h.alive, end.Deliveries = false, h.deliveries
	} else {
		end.Lost, end.NeverStarted = true, true
	}
	if w.chance(30) {
		end.Left.Commit = "unreported"
	}
	if !end.Lost && w.chance(70) {
		end.ExitCode, end.Successor = new(0), pick(w, []schemas.SessionID{"", schemas.SessionID(fmt.Sprintf("session_%032x", w.next()))})
	}
	if w.settling {
		end.Successor = ""
	}
	for _, e := range w.commit(false, decide.EndSession(w.state, id, end)) {
		if _, rerouted := e.Data.(schemas.WorkRerouted); rerouted {
			assignment := w.state.Work(e.Work()).Assignment.Sequence
			w.effects[e.Work()] = func() { w.setUp(e.Work(), assignment) }
		}
	}
	require(w.state.AssignmentOf(id) == nil, "work goes on in a session that has ended")
}

func (w *world) removeWorktree(id schemas.WorkID) {
	if w.effects[id] != nil || w.ask(decide.RemoveWorktree(w.state, id, "saved"), nil) == nil {
		return
	}
	w.effects[id] = func() { w.finishRemoval(id) }
}

func (w *world) finishRemoval(id schemas.WorkID) {
	outcome := pick(w, []schemas.Payload{schemas.WorktreeRemoved{}, schemas.WorktreeRemoved{SavedRef: "saved"}, schemas.WorktreeKept{}})
	w.commit(false, decide.Events{decide.On(id, outcome)})
	if !w.settling && w.IntN(4) == 0 {
		w.ask(decide.DropSavedWork(w.state, []string{"saved"}), nil)
	}
}

// crash loses every effect under way and some agents, and then settles as a new daemon does.
func (w *world) crash() {
	w.crashes++
	w.settling = true
	defer func() { w.settling = false }()
	clear(w.effects)
	clear(w.steps)
	clear(w.joined)
	clear(w.deadlines)
	w.jobs, w.landing = nil, false
	open := w.state.OpenIntents()
	w.commit(false, decide.AfterRestart(w.state))
	for _, dir := range open.CheckDirs {
		w.commit(false, decide.EndChecks(w.state, dir, decide.Checked{Interrupted: true}))
	}
	for _, id := range open.Landings {
		w.settleLanding(id)
	}
	for _, id := range open.Commits {
		w.report(id, w.state.Work(id).Assignment.Sequence)
	}
	for _, session := range open.Sessions {
		var orphans []string
		for _, input := range session.Queued {
			orphans = append(orphans, input.ID)
		}
		if h := w.hosts[session.Record.ID]; h == nil || !h.alive || w.chance(15) {
			w.end(session.Record.ID)
		} else {
			w.observe(session.Record.ID, orphans)
		}
	}
	for _, id := range open.Worktrees {
		if w.state.Worktree(id).State == projections.WorktreeRemoving {
			w.finishRemoval(id)
		} else {
			w.commit(false, decide.Events{decide.On(id, schemas.WorktreeAbandoned{})})
		}
	}
	for _, id := range open.Unchecked {
		w.startChecks(id)
	}
	for _, id := range open.Workspaces {
		w.commit(false, decide.SettleWorkspace(w.state, w.state.Workspaces[id], ""))
	}
	for _, id := range open.Graphs {
		w.watchDeadline(w.state.Graphs[id])
	}
	open = w.state.OpenIntents()
	require(open.Commits == nil && open.Worktrees == nil && open.CheckDirs == nil && open.Landings == nil && len(open.Workspaces) == 0, "intents are open after settling: %+v", open)
	// A resolver's commit, settled just now, has set an integration going.
	require(decide.AfterRestart(w.state) == nil || len(w.effects) > 0, "a second restart has something to settle")
	for work := range w.state.AllWork() {
		if a := work.Assignment; a != nil && !a.OnBus() {
			require(w.hosts[a.Session] != nil && w.hosts[a.Session].knows == a.Sequence, "%s is running, and no agent knows of it", work.ID)
		}
	}
}
