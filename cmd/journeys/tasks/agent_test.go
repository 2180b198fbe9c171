//go:build unix

package tasks_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const commits = "echo x >> work.txt; git add work.txt; git commit -qm Work"

func TestWhatASessionStartsWith(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	head := r.Git("rev-parse", "HEAD")
	session := play(r, steps(`env > "$SCRATCH/env"`, `cp "$COORDINATE_AGENTS_BRIEF" "$SCRATCH/file"`, "cd /", `PATH=${PATH%%:*}`, says("brief", "brief")))

	contains(t, "the environment", "\n"+noted(r, "env"), "\nCOORDINATE_AGENTS_ROOT="+r.Root+"\n", "\nCOORDINATE_AGENTS_SESSION="+session+"\n", "\nTERM=", ":"+r.Bin+"\n")
	spec := ask(r, "task", "status").text("task.spec")
	contains(t, "the brief's file", noted(r, "file"), "Task ID: task-one\n", "Round: 1\n", spec, "coordinate-agents done", "coordinate-agents fail")
	heard(r, "brief").hasKeys("brief", "role taskId round title spec feedback writeIntent startCommit").has("brief.role=implementer",
		"brief.taskId=task-one", "brief.round=1", "brief.title=A task", "brief.spec="+spec, "brief.startCommit="+head)
}

func TestTheBriefFollowsTheAssignment(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	notes := steps(says("brief", "brief"), `cp "$COORDINATE_AGENTS_BRIEF" "$SCRATCH/file"`, works)
	create(r, "task-one", notes)
	first := finish(r, "task-one").text("task.implementationCommit")
	rework(r, "task-one")
	finish(r, "task-one")
	heard(r, "brief").has("brief.round=2", "brief.feedback=Once more.", "brief.startCommit="+first)
	contains(t, "the brief's file", noted(r, "file"), "Round: 2\n", "Once more.")

	create(r, "task-two", notes)
	finish(r, "task-two").has("session.reused=true")
	heard(r, "brief").has("brief.taskId=task-two", "brief.round=1", "brief.feedback=")
}

func TestFalseReportsAreRefusedAndCanBeMadeAgain(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("second", "x\n")
	play(r, steps(
		says("nothing", "done"), says("nothing-all", "done --commit-all"),
		"git commit -q --amend -m Rewritten", says("rewritten", "done"), "git reset -q --hard main",
		"git checkout -qb aside", commits, says("aside", "done"), "git checkout -q -", says("other-branch", "done --commit aside"),
		commits, commits, says("made-up", "done --commit deadbeefdeadbeef"), says("not-tip", "done --commit HEAD~1"),
		says("tree", "done --commit 'HEAD^{tree}'"), says("option", "done --commit=--all"), says("round", "done --round 2"),
		"echo x > stray", says("made-up-all", "done --commit-all --commit deadbeefdeadbeef"), says("dirty", "done"),
		says("good", `done --allow-dirty --round 1 --summary Checked. --commit $(git rev-parse --short HEAD)`), says("twice", "done --allow-dirty"),
	), "--worktree")

	for name := range strings.FieldsSeq("nothing nothing-all rewritten aside other-branch made-up not-tip tree option round made-up-all") {
		heard(r, name).has("error.code=EVIDENCE_INVALID", "error.recoverable=true")
	}
	heard(r, "dirty").has("error.code=DIRTY_WORKTREE", `error.paths=["stray"]`)
	heard(r, "good").has("ok=true", "command=done")
	heard(r, "twice").has("error.code=TASK_STATE_CONFLICT")
	task := ask(r, "task", "status").has("task.status=REVIEWING", "task.evidence.#=1", "task.evidence.0.details=Checked.", `task.evidence.0.uncommittedPaths=["stray"]`)
	task.has("task.implementationCommit=" + r.Git("rev-parse", task.text("task.branch")))
}

func TestNoChangesIsAReportOfItsOwn(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "report --no-changes")
	finish(r, "task-one").has("task.evidence.0.noChanges=true", "task.implementationCommit="+r.Git("rev-parse", "HEAD"))
	ask(r, "task", "diff").has("files=[]", "patch=")
}

func TestAReportCountsOnlyForItsTaskAndRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("long")
	create(r, "task-100", "gate long; "+works, "--worktree")
	create(r, "task-10", works, "--worktree")
	begin(r, "task-100")
	finish(r, "task-10")
	ask(r, "task", "status", "task-100").has("task.status=WAITING_IMPLEMENTER", "task.evidence=[]")

	rework(r, "task-10")
	finish(r, "task-10", "--spec", "RUN: "+steps(says("old-commit", "done"), commits, says("late", "done --round 1"), "report")).has("task.evidence.1.round=2")
	heard(r, "old-commit").has("error.code=EVIDENCE_INVALID")
	heard(r, "late").has("error.code=EVIDENCE_INVALID")
	gate.Open()
	ask(r, "task", "wait", "task-100").has("task.status=REVIEWING", "task.evidence.#=1")
}

func TestFail(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	play(r, steps("echo x > half", says("blank", "fail --reason ' '"), says("fail", "fail --reason 'No such API.'"), says("late", "done --commit-all")))
	heard(r, "blank").has("error.code=INVALID_ARGUMENT")
	heard(r, "fail").has("ok=true")
	heard(r, "late").has("error.code=TASK_STATE_CONFLICT")
	contains(t, "the reason", r.Fails(schemas.CodeAgentGaveUp, "task", "wait").Message, "No such API.")
	apptest.Same(t, "the edit", r.Git("status", "--porcelain"), "?? half")
}

func TestAnImplementerNeitherReviewsNorConfigures(t *testing.T) {
	t.Parallel()
	forbidden := []string{
		"task review task-one --decision REVIEW_APPROVED", "config trust", "config set git.hooks true", "config set agent.fake.command sh",
		"agent add other", "setup configure other --command sh", "session write $COORDINATE_AGENTS_SESSION y --answer",
	}
	for _, opened := range []bool{false, true} {
		r := apptest.New(t)
		if opened {
			r.Do("session", "open", "fake")
		}
		tries := []string{works}
		for i, command := range forbidden {
			tries = append(tries, says(string(rune('a'+i)), command))
		}
		play(r, steps(tries...))
		for i := range forbidden {
			heard(r, string(rune('a'+i))).has("error.code=ROLE_FORBIDDEN")
		}
		ask(r, "task", "status").has("task.status=REVIEWING")
	}
}

func TestAgentCommandsNeedASession(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "true")
	begin(r, "task-one")
	for _, args := range [][]string{{"brief"}, {"done", "--no-changes"}, {"fail", "--reason", "x"}} {
		refused(r, schemas.CodeSessionNotAttached, args...)
		refused(r.With("COORDINATE_AGENTS_SESSION=session_"+strings.Repeat("0", 32)), schemas.CodeSessionNotFound, args...)
	}
	ask(r, "task", "status").has("task.status=WAITING_IMPLEMENTER")
}

func TestAnAgentThatEndsWithoutAReportFailsItsWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		code   schemas.Code
	}{
		"exit 0":         {commits + "; echo IMPLEMENTATION_DONE; exit 0", schemas.CodeAgentNoReport},
		"refused report": {"report; exit 0", schemas.CodeAgentNoReport},
		"crash":          {"exit 7", schemas.CodeAgentExitNonzero},
		"killed":         {"kill -9 $$", schemas.CodeAgentExitNonzero},
		"child remains":  {"nohup sleep 600 > /dev/tty & exit 7", schemas.CodeAgentExitNonzero},
		"logged out":     {"echo Not logged in; exit 1", schemas.CodeAuthRequired},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			gate := r.Gate("end")
			create(r, "task-one", "echo last words; gate end; "+c.script)
			begin(r, "task-one")
			waiter := r.Start("task", "wait", "--json")
			gate.Open()
			contains(t, "the last output", answer{r, waiter.Wait().Stdout}.has("error.code="+string(c.code)).text("error.details"), "last words")
			ask(r, "task", "status").has("task.status=ERROR", "task.implementationCommit=null", "task.lastError.code="+string(c.code))
			apptest.Same(t, "launches", launches(r), "task-one 1")
		})
	}
}

func TestAFailureIsStoredAsItsCauseAndShownWithAHint(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("end")
	create(r, "task-one", "gate end; echo Not logged in; exit 1")
	begin(r, "task-one")
	gate.Open()
	hint := r.Fails(schemas.CodeAuthRequired, "task", "wait").Hint
	contains(t, "the hint", hint, "in a terminal of your own; then: coordinate-agents task resume task-one")
	ask(r, "task", "status").has("task.lastError.hint="+hint, "task.actions.0.kind=task resume", "task.actions.0.taskId=task-one")
	stored := r.Events("--type", "WORK_FAILED")[0].Data.(schemas.WorkFailed).Error
	apptest.Same(t, "the stored hint", stored.Hint, "")
	apptest.Same(t, "the stored cause", stored.Cause.Kind, schemas.CauseNotLoggedIn)
}

func TestAnIdleAgentIsNeitherDoneNorStopped(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("quiet")
	create(r, "task-one", steps(commits, "printf 'All done.\\n> '", "gate quiet", "report", "exit 5"))
	session := begin(r, "task-one")
	gate.Reached()
	eventually(t, "the session is idle", func() bool { return ask(r, "session", "status", session).text("session.state") == "idle" })
	ask(r, "task", "status").has("task.status=WAITING_IMPLEMENTER")
	gate.Open()
	awaitEnd(r, session)
	ask(r, "task", "wait").has("task.status=REVIEWING", "task.lastError=null")
}
