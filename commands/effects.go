package commands

import (
	"context"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/release"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// pending tells the engine what the state calls for.
func (server *Server) pending() (due []decide.Due, sequence uint64) {
	d := server.daemon
	if !server.started.Load() {
		return nil, 0
	}
	daemon := decide.Daemon{Opened: d.Store.Opened, Callers: d.KnownCallers(), Holding: verify.Holding(d), Stopping: d.Serving.Err() != nil}
	due = store.View(d.Store, func(s *projections.State) []decide.Due {
		sequence = s.Sequence
		return decide.Pending(s, daemon)
	})
	return due, sequence
}

// runEffect is the table of effects. ctx ends once the effect is no longer pending. An error goes to whoever
// awaits the effect, which is tried again after a pause if it is still pending.
func (server *Server) runEffect(ctx context.Context, e decide.Effect, attached any) error {
	d := server.daemon
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.Life, cancel)()
	// An effect acts as one of three: whoever recorded its intent, whoever last started work on its job, or the daemon.
	asker, data := d.Asker(attached)
	user := func() *call.Call { return d.CallerOf(e.Work.TaskID) }

	switch e.Kind {
	case decide.Launch:
		venue.Launch(asker, e, data, venueOf(store.View(d.Store, func(s *projections.State) projections.Venue { return s.VenueOf(e.Work) })))
	case decide.Commit:
		return verify.CommitReport(data)
	case decide.NoteLeft:
		workdir.NoteLeft(asker, e.Work)
	case decide.AbandonWorktree:
		asker.RecordEvents(decide.On(e.Work, schemas.WorktreeAbandoned{}))
	case decide.RemoveWorktree:
		return workdir.FinishRemoval(asker, e.Work)
	case decide.RunChecks:
		return judge.RunChecks(ctx, user(), e.Work, e.Sequence)
	case decide.Integrate:
		integrate.CarryOut(user(), e.Work)
		asker.FailUnrecorded(e)
	case decide.Land:
		release.MoveBranch(asker, e.Work.TaskID)
	case decide.StartSession:
		return venue.StartSession(ctx, asker, venueOfSession(d, e.Session), e.Session, data)
	case decide.TypeInput:
		return venue.TypeInput(asker, venueOfSession(d, e.Session), e.Session, data)
	case decide.CloseSession:
		return venue.CloseSession(asker, venueOfSession(d, e.Session), e.Session)
	case decide.SettlePair:
		venue.SettlePair(d.AsDaemon("daemon.observe"), e.Pair, e.Sequence)
	case decide.TakeStep:
		dispatch.TakeStep(user(), e.Work.TaskID)

	case decide.WatchSession:
		return venue.WatchSession(ctx, d.AsDaemon("daemon.observe"), e.Session)
	case decide.WatchOverlaps:
		workdir.WatchOverlaps(ctx, d, e.Work.TaskID)
	case decide.WatchJournal:
		verify.WatchJournal(ctx, d.AsDaemon("daemon.observe"), e.Session)
	case decide.Autosave:
		workdir.Autosave(d, e.Session)
	case decide.CountTokens:
		venue.NoteTokens(d, e.Session)
	case decide.ForgetCaller:
		d.ForgetCaller(e.Work.TaskID, e.Sequence)

	case decide.SettleCommit:
		return verify.SettleCommit(asker, e.Work)
	case decide.DiscardWorktree:
		workdir.SettleWorktree(asker, e.Work)
	case decide.SettleChecks:
		judge.EndChecks(asker, e.Dir, decide.Checked{Interrupted: true})
	case decide.SettleLanding:
		release.SettleLanding(asker, e.Work.TaskID)
	case decide.AdoptSession:
		venue.Adopt(asker, e.Session)

	case decide.EndAttempt, decide.EndRunInTime:
		conclude(d.AsDaemon("daemon.timeout"), e)
	case decide.CloseSpare:
		conclude(d.AsDaemon("daemon.trim"), e)
	default:
		conclude(asker, e)
	}
	return nil
}

// conclude carries out an effect that needs no facts from outside, and so is only events.
func conclude(c *call.Call, e decide.Effect) {
	c.Record(func(s *projections.State) decide.Events { return decide.Conclude(s, e, schemas.TimeOf(time.Now())) })
}

// venueOf gives nil for the bus, where an attempt has no session.
func venueOf(kind projections.Venue) venue.Venue {
	return map[projections.Venue]venue.Venue{projections.InTerminal: venue.Terminal{}, projections.OnWorker: cluster.Venue{}}[kind]
}

func venueOfSession(c *call.Call, id schemas.SessionID) venue.Venue {
	return venueOf(store.View(c.Store, func(s *projections.State) projections.Venue { return s.Session(id).Venue() }))
}
