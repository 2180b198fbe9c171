//go:build unix

package tasks_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const sessionKeys = "id agent command resolvedCommand args cwd pid hostPid needsInput state createdAt lastActivityAt exitCode signal error"

func TestFieldsOfATaskThroughItsLife(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	ask(r, "task", "list").has("tasks=[]", "total=0")
	ask(r, "session", "list").has("sessions=[]", "total=0")
	ask(r, "status").has("tasks=[]").hasKeys("adapters.0", "id contractVersion capabilities")

	created := create(r, "task-one", works).has("ok=true", "command=task.create", "root="+r.Root, "task.schemaVersion=1", "task.id=task-one",
		"task.title=A task", "task.status=CREATED", "task.round=1", "task.planner=codex", "task.implementer=fake", "task.reviewer=codex",
		"task.spec=RUN: "+works, "task.implementationCommit=null", "task.evidence=[]", "task.lastError=null", "task.sessionId=null",
		"adapters.0.contractVersion=1")
	for _, field := range []string{"task.createdAt", "task.updatedAt"} {
		if at := created.text(field); !regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`).MatchString(at) {
			t.Errorf("%s is %s", field, at)
		}
	}

	sent := finish(r, "task-one")
	session, head := sent.text("session.id"), r.Git("rev-parse", "HEAD")
	sent.hasKeys("session", sessionKeys).hasKeys("task.evidence.0", "id createdAt").has("command=task.dispatch", "adapters.0.id",
		"session.reused=false", "session.cwd="+r.Root, "session.exitCode=null", "session.signal=null", "session.error=null", "workflow.implementer=fake",
		"agent.id=fake", "agent.adapter=generic-cli", "agent.command=fake-agent", "agent.commandSource=project", "agent.available=true",
		"agent.resolvedCommand="+r.Bin+"/fake-agent", "transport.type=IMPLEMENT", "transport.dedupeKey=task:task-one:round:1:implement",
		"launch.type=persistent-pty-session", "launch.reused=false", "launch.sessionId="+session, "task.sessionId="+session,
		"task.dispatch.round=1", "task.dispatch.implementer=fake", "task.dispatch.adapter=generic-cli", "task.dispatch.command=fake-agent",
		"task.dispatch.commandSource=project", "task.dispatch.dispatchedAt", "task.dispatch.sessionId="+session, "task.dispatch.reusedSession=false",
		"task.implementationCommit="+head, "task.evidence.0.type=IMPLEMENTATION_DONE", "task.evidence.0.relatedCommit="+head, "task.evidence.0.details=round 1",
		"task.implementationMessage.id", "task.implementationMessage.type=IMPLEMENTATION_DONE", "task.implementationMessage.from=fake", "task.implementationMessage.to=codex")

	ask(r, "task", "review", "--decision", "CHANGES_REQUESTED", "--reason", "More.").hasKeys("task.reviewHistory.0", "evidence decidedAt").has(
		"review.decision=CHANGES_REQUESTED", "review.feedback=More.", "task.reviewDecision=CHANGES_REQUESTED", "task.reviewFeedback=More.",
		"task.reviewHistory.0.decision=CHANGES_REQUESTED", "task.reviewHistory.0.feedback=More.", "task.reviewHistory.0.round=1", "task.reviewHistory.0.implementationCommit="+head)
	ask(r, "task", "stop").has("task.stopReason=null")
	r.Do("task", "resume")
	ask(r, "task", "stop", "--reason", "Later.").has("task.stopReason=Later.")
	r.Do("task", "resume")
	finish(r, "task-one").has("task.evidence.#=2")
	ask(r, "task", "review", "--decision", "REVIEW_APPROVED").has("review.feedback=", "task.reviewFeedback=", "task.reviewHistory.#=2")

	answer{r, r.Run("task", "status", "task-nope", "--json").Stdout}.has("ok=false", "command=task.status", "error.code=TASK_NOT_FOUND",
		"error.message", "error.hint", "error.recoverable=false", "error.taskId=task-nope")
}

func TestInspectSaysWhoAskedAndHow(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	create(r, "task-one1", works)
	session := finish(r, "task-one").text("session.id")
	r.With("USER=rita").Do("task", "review", "task-one", "--decision", "REVIEW_APPROVED")

	inspected := ask(r, "task", "inspect", "task-one").hasKeys("events.0", "schemaVersion eventId sequence timestamp type data taskId command actor")
	contains(t, "the event's ID", inspected.text("events.0.eventId"), "evt_")
	seen := map[string]string{}
	for _, e := range apptest.Get[api.TaskInspectResult](r, "task", "inspect", "task-one").Events {
		apptest.Same(t, e.Type, e.TaskID, "task-one")
		seen[e.Type] = strings.Join([]string{e.Command, string(e.Actor.Door), e.Actor.User, string(e.Actor.SessionID)}, " ")
	}
	apptest.Same(t, "creation", seen["TASK_CREATED"], "task.create cli tester ")
	apptest.Same(t, "dispatch", seen["WORK_DISPATCHED"], "task.dispatch cli tester ")
	apptest.Same(t, "report", seen["IMPLEMENTATION_DONE"], "done cli tester "+session)
	apptest.Same(t, "review", seen["TASK_REVIEWED"], "task.review cli rita ")
	for i, e := range r.Events() {
		apptest.Same(t, "sequence", e.Sequence, uint64(i+1))
	}
}

func TestListPagesAndFilters(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for i := range 5 {
		create(r, "task-n"+strconv.Itoa(i), works)
	}
	r.Do("task", "stop", "task-n1")
	r.Do("task", "stop", "task-n3")
	for flags, want := range map[string]string{
		"":                                  "5: n3 n1 n4 n2 n0",
		"--limit 2":                         "5: n3 n1",
		"--limit 2 --after task-n1":         "5: n4 n2",
		"--after task-n0":                   "5: ",
		"--status STOPPED":                  "2: n3 n1",
		"--status created --limit 1":        "3: n4",
		"--status CREATED --after task-n4":  "3: n2 n0",
		"--status APPROVED --after task-n4": "0: ",
	} {
		page := ask(r, strings.Fields("task list "+flags)...)
		apptest.Same(t, flags, page.text("total")+": "+strings.ReplaceAll(page.column("tasks", "id"), "task-", ""), want)
	}
	for _, flags := range []string{"--limit 0", "--limit -1", "--status DONE", "--after task-nope"} {
		refused(r, schemas.CodeInvalidArgument, strings.Fields("task list "+flags)...)
	}
}

func TestViewsAsTheyWere(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	created := create(r, "task-one", works).text("task")
	then := strconv.Itoa(len(r.Events()))
	finish(r, "task-one")
	create(r, "task-two", works)

	ask(r, "task", "status", "task-one", "--at", then).has("task=" + created)
	ask(r, "task", "status", "--at", then).has("task.id=task-one")
	ask(r, "task", "inspect", "task-one", "--at", then).has("task="+created, "events.#=1")
	ask(r, "task", "list", "--at", then).has("tasks=["+created+"]", "total=1")
	ask(r, "task", "list", "--at", "0").has("tasks=[]")
	refused(r, schemas.CodeTaskNotFound, "task", "status", "task-two", "--at", then)
	refused(r, schemas.CodeInvalidArgument, "task", "status", "--at", "100000")
	dispatched := strconv.FormatUint(r.Events("--type", "WORK_DISPATCHED")[0].Sequence, 10)
	ask(r, "task", "status", "--at", dispatched).has("task.status=IMPLEMENTING")
}

func TestRecoverInspectGivesFactsOnly(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "echo out of tokens; exit 3")
	ask(r, "recover", "inspect", "task-one").has("command=recover.inspect", "session=null", "errorArtifact=null", "lastError=null", "recommendedRecovery.resumeRequired=false")
	refused(r, schemas.CodeAgentExitNonzero, "task", "dispatch", "--session-wait-ms", "80000")
	appendsNothing(r, func() {
		facts := ask(r, "recover", "inspect", "task-one").hasKeys("session", sessionKeys).
			hasKeys("agent.state", "state stopped failed pendingNew pendingProcessing hasWork").
			hasKeys("executable", "agent adapter command commandSource code details resolvedCommand").
			has("task.status=ERROR", "lastError.code=AGENT_EXIT_NONZERO", "agent.id=fake", "agent.registered=true", "executable.available=true",
				"session.lastExitCode=3", "session.state=failed", "recommendedRecovery.factsOnly=true", "recommendedRecovery.resumeRequired=true",
				"recommendedRecovery.dispatchRequiredAfterResume=true", "recommendedRecovery.automaticRetry=false")
		apptest.Same(t, "the artifact exists", r.Exists(facts.text("errorArtifact.path")), true)
	})
	apptest.Same(t, "launches", launches(r), "task-one 1")
}

func TestQueriesAppendNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	session := finish(r, "task-one").text("session.id")
	appendsNothing(r, func() {
		for query := range strings.SplitSeq("status,setup,agent list,agent doctor,config list,config get git.hooks,task status,task inspect,task list,"+
			"task wait,task diff,recover inspect,session list,session status ID,session inspect ID,session read ID,journal replay,journal verify,daemon status", ",") {
			r.Do(strings.Fields(strings.Replace(query, "ID", session, 1))...)
		}
	})
}
