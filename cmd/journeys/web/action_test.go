//go:build unix

package web_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var allowed = strings.Fields(`run check.run config.set config.unset release.approve release.land session.write session.close
	task.dispatch task.review task.resume task.stop task.cleanup workspace.create workspace.restart workspace.close
	task.graph-accept task.graph-reject task.graph-resume task.graph-stop task.graph-integrate task.graph-resolve task.graph-review task.graph-cleanup`)

func TestOnlyTheListedActionsExist(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	s, before := serve(r, "web"), head(r)
	names := []string{"", "daemon.stop", "install", "RUN"}
	for _, op := range commands.Operations() {
		names = append(names, op.Name)
	}
	for _, name := range names {
		refusal := s.refused(name, s.act(name, `{"unknown":1}`), http.StatusBadRequest, schemas.CodeInvalidArgument)
		apptest.Same(t, "whether "+name+" is an action", !strings.Contains(refusal.Message, "there is no action"), slices.Contains(allowed, name))
	}
	for _, key := range []string{"notify.command", "worktrees.setup", "tasks.timeLimit"} {
		s.refused(key, s.act("config.unset", `{"key":"`+key+`"}`), http.StatusForbidden, schemas.CodeRoleForbidden)
		s.refused(key, s.act("config.set", `{"key":"`+key+`","value":"[\"true\"]"}`), http.StatusForbidden, schemas.CodeRoleForbidden)
	}
	apptest.Same(t, "the journal's head", head(r), before)

	decode[api.None](s, s.act("config.set", `{"key":"agent.codex.command","value":"fake-agent"}`))
	apptest.Contains(t, "the setting", r.Run("config", "get", "agent.codex.command").Stdout, "fake-agent")
}

// endless is a body that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestBadBodiesAreRefused(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "Nothing.")
	s, before := serve(r, "web"), head(r)
	const stop = `{"action":"task.stop","params":{"taskId":"task-one"}}`
	for _, kind := range []string{"", " text/plain", " application/x-www-form-urlencoded", " multipart/form-data; boundary=x"} {
		s.refused("the type"+kind, s.post(stop, "Content-Type:"+kind), http.StatusUnsupportedMediaType, schemas.CodeInvalidArgument)
	}
	for _, body := range []string{
		"", "null", "[]", stop[:20], stop + stop, strings.Repeat("[", 100_000), `{"action":"run","action":"task.stop"}`,
		`{"action":"task.stop","root":"/"}`, `{"action":"task.stop","params":{"root":"/"}}`, `{"action":"task.stop","params":{"taskId":7}}`, `{"action":"task.stop","params":"task-one"}`,
	} {
		s.refused(fmt.Sprintf("%.60s", body), s.post(body), http.StatusBadRequest, schemas.CodeInvalidArgument)
	}
	request := s.Request(http.MethodPost, "/api/action", "", "Content-Type: application/json")
	request.Body, request.GetBody, request.ContentLength = io.NopCloser(endless{}), nil, -1
	response := s.Open(request)
	defer response.Body.Close()
	apptest.Same(t, "an endless body", response.StatusCode, http.StatusRequestEntityTooLarge)
	long := `{"taskId":"task-one","spec":"` + strings.Repeat("x", schemas.TextBytesMax+1) + `"}`
	s.refused("a long spec", s.act("task.dispatch", long), http.StatusRequestEntityTooLarge, schemas.CodeInputTooLarge)
	apptest.Same(t, "long headers", s.Send(http.MethodGet, "/api/tasks", "", "Padding: "+strings.Repeat("x", 80<<10)).Status, http.StatusRequestHeaderFieldsTooLarge)
	apptest.Same(t, "the journal's head", head(r), before)
}

func TestARepeatedActionDoesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "RUN: touch a; report; exit")
	s := serve(r, "web")
	for range 2 {
		decode[api.TaskDispatchResult](s, s.post(`{"action":"task.dispatch","params":{"taskId":"task-one"},"requestId":"click-1"}`))
		r.Do("task", "wait", "task-one")
	}
	apptest.Same(t, "the launches", len(r.Launches()), 1)
	s.refused("another use of the ID", s.post(`{"action":"task.stop","params":{"taskId":"task-one"},"requestId":"click-1"}`), http.StatusConflict, schemas.CodeRequestIDReused)
}

func TestAGoalGoesFromItsPlanToATypedRelease(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Writes("a"), apptest.Writes("b"))
	s, base := serve(r, "web"), r.Git("rev-parse", "main")
	const goal = `"taskId":"` + apptest.GoalID + `"`
	runsTo := func(stop schemas.StopCode, params string) {
		t.Helper()
		apptest.Same(t, "the stop", decode[api.RunResult](s, s.act("run", "{"+goal+params+"}")).Stop.Code, stop)
	}
	runsTo(schemas.StopPlanReady, `,"goal":"add CSV export","planner":"fake","implementer":"fake","reviewer":"fake","review":"human"`)
	decode[api.None](s, s.act("task.graph-accept", "{"+goal+"}"))
	runsTo(schemas.StopReadyForReview, "")
	decode[api.None](s, s.act("task.graph-review", "{"+goal+`,"decision":"CHANGES_REQUESTED","comments":[{"path":"b.txt","line":1,"body":"Say more."}]}`))
	runsTo(schemas.StopReadyForReview, "")
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "b 2")
	apptest.Contains(t, "the brief", r.Brief("b", 2), "b.txt", "Say more.")

	const confirmed = "{" + goal + `,"confirm":"RELEASE_APPROVED"}`
	s.refused("a release before approval", s.act("release.approve", confirmed), http.StatusConflict, schemas.CodeReleaseNotAuthorized)
	decode[api.None](s, s.act("task.graph-review", "{"+goal+`,"decision":"REVIEW_APPROVED"}`))
	for _, params := range []string{"", `,"confirm":""`, `,"confirm":"yes"`, `,"confirm":"release_approved"`} {
		s.refused("a release with"+params, s.act("release.approve", "{"+goal+params+"}"), http.StatusConflict, schemas.CodeReleaseNotAuthorized)
	}
	s.refused("landing unconfirmed", s.act("release.land", "{"+goal+"}"), http.StatusConflict, schemas.CodeReleaseNotAuthorized)
	decode[api.ReleaseResult](s, s.act("release.approve", confirmed))
	apptest.Same(t, "main, before landing", r.Git("rev-parse", "main"), base)
	decode[api.ReleaseResult](s, s.act("release.land", "{"+goal+"}"))
	apptest.Same(t, "the landed file", r.Read("b.txt"), "b 2\n")
	apptest.Same(t, "the door", r.Await(apptest.Is[schemas.ReleaseApproved]).Actor.Door, schemas.DoorWeb)
}

func TestAStaleApprovalIsNotReleased(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	reviewable(r, "task-one")
	s := serve(r, "web")
	task := decode[api.TaskResult](s, s.act("task.review", `{"taskId":"task-one","decision":"REVIEW_APPROVED"}`)).Task
	r.Git("-C", string(task.WorktreePath), "commit", "--allow-empty", "--message=Unreviewed")
	s.refused("the release", s.act("release.approve", `{"taskId":"task-one","confirm":"RELEASE_APPROVED"}`), http.StatusConflict, schemas.CodeStaleIntegration)
}

func TestAPairIsNoTask(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	s := serve(r, "web")
	const agents = `"planner":"shell","implementer":"shell"`
	pair := decode[api.WorkspaceResult](s, s.act("workspace.create", "{"+agents+"}")).Workspace
	apptest.Same(t, "the pair", get[api.WorkspaceResult](s, "/api/workspace-tasks/"+string(pair.ID)).Workspace.Status, schemas.WorkspaceStatusRunning)
	s.attach(pair.Sessions[0].ID, "").shows("planner and reviewer")
	s.attach(pair.Sessions[1].ID, "").shows("You are the implementer")
	apptest.Same(t, "the tasks and graphs", get[api.TaskListResult](s, "/api/tasks").Total+get[api.GraphListResult](s, "/api/graphs").Total, 0)

	s.refused("a second pair", s.act("workspace.create", "{"+agents+"}"), http.StatusConflict, schemas.CodeWorktreeConflict)
	decode[api.WorkspaceResult](s, s.act("workspace.create", "{"+agents+`,"shareCheckout":true}`))
	watching := s.attach(pair.Sessions[0].ID, "")
	decode[api.WorkspaceCloseResult](s, s.act("workspace.close", `{"all":true}`))
	watching.ends()
	apptest.Same(t, "the closed pairs", get[api.WorkspaceListResult](s, "/api/workspace-tasks?status=closed").Total, 2)
}
