// Package bus holds the operations of the message bus: sending, claiming and completing messages, and agent states.
package bus

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	busWaitDefault = 2 * time.Hour
	leaseDefault   = 4 * time.Hour
	busSpanMax     = 365 * 24 * time.Hour
	// listedBodyBytesMax keeps a list of long messages small.
	listedBodyBytesMax = 2 << 10
	cleanWord          = "DELETE_AGENT_BUS"
)

// span reads a flag that gives a time in some unit.
func span(flag string, value *float64, unit, byDefault time.Duration) (time.Duration, error) {
	if value == nil {
		return byDefault, nil
	}
	if *value < 0 || *value > float64(busSpanMax/unit) {
		return 0, call.Invalid("%s must be from 0 to %d, not %v", flag, busSpanMax/unit, *value)
	}
	return time.Duration(*value * float64(unit)), nil
}

// Init writes the project's configuration if there is none.
func Init(c *call.Call, _ api.None) (api.BusInitResult, error) {
	_, err := config.EditProject(c, func(*schemas.ProjectConfig) error { return nil })
	return api.BusInitResult{Success: true, Bus: c.Repo.BusDir()}, err
}

// Wait claims an inbox's oldest message as soon as there is one.
func Wait(c *call.Call, in api.BusWaitInput) (api.MessageResult, error) {
	var id schemas.MessageID
	events, err := c.Once(func() (events decide.Events, err error) {
		id, events, err = claimNext(c, in)
		return events, err
	})
	if err != nil {
		return api.MessageResult{}, err
	}
	claim, _, _ := decide.Find[schemas.MessageClaimed](events)
	return messageResult(c, cmp.Or(claim.MessageID, id))
}

// claimNext waits for a message, and claims it unless the caller only peeks.
func claimNext(c *call.Call, in api.BusWaitInput) (schemas.MessageID, decide.Events, error) {
	limit, limitErr := span("--timeout-minutes", in.TimeoutMinutes, time.Minute, busWaitDefault)
	term, termErr := span("--lease-seconds", in.LeaseSeconds, time.Second, leaseDefault)
	p, err := config.ProjectWith(c, in.Agent)
	if err := cmp.Or(limitErr, termErr, err); err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithTimeout(c.Ctx, limit)
	defer cancel()
	defer context.AfterFunc(c.Client, cancel)()
	agent, _ := p.Agent(in.Agent)
	since := c.Store.Sequence()
	for {
		var next schemas.MessageID
		var failure error
		err := c.Store.Await(ctx, store.Bus, func(s *projections.State) bool {
			if waiting := s.Bus.Inbox(in.Agent).New; len(waiting) > 0 {
				next = waiting[0]
			}
			failure = decide.Failing(s, in.Agent, p.Workflow, agent.Adapter == schemas.BusAdapter, since)
			return next != "" || failure != nil
		})
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return "", nil, schemas.Errorf(schemas.CodeWaitTimeout, "no message came for %s in %s", in.Agent, limit).WithHint("wait again")
		case failure != nil:
			return "", nil, failure
		case err != nil || !c.Attended():
			// Nothing is claimed for a client that has left. One that joined this call is told to send it again.
			return "", nil, store.ErrStopping()
		case in.Peek:
			return next, nil, nil
		}
		now := time.Now()
		lease := schemas.Lease{Token: uuid.NewString(), ClaimedAt: schemas.TimeOf(now), ExpiresAt: schemas.TimeOf(now.Add(term))}
		events, err := c.Commit(func(s *projections.State) (decide.Events, error) { return decide.Claim(s, in.Agent, lease), nil })
		if err != nil {
			return "", nil, err
		}
		if events != nil { // or else another consumer was first
			return events[0].MessageID, events, nil
		}
	}
}

// Complete marks a claimed message as dealt with.
func Complete(c *call.Call, in api.BusCompleteInput) (out api.MessageResult, err error) {
	id := in.MessageID
	_, err = c.CommitOnce(func(s *projections.State) (decide.Events, error) {
		id = messageNamed(s, id)
		m, err := decide.FindMessage(s, id)
		if err != nil {
			return nil, err
		}
		return decide.CompleteMessage(m, in.ClaimToken)
	})
	if err != nil {
		return out, err
	}
	return messageResult(c, store.View(c.Store, func(s *projections.State) schemas.MessageID { return messageNamed(s, id) }))
}

// messageNamed also takes the first twelve digits of an ID, alone or in the name
// that the Node program gave the message's file.
func messageNamed(s *projections.State, name schemas.MessageID) schemas.MessageID {
	const digitsMin = 12
	if s.Bus.Messages.Get(name) != nil {
		return name
	}
	for _, part := range slices.Backward(strings.Split(strings.TrimSuffix(filepath.Base(string(name)), ".md"), "-")) {
		for id := range s.Bus.Messages.IDs() {
			if len(part) >= digitsMin && strings.HasPrefix(string(id), part) {
				return id
			}
		}
	}
	return name
}

// Recover returns to their inboxes the messages whose claims have expired, or are older than the given age.
func Recover(c *call.Call, in api.BusRecoverInput) (out api.BusRecoverResult, err error) {
	age, ageErr := span("--stale-after-seconds", in.StaleAfterSeconds, time.Second, 0)
	_, err = config.ProjectWith(c, config.IfNamed(in.Agent)...)
	if err := cmp.Or(ageErr, err); err != nil {
		return out, err
	}
	var staleAt schemas.Time
	now := time.Now()
	if in.StaleAfterSeconds != nil {
		staleAt = schemas.TimeOf(now.Add(-age))
	}
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) {
		return decide.RecoverMessages(s, in.Agent, schemas.TimeOf(now), staleAt), nil
	})
	for _, e := range events {
		out.Recovered = append(out.Recovered, api.RecoveredMessage{
			MessageID: e.MessageID, Kind: "message", Role: e.AgentID, Agent: e.AgentID, Name: e.MessageID, PriorName: e.MessageID,
		})
	}
	return out, err
}

// State records what an agent says that it is doing.
func State(c *call.Call, in api.BusStateInput) (out api.BusStateResult, err error) {
	set := schemas.AgentStateSet{State: schemas.BusState(strings.ToUpper(in.State)), RelatedCommit: in.RelatedCommit}
	if !slices.Contains(set.State.Values(), set.State) {
		return out, call.Invalid("%s is no agent state%s", document.Quote(in.State), document.DidYouMean(in.State, set.State.Values())).WithHint("the states are: %s", prompt.Joined(set.State.Values()))
	}
	_, err = config.ProjectWith(c, in.Agent)
	if err := cmp.Or(err, schemas.CheckText("the details", in.Details, schemas.TextBytesMax), checkKey("--related-commit", in.RelatedCommit)); err != nil {
		return out, err
	}
	set.Details = call.LastBytes(c.Redact(in.Details), schemas.DetailsBytesMax)
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) { return decide.SetState(s, in.Agent, set), nil })
	if err != nil {
		return out, err
	}
	if err := c.AwaitLeft(events); err != nil {
		return out, err
	}
	return store.View(c.Store, func(s *projections.State) api.BusStateResult {
		return api.BusStateResult{State: *cmp.Or(s.Bus.Inbox(in.Agent).State, &schemas.AgentRecord{Agent: in.Agent, State: schemas.BusIdle})}
	}), nil
}

// Status shows each agent's state and the size of its queues.
func Status(c *call.Call, in api.Moment) (api.BusStatusResult, error) {
	p, err := config.ProjectAt(c, in)
	if err != nil {
		return api.BusStatusResult{}, err
	}
	return call.QueryAt(c, in, func(s *projections.State) (api.BusStatusResult, error) { return Overview(c, s, p), nil })
}

// Overview is Status for a caller that has the state and the configuration.
func Overview(c *call.Call, s *projections.State, p config.Project) api.BusStatusResult {
	out := api.BusStatusResult{
		Bus: c.Repo.BusDir(), Config: config.RedactProject(c, p.ProjectConfig),
		States: map[schemas.AgentID]*schemas.AgentRecord{}, Queues: map[schemas.AgentID]api.Queue{},
	}
	for _, agent := range p.AgentIDs() {
		out.States[agent], out.Queues[agent] = s.Bus.Inbox(agent).State, s.Bus.Inbox(agent).Queue()
	}
	return out
}

// List pages through the messages, with long bodies cut short.
func List(c *call.Call, in api.BusListInput) (out api.BusListResult, err error) {
	if _, err := config.ProjectWithAt(c, in.Moment, config.IfNamed(in.Agent)...); err != nil {
		return out, err
	}
	ids, err := call.QueryAt(c, in.Moment, func(s *projections.State) (ids []string, err error) {
		rows := slices.DeleteFunc(slices.Collect(s.Bus.Messages.Rows()), func(row projections.Row) bool {
			return in.Agent != "" && s.Bus.Messages.Get(schemas.MessageID(row.ID)).Record.To != in.Agent
		})
		slices.Reverse(rows)
		in.After = string(messageNamed(s, schemas.MessageID(in.After)))
		ids, out.Total, err = call.Listing[schemas.MessageStage]{Rows: slices.Values(rows), Size: len(rows), States: schemas.MessageStage("").Values()}.Page(in.Page)
		return ids, err
	})
	for _, id := range ids {
		found, err := messageAt(c, in.Moment, schemas.MessageID(id))
		if schemas.HasCode(err, schemas.CodeMessageNotFound) {
			continue // It was cleared meanwhile.
		} else if err != nil {
			return out, err
		}
		if m := &found.Message; len(m.Body) > listedBodyBytesMax {
			m.Body = strings.ToValidUTF8(m.Body[:listedBodyBytesMax], "") + "…"
		}
		found.Message.Brief = nil
		out.Messages = append(out.Messages, found.Message)
	}
	return out, err
}

// Clean drops every message and agent state, once that is confirmed.
func Clean(c *call.Call, in api.BusCleanInput) (out api.BusCleanResult, err error) {
	if in.Confirm != cleanWord {
		return out, call.Invalid("this drops every message and agent state, so it has to be confirmed").WithHint("add --confirm %s; tasks, worktrees and the journal stay", cleanWord)
	}
	if err := c.RefuseInSession("clear the bus"); err != nil {
		return out, err
	}
	_, err = c.CommitOnce(func(s *projections.State) (events decide.Events, _ error) {
		events, out.Messages = decide.ClearBus(s)
		return events, nil
	})
	out.Removed = true
	return out, err
}

// messageResult completes a message with its body, from the event that made it.
func messageResult(c *call.Call, id schemas.MessageID) (api.MessageResult, error) {
	return messageAt(c, api.Moment{}, id)
}

func messageAt(c *call.Call, moment api.Moment, id schemas.MessageID) (out api.MessageResult, err error) {
	var ordered *call.Work
	m, err := call.QueryAt(c, moment, func(s *projections.State) (projections.Message, error) {
		found, err := decide.FindMessage(s, id)
		if err != nil {
			return projections.Message{}, err
		}
		m, work := *found, s.Work(schemas.WorkID{TaskID: found.Record.TaskID, SubtaskID: found.Record.SubtaskID})
		if w := s.Ordered(found); w != nil {
			ordered = new(call.CopyOf(s, w))
		} else if work != nil && m.Record.Type == schemas.MessageImplement {
			m.Record.Body = prompt.WorkLines(m.Record) + "\nThis assignment is over: do not work on it.\n\n## Specification\n\n" + work.Record.Spec + "\n"
		} else if work != nil && m.Notice && m.Record.Type == schemas.MessageFailed {
			m.Record.Body = prompt.WorkLines(m.Record) + "\nThis round failed. For the cause, run: coordinate-agents recover inspect " + string(m.Record.TaskID) + "\n"
		}
		return m, nil
	})
	out.Message = m.Record
	if ordered != nil {
		err = wordOrder(c, &out.Message, *ordered)
		return out, err
	}
	if err != nil || m.Record.Body != "" {
		return out, err
	}
	events, err := c.Journal.Message(c.Life, m.Stored)
	if at := slices.IndexFunc(events, func(e schemas.Event) bool { return e.Sequence == m.Sequence }); at >= 0 {
		out.Message.Body = prompt.BodyOf(m.Record, events[at].Data)
	}
	return out, err
}

// wordOrder gives the message of an open assignment its brief, and that as its body.
func wordOrder(c *call.Call, order *api.Message, w call.Work) (err error) {
	if !c.IsReader() {
		err = workdir.CompleteBrief(c, &w)
	}
	order.Brief, order.Body = &w.Brief, prompt.Text(w.Brief)
	if w.Attempt.Venue == projections.OnBus {
		order.Body = prompt.TextOnBus(*order)
	}
	return err
}
