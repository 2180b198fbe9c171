package call

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Attachment gives, for an event, what its effect needs and the journal must not hold, or nil.
type Attachment func(schemas.Event) any

// Attach attaches a value to the events of one type.
func Attach[T schemas.Payload](value any) Attachment {
	return func(e schemas.Event) any {
		if _, is := e.Data.(T); is {
			return value
		}
		return nil
	}
}

// intent is what the engine keeps of an event, for its effect.
type intent struct {
	asker *Call
	data  any
}

// Asker returns the call that recorded an effect's intent, and what it attached. Of an earlier daemon's, nothing is known.
func (rt *Runtime) Asker(attached any) (*Call, any) {
	if kept, known := attached.(intent); known {
		return kept.asker, kept.data
	}
	return rt.AsDaemon("daemon.settle"), nil
}

// Commit appends what a decision chooses. Whatever effects that calls for follow by themselves.
func (c *Call) Commit(choose store.Decision, attachments ...Attachment) (decide.Events, error) {
	origin := store.Origin{Command: c.Command, Actor: c.Actor, Request: c.Request}
	return c.Store.Commit(origin, func(s *projections.State) (decide.Events, error) {
		events, err := choose(s)
		asker := c.Detached()
		for i, e := range events {
			kept := intent{asker: asker}
			for _, dataFor := range attachments {
				if kept.data == nil {
					kept.data = dataFor(e)
				}
			}
			c.Engine.Attach(s.Sequence+uint64(i)+1, kept)
		}
		return events, err
	})
}

// Once runs the checks and the commit with which an operation takes effect, and returns the events. For a
// request that has got that far before, the store returns those events instead. What follows must go by them.
func (c *Call) Once(act func() (decide.Events, error)) (decide.Events, error) {
	return c.Request.Once(act)
}

// Step is the call for the nth of several steps, each of which is to be taken Once.
func (c *Call) Step(n int) (step *Call, err error) {
	step = new(*c)
	step.Request, err = c.Store.Step(c.Request, n)
	return step, err
}

// CommitOnce is Once for an operation whose decision does all the checking.
func (c *Call) CommitOnce(choose store.Decision) (decide.Events, error) {
	return c.Once(func() (decide.Events, error) { return c.Commit(choose) })
}

// OnceOnJob is Once for an operation on the task or graph that find picks, which need not pick the same later.
func (c *Call) OnceOnJob(find func() (schemas.TaskID, error), act func(schemas.TaskID) (decide.Events, error)) (id schemas.TaskID, events decide.Events, err error) {
	events, err = c.Once(func() (decide.Events, error) {
		if id, err = find(); err != nil {
			return nil, err
		}
		return act(id)
	})
	return cmp.Or(id, decide.JobOf(events)), events, err
}

// Record commits the outcome of an effect, and keeps trying while the journal takes no writes. It returns
// nothing if the daemon stops first; the next one then settles the effect.
func (c *Call) Record(choose func(*projections.State) decide.Events, attachments ...Attachment) (events decide.Events) {
	err := c.Store.Persist(func() (err error) {
		events, err = c.Commit(func(s *projections.State) (decide.Events, error) { return choose(s), nil }, attachments...)
		return err
	})
	if err != nil && c.Life.Err() == nil {
		c.Log.Printf("%s: an outcome was not recorded: %v", c.Command, err)
	}
	return events
}

// RecordEvents is Record for outcomes that do not depend on the state.
func (c *Call) RecordEvents(events ...schemas.Event) {
	c.Record(func(*projections.State) decide.Events { return events })
}

// FailUnrecorded ends an effect whose outcome the journal has refused, so that nobody waits for it. The part
// of the outcome that is to be kept goes with that. A stopping daemon leaves all this to the next.
func (c *Call) FailUnrecorded(e decide.Effect, kept ...schemas.Event) {
	if c.Life.Err() == nil {
		c.Record(func(s *projections.State) decide.Events { return append(kept, decide.FailUnrecorded(s, e)...) })
	}
}

// HoldWork keeps the effects on a task, a subtask or an integration from starting, and waits for one that runs.
func (rt *Runtime) HoldWork(id schemas.WorkID) (release func()) {
	return rt.Engine.Hold(store.View(rt.Store, func(s *projections.State) string { return decide.WorkQueue(s, id) }))
}

// AwaitEffects returns once the effects that match are over, or with the error of one that has failed.
func (rt *Runtime) AwaitEffects(matches func(decide.Effect) bool) error {
	return rt.Engine.Await(rt.Life, matches)
}

// AwaitEffectOf is AwaitEffects for the effect of the first event of a type, if there is one.
func AwaitEffectOf[T schemas.Payload](rt *Runtime, events decide.Events, kinds ...decide.EffectKind) error {
	intent, _, found := decide.Find[T](events)
	return rt.AwaitEffects(func(e decide.Effect) bool { return found && e.Sequence == intent.Sequence && e.Kind.Is(kinds...) })
}

// AwaitHalt returns once the agents of work that has been halted can do nothing more, and what they left is known.
func (rt *Runtime) AwaitHalt(id schemas.WorkID) error {
	err := rt.Engine.Drain(rt.Life, func(e decide.Effect) bool { return e.Work == id && e.Kind.Is(decide.Launch, decide.Commit) })
	if err != nil {
		return err
	}
	// A session that has ended is of no concern, whatever became of the attempts to close it.
	live := store.View(rt.Store, func(s *projections.State) []schemas.SessionID { return slices.Clone(s.LiveSessions) })
	return rt.AwaitEffects(func(e decide.Effect) bool {
		closes := e.Kind == decide.CloseSession && slices.Contains(live, e.Session)
		return e.Work == id && (closes || e.Kind.Is(decide.NoteLeft, decide.AbandonWorktree))
	})
}

// AwaitClosed returns once sessions that are to close have, or with the error of a live one that could not.
func (rt *Runtime) AwaitClosed(ids ...schemas.SessionID) error {
	live := store.View(rt.Store, func(s *projections.State) []schemas.SessionID { return slices.Clone(s.LiveSessions) })
	closes := func(e decide.Effect) bool { return e.Kind == decide.CloseSession && slices.Contains(ids, e.Session) }
	if err := rt.AwaitEffects(func(e decide.Effect) bool { return closes(e) && slices.Contains(live, e.Session) }); err != nil {
		return err
	}
	return rt.Engine.Drain(rt.Life, closes)
}

// AwaitLeft returns once it is known what was left by the agents on the bus whose attempts events have cut off.
func (rt *Runtime) AwaitLeft(events decide.Events) error {
	return rt.AwaitEffects(func(e decide.Effect) bool {
		return e.Kind == decide.NoteLeft && slices.ContainsFunc(events, func(event schemas.Event) bool { return event.Sequence == e.Sequence })
	})
}
