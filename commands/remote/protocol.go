// Package remote is what a coordinator and its workers say to each other, over NATS.
//
// A worker tells, each second, how all its attempts stand, and goes on telling of
// one until it hears that this is settled. So no message needs to arrive, or to
// arrive only once. Commits travel as Git bundles through the object store.
// Nothing here names an executable or holds an environment.
package remote

import (
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// Version goes up when one side would misread the other.
const Version = 1

// BeatInterval is the longest that a worker stays quiet.
const BeatInterval = time.Second

// Beat is a worker's word on itself, and on every attempt that is not settled.
type Beat struct {
	Version  int                  `json:"version"`
	Offer    schemas.WorkerJoined `json:"offer"`
	Attempts []Attempt            `json:"attempts"`
	// Leaving is true in its last one.
	Leaving bool `json:"leaving,omitzero"`
}

// Attempt is one round of one subtask, known by the coordinator's session for it.
type Attempt struct {
	ID     schemas.SessionID `json:"id"`
	Status sessions.Status   `json:"status"`
	// Outcome is set once it is over, and its commits are in the store.
	Outcome *Outcome `json:"outcome,omitzero"`
}

// Outcome is a claim, until the coordinator has verified it.
type Outcome struct {
	// Commit is the tip of the worker's branch, if an agent has begun.
	Commit schemas.Commit `json:"commit"`
	// Error is nil for a report.
	Error     *schemas.Error `json:"error"`
	Summary   string         `json:"summary,omitzero"`
	NoChanges bool           `json:"noChanges,omitzero"`
	// AllowMarkers is true if the report was accepted with conflict markers.
	AllowMarkers bool `json:"allowMarkers,omitzero"`
	// ChangesTests is as in the report.
	ChangesTests string `json:"changesTests,omitzero"`
}

// Ack answers a Beat.
type Ack struct {
	// Stop are attempts that no longer count. What they have committed is still to be sent.
	Stop []schemas.SessionID `json:"stop,omitempty"`
	// Resend are those whose bundle could not be had.
	Resend []schemas.SessionID `json:"resend,omitempty"`
	// Settled are those to tell of no more; true for one whose report was accepted.
	Settled map[schemas.SessionID]bool `json:"settled,omitempty"`
	Drain   bool                       `json:"drain,omitzero"`
}

// Ask is a coordinator's request. One field beside Attempt is set, and each is safe to repeat.
type Ask struct {
	Attempt schemas.SessionID `json:"attempt,omitzero"`
	// Tips asks which commits the worker has.
	Tips  bool                  `json:"tips,omitzero"`
	Take  *Assignment           `json:"take,omitzero"`
	Send  *sessions.Input       `json:"send,omitzero"`
	Close bool                  `json:"close,omitzero"`
	Read  *api.SessionReadInput `json:"read,omitzero"`
	// Until bounds Read to a moment of the past.
	Until time.Time            `json:"until,omitzero"`
	View  *api.SessionViewStep `json:"view,omitzero"`
}

// Assignment is a subtask's round. The worker finds the agent in its own configuration.
type Assignment struct {
	Agent       schemas.AgentID `json:"agent"`
	Title       string          `json:"title"`
	Spec        string          `json:"spec"`
	StartCommit schemas.Commit  `json:"startCommit"`
	// Head is where the agent begins: StartCommit, or what an earlier attempt left on top of that.
	Head schemas.Commit `json:"head"`
	// Bundled is false where the worker has that commit already.
	Bundled bool `json:"bundled"`
}

// Answer answers an Ask.
type Answer struct {
	Tips []schemas.Commit          `json:"tips,omitempty"`
	Read api.SessionReadResult     `json:"read,omitzero"`
	View api.SessionViewStepResult `json:"view,omitzero"`
}
