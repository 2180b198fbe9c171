package projections

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/schemas"
)

// Apply folds in the next event. An error means that the event is unknown, out
// of turn, or about something that does not exist; s must then be discarded.
func (s *State) Apply(e schemas.Event) error {
	if e.Sequence != s.Sequence+1 {
		return fmt.Errorf("event %d cannot follow event %d", e.Sequence, s.Sequence)
	}
	s.holdSubjects(e)
	if e.Request != nil {
		s.Requests.put(e.Request.ID, &Request{Fingerprint: e.Request.Fingerprint, First: e.Message})
	}
	if !s.fold(e) {
		return fmt.Errorf("event %d (%s) does not fit the events before it", e.Sequence, e.Type)
	}
	s.Sequence, s.Message, s.Time = e.Sequence, e.Message, e.Timestamp
	if job := s.Job(e.TaskID); job != nil {
		job.Messages = withMessage(job.Messages, e.Message)
	}
	if session := s.Session(e.SessionID); session != nil {
		session.Messages = withMessage(session.Messages, e.Message)
	}
	return nil
}

// holdSubjects brings into memory the records that an event may change.
func (s *State) holdSubjects(e schemas.Event) {
	if s.Graphs.Held[e.TaskID] == nil && s.Tasks.hold(e.TaskID) == nil {
		s.Graphs.hold(e.TaskID)
	}
	s.Sessions.hold(e.SessionID)
	s.Workspaces.hold(e.WorkspaceID)
	if w := s.Work(e.Work()); w != nil && w.Attempt != nil {
		s.Sessions.hold(w.Attempt.Session)
	}
}

func withMessage(messages []uint64, message uint64) []uint64 {
	if n := len(messages); n > 0 && messages[n-1] == message {
		return messages
	}
	return append(messages, message)
}

// fold sends an event to the projection of its subject, and reports whether it fitted.
func (s *State) fold(e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.ConfigChanged:
		s.Config = Config{Project: &d.Config, Fingerprint: d.Fingerprint, Sequence: e.Sequence}
	case schemas.ConfigDistrusted:
		s.Config.Distrusted = true
	case schemas.UserConfigChanged, schemas.UserSettingChanged:
		// For the record only: that file is shared by all of a user's repositories.
	case schemas.LeaseTaken:
		// Its place in the journal is its whole effect.
	case schemas.WorkerJoined, schemas.WorkerDraining, schemas.WorkerLeft, schemas.AttemptReturned, schemas.HostingEnded:
		return s.foldWorker(e)
	case schemas.RequestCompleted:
		request := cmp.Or(s.Requests.hold(d.ID), &Request{})
		request.Answer = e.Message
		s.Requests.put(d.ID, request)

	case schemas.TaskCreated:
		return s.createTask(e, d) && s.touch(e)
	case schemas.TaskReviewed:
		return s.reviewTask(e, d) && s.touch(e)

	case schemas.WorkDispatched, schemas.WorkPrepared, schemas.WorkWithdrawn, schemas.WorkRerouted, schemas.CommitRequested,
		schemas.CommitRefused, schemas.ImplementationDone, schemas.WorkFailed, schemas.WorkStopped,
		schemas.WorkLeft, schemas.WorkRecovered, schemas.WorkResumed, schemas.WorkReminded, schemas.DutyDone:
		return s.foldWork(e) && s.touch(e)

	case schemas.WorktreeRequested, schemas.WorktreeCreated, schemas.WorktreeAbandoned, schemas.WorktreeSetupStarted, schemas.WorktreeSetupEnded,
		schemas.WorktreeRemovalRequested, schemas.WorktreeRemoved, schemas.WorktreeKept:
		return s.foldWorktree(e) && s.touch(e)
	case schemas.SavedWorkDropped:
		return s.foldWorktree(e)
	case schemas.RepositoryMoved:
		s.foldMove(d)

	case schemas.SessionRequested:
		return s.requestSession(e, d)
	case schemas.SessionStarted, schemas.SessionStateChanged, schemas.SessionInputQueued,
		schemas.SessionInputSettled, schemas.SessionCloseRequested, schemas.SessionEnded:
		return s.foldSession(e)
	case schemas.WorkspaceOpened, schemas.WorkspaceReady, schemas.WorkspaceFailed, schemas.WorkspaceClosed:
		return s.foldWorkspace(e)
	case schemas.TokensReported:
		s.Tokens.put(d.Conversation, &d.Total)

	case schemas.ChecksRequested, schemas.ChecksStarted, schemas.CheckFinished, schemas.ChecksEnded:
		return s.foldChecks(e) && s.touch(e)
	case schemas.ReleaseApproved, schemas.ReleaseLandingStarted, schemas.ReleaseLanded, schemas.ReleaseLandingFailed:
		return s.foldRelease(e) && s.touch(e)

	case schemas.TaskGraphCreated:
		return s.createGraph(e, d) && s.touch(e)
	case schemas.TaskGraphAmended, schemas.TaskGraphStopped, schemas.TaskGraphResumed, schemas.TaskGraphReviewed,
		schemas.IntegrationStarted, schemas.IntegrationResolved, schemas.IntegrationSucceeded,
		schemas.IntegrationBuilt, schemas.IntegrationFailed, schemas.OverlapNoticed, schemas.RunStarted, schemas.RunEnded,
		schemas.DutyOpened, schemas.PlanProposed, schemas.PlanAccepted, schemas.PlanRejected:
		g := s.Graph(e.TaskID)
		if review, ok := d.(schemas.TaskGraphReviewed); ok && g != nil {
			s.announceGraphReview(e, g, review)
		}
		return g != nil && g.fold(e) && s.touch(e)

	case schemas.MessageSent, schemas.MessageClaimed, schemas.MessageCompleted, schemas.MessageRecovered,
		schemas.AgentStateSet, schemas.BusCleared:
		s.foldBus(e)

	case schemas.TaskImported, schemas.TaskGraphImported, schemas.MessageImported, schemas.AgentStateImported, schemas.ImportSkipped:
		return s.foldImport(e)

	default:
		return false
	}
	return true
}

// touch marks the event's task or graph as updated.
func (s *State) touch(e schemas.Event) bool {
	if w := s.Work(e.Work()); w != nil {
		w.Record.UpdatedAt = e.Timestamp
	}
	if g := s.Graph(e.TaskID); g != nil {
		g.UpdatedAt = e.Timestamp
		g.foldTimeline(e)
	}
	s.markLatest(e)
	return true
}

func (s *State) markLatest(e schemas.Event) {
	id := e.TaskID
	s.Job(id).Updated = e.Sequence
	switch g := s.Graph(id); {
	case g != nil && g.AtIssue():
		s.GraphsAtIssue[id] = e.Sequence
	case s.Task(id).atIssue():
		s.TasksAtIssue[id] = e.Sequence
	default:
		delete(s.GraphsAtIssue, id)
		delete(s.TasksAtIssue, id)
	}
}

// with returns list plus item, leaving list's own array as it was.
func with[T any](list []T, item T) []T { return append(slices.Clip(list), item) }

// Request points at what a call left in the journal.
type Request struct {
	Fingerprint string `json:",omitzero"`
	// First is the message with the call's first events.
	First uint64
	// Answer is the message with its RequestCompleted, or 0.
	Answer uint64 `json:",omitzero"`
}
