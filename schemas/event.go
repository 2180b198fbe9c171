package schemas

import (
	"fmt"
	"reflect"
	"sync"
)

// EventVersion is the format version of the events that this release writes.
const EventVersion = 1

// Event is one fact in the journal.
type Event struct {
	EventHeader
	Data Payload `json:"data"`
	// Message numbers the journal message that holds the event. One command's
	// events share a message. It is the reader's to set, and is not stored.
	Message uint64 `json:"-"`
}

// EventHeader is what every event has, whatever its type.
type EventHeader struct {
	SchemaVersion int         `json:"schemaVersion"`
	EventID       string      `json:"eventId"`
	Sequence      uint64      `json:"sequence"`
	Timestamp     Time        `json:"timestamp"`
	Type          string      `json:"type"`
	TaskID        TaskID      `json:"taskId,omitzero"`
	SubtaskID     SubtaskID   `json:"subtaskId,omitzero"`
	SessionID     SessionID   `json:"sessionId,omitzero"`
	AgentID       AgentID     `json:"agentId,omitzero"`
	Role          Role        `json:"role,omitzero"`
	MessageID     MessageID   `json:"messageId,omitzero"`
	WorkspaceID   WorkspaceID `json:"workspaceId,omitzero"`
	// Command is the operation that caused the event.
	Command string `json:"command"`
	Actor   Actor  `json:"actor"`
	// Request is set on the first event of a client's call.
	Request *RequestMark `json:"request,omitzero"`
}

// Work names the work that the event concerns.
func (h EventHeader) Work() WorkID { return WorkID{TaskID: h.TaskID, SubtaskID: h.SubtaskID} }

// Door is the way by which a command came in.
type Door string

// The doors. DoorDaemon marks what the daemon observed or settled by itself.
const (
	DoorCLI    Door = "cli"
	DoorMCP    Door = "mcp"
	DoorWeb    Door = "web"
	DoorDaemon Door = "daemon"
)

// Actor is who asked for a command.
type Actor struct {
	Door Door `json:"door"`
	// User is the login name of the client's process.
	User string `json:"user,omitzero"`
	// SessionID is set when the client ran inside a session.
	SessionID SessionID `json:"sessionId,omitzero"`
}

// RequestMark lets a repeated call be recognized, also after a restart.
type RequestMark struct {
	ID string `json:"id"`
	// Fingerprint digests the arguments of a call whose ID the user chose. It
	// is empty where the client made the ID up to retry safely.
	Fingerprint string `json:"fingerprint,omitzero"`
}

// Payload is the data of one type of event.
type Payload interface {
	// EventType is the upper-case name under which the payload is stored.
	EventType() string
}

// Payloads returns one zero value of every type of event. A new type is added
// here and to the switch in projections.
func Payloads() []Payload {
	return []Payload{
		ConfigChanged{}, ConfigDistrusted{}, UserConfigChanged{}, UserSettingChanged{}, RequestCompleted{},
		TaskCreated{}, TaskReviewed{},
		WorkDispatched{}, WorkPrepared{}, WorkWithdrawn{}, WorkRerouted{},
		CommitRequested{}, CommitRefused{}, ImplementationDone{},
		WorkFailed{}, WorkStopped{}, WorkLeft{}, WorkRecovered{}, WorkResumed{}, WorkReminded{},
		WorktreeRequested{}, WorktreeCreated{}, WorktreeAbandoned{}, WorktreeSetupStarted{}, WorktreeSetupEnded{},
		WorktreeRemovalRequested{}, WorktreeRemoved{}, WorktreeKept{}, SavedWorkDropped{}, RepositoryMoved{},
		SessionRequested{}, SessionStarted{}, SessionStateChanged{}, SessionInputQueued{}, SessionInputSettled{},
		SessionCloseRequested{}, SessionEnded{}, TokensReported{},
		TaskGraphCreated{}, TaskGraphAmended{}, TaskGraphStopped{}, TaskGraphResumed{}, TaskGraphReviewed{},
		IntegrationStarted{}, IntegrationResolved{}, IntegrationSucceeded{}, IntegrationFailed{},
		IntegrationBuilt{}, OverlapNoticed{}, RunStarted{}, RunEnded{},
		DutyOpened{}, DutyDone{}, PlanProposed{}, PlanAccepted{}, PlanRejected{},
		ChecksRequested{}, ChecksStarted{}, CheckFinished{}, ChecksEnded{},
		ReleaseApproved{}, ReleaseLandingStarted{}, ReleaseLanded{}, ReleaseLandingFailed{},
		WorkspaceOpened{}, WorkspaceReady{}, WorkspaceFailed{}, WorkspaceClosed{},
		MessageSent{}, MessageClaimed{}, MessageCompleted{}, MessageRecovered{}, AgentStateSet{}, BusCleared{},
		LeaseTaken{}, WorkerJoined{}, WorkerDraining{}, WorkerLeft{}, AttemptReturned{}, HostingEnded{},
		TaskImported{}, TaskGraphImported{}, MessageImported{}, AgentStateImported{}, ImportSkipped{},
	}
}

var payloadTypes = sync.OnceValue(func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, payload := range Payloads() {
		types[payload.EventType()] = reflect.TypeOf(payload)
	}
	return types
})

// UnmarshalJSON decodes Data into the type that the event names. An event from
// a later release is an UPGRADE_REQUIRED error, never skipped.
func (e *Event) UnmarshalJSON(data []byte) error {
	var stored struct {
		EventHeader
		Data Raw `json:"data"`
	}
	if err := Unmarshal(data, &stored); err != nil {
		return err
	}
	payloadType, known := payloadTypes()[stored.Type]
	if !known || stored.SchemaVersion > EventVersion {
		err := Errorf(CodeUpgradeRequired, "event %d (%q, format %d) was written by a later release of coordinate-agents",
			stored.Sequence, stored.Type, stored.SchemaVersion).WithHint("upgrade coordinate-agents; the journal is unharmed")
		err.Sequence = stored.Sequence
		return err
	}
	payload := reflect.New(payloadType)
	if err := Unmarshal(stored.Data, payload.Interface()); err != nil {
		return fmt.Errorf("event %d: %w", stored.Sequence, err)
	}
	e.EventHeader, e.Data = stored.EventHeader, payload.Elem().Interface().(Payload)
	return nil
}
