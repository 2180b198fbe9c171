//go:build unix

package workspace_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAPairIsTwoFreshTerminalsWithRolesAndNoTask(t *testing.T) {
	r := newRepo(t)
	free := apptest.Get[api.SessionOpenResult](r, "session", "open", "hand").Session.ID
	p := open(r, "Fix", "the", "<b>login</b>")
	apptest.Same(t, "the title", p.Title, "Fix the <b>login</b>")
	apptest.Same(t, "the free session was taken", p.hand == string(free), false)
	lead, hand := heard(r, p.lead), heard(r, p.hand)
	if len(lead) != 1 || len(hand) != 1 {
		t.Fatalf("want one line each, got %q and %q", lead, hand)
	}
	apptest.Contains(t, "the first role", lead[0], "Clarify", "delegate the implementation to hand", "review", "workspace send "+p.id)
	apptest.Contains(t, "the second role", hand[0], "implementer", "report")
	for i, role := range []schemas.Role{schemas.Planner, schemas.Implementer} {
		if s := p.Sessions[i]; s.Role != role || s.Cwd != r.Root || s.WorkspaceID != p.ID || s.TaskID != "" {
			t.Errorf("the %s is %+v", role, s)
		}
	}
	counts := apptest.Get[api.RepositoryResult](r, "repository").Repository
	apptest.Same(t, "tasks and graphs", counts.Tasks+counts.Graphs, 0)
	apptest.Same(t, "the checkout's changes", r.Git("status", "--porcelain"), "")

	r.Do("session", "close", string(free))
	apptest.Same(t, "a pair's terminal is reused", apptest.Get[api.SessionOpenResult](r, "session", "open", "hand").Reused, false)

	apptest.WantAll(t, r.Run("workspace", "status", p.id).Stdout, p.id+"  RUNNING  Fix the <b>login</b>", "session attach "+p.lead, "session attach "+p.hand)
	apptest.WantAll(t, r.Run("workspace", "list").Stdout, p.id, "RUNNING", "lead, hand")
	apptest.WantAll(t, r.Run("journal", "tail").Stdout, "opening the terminals of "+p.id, "both agents of "+p.id+" have their roles")
}

func TestTheDefaultsAreCodexAndAntigravity(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "repo")
	r.Git("init", "--quiet")
	r.Write(filepath.Join(r.Bin, "codex"), talker)
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeExecutableNotFound, "workspace", "create").Message, "agy")
	apptest.Same(t, "launches", len(r.Launches()), 0)

	r.Write(filepath.Join(r.Bin, "agy"), talker)
	p := get(r, schemas.WorkspaceStatusRunning, "workspace", "create", "--language", "zh-CN", "--session-wait-ms", "80000")
	apptest.Same(t, "the title", p.Title, "codex and antigravity")
	apptest.Contains(t, "Codex's arguments", strings.Join(p.Sessions[0].Args, " "), `["mcp","--agent","--pair"]`, `enabled_tools=["workspace_send","workspace_read"]`)
	apptest.Contains(t, "the second role", strings.Join(heard(r, p.hand), "\n"), "实现者")
}

func TestTheStatusDescribesTheTerminals(t *testing.T) {
	r := newRepo(t)
	p := open(r)
	running := strconv.FormatUint(r.Daemon().Sequence, 10)
	runIn(r, p.hand, "echo IMPLEMENTATION_DONE; echo kept > file; ask done done --commit-all")
	apptest.Same(t, "the report was accepted", r.Answer("done").Code == "", false)
	p.is(r, schemas.WorkspaceStatusRunning)

	r.Do("workspace", "send", p.id, "RUN: exit 3")
	awaitEnd(r, p.hand)
	apptest.Same(t, "the exit code", *p.is(r, schemas.WorkspaceStatusDegraded).Sessions[1].ExitCode, 3)
	apptest.Contains(t, "the hint", r.Fails(schemas.CodeSessionNotHealthy, "workspace", "send", p.id, "hello").Hint, "workspace restart "+p.id)
	apptest.Contains(t, "the kept output", apptest.Get[api.WorkspaceReadResult](r, "workspace", "read", p.id, "0").Output.Output, "IMPLEMENTATION_DONE\n")
	r.Kill(*p.Sessions[0].PID)
	awaitEnd(r, p.lead)
	p.is(r, schemas.WorkspaceStatusExited)
	apptest.Same(t, "launches", len(r.Launches()), 2)

	get(r, schemas.WorkspaceStatusClosed, "workspace", "close", p.id)
	get(r, schemas.WorkspaceStatusRunning, "workspace", "status", p.id, "--at", running)
	apptest.Same(t, "the agent's file", r.Read("file"), "kept\n")
}

func TestRestartAndCloseAreExplicit(t *testing.T) {
	r := newRepo(t)
	first := open(r, "--request-id", "once")
	apptest.Same(t, "the repeat's pair", open(r, "--request-id", "once").id, first.id)
	restart := []string{"workspace", "restart", first.id, "--request-id", "again", "--session-wait-ms", "80000"}
	second := get(r, schemas.WorkspaceStatusRunning, restart...)
	wantGone(t, first)
	if second.id != first.id || second.Starts != 2 || second.lead == first.lead || second.hand == first.hand {
		t.Errorf("the restart gave %+v", second)
	}
	apptest.Same(t, "the repeat's terminal", get(r, schemas.WorkspaceStatusRunning, restart...).lead, second.lead)
	apptest.Same(t, "lines typed", len(heard(r, second.lead))+len(heard(r, second.hand)), 2)
	apptest.Same(t, "launches", len(r.Launches()), 4)

	// A restart that cannot succeed closes nothing.
	hand := filepath.Join(r.Bin, "hand")
	r.Must(os.Remove(hand))
	r.Fails(schemas.CodeExecutableNotFound, "workspace", "restart", first.id)
	second.is(r, schemas.WorkspaceStatusRunning)
	r.Write(hand, talker)

	other := open(r, "--share-checkout")
	apptest.Same(t, "pairs closed", len(apptest.Get[api.WorkspaceCloseResult](r, "workspace", "close", "--all").Workspaces), 2)
	wantGone(t, second)
	wantGone(t, other)
	before := r.Daemon().Sequence
	get(r, schemas.WorkspaceStatusClosed, "workspace", "close", first.id)
	apptest.WantAll(t, r.Run("workspace", "close", "--all").Stdout, "No terminal pair is open.")
	apptest.Same(t, "the last event", r.Daemon().Sequence, before)

	get(r, schemas.WorkspaceStatusRunning, "workspace", "restart", first.id, "--session-wait-ms", "80000")
	if closed := list(r, "--status", "CLOSED"); closed.Total != 1 || closed.Workspaces[0].ID != other.ID {
		t.Errorf("the closed pairs are %+v", closed)
	}
	if page := list(r, "--limit", "1", "--after", other.id); page.Total != 2 || page.Workspaces[0].ID != first.ID {
		t.Errorf("the second page is %+v", page)
	}
}

func TestAPairOutlivesTheDaemon(t *testing.T) {
	r := newRepo(t)
	gate := r.Gate("slow")
	startsWith(r, "hand", "gate slow")
	p := get(r, schemas.WorkspaceStatusStarting, "workspace", "create", "--planner", "lead", "--implementer", "hand", "--session-wait-ms", "0")
	gate.Reached()
	apptest.Same(t, "lines typed to the one that is ready", len(heard(r, p.lead)), 1)
	r.KillDaemon()
	p = p.is(r, schemas.WorkspaceStatusStarting)
	gate.Open()
	r.Await(apptest.Is[schemas.WorkspaceReady])

	r.KillDaemon()
	after := p.is(r, schemas.WorkspaceStatusRunning)
	r.Do("workspace", "send", p.id, "still there")
	apptest.Same(t, "the same processes", slices.EqualFunc(p.Sessions, after.Sessions, func(a, b api.Session) bool { return *a.PID == *b.PID }), true)
	apptest.Same(t, "launches", len(r.Launches()), 2)
	apptest.Same(t, "lines typed to the first", len(heard(r, p.lead)), 1)
	apptest.Same(t, "lines after the second's role", strings.Join(heard(r, p.hand)[1:], "|"), "still there")
	apptest.Same(t, "the replay matches", apptest.Get[api.JournalReplayResult](r, "journal", "replay").MatchesLive, true)
}
