package commands

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// attachment gives, for an event, what its effect needs and the journal must not hold, or nil.
type attachment func(schemas.Event) any

// attach attaches a value to the events of one type.
func attach[T schemas.Payload](value any) attachment {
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

// asker returns the call that recorded an effect's intent, and what it attached. Of an earlier daemon's, nothing is known.
func (rt *Runtime) asker(attached any) (*Call, any) {
	if kept, known := attached.(intent); known {
		return kept.asker, kept.data
	}
	return rt.own("daemon.settle"), nil
}

// commit appends what a decision chooses. Whatever effects that calls for follow by themselves.
func (c *Call) commit(choose store.Decision, attachments ...attachment) (decide.Events, error) {
	origin := store.Origin{Command: c.command, Actor: c.actor, Request: c.request}
	return c.rt.store.Commit(origin, func(s *projections.State) (decide.Events, error) {
		events, err := choose(s)
		for i, e := range events {
			kept := intent{asker: c.detached()}
			for _, dataFor := range attachments {
				if kept.data == nil {
					kept.data = dataFor(e)
				}
			}
			c.rt.engine.Attach(s.Sequence+uint64(i)+1, kept)
		}
		return events, err
	})
}

// once runs the checks and the commit with which an operation takes effect, and returns the events. For a
// request that has got that far before, the store returns those events instead. What follows must go by them.
func (c *Call) once(act func() (decide.Events, error)) (decide.Events, error) {
	return c.request.Once(act)
}

// commitOnce is once for an operation whose decision does all the checking.
func (c *Call) commitOnce(choose store.Decision) (decide.Events, error) {
	return c.once(func() (decide.Events, error) { return c.commit(choose) })
}

// onceOnJob is once for an operation on the task or graph that find picks, which need not pick the same later.
func (c *Call) onceOnJob(find func() (schemas.TaskID, error), act func(schemas.TaskID) (decide.Events, error)) (id schemas.TaskID, events decide.Events, err error) {
	events, err = c.once(func() (decide.Events, error) {
		if id, err = find(); err != nil {
			return nil, err
		}
		return act(id)
	})
	return cmp.Or(id, decide.JobOf(events)), events, err
}

// record commits the outcome of an effect, and keeps trying while the journal takes no writes. It returns
// nothing if the daemon stops first; the next one then settles the effect.
func (c *Call) record(choose func(*projections.State) decide.Events, attachments ...attachment) (events decide.Events) {
	err := c.rt.store.Persist(func() (err error) {
		events, err = c.commit(func(s *projections.State) (decide.Events, error) { return choose(s), nil }, attachments...)
		return err
	})
	if err != nil && c.rt.life.Err() == nil {
		c.rt.options.Log.Printf("%s: an outcome was not recorded: %v", c.command, err)
	}
	return events
}

// recordEvents is record for outcomes that do not depend on the state.
func (c *Call) recordEvents(events ...schemas.Event) {
	c.record(func(*projections.State) decide.Events { return events })
}

// holdWork keeps the effects on a task, a subtask or an integration from starting, and waits for one that runs.
func (rt *Runtime) holdWork(id schemas.WorkID) (release func()) {
	return rt.engine.Hold(store.View(rt.store, func(s *projections.State) string { return decide.WorkQueue(s, id) }))
}

// awaitEffects returns once the effects that match are over, or with the error of one that has failed.
func (rt *Runtime) awaitEffects(matches func(decide.Effect) bool) error {
	return rt.engine.Await(rt.life, matches)
}

// awaitEffectOf is awaitEffects for the effect of the first event of a type, if there is one.
func awaitEffectOf[T schemas.Payload](rt *Runtime, events decide.Events, kinds ...decide.EffectKind) error {
	intent, _, found := decide.Find[T](events)
	return rt.awaitEffects(func(e decide.Effect) bool { return found && e.Sequence == intent.Sequence && e.Kind.Is(kinds...) })
}

// awaitHalt returns once the agents of work that has been halted can do nothing more, and what they left is known.
func (rt *Runtime) awaitHalt(id schemas.WorkID) error {
	err := rt.engine.Drain(rt.life, func(e decide.Effect) bool { return e.Work == id && e.Kind.Is(decide.Launch, decide.Commit) })
	if err != nil {
		return err
	}
	return rt.awaitEffects(func(e decide.Effect) bool {
		return e.Work == id && e.Kind.Is(decide.CloseSession, decide.NoteLeft, decide.AbandonWorktree)
	})
}

// awaitLeft returns once it is known what was left by the agents on the bus whose attempts events have cut off.
func (rt *Runtime) awaitLeft(events decide.Events) error {
	return rt.awaitEffects(func(e decide.Effect) bool {
		return e.Kind == decide.NoteLeft && slices.ContainsFunc(events, func(event schemas.Event) bool { return event.Sequence == e.Sequence })
	})
}
