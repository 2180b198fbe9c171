//go:build unix

package workspace_test

import (
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func addTask(r *apptest.Repo, id, script string, flags ...string) {
	r.T.Helper()
	r.Do(append([]string{"task", "create", id, "--id", id, "--implementer", "fake", "--spec", "RUN: " + script}, flags...)...)
}

func TestASecondPairNeedsTheOverride(t *testing.T) {
	r := newRepo(t)
	racers, won := []*apptest.Process{r.Start(create("--json")...), r.Start(create("--json")...)}, 0
	for _, racer := range racers {
		if envelope, _ := apptest.Decode[api.WorkspaceResult](r, racer.Wait()); envelope.OK {
			won++
		} else {
			apptest.Same(t, "the loser's code", envelope.Error.Code, schemas.CodeWorktreeConflict)
		}
	}
	apptest.Same(t, "pairs that started", won, 1)
	first := string(list(r).Workspaces[0].ID)
	refusal := r.Fails(schemas.CodeWorktreeConflict, create()...)
	apptest.Contains(t, "the refusal", refusal.Message+refusal.Hint, first, "--share-checkout")
	apptest.Same(t, "launches", len(r.Launches()), 2)

	second := open(r, "--share-checkout")
	r.Fails(schemas.CodeWorktreeConflict, "workspace", "restart", second.id)
	apptest.Same(t, "the terminal after a refused restart", second.is(r, schemas.WorkspaceStatusRunning).lead, second.lead)
	r.Do("workspace", "close", "--all")
	open(r)
}

func TestAPairBesideATaskNeedsTheOverride(t *testing.T) {
	r := newRepo(t)
	gate := r.Gate("work")
	addTask(r, "task-busy", "gate work")
	r.Do("task", "dispatch", "task-busy", "--session-wait-ms", "0")
	gate.Reached()
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeWorktreeConflict, create()...).Message, "task-busy")
	apptest.Same(t, "pairs", list(r).Total, 0)
	open(r, "--share-checkout")
}

func TestATaskBesideAPairNeedsTheOverrideOrAWorktree(t *testing.T) {
	r := newRepo(t)
	p := open(r)
	addTask(r, "task-apart", "echo a > a; report; exit", "--worktree")
	r.Do("task", "dispatch", "task-apart")
	addTask(r, "task-here", "echo b > b; report; exit")
	refusal := r.Fails(schemas.CodeWorktreeConflict, "task", "dispatch", "task-here")
	apptest.Contains(t, "the refusal", refusal.Message+refusal.Hint, p.id, "--share-checkout")
	runIn(r, p.lead, "ask share task dispatch task-here --share-checkout")
	apptest.Same(t, "an agent's override", r.Answer("share").Code, schemas.CodeRoleForbidden)

	r.Do("task", "dispatch", "task-here", "--share-checkout")
	for _, id := range []string{"task-apart", "task-here"} {
		apptest.Same(t, id, apptest.Get[api.TaskResult](r, "task", "wait", id).Task.Status, schemas.TaskStatusReviewing)
		r.Do("task", "review", id, "--decision", "REVIEW_APPROVED")
	}
	p.is(r, schemas.WorkspaceStatusRunning)
}

func TestAPairKeepsToItsOwnCheckout(t *testing.T) {
	r := newRepo(t)
	r.Git("worktree", "add", "--quiet", "../linked")
	linked, p := r.In(filepath.Join(r.Root, "..", "linked")), open(r)
	apptest.Same(t, "the other pair's checkout", open(linked).Checkout, linked.Root)
	p = get(linked, schemas.WorkspaceStatusRunning, "workspace", "restart", p.id, "--session-wait-ms", "80000")
	runIn(r, p.hand, `echo "$COORDINATE_AGENTS_ROOT" > root`)
	apptest.Same(t, "its root", r.Read("root"), r.Root+"\n")
}
