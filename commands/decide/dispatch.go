package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/pattern"
)

// Order is a dispatch whose executable and directory have been checked.
type Order struct {
	Work schemas.WorkID
	// Spec, if set, replaces the work's.
	Spec            string
	Agent           schemas.AgentRef
	ResolvedCommand string
	Launcher        string
	Directory       string
	// NewWorktree, if set, is the branch of a worktree to make at Directory.
	NewWorktree string
	// NewSession is used if no session can be reused. It is empty for an agent that works from the bus.
	NewSession schemas.SessionID
	// TimeLimit holds unless the work has its own.
	TimeLimit schemas.TimeLimit
	// BesidePair lets a task into a checkout that a terminal pair has.
	BesidePair bool
	// Travels is true if it was checked for a worker, and not for this machine. Dispatch then picks the Worker.
	Travels bool
	Worker  schemas.WorkerID
}

// CheckOrder says why work cannot start now, beside the subtasks in alongside.
func CheckOrder(s *projections.State, order Order, alongside []schemas.SubtaskID) error {
	id, spec := order.Work, order.Spec
	w := s.Work(id)
	if w == nil {
		return notFound(s, "task", id.TaskID)
	}
	if w.Phase == projections.Running {
		return schemas.Errorf(schemas.CodeTaskAlreadyRunning, "%s is already being implemented", id).
			WithHint("wait for it: coordinate-agents task wait %s", id.TaskID).About(id)
	}
	if g := s.Graph(id.TaskID); g != nil && id.IsDuty() {
		if g.Duty(id.Kind()) == nil || w.Phase != projections.Pending || g.Stopped || g.Held() {
			return graphConflict(g, "start the "+string(id.Role())+" of")
		}
		return nil
	} else if g != nil {
		return checkSubtask(s, g, g.Subtask(id.SubtaskID), alongside)
	}
	t := s.Task(id.TaskID)
	if t.Phase != projections.Pending {
		return taskConflict(s, t, "dispatch")
	}
	if strings.TrimSpace(spec+t.Record.Spec) == "" {
		return schemas.Errorf(schemas.CodeInvalidArgument, "%s has no spec, so there is nothing to implement", id).
			WithHint("give one with --spec or --spec-file").About(id)
	}
	if holder := s.CheckoutHolders[t.Checkout]; holder != "" && !t.Isolated {
		return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is being implemented in the checkout, which takes one task at a time", holder).
			WithHint("wait for it (coordinate-agents task wait %s), or create tasks with --worktree", holder).About(id)
	}
	if pair := s.WorkspaceIn(t.Checkout, ""); pair != "" && !t.Isolated && !order.BesidePair {
		return schemas.Errorf(schemas.CodeWorktreeConflict, "the terminal pair %s is at work in the checkout, which takes one task or pair at a time", pair).
			WithHint("close it (coordinate-agents workspace close %s), or create tasks with --worktree; to start beside it all the same, add --share-checkout to \"task dispatch\"", pair).About(id)
	}
	return nil
}

func checkSubtask(s *projections.State, g *projections.Graph, subtask *projections.Subtask, alongside []schemas.SubtaskID) error {
	if g.Stopped || g.Approved() || g.Unaccepted {
		return graphConflict(g, "dispatch in")
	}
	running := append(g.InPhase(projections.Running), alongside...)
	unmet := func(id schemas.SubtaskID) bool { return g.Subtask(id).Phase != projections.Succeeded }
	if subtask.Phase != projections.Pending || slices.ContainsFunc(subtask.DependsOn, unmet) {
		standing := g.Standing()
		next := cmp.Or(s.NextForSubtask(subtask, standing), standing.Next)
		err := conflict(subtask.ID, wording.Command(next), "cannot dispatch %s: it is %s", subtask.ID, standing.Schedule.States[subtask.ID.SubtaskID])
		if reason := wording.SubtaskState(s, standing.Schedule, subtask); reason != "" {
			err.Message += " (" + reason + ")"
		}
		return err
	}
	wait := wording.Command(schemas.ActionGraphWait.On(g.WorkID("")))
	if len(running) >= g.MaxConcurrency {
		return conflict(subtask.ID, wait, "cannot dispatch %s: all %d slots are taken by %s", subtask.ID, g.MaxConcurrency, wording.List(running))
	}
	if clash := pattern.NewProver(g.IntentMap).Conflict(subtask.ID.SubtaskID, running); clash != nil {
		return schemas.Errorf(schemas.CodeWriteIntent, "cannot dispatch %s: %s", subtask.ID, wording.ConflictReason(clash)).
			WithNext("%s", wait).About(subtask.ID)
	}
	return nil
}

// Dispatch opens an assignment for each order that can start, and says why not
// for the others. All orders are for one task or graph.
func Dispatch(s *projections.State, orders []Order) (Events, map[schemas.WorkID]error) {
	var events Events
	var chosen []schemas.SubtaskID
	refusals := map[schemas.WorkID]error{}
	placer := NewPlacer(s)
	for _, order := range orders {
		err := CheckOrder(s, order, chosen)
		if w := s.Work(order.Work); err == nil && w.Record.Implementer != order.Agent.ID {
			err = conflict(w.ID, "the same command again", "%s was given to %s meanwhile", w.ID, w.Record.Implementer)
		}
		if w := s.Worktree(order.Work); err == nil && order.NewWorktree == "" && w.Path != "" && w.State != projections.WorktreePresent {
			err = WorktreeRemoved(order.Work)
		}
		if err == nil {
			err = placer.place(&order)
		}
		if err != nil {
			refusals[order.Work] = err
			continue
		}
		events, chosen = append(events, assign(s, order)...), append(chosen, order.Work.SubtaskID)
	}
	return events, refusals
}

func assign(s *projections.State, order Order) Events {
	w := s.Work(order.Work)
	reused := Reusable(s, order.Agent.ID, order.Launcher, order.Directory, w.Record.SessionID)
	// In a new worktree it would sit in a folder that is gone.
	if order.NewWorktree != "" || w.Fresh || order.Travels {
		reused = ""
	}
	dispatched := On(w.ID, schemas.WorkDispatched{
		Round: w.Record.Round, Spec: order.Spec, Agent: order.Agent, ResolvedCommand: order.ResolvedCommand,
		Directory: order.Directory, Reused: reused != "", TimeLimit: cmp.Or(w.Record.TimeLimit, order.TimeLimit), Worker: order.Worker,
	})
	dispatched.SessionID, dispatched.AgentID, dispatched.Role = cmp.Or(reused, order.NewSession), order.Agent.ID, w.ID.Role()
	events := Events{dispatched}
	if reused == "" && !s.InCheckout(w.ID) {
		events = append(events, CloseSessionsIn(s, order.Directory, "another session takes over the worktree")...)
	}
	if order.NewWorktree != "" {
		events = append(events, On(w.ID, schemas.WorktreeRequested{Path: order.Directory, Branch: order.NewWorktree}))
	}
	return events
}

// Reusable returns a session of the same agent, executable and directory that
// has no assignment: preferred if it is one, else the newest, else "". One that
// still asks a question about other work is passed over. Each duty has a directory
// of its own, so a session never changes its role.
func Reusable(s *projections.State, agent schemas.AgentID, launcher, dir string, preferred schemas.SessionID) (found schemas.SessionID) {
	for _, session := range s.SessionsIn(dir) {
		record := session.Record
		if !session.Usable() || record.State == schemas.SessionStarting || record.Agent != agent || session.Launcher != launcher ||
			record.WorkspaceID != "" || s.AssignmentOf(record.ID) != nil || (record.NeedsInput && record.TaskID != "" && record.ID != preferred) {
			continue
		}
		found = record.ID
		if found == preferred {
			break
		}
	}
	return found
}

// Handover is how a prepared assignment reaches its agent.
type Handover struct {
	Prepared schemas.WorkPrepared
	// Session is set when a new one has to be started.
	Session *schemas.SessionRequested
	// Input is set when something has to be typed.
	Input *schemas.SessionInputQueued
}

// HandOver records that an assignment's directory is ready, and the intent to
// reach its agent. It changes nothing if the assignment has ended meanwhile.
func HandOver(s *projections.State, id schemas.WorkID, assignment uint64, h Handover) Events {
	w := s.Work(id)
	if !w.Holds(assignment) || (h.Session == nil && w.Attempt.Venue != projections.OnBus && !s.Session(w.Attempt.Session).Usable()) {
		return nil
	}
	if w.Attempt.Venue == projections.OnWorker && !s.Workers[w.Record.Dispatch.Worker].Present() {
		return Events{On(id, schemas.WorkWithdrawn{Reason: "its worker left before it was given the work"})}
	}
	events := Events{OnWork(w, h.Prepared)}
	if h.Session != nil {
		events = append(events, OnWork(w, *h.Session))
	}
	if h.Input != nil {
		events = append(events, OnWork(w, *h.Input))
	}
	return events
}

// Fail ends an assignment without a report, if it is still open.
func Fail(s *projections.State, id schemas.WorkID, assignment uint64, failure *schemas.Error, left schemas.WorkLeft) Events {
	w := s.Work(id)
	if !w.Holds(assignment) {
		return nil
	}
	kept := about(id, failure)
	kept.Agent = w.Record.Implementer
	if w.Attempt.Prepared {
		kept.SessionID = w.Attempt.Session
	}
	return append(Events{OnWork(w, schemas.WorkFailed{Error: kept})}, Leave(w, left)...)
}

// Leave records what an agent left behind, unless that is already known.
func Leave(w *projections.Work, left schemas.WorkLeft) Events {
	if left.Commit == w.Left.Commit && maps.Equal(left.Changes.Stamps, w.Left.Changes.Stamps) {
		return nil
	}
	return Events{On(w.ID, left)}
}

// Withdraw takes back an assignment that provably never reached its agent.
func Withdraw(w *projections.Work) Events {
	return Events{OnWork(w, schemas.WorkWithdrawn{Reason: "the daemon stopped before the agent was given the work"})}
}

// WorktreeRemoved refuses a dispatch that has met the removal of its worktree.
func WorktreeRemoved(id schemas.WorkID) error {
	return schemas.Errorf(schemas.CodeTaskStateConflict, "the worktree of %s was removed meanwhile", id).
		Because(schemas.Cause{Kind: schemas.CauseChangedMeanwhile}).About(id)
}
