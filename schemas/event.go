package schemas

import (
	"fmt"
	"reflect"
	"slices"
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

// Payload is the data of an event: a value of one of the types in eventTypes.
type Payload any

type eventType struct {
	name string
	zero Payload
}

// eventTypes gives each type of event the name under which it is stored. A new
// type is added here and to the switch in projections.
var eventTypes = []eventType{
	{"CONFIG_CHANGED", ConfigChanged{}},
	{"CONFIG_DISTRUSTED", ConfigDistrusted{}},
	{"USER_CONFIG_CHANGED", UserConfigChanged{}},
	{"USER_SETTING_CHANGED", UserSettingChanged{}},
	{"REQUEST_COMPLETED", RequestCompleted{}},
	{"TASK_CREATED", TaskCreated{}},
	{"TASK_REVIEWED", TaskReviewed{}},
	{"WORK_DISPATCHED", WorkDispatched{}},
	{"WORK_PREPARED", WorkPrepared{}},
	{"WORK_WITHDRAWN", WorkWithdrawn{}},
	{"WORK_REROUTED", WorkRerouted{}},
	{"COMMIT_REQUESTED", CommitRequested{}},
	{"COMMIT_REFUSED", CommitRefused{}},
	{"IMPLEMENTATION_DONE", ImplementationDone{}},
	{"WORK_FAILED", WorkFailed{}},
	{"WORK_STOPPED", WorkStopped{}},
	{"WORK_LEFT", WorkLeft{}},
	{"WORK_RECOVERED", WorkRecovered{}},
	{"WORK_RESUMED", WorkResumed{}},
	{"WORK_REMINDED", WorkReminded{}},
	{"WORKTREE_REQUESTED", WorktreeRequested{}},
	{"WORKTREE_CREATED", WorktreeCreated{}},
	{"WORKTREE_ABANDONED", WorktreeAbandoned{}},
	{"WORKTREE_SETUP_STARTED", WorktreeSetupStarted{}},
	{"WORKTREE_SETUP_ENDED", WorktreeSetupEnded{}},
	{"WORKTREE_REMOVAL_REQUESTED", WorktreeRemovalRequested{}},
	{"WORKTREE_REMOVED", WorktreeRemoved{}},
	{"WORKTREE_KEPT", WorktreeKept{}},
	{"SAVED_WORK_DROPPED", SavedWorkDropped{}},
	{"REPOSITORY_MOVED", RepositoryMoved{}},
	{"SESSION_REQUESTED", SessionRequested{}},
	{"SESSION_STARTED", SessionStarted{}},
	{"SESSION_STATE_CHANGED", SessionStateChanged{}},
	{"SESSION_INPUT_QUEUED", SessionInputQueued{}},
	{"SESSION_INPUT_SETTLED", SessionInputSettled{}},
	{"SESSION_CLOSE_REQUESTED", SessionCloseRequested{}},
	{"SESSION_ENDED", SessionEnded{}},
	{"TOKENS_REPORTED", TokensReported{}},
	{"TASK_GRAPH_CREATED", TaskGraphCreated{}},
	{"TASK_GRAPH_AMENDED", TaskGraphAmended{}},
	{"TASK_GRAPH_STOPPED", TaskGraphStopped{}},
	{"TASK_GRAPH_RESUMED", TaskGraphResumed{}},
	{"TASK_GRAPH_REVIEWED", TaskGraphReviewed{}},
	{"INTEGRATION_STARTED", IntegrationStarted{}},
	{"INTEGRATION_RESOLVED", IntegrationResolved{}},
	{"INTEGRATION_SUCCEEDED", IntegrationSucceeded{}},
	{"INTEGRATION_FAILED", IntegrationFailed{}},
	{"INTEGRATION_BUILT", IntegrationBuilt{}},
	{"OVERLAP_NOTICED", OverlapNoticed{}},
	{"RUN_STARTED", RunStarted{}},
	{"RUN_ENDED", RunEnded{}},
	{"DUTY_OPENED", DutyOpened{}},
	{"DUTY_DONE", DutyDone{}},
	{"PLAN_PROPOSED", PlanProposed{}},
	{"PLAN_ACCEPTED", PlanAccepted{}},
	{"PLAN_REJECTED", PlanRejected{}},
	{"CHECKS_REQUESTED", ChecksRequested{}},
	{"CHECKS_STARTED", ChecksStarted{}},
	{"CHECK_FINISHED", CheckFinished{}},
	{"CHECKS_ENDED", ChecksEnded{}},
	{"RELEASE_APPROVED", ReleaseApproved{}},
	{"RELEASE_LANDING_STARTED", ReleaseLandingStarted{}},
	{"RELEASE_LANDED", ReleaseLanded{}},
	{"RELEASE_LANDING_FAILED", ReleaseLandingFailed{}},
	{"WORKSPACE_OPENED", WorkspaceOpened{}},
	{"WORKSPACE_READY", WorkspaceReady{}},
	{"WORKSPACE_FAILED", WorkspaceFailed{}},
	{"WORKSPACE_CLOSED", WorkspaceClosed{}},
	{"MESSAGE_SENT", MessageSent{}},
	{"MESSAGE_CLAIMED", MessageClaimed{}},
	{"MESSAGE_COMPLETED", MessageCompleted{}},
	{"MESSAGE_RECOVERED", MessageRecovered{}},
	{"AGENT_STATE_SET", AgentStateSet{}},
	{"BUS_CLEARED", BusCleared{}},
	{"LEASE_TAKEN", LeaseTaken{}},
	{"WORKER_JOINED", WorkerJoined{}},
	{"WORKER_DRAINING", WorkerDraining{}},
	{"WORKER_LEFT", WorkerLeft{}},
	{"ATTEMPT_RETURNED", AttemptReturned{}},
	{"HOSTING_ENDED", HostingEnded{}},
	{"TASK_IMPORTED", TaskImported{}},
	{"TASK_GRAPH_IMPORTED", TaskGraphImported{}},
	{"MESSAGE_IMPORTED", MessageImported{}},
	{"AGENT_STATE_IMPORTED", AgentStateImported{}},
	{"IMPORT_SKIPPED", ImportSkipped{}},
}

// Payloads returns one zero value of every type of event.
func Payloads() (all []Payload) {
	for _, known := range eventTypes {
		all = append(all, known.zero)
	}
	return all
}

// TypeOf is the name under which data is stored. It panics for a type that
// eventTypes lacks, since such an event could never be read back.
func TypeOf(data Payload) string {
	for _, known := range eventTypes {
		if reflect.TypeOf(known.zero) == reflect.TypeOf(data) {
			return known.name
		}
	}
	panic(fmt.Sprintf("%T is no type of event", data))
}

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
	at := slices.IndexFunc(eventTypes, func(known eventType) bool { return known.name == stored.Type })
	if at < 0 || stored.SchemaVersion > EventVersion {
		err := Errorf(CodeUpgradeRequired, "event %d (%q, format %d) was written by a later release of coordinate-agents",
			stored.Sequence, stored.Type, stored.SchemaVersion).WithHint("upgrade coordinate-agents; the journal is unharmed")
		err.Sequence = stored.Sequence
		return err
	}
	payload := reflect.New(reflect.TypeOf(eventTypes[at].zero))
	if err := Unmarshal(stored.Data, payload.Interface()); err != nil {
		return fmt.Errorf("event %d: %w", stored.Sequence, err)
	}
	e.EventHeader, e.Data = stored.EventHeader, payload.Elem().Interface()
	return nil
}
