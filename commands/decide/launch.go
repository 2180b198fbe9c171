package decide

import (
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// CheckLaunch says why an agent may not be launched for a task.
func CheckLaunch(t *projections.Task, agent schemas.AgentID) error {
	if t.Record.Implementer == agent && t.Attempt != nil && t.Attempt.Venue != projections.OnBus {
		return schemas.Errorf(schemas.CodeTaskAlreadyRunning, "%s is already implementing %s in a session", agent, t.ID).
			WithHint("watch it there: coordinate-agents session attach %s", t.ID).About(t.ID)
	}
	return nil
}

// BeginLaunch lifts the states that would end a launch at once.
func BeginLaunch(s *projections.State, agent schemas.AgentID) Events {
	if last := s.Bus.Inbox(agent).State; last == nil || last.State != schemas.BusError && last.State != schemas.BusStopped {
		return nil
	}
	return Events{OnMessage("", agent, schemas.AgentStateSet{State: schemas.BusIdle, Details: "launched again"})}
}

// OwnError is the error of an agent that is in ERROR, or else nil.
func OwnError(s *projections.State, agent schemas.AgentID) error {
	if last := s.Bus.Inbox(agent).State; last != nil && last.State == schemas.BusError {
		return inError(last)
	}
	return nil
}

// EndLaunch records a launch's failure, if it has one. If the agent runs in no other
// launch, the assignments that it leaves open fail too, however it ended.
func EndLaunch(s *projections.State, end api.LaunchEnd, alone bool) (events Events) {
	failure := end.Failure
	if failure == nil {
		failure = schemas.Errorf(schemas.CodeAgentNoReport, "the launch of %s ended without an accepted report", end.Agent)
	}
	for _, w := range s.OnBus() {
		if alone && w.Record.Implementer == end.Agent {
			events = append(events, Fail(s, w.ID, w.Attempt.Sequence, failure, w.Left)...)
		}
	}
	if end.Failure == nil {
		return events
	}
	details := strings.TrimSpace(string(failure.Code) + ": " + failure.Message + "\n" + failure.Details)
	state := OnMessage("", end.Agent, schemas.AgentStateSet{State: schemas.BusError, Details: details})
	if t := s.Task(end.TaskID); t != nil && !t.Approved {
		if !slices.ContainsFunc(events, func(e schemas.Event) bool { return e.TaskID == end.TaskID }) {
			failed, _ := FailTask(s, t, failure) // It refuses only what is approved.
			events = append(events, failed...)
		}
		if t.Record.Implementer == end.Agent {
			state.TaskID = end.TaskID
		}
	}
	return append(events, state)
}
