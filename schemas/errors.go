package schemas

import (
	"errors"
	"fmt"
)

// Code names the cause of an error. Each cause has exactly one.
type Code string

// The error codes.
const (
	CodeInvalidArgument Code = "INVALID_ARGUMENT"
	CodeInputTooLarge   Code = "INPUT_TOO_LARGE"
	CodeRequestIDReused Code = "REQUEST_ID_REUSED"
	CodeRoleForbidden   Code = "ROLE_FORBIDDEN"
	CodeTokenRequired   Code = "TOKEN_REQUIRED"
	CodeDetached        Code = "DETACHED"
	// CodeInterrupted ends a launch at a signal or at Ctrl-C.
	CodeInterrupted Code = "INTERRUPTED"
	CodeWaitTimeout Code = "WAIT_TIMEOUT"

	CodeTaskNotFound       Code = "TASK_NOT_FOUND"
	CodeTaskAlreadyRunning Code = "TASK_ALREADY_RUNNING"
	CodeTaskStateConflict  Code = "TASK_STATE_CONFLICT"
	CodeTaskGraphInvalid   Code = "TASK_GRAPH_INVALID"
	CodeStalePlan          Code = "STALE_PLAN"
	CodeEvidenceInvalid    Code = "EVIDENCE_INVALID"
	CodeIntentScopeDrift   Code = "INTENT_SCOPE_DRIFT"
	CodeWriteIntent        Code = "WRITE_INTENT_CONFLICT"

	CodeCheckFailed          Code = "CHECK_FAILED"
	CodeSetupFailed          Code = "SETUP_FAILED"
	CodeReleaseNotAuthorized Code = "RELEASE_NOT_AUTHORIZED"

	CodeMessageNotFound Code = "MESSAGE_NOT_FOUND"
	CodeStaleClaim      Code = "STALE_CLAIM"

	CodeNotARepository      Code = "NOT_A_REPOSITORY"
	CodeGitFailed           Code = "GIT_FAILED"
	CodeDirtyWorktree       Code = "DIRTY_WORKTREE"
	CodeWorktreeConflict    Code = "WORKTREE_CONFLICT"
	CodeIntegrationConflict Code = "INTEGRATION_CONFLICT"
	CodeStaleIntegration    Code = "STALE_INTEGRATION"

	CodeWorkspaceNotFound Code = "WORKSPACE_NOT_FOUND"

	CodeSessionNotFound      Code = "SESSION_NOT_FOUND"
	CodeSessionNotAttached   Code = "SESSION_NOT_ATTACHED"
	CodeSessionNotHealthy    Code = "SESSION_NOT_HEALTHY"
	CodeSessionStartFailed   Code = "SESSION_START_FAILED"
	CodeSessionWriteFailed   Code = "SESSION_WRITE_FAILED"
	CodeSessionCloseFailed   Code = "SESSION_CLOSE_FAILED"
	CodeSessionRuntimeError  Code = "SESSION_RUNTIME_ERROR"
	CodeSessionStateConflict Code = "SESSION_STATE_CONFLICT"
	CodeStaleQuestion        Code = "STALE_QUESTION"

	CodeAgentExitNonzero  Code = "AGENT_EXIT_NONZERO"
	CodeAgentNoReport     Code = "AGENT_NO_REPORT"
	CodeAgentGaveUp       Code = "AGENT_GAVE_UP"
	CodeAgentTimeout      Code = "AGENT_TIMEOUT"
	CodeAgentRuntimeError Code = "AGENT_RUNTIME_ERROR"
	CodeAuthRequired      Code = "AUTH_REQUIRED"
	CodeSpawnFailed       Code = "SPAWN_FAILED"

	CodeExecutableNotFound    Code = "EXECUTABLE_NOT_FOUND"
	CodeExecutableNotRunnable Code = "EXECUTABLE_NOT_RUNNABLE"
	CodeInvalidAgentConfig    Code = "INVALID_AGENT_CONFIG"
	CodeInvalidAdapterConfig  Code = "INVALID_ADAPTER_CONFIG"
	CodeUnsupportedCapability Code = "UNSUPPORTED_CAPABILITY"
	CodeConfigUntrusted       Code = "CONFIG_UNTRUSTED"

	// CodeInstallConflict is a skill or an entry of that name that is not ours as we left it.
	CodeInstallConflict Code = "INSTALL_CONFLICT"
	// CodeInstallIncomplete is an installation with a part that is missing or cannot run.
	CodeInstallIncomplete Code = "INSTALL_INCOMPLETE"
	// CodeInstallFailed is a file that cannot be read or written.
	CodeInstallFailed Code = "INSTALL_FAILED"
	// CodeSettingsInvalid is an assistant's settings file that cannot be edited safely.
	CodeSettingsInvalid Code = "SETTINGS_INVALID"

	CodeEventWriteFailed   Code = "RUNTIME_EVENT_WRITE_FAILED"
	CodeJournalDamaged     Code = "JOURNAL_DAMAGED"
	CodeJournalNotEmpty    Code = "JOURNAL_NOT_EMPTY"
	CodeClusterUnreachable Code = "CLUSTER_UNREACHABLE"
	CodeClusterUnfit       Code = "CLUSTER_UNFIT"
	CodeLeaseHeld          Code = "LEASE_HELD"
	CodeWorkerNotFound     Code = "WORKER_NOT_FOUND"
	CodeWorkerUnreachable  Code = "WORKER_UNREACHABLE"
	CodeUpgradeRequired    Code = "UPGRADE_REQUIRED"
	CodeDaemonUnavailable  Code = "DAEMON_UNAVAILABLE"
	CodeRuntimeError       Code = "RUNTIME_ERROR"
)

// Stages say where in an operation an error arose.
const (
	StageGraphValidation  = "graph-validation"
	StageIntentValidation = "intent-map-validation"
	StageInterrupted      = "interrupted"
	// StageBranchMoved marks a subtask's branch that was committed to after its report.
	StageBranchMoved = "branch-moved"
	// StageIntegrationMoved marks an integration's branch that was committed to after it was made.
	StageIntegrationMoved = "integration-moved"
	// StageCheckStart marks a check that could not be run for a cause outside the work.
	StageCheckStart = "check-start"
	// StageReportHeld marks a report that could not be recorded, and is kept until it can.
	StageReportHeld = "report-held"
	// StageConfirmation marks a release that lacks nothing but the person's word.
	StageConfirmation = "confirmation"
)

// Error is the one error type that reaches users. Message names the cause and
// Hint the next step.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Recoverable is true when the same request can succeed once Hint is followed.
	Recoverable bool `json:"recoverable"`
	// Hint is empty in a stored error, and worded from Cause and Actions when that is shown.
	Hint string `json:"hint"`
	// Next is set where the hint is nothing but the next command.
	Next  string `json:"next,omitzero"`
	Cause Cause  `json:"cause,omitzero"`
	// Actions take up again what has failed, once the cause is mended. Only the error of a record has any.
	Actions []UserAction `json:"actions,omitempty"`
	Stage   string       `json:"stage,omitzero"`
	// Details is longer text, such as an agent's last output or Git's own words.
	Details string  `json:"details,omitzero"`
	Faults  []Fault `json:"faults,omitempty"`

	TaskID          TaskID    `json:"taskId,omitzero"`
	SubtaskID       SubtaskID `json:"subtaskId,omitzero"`
	SessionID       SessionID `json:"sessionId,omitzero"`
	Agent           AgentID   `json:"agent,omitzero"`
	Adapter         string    `json:"adapter,omitzero"`
	Command         string    `json:"command,omitzero"`
	ResolvedCommand string    `json:"resolvedCommand,omitzero"`
	ExitCode        *int      `json:"exitCode,omitzero"`
	Signal          *int      `json:"signal,omitzero"`
	Sequence        uint64    `json:"sequence,omitzero"`
	Paths           []string  `json:"paths,omitempty"`
}

// Fault is one mistake in a file that a person wrote.
type Fault struct {
	// Path is the place within the document, such as subtasks[2].dependsOn[0].
	Path    string `json:"path"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error. Chain WithHint to name the next step.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Recoverable: code.recoverable()}
}

// WithHint sets the next step and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint, e.Next = fmt.Sprintf(format, args...), ""
	return e
}

// WithNext is WithHint where the next step is a command, and needs no more words.
func (e *Error) WithNext(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	e.Hint = "next: " + e.Next
	return e
}

// Because sets the cause, and the hint that follows from it, and returns e.
func (e *Error) Because(cause Cause) *Error {
	e.Cause = cause
	return e.WithHint("%s", cause.Hint())
}

// stored is e as an event keeps it: what happened, with no word of what to do.
func (e *Error) stored() *Error {
	if e == nil {
		return nil
	}
	facts := *e
	facts.Hint, facts.Next, facts.Actions = "", "", nil
	return &facts
}

// WithoutHints returns a payload as it is to be stored. The answer in a RequestCompleted stays verbatim.
func WithoutHints(data Payload) Payload {
	switch d := data.(type) {
	case WorkFailed:
		d.Error = d.Error.stored()
		return d
	case CommitRefused:
		d.Error = d.Error.stored()
		return d
	case WorktreeKept:
		d.Error = d.Error.stored()
		return d
	case IntegrationFailed:
		d.Error = d.Error.stored()
		return d
	case ReleaseLandingFailed:
		d.Error = d.Error.stored()
		return d
	case WorkspaceFailed:
		d.Error = d.Error.stored()
		return d
	default:
		return data
	}
}

// At sets the stage and returns e.
func (e *Error) At(stage string) *Error {
	e.Stage = stage
	return e
}

// About sets the work that e concerns and returns e.
func (e *Error) About(work WorkID) *Error {
	e.TaskID, e.SubtaskID = work.TaskID, work.SubtaskID
	return e
}

// AsError returns a copy of the Error in err's chain, or describes err as a
// RUNTIME_ERROR. It returns nil for nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		copied := *known
		return &copied
	}
	return Errorf(CodeRuntimeError, "%v", err).Because(Cause{Kind: CauseUnknown})
}

// HasCode reports whether err is an Error with the given code.
func HasCode(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// recoverable is false where the request itself is wrong, so that sending it
// again cannot help.
func (c Code) recoverable() bool {
	switch c {
	case CodeInvalidArgument, CodeInputTooLarge, CodeRequestIDReused, CodeRoleForbidden, CodeTaskNotFound,
		CodeTaskGraphInvalid, CodeSessionNotFound, CodeWorkspaceNotFound, CodeMessageNotFound, CodeStaleClaim, CodeNotARepository, CodeUnsupportedCapability:
		return false
	default:
		return true
	}
}
