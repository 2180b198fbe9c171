package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Observation is what a host says of its live session.
type Observation struct {
	schemas.SessionStarted
	schemas.SessionStateChanged
	Deliveries []schemas.Delivery
	// Opened is the last sequence that an earlier daemon wrote. An input from before
	// then that the host does not know never reached it.
	Opened uint64
}

// Observe records what is new in a host's word.
func Observe(s *projections.State, id schemas.SessionID, seen Observation) Events {
	session := s.Session(id)
	if !session.Record.State.Live() || !seen.State.Live() {
		return nil
	}
	var events Events
	record := session.Record
	if record.State == schemas.SessionStarting {
		events, record.State = append(events, OnSession(session, seen.SessionStarted)), schemas.SessionRunning
	}
	if seen.State == schemas.SessionStarting {
		seen.State = schemas.SessionRunning
	}
	unreported := seen.TurnEnded && s.AssignmentOf(id) != nil
	if !unreported {
		seen.LastWords = ""
	}
	asksAnew := seen.NeedsInput != record.NeedsInput || seen.Question != record.Question || seen.Asked != session.Asked
	if asksAnew || seen.State != record.State || seen.TurnEnded != record.TurnEnded || seen.AtPrompt != session.AtPrompt {
		e := OnSession(session, seen.SessionStateChanged)
		if seen.NeedsInput == record.NeedsInput && !unreported {
			e.TaskID, e.SubtaskID = "", "" // the turns of busy and idle are no part of a task's history
		}
		events = append(events, e)
	}
	for _, input := range session.Queued {
		events = append(events, settleInput(s, session, input, seen)...)
	}
	return events
}

func settleInput(s *projections.State, session *projections.Session, input projections.QueuedInput, seen Observation) Events {
	i := slices.IndexFunc(seen.Deliveries, func(d schemas.Delivery) bool { return d.ID == input.ID })
	switch {
	case i >= 0 && seen.Deliveries[i].State != schemas.DeliveryQueued:
		return SettleInput(s, session.Record.ID, seen.Deliveries[i])
	case i < 0 && input.Sequence <= seen.Opened:
		lost := schemas.Delivery{ID: input.ID, State: schemas.DeliveryFailed, Reason: "the daemon stopped before the input reached the session"}
		events := Events{OnSession(session, schemas.SessionInputSettled{Delivery: lost})}
		if w := promptedWork(s, session, input); w != nil {
			return append(events, Withdraw(w)...)
		}
		return events
	default:
		return nil
	}
}

// SettleInput records the fate of an input. Work whose prompt could not be
// delivered fails, since its agent does not know of it.
func SettleInput(s *projections.State, id schemas.SessionID, delivery schemas.Delivery) Events {
	session := s.Session(id)
	i := slices.IndexFunc(session.Queued, func(q projections.QueuedInput) bool { return q.ID == delivery.ID })
	if i < 0 {
		return nil
	}
	events := Events{OnSession(session, schemas.SessionInputSettled{Delivery: delivery})}
	if w := promptedWork(s, session, session.Queued[i]); w != nil && delivery.State == schemas.DeliveryFailed {
		failure := schemas.Errorf(schemas.CodeSessionWriteFailed, "the assignment could not be typed into the agent's terminal: %s", delivery.Reason)
		events = append(events, Fail(s, w.ID, w.Attempt.Sequence, failure, w.Left)...)
		events = append(events, RequestClose(session, "its assignment was not delivered")...)
	}
	return events
}

// PromptID is the ID of the input that hands over an assignment.
func PromptID(assignment uint64) string { return fmt.Sprintf("prompt-%d", assignment) }

// promptedWork returns the open assignment that input hands over, or nil.
func promptedWork(s *projections.State, session *projections.Session, input projections.QueuedInput) *projections.Work {
	if w := s.AssignmentOf(session.Record.ID); w != nil && input.ID == PromptID(w.Attempt.Sequence) {
		return w
	}
	return nil
}

// Ending is how a session ended.
type Ending struct {
	schemas.SessionEnded
	// Closed: on request. Lost: its host died. NeverStarted: before the agent ran.
	Closed, Lost, NeverStarted bool
	// StartError is why the agent could not be started.
	StartError *schemas.Error
	NeedsLogin bool
	LastOutput string
	// Refusal is why its last report was refused, if one was.
	Refusal    string
	Deliveries []schemas.Delivery
	Left       schemas.WorkLeft
	// Successor, if set, is a session that could be started in its place, for an attempt that began after Opened.
	Successor schemas.SessionID
	Opened    uint64
}

// EndSession records a session's end. Work that it had in hand fails at once,
// and is never started again unasked.
func EndSession(s *projections.State, id schemas.SessionID, end Ending) Events {
	session := s.Session(id)
	if !session.Record.State.Live() {
		return nil
	}
	var events Events
	w := s.AssignmentOf(id)
	untold := w != nil && w.Record.Dispatch.ReusedSession && !w.Attempt.Prepared
	for _, input := range session.Queued {
		delivery := schemas.Delivery{ID: input.ID, State: schemas.DeliveryFailed, Reason: "the session ended"}
		if slices.ContainsFunc(end.Deliveries, func(d schemas.Delivery) bool { return d.ID == input.ID && d.State == schemas.DeliveryDelivered }) {
			delivery = schemas.Delivery{ID: input.ID, State: schemas.DeliveryDelivered}
		}
		events = append(events, OnSession(session, schemas.SessionInputSettled{Delivery: delivery}))
		if promptedWork(s, session, input) != nil && w.Record.Dispatch.ReusedSession {
			untold = delivery.State == schemas.DeliveryFailed
		}
	}
	events = append(events, OnSession(session, end.SessionEnded))
	// An agent that does one assignment and exits may still be winding down when the next is sent.
	woundDown := untold && !end.Closed && !session.Closing && end.ExitCode != nil && *end.ExitCode == 0
	switch {
	case w == nil:
		if halted := s.Work(session.WorkID()); session.Close.MidRound && halted != nil && halted.Record.SessionID == id && halted.Phase != projections.Running {
			return append(events, Leave(halted, end.Left)...)
		}
		return events
	case woundDown && end.Successor != "" && w.Attempt.Sequence > end.Opened:
		rerouted := OnWork(w, schemas.WorkRerouted{})
		rerouted.SessionID = end.Successor
		return append(events, rerouted)
	case woundDown, end.NeverStarted && end.StartError == nil && session.Record.State == schemas.SessionStarting:
		return append(events, Withdraw(w)...)
	default:
		return append(events, Fail(s, w.ID, w.Attempt.Sequence, end.failure(session), end.Left)...)
	}
}

func (end Ending) failure(session *projections.Session) *schemas.Error {
	agent := session.Record.Agent
	var err *schemas.Error
	switch {
	case end.StartError != nil:
		return end.StartError
	case end.Lost:
		err = schemas.Errorf(schemas.CodeAgentNoReport, "%s was interrupted: its session was lost before it reported", agent).At(schemas.StageInterrupted)
	case end.Closed || session.Closing:
		err = schemas.Errorf(schemas.CodeAgentNoReport, "the session of %s was closed before it reported", agent)
	case end.Signal != nil:
		err = schemas.Errorf(schemas.CodeAgentExitNonzero, "%s was interrupted: signal %d killed it before it reported", agent, *end.Signal).At(schemas.StageInterrupted)
	case end.NeedsLogin:
		err = schemas.Errorf(schemas.CodeAuthRequired, "%s is not logged in%s", agent, lastWords(end.LastOutput)).
			Because(schemas.Cause{Kind: schemas.CauseNotLoggedIn, Program: session.Record.Command})
	case end.ExitCode != nil && *end.ExitCode != 0:
		err = schemas.Errorf(schemas.CodeAgentExitNonzero, "%s exited with code %d before it reported%s", agent, *end.ExitCode, lastWords(end.LastOutput))
	default:
		err = schemas.Errorf(schemas.CodeAgentNoReport, "%s exited without an accepted report%s", agent, lastWords(end.LastOutput))
	}
	if end.Refusal != "" {
		err.Message += "; its last report was refused: " + end.Refusal
	}
	err.Details, err.ExitCode, err.Signal = end.LastOutput, end.ExitCode, end.Signal
	err.Adapter, err.Command, err.ResolvedCommand = session.Record.Adapter, session.Record.Command, session.Record.ResolvedCommand
	return err
}

// lastWords quotes the last line of output, which usually says why an agent ended.
func lastWords(output string) string {
	output = strings.TrimSuffix(strings.TrimSpace(output), "\n>") // A bare prompt says nothing.
	line := []rune(strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:]))
	// A hint is the tail of a refusal of ours, and makes no sense without it.
	if len(line) == 0 || strings.HasPrefix(string(line), "Hint: ") {
		return ""
	}
	return ": " + string(line[:min(len(line), 200)])
}

// FailToStartSession ends a session whose agent could not be started, and fails its work.
func FailToStartSession(s *projections.State, id schemas.SessionID, failure *schemas.Error) Events {
	end := Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionFailed, Error: failure.Message}, StartError: failure}
	if w := s.Work(s.Session(id).WorkID()); w != nil {
		end.Left = w.Left
	}
	return EndSession(s, id, end)
}

// ReportTokens records what is new in a conversation's total, for the work that the session was last given.
func ReportTokens(s *projections.State, session *projections.Session, conversation string, total schemas.Tokens) Events {
	last := cmp.Or(s.Tokens.Get(conversation), &schemas.Tokens{})
	added := schemas.Tokens{Input: total.Input - last.Input, CachedInput: max(0, total.CachedInput-last.CachedInput), Output: total.Output - last.Output}
	if added.Input < 0 || added.Output < 0 || added.Input+added.Output == 0 {
		return nil
	}
	return Events{OnSession(session, schemas.TokensReported{Conversation: conversation, Total: total, Added: added})}
}
