package commands

import (
	"cmp"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

const (
	closeTimeoutDefault = 2 * time.Second
	sessionsKeptDefault = 8
)

func sessionsKept(config schemas.ProjectConfig) int {
	return *cmp.Or(config.Sessions.Keep, new(sessionsKeptDefault))
}

func (rt *Runtime) host(id schemas.SessionID) sessions.Host {
	return read(rt, func(s *projections.State) sessions.Host {
		return sessions.Host{Dir: rt.repo.SessionDir(id), Handle: s.Sessions[id].Host}
	})
}

// startHost carries out a SessionRequested. The caller holds the session's lock,
// which keeps a close from overtaking the start.
func (c *Call) startHost(plan startPlan) error {
	rt := c.rt
	err := rt.linkExecutable()
	var status sessions.Status
	if err == nil {
		status, err = rt.host(plan.id).Start(rt.life, []string{rt.options.Executable, HostCommand}, plan.spec)
	}
	if err != nil {
		failure := c.redactError(err)
		end := decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionFailed, Error: failure.Message}, StartError: failure}
		c.record(func(s *projections.State) decide.Events {
			if w := s.AssignmentOf(plan.id); w != nil {
				end.Left = w.Left
			}
			return decide.EndSession(s, plan.id, end)
		})
		rt.logEnded(rt.repo.SessionDir(plan.id))
		return failure
	}
	if !status.State.Live() {
		// It has ended already; the watcher records how.
		status = sessions.Status{State: schemas.SessionRunning, PID: status.PID, HostPID: status.HostPID}
	}
	c.observe(plan.id, status, nil)
	rt.watchHost(plan.id, nil)
	return nil
}

// watchHost records what a session's host pushes, until the session ends.
func (rt *Runtime) watchHost(id schemas.SessionID, orphans []string) {
	rt.watchers.Go(func() {
		c := rt.own("daemon.observe")
		if final, err := rt.host(id).Watch(rt.life, func(status sessions.Status) { c.observe(id, status, orphans) }); err == nil {
			c.sessionEnded(id, final)
		}
	})
}

func observationOf(status sessions.Status, orphans []string) decide.Observation {
	return decide.Observation{
		SessionStarted: schemas.SessionStarted{PID: status.PID, HostPID: status.HostPID},
		SessionStateChanged: schemas.SessionStateChanged{
			State: status.State, NeedsInput: status.NeedsInput, Question: status.Question, TurnEnded: status.TurnEnded, LastWords: status.LastWords,
			Asked: status.Asked, AtPrompt: status.AtPrompt,
		},
		Deliveries: status.Deliveries, Orphans: orphans,
	}
}

func (c *Call) observe(id schemas.SessionID, status sessions.Status, orphans []string) {
	seen := observationOf(status, orphans)
	events := c.record(func(s *projections.State) decide.Events { return decide.Observe(s, id, seen) })
	c.closeLater(events)
	if events == nil {
		return
	}
	if status.TurnEnded {
		c.rt.effects.Go(func() { c.rt.noteTokens(id) })
	}
	// Of an agent that does not say when its turn ends, only its quiet tells.
	if status.TurnEnded || status.State == schemas.SessionIdle {
		c.rt.autosaveLater(id)
	}
}

// sessionEnded records a session's end, and what that means for its work. It
// may be called more than once. If the session has an assignment, the caller
// must not hold that work's lock.
func (c *Call) sessionEnded(id schemas.SessionID, status sessions.Status) {
	end := decide.Ending{
		SessionEnded: schemas.SessionEnded{State: status.State, ExitCode: status.ExitCode, Signal: status.Signal},
		Closed:       status.Closed, Lost: status.Lost, NeverStarted: status.NeverStarted,
		NeedsLogin: adapters.NeedsLogin(status.LastOutput), LastOutput: status.LastOutput, Deliveries: status.Deliveries,
	}
	if status.Lost {
		end.Error = "the session's host was lost"
	}
	defer c.rt.logEnded(c.rt.repo.SessionDir(id))
	c.rt.noteTokens(id)
	c.rt.autosave(id)
	if job, err := c.rt.jobOf(id, 0); err == nil {
		defer c.rt.lockWork(job.ID)()
		c.acceptHeldReport(id)
	}
	session := read(c.rt, func(s *projections.State) projections.Session { return *s.Sessions[id] })
	if job, found := c.rt.job(session.WorkID()); found && session.Record.State.Live() && (session.MidRound || job.assignment.Session == id) {
		end.Left = c.rt.leftBehind(job)
	} else if session.Record.State.Live() {
		c.rt.takeBackAfterReport(session.WorkID())
	}
	c.rt.memory.Lock()
	relaunch := c.rt.memory.relaunches[id]
	end.Refusal = c.rt.memory.refusals[id]
	delete(c.rt.memory.relaunches, id)
	delete(c.rt.memory.refusals, id)
	c.rt.memory.Unlock()
	if relaunch != nil {
		end.Successor = newSessionID()
	}
	if _, _, rerouted := findEvent[schemas.WorkRerouted](c.recordEnd(session, end)); rerouted {
		relaunch()
	}
}

// recordEnd also notes if the configuration changed under the session's hands.
func (c *Call) recordEnd(session projections.Session, end decide.Ending) decide.Events {
	defer c.rt.locks.lock(configLock)()
	tampered := c.rt.configTampered(session.Record.Cwd == c.rt.repo.Home)
	return c.record(func(s *projections.State) decide.Events {
		events := decide.EndSession(s, session.Record.ID, end)
		if events != nil && tampered {
			return append(events, decide.Note(schemas.ConfigDistrusted{}))
		}
		return events
	})
}

// closeHost carries out a SessionCloseRequested, and returns once the agent and
// all that it started are gone.
func (c *Call) closeHost(id schemas.SessionID, graceful bool, timeout time.Duration) error {
	c.rt.locks.lock(string(id))() // wait for a start that is under way
	if !read(c.rt, func(s *projections.State) bool { return s.Sessions[id].Record.State.Live() }) {
		return nil
	}
	if c.rt.workerOf(id) != "" {
		c.closeRemote(id, timeout)
		return nil
	}
	status, err := c.rt.host(id).Close(c.rt.life, graceful, timeout)
	if err == nil {
		c.sessionEnded(id, status)
	}
	return err
}

// closeHosts closes the sessions at once, and waits for all.
func (c *Call) closeHosts(ids []schemas.SessionID, timeout time.Duration) error {
	faults := make([]error, len(ids))
	inParallel(ids, func(i int, id schemas.SessionID) { faults[i] = c.closeHost(id, false, timeout) })
	return cmp.Or(faults...)
}

// closing lists the matching sessions that have been asked to close.
func (rt *Runtime) closing(matches func(*projections.Session) bool) []schemas.SessionID {
	return read(rt, func(s *projections.State) (ids []schemas.SessionID) {
		for _, id := range s.LiveSessions {
			if session := s.Sessions[id]; session.Closing && matches(session) {
				ids = append(ids, id)
			}
		}
		return ids
	})
}

func (rt *Runtime) closingIn(dir string) []schemas.SessionID {
	return rt.closing(func(session *projections.Session) bool { return session.Record.Cwd == dir })
}

// closeLater carries out the close requests among events in the background.
func (c *Call) closeLater(events decide.Events) {
	for _, e := range events {
		if _, requested := e.Data.(schemas.SessionCloseRequested); requested {
			c.detached().closeInBackground(e.SessionID)
		}
	}
}

func (c *Call) closeInBackground(id schemas.SessionID) {
	c.rt.effects.Go(func() {
		if err := c.closeHost(id, false, closeTimeoutDefault); err != nil && c.rt.life.Err() == nil {
			c.rt.options.Log.Printf("close %s: %v", id, err)
		}
	})
}

// trimSessions keeps the sessions that wait for rework within their cap.
func (c *Call) trimSessions() {
	own, keep := c.rt.own("daemon.trim"), sessionsKept(c.rt.settings())
	events, _ := own.commit(func(s *projections.State) (decide.Events, error) { return decide.TrimSessions(s, keep), nil })
	own.closeLater(events)
}

func closeTimeout(in api.CloseTimeout) (time.Duration, error) {
	if in.TimeoutMs == nil {
		return closeTimeoutDefault, nil
	}
	if *in.TimeoutMs < 100 || *in.TimeoutMs > 30000 {
		return 0, invalid("--timeout-ms must be from 100 to 30000, not %d", *in.TimeoutMs)
	}
	return time.Duration(*in.TimeoutMs) * time.Millisecond, nil
}
