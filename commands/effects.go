package commands

import (
	"context"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// pending tells the engine what the state calls for.
func (server *Server) pending() (due []decide.Due, sequence uint64) {
	rt := server.rt
	if !server.started.Load() {
		return nil, 0
	}
	daemon := decide.Daemon{Opened: rt.store.Opened, Callers: rt.knownCallers(), Stopping: rt.serving.Err() != nil}
	due = store.View(rt.store, func(s *projections.State) []decide.Due {
		sequence = s.Sequence
		return decide.Pending(s, daemon)
	})
	return due, sequence
}

// runEffect is the table of effects. ctx ends once the effect is no longer pending. An error goes to whoever
// awaits the effect, which is tried again after a pause if it is still pending.
func (server *Server) runEffect(ctx context.Context, e decide.Effect, attached any) error {
	rt := server.rt
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(rt.life, cancel)()
	// An effect acts as one of three: whoever recorded its intent, whoever last started work on its job, or the daemon.
	asker, data := rt.asker(attached)
	user := func() *Call { return rt.callerOf(e.Work.TaskID) }

	switch e.Kind {
	case decide.Launch:
		asker.launch(e, data, venueOf(store.View(rt.store, func(s *projections.State) projections.Venue { return s.VenueOf(e.Work) })))
	case decide.Commit:
		return commitReport(data)
	case decide.NoteLeft:
		asker.noteLeft(e.Work)
	case decide.AbandonWorktree:
		asker.recordEvents(decide.On(e.Work, schemas.WorktreeAbandoned{}))
	case decide.RemoveWorktree:
		return asker.finishRemoval(e.Work)
	case decide.RunChecks:
		return user().runChecks(ctx, e.Work, e.Sequence)
	case decide.Integrate:
		user().integrate(e.Work)
	case decide.Land:
		asker.land(e.Work.TaskID)
	case decide.StartSession:
		return asker.startSession(ctx, rt.venueOfSession(e.Session), e.Session, data)
	case decide.TypeInput:
		return asker.typeInput(rt.venueOfSession(e.Session), e.Session, data)
	case decide.CloseSession:
		return asker.closeSession(rt.venueOfSession(e.Session), e.Session)
	case decide.SettlePair:
		rt.own("daemon.observe").settlePair(e.Pair, e.Sequence)
	case decide.TakeStep:
		user().takeStep(e.Work.TaskID)

	case decide.WatchSession:
		return rt.own("daemon.observe").watchSession(ctx, e.Session)
	case decide.WatchOverlaps:
		rt.watchOverlaps(ctx, e.Work.TaskID)
	case decide.Autosave:
		rt.autosave(e.Session)
	case decide.CountTokens:
		rt.noteTokens(e.Session)
	case decide.ForgetCaller:
		rt.forgetCaller(e.Work.TaskID, e.Sequence)

	case decide.SettleCommit:
		return asker.settleCommit(e.Work)
	case decide.DiscardWorktree:
		asker.settleWorktree(e.Work)
	case decide.SettleChecks:
		asker.endChecks(e.Dir, decide.Checked{Interrupted: true})
	case decide.SettleLanding:
		asker.settleLanding(e.Work.TaskID)
	case decide.AdoptSession:
		asker.adopt(e.Session)

	case decide.WithdrawLaunch, decide.SettleIntegrate, decide.PauseRun:
		asker.conclude(e)
	case decide.EndAttempt, decide.EndRunInTime:
		rt.own("daemon.timeout").conclude(e)
	case decide.CloseSpare:
		rt.own("daemon.trim").conclude(e)
	}
	return nil
}

// conclude carries out an effect that needs no facts from outside, and so is only events.
func (c *Call) conclude(e decide.Effect) {
	c.record(func(s *projections.State) decide.Events { return decide.Conclude(s, e, schemas.TimeOf(time.Now())) })
}

// venueOf gives nil for the bus, where an attempt has no session.
func venueOf(kind projections.Venue) venue {
	return map[projections.Venue]venue{projections.InTerminal: terminal{}, projections.OnWorker: workerVenue{}}[kind]
}

func (rt *Runtime) venueOfSession(id schemas.SessionID) venue {
	return venueOf(store.View(rt.store, func(s *projections.State) projections.Venue { return s.Session(id).Venue() }))
}
