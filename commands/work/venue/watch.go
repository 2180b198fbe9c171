package venue

import (
	"cmp"
	"context"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// WatchSession records what a session's host pushes, until the session ends.
func WatchSession(ctx context.Context, c *call.Call, id schemas.SessionID) error {
	final, err := c.Host(id).Watch(ctx, func(status sessions.Status) { observe(c, id, status) })
	if err == nil {
		sessionEnded(c, id, final)
	}
	return err
}

// Adopt takes over a session that an earlier daemon started.
func Adopt(c *call.Call, id schemas.SessionID) {
	// A host that does not answer in time is taken to live: silence is not exit.
	look, cancel := context.WithTimeout(c.Life, 2*time.Second)
	defer cancel()
	status, err := c.Host(id).Status(look)
	if err == nil && !status.State.Live() {
		_ = WatchSession(c.Life, c, id) // It fails only if this daemon stops too.
		return
	}
	if err == nil && status.PID != 0 {
		observe(c, id, status)
	}
	verify.AcceptHeldReport(c, id)
}

// ObservationOf puts a host's word as the rules take it.
func ObservationOf(c *call.Call, status sessions.Status) decide.Observation {
	return decide.Observation{
		SessionStarted: schemas.SessionStarted{PID: status.PID, HostPID: status.HostPID},
		SessionStateChanged: schemas.SessionStateChanged{
			State: status.State, NeedsInput: status.NeedsInput, Question: status.Question, TurnEnded: status.TurnEnded, LastWords: status.LastWords,
			Asked: status.Asked, AtPrompt: status.AtPrompt,
		},
		Deliveries: status.Deliveries, Opened: c.Store.Opened,
	}
}

func observe(c *call.Call, id schemas.SessionID, status sessions.Status) {
	c.Record(func(s *projections.State) decide.Events { return decide.Observe(s, id, ObservationOf(c, status)) })
}

// sessionEnded records a session's end, and what that means for its work. It may be called more than once.
func sessionEnded(c *call.Call, id schemas.SessionID, status sessions.Status) {
	end := decide.Ending{
		SessionEnded: schemas.SessionEnded{State: status.State, ExitCode: status.ExitCode, Signal: status.Signal},
		Closed:       status.Closed, Lost: status.Lost, NeverStarted: status.NeverStarted,
		NeedsLogin: adapters.NeedsLogin(status.LastOutput), LastOutput: status.LastOutput, Deliveries: status.Deliveries,
		Successor: NewSessionID(), Opened: c.Store.Opened,
	}
	if status.Lost {
		end.Error = "the session's host was lost"
	}
	defer storage.LogEnded(c, c.Repo.SessionDir(id))
	NoteTokens(c, id)
	workdir.Autosave(c, id)
	verify.AcceptHeldReport(c, id)
	// A report that is being verified, or committed, comes first.
	if work := c.SessionCopy(id); work.Close.MidRound || store.View(c.Store, func(s *projections.State) bool { return s.AssignmentOf(id) != nil }) {
		defer c.HoldWork(work.WorkID())()
	}
	session := c.SessionCopy(id)
	if !session.Record.State.Live() {
		return
	}
	if w, found := c.WorkCopy(session.WorkID()); found && (session.Close.MidRound || w.Attempt.Session == id) {
		end.Left = workdir.LeftBehind(c, w)
	} else {
		workdir.TakeBackAfterReport(c, session.WorkID())
	}
	end.Refusal = verify.LastRefusal(c, id)
	recordEnd(c, session, end)
	verify.ForgetReports(c, id)
}

// recordEnd also notes if the configuration changed under the session's hands.
func recordEnd(c *call.Call, session projections.Session, end decide.Ending) {
	defer c.Locks.Lock(config.Lock)()
	tampered := config.Tampered(c, session.Record.Cwd == c.Repo.Home)
	c.Record(func(s *projections.State) decide.Events {
		events := decide.EndSession(s, session.Record.ID, end)
		if events != nil && tampered {
			return append(events, decide.Note(schemas.ConfigDistrusted{}))
		}
		return events
	})
}

// tokenSearchMax bounds the reading of an agent's own records.
const tokenSearchMax = 10 * time.Second

// NoteTokens records what a session's conversation has used since it was last
// looked at, where the session was given work and its agent keeps count.
func NoteTokens(c *call.Call, id schemas.SessionID) {
	session := c.SessionCopy(id)
	adapter, err := adapters.Find(session.Record.Adapter)
	if err != nil || session.Record.TaskID == "" || session.Record.Worker != "" {
		return
	}
	ctx, cancel := context.WithTimeout(c.Life, tokenSearchMax)
	defer cancel()
	usage, found := adapter.Usage(ctx, pastSession(c.CallerOf(session.Record.TaskID), session))
	if !found {
		return
	}
	total := schemas.Tokens{Input: usage.Input, CachedInput: usage.CachedInput, Output: usage.Output}
	// Should the journal take no write, the next look adds these too.
	_, _ = c.AsDaemon("daemon.observe").Commit(func(s *projections.State) (decide.Events, error) {
		return decide.ReportTokens(s, &session, usage.Conversation, total), nil
	})
}

// SettlePair ends the WorkspaceOpened with the given sequence: both agents have their roles, or one has failed.
func SettlePair(c *call.Call, id schemas.WorkspaceID, opened uint64) {
	failed := store.View(c.Store, func(s *projections.State) schemas.SessionID {
		return cmp.Or(decide.FailedMember(s, s.Workspace(id)), &projections.Session{}).Record.ID
	})
	var status sessions.Status
	if failed != "" {
		status, _ = c.Host(failed).Status(c.Life) // Without it, the reason lacks only the last output.
	}
	c.Record(func(s *projections.State) decide.Events {
		if w := s.Workspace(id); w.Opened == opened {
			return decide.SettleWorkspace(s, w, status.LastOutput)
		}
		return nil
	})
}
