package commands

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The steps of "launch". Its agent runs under the client, which calls these.
const (
	LaunchPlan  = "launch.plan"
	LaunchBegin = "launch.begin"
	LaunchAwait = "launch.await"
	LaunchEnd   = "launch.end"
)

// steps are operations that only a command of ours calls. No door lists them.
func steps() []*Operation {
	return []*Operation{
		reads(LaunchPlan, "Work out a run of an agent.", launchPlan),
		changes(LaunchBegin, "Take an agent out of ERROR or STOPPED.", launchBegin),
		reads(LaunchAwait, "Wait for a reason to run an agent again.", launchAwait),
		changes(LaunchEnd, "Record how a launch ended.", launchEnd),
		reads(SessionView, "Show or type into a session on a worker.", sessionView),
	}
}

func mailOf(s *projections.State, agent schemas.AgentID) api.LaunchMail {
	inbox := s.Bus.Inbox(agent)
	mail := api.LaunchMail{Agent: agent, Stopped: inbox.State != nil && inbox.State.State == schemas.BusStopped}
	if len(inbox.New) > 0 {
		sum := sha256.Sum256(fmt.Append(nil, inbox.New))
		mail.Unread = hex.EncodeToString(sum[:])
	}
	return mail
}

func launchBegin(c *Call, in api.LaunchMail) (api.LaunchMail, error) {
	_, err := c.commitOnce(func(s *projections.State) (decide.Events, error) { return decide.BeginLaunch(s, in.Agent), nil })
	return store.View(c.rt.store, func(s *projections.State) api.LaunchMail { return mailOf(s, in.Agent) }), err
}

// launchAwait returns once the agent is STOPPED, or has other unread mail than
// when its last run began. So a run that reads nothing is not repeated.
func launchAwait(c *Call, last api.LaunchMail) (now api.LaunchMail, err error) {
	var failure error
	err = c.rt.store.Await(c.ctx, store.Bus, func(s *projections.State) bool {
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

// launchEnd records a failure, and fails the work that nobody is left to do. Its
// result has the failure, also one that the caller did not know of.
func launchEnd(c *Call, in api.LaunchEnd) (api.LaunchEnd, error) {
	if in.Failure != nil {
		in.Failure = c.redactError(in.Failure)
		in.Failure.Details = lastBytes(in.Failure.Details, schemas.DetailsBytesMax/2)
	}
	c.distrustEdits()
	alone := !c.rt.launched(in.Agent)
	events, err := c.commitOnce(func(s *projections.State) (decide.Events, error) {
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
		j, _ := c.rt.job(e.Work()) // Unlike the event's error, the record's has the steps that its hint names.
		in.Failure = wording.Failure(cmp.Or(j.Record.LastError, failed.Error))
	}
	err = c.rt.awaitLeft(events)
	if err == nil && in.TaskID != "" && events != nil {
		err = c.rt.awaitHalt(schemas.WorkID{TaskID: in.TaskID})
	}
	return in, err
}

// distrustEdits records that the configuration has changed under a launched agent's hands, if it has.
func (c *Call) distrustEdits() {
	defer c.rt.locks.lock(configLock)()
	if c.rt.configTampered(true) {
		c.detached().recordEvents(decide.Note(schemas.ConfigDistrusted{}))
	}
}
