package schemas

import "strings"

// Remedy says what a person can do about c, or is empty. It leaves out what to run afterwards.
func (c Cause) Remedy() string { return c.remedy("") }

// Hint is Remedy for the person whose own command has just failed.
func (c Cause) Hint() string { return c.remedy(", then run the command again") }

func (c Cause) remedy(again string) string {
	list, _ := Marshal(c.Values) // a list of text always fits
	allow := ShellLine("coordinate-agents", "config", "set", "worktrees.allow", string(list))
	if c.Check != "" {
		allow = ShellLine("coordinate-agents", "check", "add", c.Check, "--allow", c.Path)
	}
	return strings.NewReplacer(
		"{again}", again,
		"{task}", string(c.TaskID),
		"{subtask}", string(c.SubtaskID),
		"{workspace}", string(c.WorkspaceID),
		"{agent}", string(c.Agent),
		"{adapter}", c.Adapter,
		"{program}", c.Program,
		"{path}", c.Path,
		"{quoted path}", ShellLine(c.Path),
		"{branch}", c.Branch,
		"{commit}", string(c.Commit),
		"{short commit}", c.Commit.Short(),
		"{digest}", c.Digest,
		"{words}", strings.Join(c.Values, " "),
		"{list}", ShellLine(string(list)),
		"{allow}", allow,
	).Replace(remedies[c.Kind])
}

// remedies follow an error's message, to which "it" and "that" refer.
var remedies = map[CauseKind]string{
	CauseUnknown:          "mend the cause named above{again}",
	CauseChangedMeanwhile: "run the command again",
	CauseConfigUntrusted:  `read it, then run "coordinate-agents config trust --digest {digest}"`,

	CauseTeamChecksUntrusted:       "to take them in place of your checks of those names (or, with --keep-own, to keep yours): coordinate-agents config trust --digest {digest}",
	CauseTeamChecksFaulty:          "fix the file, or go on with the checks that you have: coordinate-agents config trust --keep-own --digest {digest}",
	CauseTeamInstructionsUntrusted: "read those files, then run: coordinate-agents config trust --digest {digest}",

	CauseAgentUnknown:       "register it with `coordinate-agents setup configure --agent {agent} --command COMMAND`, or choose from [{words}]",
	CauseAgentHasNoCommand:  "name one with `coordinate-agents setup configure --agent {agent} --command COMMAND`",
	CauseAgentMissing:       "install it, or name its full path with `coordinate-agents setup configure --agent {agent} --command PATH --role none`",
	CauseAgentBroken:        "mend it, or name another with `coordinate-agents setup configure --agent {agent} --command PATH --role none`",
	CauseNotLoggedIn:        "log in to {program} in a terminal of your own",
	CauseTimeLimit:          "--time-limit gives it longer",
	CauseLaunchTimeLimit:    "its changes are kept; launch it again with a longer --timeout-ms",
	CauseAtWorkWhenImported: "make sure that it has ended",

	CauseAdapterUnknown: "name one of those (generic-cli runs any command), or add it with `coordinate-agents adapter register FILE`",
	CauseAdapterFaulty:  "mend it, and check it before you register it: coordinate-agents adapter conformance {quoted path}",
	CauseAdapterChanged: "read it, and if you trust it: coordinate-agents adapter register {quoted path}",
	CauseAdapterMissing: "put the file back, or forget it: coordinate-agents adapter remove {adapter}",
	CauseAdapterRefuses: "give it what it asks for: coordinate-agents setup configure {agent} --adapter {adapter} --command COMMAND --args JSON",
	CauseAdapterUnable:  "use another agent than {agent}, or add the capability to {path} and register it again",
	CauseNodeMissing:    "install Node 20.6 or later, or use an adapter that is an executable",

	CauseHostNotStarted:  "mend that cause, such as a full disk or a limit on processes, then try again",
	CauseAgentNotStarted: "check that the folder exists and that the command runs there in a terminal",
	CauseNoTerminal:      "close some terminals; in a container, mount /dev/pts",
	CauseOldWindows:      "sessions need Windows 10 version 1809 or later",
	CausePairNotStarted:  "see that {program} runs in a terminal of your own; then: coordinate-agents workspace restart {workspace}",

	CauseGitFailed:        "mend what Git reports{again}",
	CauseGitUnfit:         "install Git 2.38 or later{again}",
	CauseGitWaits:         "see that they finish without input",
	CauseCommitWaits:      `see that they finish without input, or allow longer with "coordinate-agents config set git.commitTimeoutSeconds N"`,
	CauseSigningWaits:     `unlock your signing key, or allow longer with "coordinate-agents config set git.commitTimeoutSeconds N"`,
	CauseGitLocked:        "let it finish, or delete that file if no Git is running; then run the command again",
	CauseGitUnfinished:    "finish or abort that{again}",
	CauseNoCommit:         `make a first commit, for example: git commit --allow-empty -m "Start"`,
	CauseSubmoduleBehind:  `run "git fetch" in {path}{again}`,
	CauseCheckoutMoved:    "put that folder back, or create the work again here",
	CauseRepositoryMoved:  "run the command again in a moment, where the repository now is",
	CauseRepositoryCopied: "go on with this work in that repository",

	CauseNoRoomForWorktrees: "make room on that disk, or let this user write your home folder or the one above the repository",
	CausePathTaken:          "move that away{again}",
	CauseWorktreeReplaced:   `run "git worktree repair" in {path}, or move that folder away; its branch keeps every commit`,
	CauseWorktreeMissing:    `run "git worktree prune" if it was deleted, or "git worktree repair" where it is now{again}`,
	CauseFolderMoved:        "keep the command from moving that folder",
	CauseBranchCheckedOut:   "switch to another branch there{again}",
	CauseOffBranch:          `run "git switch {branch}" there`,
	CauseNestedWork:         "commit, move or delete that work{again}",
	CauseEditsNotSaved:      "your uncommitted work could not be saved, so no agent was started; mend that, or create the task with --worktree",
	CauseIncludeListUnfit:   "make it a text file with one pattern a line, or remove it",
	CauseIncludesNotCopied:  "mend that, or narrow the list{again}",
	CauseCheckoutHookFailed: "it ran in a new worktree, which has no ignored files yet; mend the hook{again}",
	CauseSetupFailed:        `mend the cause, or change it with "coordinate-agents config set worktrees.setup"`,
	CauseScopeDrift:         `the work is kept; have it undone, or widen the intent with "coordinate-agents graph amend {task} {subtask} --write-intent PATTERN"`,

	CauseNoTemporaryFolder:  "make room there, or set TMPDIR",
	CauseProgramMissing:     "install it, or mend the command",
	CauseHookProgramMissing: "install it, or have worktrees.setup install it",
	CauseHookLeftWorktree:   "have it use only its worktree; .worktreeinclude brings ignored files there",
	CauseNoSetup:            `name the command that installs them: coordinate-agents config set worktrees.setup '["PROGRAM", "ARGUMENT"]'`,
	CauseKnownSetupUnused:   "have them installed in each worktree: coordinate-agents config set worktrees.setup {list}",
	CausePrivilegeDenied:    "if you trust the work with all that you can do: {allow}",
	CausePathDenied:         "if it should have that: {allow}",
	CauseMissingPathDenied:  "if it should have that: mkdir -p {quoted path} && {allow}",
	CausePortTaken:          "stop that server, or give the check another port",
	CausePortTakenByCopy:    "stop that server, or give the check another port; if the check is meant to use it: {allow}",
	CauseFlaky:              "see why it fails at times",

	CauseDependenciesConflict:   `give it to an agent with "coordinate-agents graph resolve ID --agent AGENT", or resolve and "git add" that in {path}`,
	CauseIntegrationConflict:    `resolve and "git add" that in {path}, then: coordinate-agents graph integrate {task} --continue; or give it to an agent: coordinate-agents graph resolve {task} --agent AGENT`,
	CauseSourceMissing:          `if the repository has that commit, run "git branch {branch} {commit}"; otherwise reopen the subtask with "coordinate-agents graph amend {task} {subtask} --spec TEXT"`,
	CauseSourceMoved:            `to keep what was added, reopen the subtask with "coordinate-agents graph amend {task} {subtask} --spec TEXT"; to drop it, run "git update-ref refs/heads/{branch} {commit}"`,
	CauseIntegrationOffBranch:   `put it back, or remove it with "coordinate-agents graph cleanup {task}"; then continue`,
	CauseLooseChanges:           `"git add", commit or remove them, then continue`,
	CauseIntegrationAmended:     `to keep an amendment, run "git reset --soft {short commit}" in {path}, commit, and run "coordinate-agents graph integrate {task} --continue"; without --continue it is set aside under a ref`,
	CauseIntegrationExtended:    "to review the added commits too: coordinate-agents graph integrate {task} --continue; without --continue they are set aside under a ref",
	CauseIntegrationFailsChecks: "to send it back to the subtasks: coordinate-agents graph resume {task}; to run the checks again: coordinate-agents check run {task}",

	CauseApprovedCommitMissing: "fetch it from where the work was done",
	CauseApprovedBranchMoved:   "what was added has had no review; make a new task for it, or keep it on another branch and put this one back at {commit}",
	CauseTargetMissing:         "name another branch, or make that one again",
	CauseLandingFailsChecks:    "no branch was moved; mend the cause on your branch or in a new task, then land again",
	CauseChecksChanged:         "no branch was moved; land again",
	CauseFilesInTheWay:         "commit, stash or move away those files{again}",
	CauseFilesNotWritten:       `the branch and your files are as they were; if the disk is full, free some space, as with "coordinate-agents gc", then land again`,
	CauseFilesNotPutBack:       "mend that and land again, which first puts the files back; commit none of them meanwhile",
}
