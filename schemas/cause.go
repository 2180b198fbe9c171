package schemas

// Cause narrows an error's code to one circumstance, with the facts that it takes to
// mend it. An error that an event may store has one, since no event stores a hint.
type Cause struct {
	Kind        CauseKind   `json:"kind"`
	TaskID      TaskID      `json:"taskId,omitzero"`
	SubtaskID   SubtaskID   `json:"subtaskId,omitzero"`
	WorkspaceID WorkspaceID `json:"workspaceId,omitzero"`
	Agent       AgentID     `json:"agent,omitzero"`
	Adapter     string      `json:"adapter,omitzero"`
	Program     string      `json:"program,omitzero"`
	Check       string      `json:"check,omitzero"`
	// Path is a file or a folder, or whatever else a check's "allow" may name.
	Path   string `json:"path,omitzero"`
	Branch string `json:"branch,omitzero"`
	Commit Commit `json:"commit,omitzero"`
	Digest string `json:"digest,omitzero"`
	// Values are the agents to choose from, or the value that a setting should have.
	Values []string `json:"values,omitempty"`
}

// CauseKind names a circumstance. A reader must expect kinds that it does not know.
type CauseKind string

// The kinds of cause.
const (
	CauseUnknown          CauseKind = "unknown"
	CauseChangedMeanwhile CauseKind = "changed-meanwhile"
	CauseConfigUntrusted  CauseKind = "config-untrusted"

	// What a team has committed.
	CauseTeamChecksUntrusted       CauseKind = "team-checks-untrusted"
	CauseTeamChecksFaulty          CauseKind = "team-checks-faulty"
	CauseTeamInstructionsUntrusted CauseKind = "team-instructions-untrusted"

	// Agents.
	CauseAgentUnknown       CauseKind = "agent-unknown"
	CauseAgentHasNoCommand  CauseKind = "agent-has-no-command"
	CauseAgentMissing       CauseKind = "agent-missing"
	CauseAgentBroken        CauseKind = "agent-broken"
	CauseNotLoggedIn        CauseKind = "not-logged-in"
	CauseTimeLimit          CauseKind = "time-limit"
	CauseLaunchTimeLimit    CauseKind = "launch-time-limit"
	CauseAtWorkWhenImported CauseKind = "at-work-when-imported"

	// Adapters.
	CauseAdapterUnknown CauseKind = "adapter-unknown"
	CauseAdapterFaulty  CauseKind = "adapter-faulty"
	CauseAdapterChanged CauseKind = "adapter-changed"
	CauseAdapterMissing CauseKind = "adapter-missing"
	CauseAdapterRefuses CauseKind = "adapter-refuses"
	CauseAdapterUnable  CauseKind = "adapter-unable"
	CauseNodeMissing    CauseKind = "node-missing"

	// Sessions.
	CauseHostNotStarted  CauseKind = "host-not-started"
	CauseAgentNotStarted CauseKind = "agent-not-started"
	CauseNoTerminal      CauseKind = "no-terminal"
	CauseOldWindows      CauseKind = "old-windows"
	CausePairNotStarted  CauseKind = "pair-not-started"

	// Git.
	CauseGitFailed        CauseKind = "git-failed"
	CauseGitUnfit         CauseKind = "git-unfit"
	CauseGitWaits         CauseKind = "git-waits"
	CauseCommitWaits      CauseKind = "commit-waits"
	CauseSigningWaits     CauseKind = "signing-waits"
	CauseGitLocked        CauseKind = "git-locked"
	CauseGitUnfinished    CauseKind = "git-unfinished"
	CauseNoCommit         CauseKind = "no-commit"
	CauseSubmoduleBehind  CauseKind = "submodule-behind"
	CauseCheckoutMoved    CauseKind = "checkout-moved"
	CauseRepositoryMoved  CauseKind = "repository-moved"
	CauseRepositoryCopied CauseKind = "repository-copied"

	// Worktrees.
	CauseNoRoomForWorktrees CauseKind = "no-room-for-worktrees"
	CausePathTaken          CauseKind = "path-taken"
	CauseWorktreeReplaced   CauseKind = "worktree-replaced"
	CauseWorktreeMissing    CauseKind = "worktree-missing"
	CauseFolderMoved        CauseKind = "folder-moved"
	CauseBranchCheckedOut   CauseKind = "branch-checked-out"
	CauseOffBranch          CauseKind = "off-branch"
	CauseNestedWork         CauseKind = "nested-work"
	CauseEditsNotSaved      CauseKind = "edits-not-saved"
	CauseIncludeListUnfit   CauseKind = "include-list-unfit"
	CauseIncludesNotCopied  CauseKind = "includes-not-copied"
	CauseCheckoutHookFailed CauseKind = "checkout-hook-failed"
	CauseSetupFailed        CauseKind = "setup-failed"
	CauseScopeDrift         CauseKind = "scope-drift"

	// Checks, hooks and the set-up command.
	CauseNoTemporaryFolder  CauseKind = "no-temporary-folder"
	CauseProgramMissing     CauseKind = "program-missing"
	CauseHookProgramMissing CauseKind = "hook-program-missing"
	CauseHookLeftWorktree   CauseKind = "hook-left-worktree"
	CauseNoSetup            CauseKind = "no-setup"
	CauseKnownSetupUnused   CauseKind = "known-setup-unused"
	CausePrivilegeDenied    CauseKind = "privilege-denied"
	CausePathDenied         CauseKind = "path-denied"
	CauseMissingPathDenied  CauseKind = "missing-path-denied"
	CausePortTaken          CauseKind = "port-taken"
	CausePortTakenByCopy    CauseKind = "port-taken-by-copy"
	CauseFlaky              CauseKind = "flaky"

	// Integration.
	CauseDependenciesConflict   CauseKind = "dependencies-conflict"
	CauseIntegrationConflict    CauseKind = "integration-conflict"
	CauseSourceMissing          CauseKind = "source-missing"
	CauseSourceMoved            CauseKind = "source-moved"
	CauseIntegrationOffBranch   CauseKind = "integration-off-branch"
	CauseLooseChanges           CauseKind = "loose-changes"
	CauseIntegrationAmended     CauseKind = "integration-amended"
	CauseIntegrationExtended    CauseKind = "integration-extended"
	CauseIntegrationFailsChecks CauseKind = "integration-fails-checks"

	// Landing.
	CauseApprovedCommitMissing CauseKind = "approved-commit-missing"
	CauseApprovedBranchMoved   CauseKind = "approved-branch-moved"
	CauseTargetMissing         CauseKind = "target-missing"
	CauseLandingFailsChecks    CauseKind = "landing-fails-checks"
	CauseChecksChanged         CauseKind = "checks-changed"
	CauseFilesInTheWay         CauseKind = "files-in-the-way"
	CauseFilesNotWritten       CauseKind = "files-not-written"
	CauseFilesNotPutBack       CauseKind = "files-not-put-back"
)
