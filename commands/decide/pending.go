package decide

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Daemon is what Pending has to know beside the state.
type Daemon struct {
	// Opened is the last sequence that an earlier daemon wrote.
	Opened uint64
	// Callers gives the jobs whose client's environment is known, and the sequence since which it is.
	Callers map[schemas.TaskID]uint64
	// Holding gives the sessions with a report that the journal could not take.
	Holding map[schemas.SessionID]bool
	// Stopping is true once the daemon only finishes what it has begun.
	Stopping bool
}

// Pending lists all that the state calls for. It serves every caller and every restart alike.
func Pending(s *projections.State, daemon Daemon) []Due {
	p := &pending{s: s, Daemon: daemon}
	for _, id := range s.ActiveJobs() {
		p.job(id)
	}
	// An agent's own records are found through its caller's environment, so that is kept until the last session has ended.
	for _, id := range slices.Sorted(maps.Keys(daemon.Callers)) {
		if since := daemon.Callers[id]; s.InMemory(id) && s.Job(id).Updated > since && s.Finished(id) && !s.HasLiveSession(id) {
			p.add(Due{Effect: Effect{Kind: ForgetCaller, Work: schemas.WorkID{TaskID: id}, Sequence: since}})
		}
	}
	p.checks()
	for _, id := range s.LiveSessions {
		p.session(s.Session(id))
	}
	for _, id := range slices.Sorted(maps.Keys(s.Workspaces.Held)) {
		if pair := s.Workspace(id); SettleWorkspace(s, pair, "") != nil {
			p.add(Due{Effect: Effect{Kind: SettlePair, Pair: id, Sequence: pair.Opened}})
		}
	}
	if SpareSessions(s, "") != nil {
		p.add(Due{Effect: Effect{Kind: CloseSpare, Sequence: s.Sequence}, Queue: string(CloseSpare)})
	}
	if daemon.Stopping {
		return slices.DeleteFunc(p.due, func(d Due) bool {
			return d.Kind.Is(TakeStep, RunChecks, Land, WatchOverlaps, WatchJournal, EndAttempt, EndRunInTime)
		})
	}
	return p.due
}

type pending struct {
	s *projections.State
	Daemon
	due []Due
	// unchecked is the work whose checks are due or run.
	unchecked []schemas.WorkID
}

func (p *pending) add(due Due) { p.due = append(p.due, due) }

// inherited reports whether an intent was recorded by an earlier daemon, which may have carried out any part of it.
func (p *pending) inherited(sequence uint64) bool { return sequence <= p.Opened }

// intent is the effect of an open intent on work: fresh if this daemon recorded it, and otherwise settle.
func (p *pending) intent(id schemas.WorkID, sequence uint64, fresh, settle EffectKind) Due {
	due := Due{Effect: Effect{Kind: fresh, Work: id, Sequence: sequence}, Queue: WorkQueue(p.s, id)}
	if p.inherited(sequence) {
		due.Kind = settle
	}
	return due
}

func (p *pending) job(id schemas.TaskID) {
	job, whole := p.s.Job(id), schemas.WorkID{TaskID: id}
	for _, w := range p.s.WorkOf(id) {
		p.work(w)
	}
	if g := p.s.Graph(id); g != nil {
		p.graph(g)
	}
	if job.Landing() {
		land := p.intent(whole, job.LandingSequence, Land, SettleLanding)
		land.Queue = LandingQueue
		if land.Kind == Land && job.Release.Checks.Open() {
			land.Blocked = true
			p.unchecked = append(p.unchecked, schemas.KindLand.Of(id))
		}
		p.add(land)
	}
}

func (p *pending) work(w *projections.Work) {
	if w.Attempt != nil {
		p.attempt(w)
	}
	if w.Attempt == nil || w.Attempt.Prepared {
		p.worktree(w.ID, &w.Worktree)
	}
	if w.Checking() {
		p.unchecked = append(p.unchecked, w.ID)
	}
	// After a restart, the edits that lie there may be the user's.
	if !p.inherited(w.CutOff) {
		p.add(Due{Effect: Effect{Kind: NoteLeft, Work: w.ID, Sequence: w.CutOff}, Queue: WorkQueue(p.s, w.ID)})
	}
}

func (p *pending) attempt(w *projections.Work) {
	attempt := w.Attempt
	if attempt.Committing != nil {
		p.add(p.intent(w.ID, attempt.CommitSequence, Commit, SettleCommit))
	}
	if dispatch := w.Record.Dispatch; dispatch.TimeLimit.Std() != 0 {
		end := Due{Effect: Effect{Kind: EndAttempt, Work: w.ID, Sequence: attempt.Sequence}, At: dispatch.TimeLimit.From(dispatch.DispatchedAt)}
		// It waits its turn, so that a report which came in time is verified first, but it cuts a set-up command short.
		if !w.Worktree.SettingUp {
			end.Queue = WorkQueue(p.s, w.ID)
		}
		p.add(end)
	}
	if !attempt.Prepared {
		launch := p.intent(w.ID, attempt.Sequence, Launch, WithdrawLaunch)
		launch.Session = attempt.Session
		// The agent that had the worktree before has to be gone.
		launch.Blocked = launch.Kind == Launch && !p.s.InCheckout(w.ID) &&
			slices.ContainsFunc(p.s.SessionsIn(w.Directory), func(session *projections.Session) bool { return session.Closing })
		p.add(launch)
	}
}

// worktree is for one that no launch is about to make. An integration that makes its own holds the queue meanwhile.
func (p *pending) worktree(id schemas.WorkID, w *projections.Worktree) {
	switch w.State {
	case projections.WorktreeCreating:
		p.add(p.intent(id, w.Sequence, AbandonWorktree, DiscardWorktree))
	case projections.WorktreeRemoving:
		removal := p.intent(id, w.Sequence, RemoveWorktree, RemoveWorktree)
		removal.Blocked = p.s.SessionsIn(w.Path) != nil
		p.add(removal)
	}
}

func (p *pending) graph(g *projections.Graph) {
	whole, integration := g.WorkID(""), schemas.KindIntegrate.Of(g.ID())
	if g.BaseChecks.Open() {
		p.unchecked = append(p.unchecked, schemas.KindBase.Of(g.ID()))
	}
	if g.Integrating() && g.Integration.Checks.Open() {
		p.unchecked = append(p.unchecked, integration)
	} else if g.Integrating() {
		p.add(p.intent(integration, g.IntegrationSequence, Integrate, SettleIntegrate))
	}
	for _, id := range slices.Sorted(maps.Keys(g.OtherWorktrees)) {
		p.worktree(g.WorkID(id), g.OtherWorktrees[id])
	}
	if len(g.Subtasks) > 1 && g.InPhase(projections.Running) != nil {
		p.add(Due{Effect: Effect{Kind: WatchOverlaps, Work: whole}})
	}
	switch {
	case !g.RunActive():
	case p.inherited(g.RunSequence):
		p.add(p.intent(whole, g.RunSequence, PauseRun, PauseRun))
	case !NextStep(p.s, g).Waits():
		// Any event may change the step, so each makes it a new effect.
		p.add(p.intent(whole, p.s.Sequence, TakeStep, TakeStep))
	}
	if deadline := g.Terms().Deadline; deadline != "" && HasDeadline(g, deadline) {
		end := Effect{Kind: EndRunInTime, Work: whole, Sequence: g.RunSequence}
		if g.RunActive() {
			end.Sequence = g.Updated // The graph may be resumed before the run has come to rest.
		}
		p.add(Due{Effect: end, At: deadline})
	}
}

// checks lets the oldest that are due start while there is room. Checks that run hold their
// queue, so a worktree of theirs is settled only if they have died with their daemon.
func (p *pending) checks() {
	queue := func(id schemas.WorkID) string { return "checks " + string(id.TaskID) + "/" + string(id.SubtaskID) }
	for _, dir := range slices.Sorted(maps.Keys(p.s.CheckDirs)) {
		if started := p.s.CheckDirs[dir]; p.inherited(started.Sequence) {
			p.add(Due{Effect: Effect{Kind: SettleChecks, Work: started.Work, Dir: dir, Sequence: started.Sequence}, Queue: queue(started.Work)})
		}
	}
	slices.SortFunc(p.unchecked, func(a, b schemas.WorkID) int { return cmp.Compare(p.s.Checks(a).Sequence, p.s.Checks(b).Sequence) })
	room := p.s.Settings().ChecksAtOnce() - len(p.s.CheckDirs)
	for _, id := range p.unchecked {
		if p.awaitsClient(id.TaskID) {
			continue
		}
		run := p.s.Checks(id)
		due := Due{Effect: Effect{Kind: RunChecks, Work: id, Sequence: run.Sequence}, Queue: queue(id)}
		if run.State == schemas.ChecksPending {
			due.Blocked = room <= 0
			room--
		}
		p.add(due)
	}
}

// awaitsClient reports whether a job is a run that has lost its client's environment in a restart.
func (p *pending) awaitsClient(id schemas.TaskID) bool {
	g := p.s.Graph(id)
	_, known := p.Callers[id]
	return !known && g != nil && (g.Paused() || g.RunActive() && p.inherited(g.RunSequence))
}

func (p *pending) session(session *projections.Session) {
	id, work := session.Record.ID, session.WorkID()
	on := func(kind EffectKind, sequence uint64) Due {
		return Due{Effect: Effect{Kind: kind, Work: work, Session: id, Sequence: sequence}, Queue: string(id)}
	}
	local := session.Venue() == projections.InTerminal
	if local {
		p.localSession(session)
	}
	// An offer to a worker is given up when its session is to close, but a host has to start before it can be closed.
	if session.Record.State == schemas.SessionStarting && !p.inherited(session.Sequence) && (local || !session.Closing) {
		p.add(on(StartSession, session.Sequence))
	}
	if local {
		p.add(Due{Effect: Effect{Kind: WatchSession, Session: id}, Queue: string(id)})
	}
	for _, input := range session.Queued {
		if !p.inherited(input.Sequence) {
			p.add(on(TypeInput, input.Sequence))
		}
	}
	if session.Closing {
		p.add(on(CloseSession, session.CloseSequence))
	} else if at := partingEnds(p.s, session); at != "" {
		p.add(Due{Effect: Effect{Kind: CloseSpare, Session: id}, Queue: string(CloseSpare), At: at})
	}
}

func (p *pending) localSession(session *projections.Session) {
	id, work := session.Record.ID, session.WorkID()
	if p.inherited(session.Sequence) {
		// The end of a session fails its attempt, so what the attempt had got to is settled first.
		unsettled := slices.ContainsFunc(p.due, func(d Due) bool { return d.Work == work && d.Kind.Is(WithdrawLaunch, SettleCommit) })
		p.add(Due{Effect: Effect{Kind: AdoptSession, Session: id}, Queue: string(id), Blocked: unsettled})
	}
	if work.TaskID == "" {
		return
	}
	if p.Holding[id] {
		p.add(Due{Effect: Effect{Kind: WatchJournal, Session: id}})
	}
	if !p.inherited(session.Quiet) {
		p.add(Due{Effect: Effect{Kind: Autosave, Session: id, Sequence: session.Quiet}, Queue: "autosave " + string(id)})
	}
	if !p.inherited(session.TurnEnd) {
		p.add(Due{Effect: Effect{Kind: CountTokens, Session: id, Sequence: session.TurnEnd}, Queue: "tokens " + string(id)})
	}
}
