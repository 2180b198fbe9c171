// Package projections folds events into the state of tasks, graphs, sessions
// and the bus, and derives from it the facts that rules need. It does no I/O and
// reads no clock, so the same events always give the same state.
//
// A State is not safe for concurrent use. Views are: Apply replaces, and never
// edits, the slices and nested records that a view may share with it.
package projections

import (
	"crypto/sha256"
	"encoding/hex"

	"coordinate-agents/schemas"
)

// State is everything that the events up to Sequence say.
type State struct {
	Sequence uint64
	// Time is that of the last event.
	Time schemas.Time

	Tasks      map[schemas.TaskID]*Task
	Graphs     map[schemas.TaskID]*Graph
	TaskOrder  Recency
	GraphOrder Recency
	// TasksAtIssue and GraphsAtIssue hold those that may wait for a person, so that asking need not look at all.
	TasksAtIssue, GraphsAtIssue Recency
	// CheckoutHolders gives the task being implemented in each checkout.
	CheckoutHolders map[string]schemas.TaskID

	Sessions     map[schemas.SessionID]*Session
	SessionOrder []schemas.SessionID
	// LiveSessions are those not yet ended, oldest first.
	LiveSessions []schemas.SessionID

	Workspaces     map[schemas.WorkspaceID]*Workspace
	WorkspaceOrder []schemas.WorkspaceID

	// Tokens holds what each of the agents' conversations has used.
	Tokens map[string]schemas.Tokens
	// CheckDirs gives the work that is being checked in each worktree made for that.
	CheckDirs map[string]schemas.WorkID

	Bus Bus
	// BusAssignments are the open ones that have no session.
	BusAssignments []schemas.WorkID

	Workers map[schemas.WorkerID]Worker
	// Remote is the work whose open assignment is with a worker.
	Remote []schemas.WorkID
	// Hosted are, in a worker's own journal, the tasks that it has yet to hand back.
	Hosted []schemas.TaskID

	// Imports holds the Node program's files that have been read, each with the reason if it was skipped.
	Imports map[string]string

	Config   Config
	Requests Requests

	// Messages lists, for each task and session ID, the journal messages about it.
	Messages map[string][]uint64

	// origin is the state that this one was forked from, and still shares records with.
	origin *State
}

// Config is the project configuration as last trusted.
type Config struct {
	// Project is nil until one has been recorded.
	Project     *schemas.ProjectConfig
	Fingerprint string
	// Distrusted is true once the file has changed under an agent's hands.
	Distrusted bool
}

// New returns the state of an empty journal.
func New() *State {
	return &State{
		Tasks:           map[schemas.TaskID]*Task{},
		Graphs:          map[schemas.TaskID]*Graph{},
		TaskOrder:       Recency{Position: map[schemas.TaskID]int{}},
		GraphOrder:      Recency{Position: map[schemas.TaskID]int{}},
		TasksAtIssue:    Recency{Position: map[schemas.TaskID]int{}},
		GraphsAtIssue:   Recency{Position: map[schemas.TaskID]int{}},
		CheckoutHolders: map[string]schemas.TaskID{},
		Sessions:        map[schemas.SessionID]*Session{},
		Workspaces:      map[schemas.WorkspaceID]*Workspace{},
		Tokens:          map[string]schemas.Tokens{},
		CheckDirs:       map[string]schemas.WorkID{},
		Workers:         map[schemas.WorkerID]Worker{},
		Bus:             newBus(),
		Imports:         map[string]string{},
		Requests:        Requests{ByID: map[string]Request{}},
		Messages:        map[string][]uint64{},
	}
}

// Encode returns s in a canonical form that Decode reads. The form belongs to
// one build of the program: it is for comparison, not for storage.
func (s *State) Encode() ([]byte, error) { return schemas.Marshal(s) }

// Decode reads what Encode wrote.
func Decode(data []byte) (*State, error) {
	s := New()
	return s, schemas.UnmarshalStrict(data, s)
}

// Hash digests s. Equal states have equal hashes.
func (s *State) Hash() (string, error) {
	data, err := s.Encode()
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), err
}

// Exists reports whether id names a task or a graph.
func (s *State) Exists(id schemas.TaskID) bool { return s.Tasks[id] != nil || s.Graphs[id] != nil }
