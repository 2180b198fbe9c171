package terminals

import (
	"cmp"

	"github.com/google/uuid"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// SessionOpen starts an agent in the checkout, with no assignment, or returns
// one that is free there.
func SessionOpen(c *call.Call, in api.SessionOpenInput) (out api.SessionOpenResult, err error) {
	// Two calls at once get one session.
	defer c.Locks.Lock("open " + string(in.Agent))()
	var id schemas.SessionID
	open := func() (events decide.Events, err error) {
		id, events, err = openSession(c, in)
		return events, err
	}
	events, err := c.Once(open)
	id = cmp.Or(id, decide.SessionOf(events))
	if err == nil && endedUnstarted(c, id) {
		events, err = open()
	}
	if err != nil {
		return out, err
	}
	if err := AwaitStart(c, id); err != nil {
		return out, err
	}
	if err := call.AwaitEffectOf[schemas.SessionInputQueued](c.Runtime, events, decide.TypeInput); err != nil {
		return out, err
	}
	_, _, started := decide.Find[schemas.SessionRequested](events)
	out.Reused = !started
	out.Session, err = SessionRecord(c, id)
	return out, err
}

// endedUnstarted reports whether a session has ended before its agent ran, and not for a fault of its start: the daemon stopped.
func endedUnstarted(c *call.Call, id schemas.SessionID) bool {
	// A folder that is gone proves nothing.
	if AwaitStart(c, id) != nil || c.SessionCopy(id).Record.State.Live() || storage.LogGone(c, id) {
		return false
	}
	status, err := c.Host(id).Status(c.Life)
	return err == nil && status.NeverStarted
}

func openSession(c *call.Call, in api.SessionOpenInput) (id schemas.SessionID, events decide.Events, err error) {
	p, user, err := config.ReadTrusted(c)
	if err := cmp.Or(schemas.CheckText("the initial prompt", in.InitialPrompt, schemas.TextBytesMax), err); err != nil {
		return "", nil, err
	}

	l, err := config.FindLauncher(c, p, user, in.Agent)
	if err != nil {
		return "", nil, err
	}
	if l.Agent.Adapter == schemas.BusAdapter {
		return "", nil, schemas.Errorf(schemas.CodeUnsupportedCapability, "%s works from the bus, and has no terminal", in.Agent).
			WithHint("write to it with \"coordinate-agents bus send\"")
	}
	if err := config.KeepProject(c, p); err != nil {
		return "", nil, err
	}
	id = store.View(c.Store, func(s *projections.State) schemas.SessionID {
		return decide.Reusable(s, in.Agent, l.Digest(), c.Root, "")
	})
	if id != "" {
		if in.InitialPrompt != "" {
			events, err = queueInput(c, id, sessions.Input{Text: in.InitialPrompt, Submit: true}, "")
		}
		return id, events, err
	}
	request := adapters.LaunchRequest{Dir: c.Root, Language: cmp.Or(in.Language, "en"), Prompt: in.InitialPrompt}
	plan, err := venue.PlanStart(c, venue.NewSessionID(), l, request, uuid.NewString(), false)
	if err != nil {
		return "", nil, err
	}
	plan.Spec.Secrets = secrets.Entries(workdir.UsersSecrets(c, c.Root))
	events, err = c.Commit(func(s *projections.State) (decide.Events, error) {
		session := &projections.Session{Record: api.Session{ID: plan.ID, Agent: in.Agent}}
		events := append(config.ChangeEvents(c, s, p, "file"), decide.OnSession(session, plan.Requested))
		if first := plan.Spec.FirstInput; first != nil {
			events = append(events, decide.OnSession(session, schemas.SessionInputQueued{ID: first.ID, Bytes: len(first.Text)}))
		}
		return events, nil
	}, plan.Attachment)
	return plan.ID, events, err
}
