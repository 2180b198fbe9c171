// Package launch is the daemon's side of "launch" and "quickstart", which run agents in the user's own terminals.
package launch

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The steps of "launch". Its agent runs under the client, which calls these.
const (
	PlanStep  = "launch.plan"
	BeginStep = "launch.begin"
	AwaitStep = "launch.await"
	EndStep   = "launch.end"
)

func mailOf(s *projections.State, agent schemas.AgentID) api.LaunchMail {
	inbox := s.Bus.Inbox(agent)
	mail := api.LaunchMail{Agent: agent, Stopped: inbox.State != nil && inbox.State.State == schemas.BusStopped}
	if len(inbox.New) > 0 {
		mail.Unread = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, inbox.New)))
	}
	return mail
}

// Begin records that an agent is launched, and returns how its inbox stands.
func Begin(c *call.Call, in api.LaunchMail) (api.LaunchMail, error) {
	_, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) { return decide.BeginLaunch(s, in.Agent), nil })
	return store.View(c.Store, func(s *projections.State) api.LaunchMail { return mailOf(s, in.Agent) }), err
}

// Await returns once the agent is STOPPED, or has other unread mail than
// when its last run began. So a run that reads nothing is not repeated.
func Await(c *call.Call, last api.LaunchMail) (now api.LaunchMail, err error) {
	var failure error
	err = c.Store.Await(c.Ctx, store.Bus, func(s *projections.State) bool {
		now, failure = mailOf(s, last.Agent), decide.OwnError(s, last.Agent)
		if now.Unread == "" {
			last.Unread = ""
		}
		return failure != nil || now.Stopped || now.Unread != last.Unread
	})
	return now, cmp.Or(failure, err)
}

// failsWithLaunch reports whether a task shares the failure of an agent that was launched
// for it. Verified work, work in other hands, a stop and another's failure all stand.
func failsWithLaunch(t *projections.Task, agent schemas.AgentID, alone bool) bool {
	own := t.Record.Implementer == agent
	switch t.Phase {
	case projections.Pending:
		return own || !t.Rework
	case projections.Running:
		return own && alone && t.Attempt.Venue == projections.OnBus
	default:
		return own && t.Phase == projections.Failed
	}
}

// End records a failure, and fails the work that nobody is left to do. Its
// result has the failure, also one that the caller did not know of.
func End(c *call.Call, in api.LaunchEnd) (api.LaunchEnd, error) {
	if in.Failure != nil {
		in.Failure = c.RedactError(in.Failure)
		in.Failure.Details = call.LastBytes(in.Failure.Details, schemas.DetailsBytesMax/2)
	}
	config.DistrustEdits(c)
	alone := !c.IsLaunched(in.Agent)
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) {
		end := in
		if t := s.Task(in.TaskID); t != nil && !failsWithLaunch(t, in.Agent, alone) {
			end.TaskID = ""
		}
		return decide.EndLaunch(s, end, alone), nil
	})
	if err != nil {
		return in, err
	}
	if e, failed, found := decide.Find[schemas.WorkFailed](events); found && in.Failure == nil {
		w, _ := c.WorkCopy(e.Work()) // Unlike the event's error, the record's has the steps that its hint names.
		in.Failure = wording.Failure(cmp.Or(w.Record.LastError, failed.Error))
	}
	err = c.AwaitLeft(events)
	if err == nil && in.TaskID != "" && events != nil {
		err = c.AwaitHalt(schemas.WorkID{TaskID: in.TaskID})
	}
	return in, err
}
