// Package projections folds events into the state of tasks, graphs, sessions
// and the bus, and derives from it the facts that rules need. It does no I/O and
// reads no clock, so the same events always give the same state.
//
// A State is not safe for concurrent use. Views are: Apply replaces, and never
// edits, the slices and nested records that a view may share with it.
package projections

import (
	"cmp"

	"coordinate-agents/schemas"
)

// Config is the project configuration as last trusted.
type Config struct {
	// Project is nil until one has been recorded.
	Project     *schemas.ProjectConfig
	Fingerprint string
	// Sequence is that of the event which recorded it.
	Sequence uint64
	// Distrusted is true once the file has changed under an agent's hands.
	Distrusted bool
}

// State is everything that the events up to Sequence say.
type State struct {
	Sequence uint64
	// Message and Time are those of the last event.
	Message uint64
	Time    schemas.Time

	Tasks  Table[schemas.TaskID, Task]
	Graphs Table[schemas.TaskID, Graph]
	// TasksAtIssue and GraphsAtIssue give the last update of those that may wait for a person, so that asking need not look at all.
	TasksAtIssue, GraphsAtIssue map[schemas.TaskID]uint64
	// CheckoutHolders gives the task being implemented in each checkout.
	CheckoutHolders map[string]schemas.TaskID
	// CheckDirs gives the checks that run in each worktree made for that.
	CheckDirs map[string]StartedChecks
	// Landings are those of all jobs, oldest first.
	Landings []schemas.Landing

	Sessions Table[schemas.SessionID, Session]
	// LiveSessions are those not yet ended, oldest first.
	LiveSessions []schemas.SessionID
	Workspaces   Table[schemas.WorkspaceID, Workspace]
	// Tokens holds what each of the agents' conversations has used.
	Tokens Table[string, schemas.Tokens]

	Bus Bus
	// BusAssignments is the work whose open attempt is on the bus.
	BusAssignments []schemas.WorkID

	Workers map[schemas.WorkerID]Worker
	// Remote is the work whose open attempt is on a worker.
	Remote []schemas.WorkID
	// Hosted are, in a worker's own journal, the tasks that it has yet to hand back.
	Hosted []schemas.TaskID

	// Imports holds the Node program's files that have been read, each with the reason if it was skipped.
	Imports  Table[string, string]
	Config   Config
	Requests Table[string, Request]
}

// New returns the state of an empty journal.
func New() *State {
	s := &State{
		TasksAtIssue:    map[schemas.TaskID]uint64{},
		GraphsAtIssue:   map[schemas.TaskID]uint64{},
		CheckoutHolders: map[string]schemas.TaskID{},
		CheckDirs:       map[string]StartedChecks{},
		Workers:         map[schemas.WorkerID]Worker{},
		Bus:             Bus{Inboxes: map[schemas.AgentID]*Inbox{}},
	}
	s.Attach(nil)
	return s
}

// Settings is the configuration as last recorded, or the default one.
func (s *State) Settings() schemas.ProjectConfig {
	if s.Config.Project == nil {
		return schemas.DefaultProjectConfig()
	}
	return *s.Config.Project
}

// MessagesAbout lists the journal's messages about a job or a session.
func (s *State) MessagesAbout(id string) []uint64 {
	if job := s.Job(schemas.TaskID(id)); job != nil {
		return job.Messages
	}
	return cmp.Or(s.Session(schemas.SessionID(id)), &Session{}).Messages
}
