package projections

import (
	"cmp"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Release returns the release of a task or graph, or nil if none is authorized.
func (s *State) Release(id schemas.TaskID) *api.Release { return cmp.Or(s.Job(id), &Job{}).Release }

func (s *State) setRelease(release api.Release) { s.Job(release.TaskID).Release = &release }

func (s *State) foldRelease(e schemas.Event) bool {
	if d, approves := e.Data.(schemas.ReleaseApproved); approves && s.Exists(e.TaskID) {
		s.setRelease(api.Release{TaskID: e.TaskID, State: schemas.ReleaseStateAuthorized, Commit: d.Commit, AuthorizedBy: e.Actor.User, AuthorizedAt: e.Timestamp})
		return true
	}
	if s.Release(e.TaskID) == nil {
		return false
	}
	next := *s.Release(e.TaskID)
	switch d := e.Data.(type) {
	case schemas.ReleaseLandingStarted:
		next.State, next.Landing, next.Checks, next.LastError = schemas.ReleaseStateLanding, &d.Landing, due(e, d.To, d.Checks), nil
		s.Job(e.TaskID).LandingSequence = e.Sequence
	case schemas.ReleaseLanded:
		next.State, next.Landed, next.LandedAt = schemas.ReleaseStateLanded, with(next.Landed, d.Landing), e.Timestamp
		s.Landings = with(s.Landings, d.Landing)
	case schemas.ReleaseLandingFailed:
		next.State, next.LastError, next.Checks = schemas.ReleaseStateAuthorized, landingFailure(next, d.Error), cancelled(next.Checks, e)
		if len(next.Landed) > 0 {
			next.State = schemas.ReleaseStateLanded
		}
	}
	s.setRelease(next)
	return true
}

// Releasable reports whether approved work has a branch of its own to be released from.
func (s *State) Releasable(id schemas.TaskID) bool {
	if g := s.Graph(id); g != nil {
		return g.Approved()
	}
	t := s.Task(id)
	return t != nil && t.Approved && t.Isolated
}
