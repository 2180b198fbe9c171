package schemas

import "regexp"

// TaskID names a single task or a graph. The two share one namespace.
type TaskID string

// SubtaskID names a subtask within its graph.
type SubtaskID string

// AgentID names a configured agent.
type AgentID string

// SessionID names a terminal session. It is null in JSON while empty.
type SessionID string

// MarshalJSON implements json.Marshaler.
func (id SessionID) MarshalJSON() ([]byte, error) { return nullIfEmpty(string(id)) }

// Commit is a full Git object name. It is null in JSON while empty.
type Commit string

// MarshalJSON implements json.Marshaler.
func (c Commit) MarshalJSON() ([]byte, error) { return nullIfEmpty(string(c)) }

// Short abbreviates c for people.
func (c Commit) Short() string { return string(c[:min(len(c), 10)]) }

// The forms of IDs, for messages and JSON Schemas.
const (
	TaskIDPattern = `^task-[a-zA-Z0-9][a-zA-Z0-9_-]{1,127}$`
	NamePattern   = `^[a-z][a-z0-9_-]{0,63}$`
)

var (
	taskIDForm    = regexp.MustCompile(TaskIDPattern)
	nameForm      = regexp.MustCompile(NamePattern)
	sessionIDForm = regexp.MustCompile(`^session_[0-9a-f]{32}$`)
	deviceName    = regexp.MustCompile(`^(con|prn|aux|nul|(com|lpt)[1-9])$`)
)

// Valid reports whether id matches TaskIDPattern.
func (id TaskID) Valid() bool { return taskIDForm.MatchString(string(id)) }

// Valid reports whether id matches NamePattern.
func (id SubtaskID) Valid() bool { return nameForm.MatchString(string(id)) }

// Valid reports whether id matches NamePattern and is no Windows device name.
func (id AgentID) Valid() bool {
	return nameForm.MatchString(string(id)) && !deviceName.MatchString(string(id))
}

// Valid reports whether id is "session_" and 32 hex digits.
func (id SessionID) Valid() bool { return sessionIDForm.MatchString(string(id)) }

// Role is the part that an agent plays.
type Role string

// The roles.
const (
	Planner     Role = "planner"
	Implementer Role = "implementer"
	Reviewer    Role = "reviewer"
)

// WorkID names one piece of work that an agent can be given: a single task, or
// one subtask of a graph.
type WorkID struct {
	TaskID    TaskID    `json:"taskId"`
	SubtaskID SubtaskID `json:"subtaskId,omitzero"`
}

// String names the work for a person. A task or a subtask is typed so on a command line.
func (w WorkID) String() string {
	if w.SubtaskID == "" {
		return string(w.TaskID)
	}
	return string(w.TaskID) + " " + w.SubtaskID.Label()
}
