//go:build unix

package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const asksForTrust = `printf 'Do you trust this folder? [y/N] '; read -r reply; echo "$reply" > "$SCRATCH/reply"; [ "$reply" = y ] || { echo not trusted; exit 1; }`

func TestADialogWaitsForThePersonAtTheTerminal(t *testing.T) {
	r := newRepo(t)
	startsWith(r, "hand", asksForTrust)
	p := get(r, schemas.WorkspaceStatusStarting, create()...)
	apptest.Contains(t, "the question", p.Sessions[1].Question, "trust this folder")
	apptest.WantAll(t, r.Run("workspace", "status", p.id).Stdout, "STARTING", "hand needs input", "Answer: coordinate-agents session attach "+p.hand)
	apptest.WantAll(t, r.Run("attention").Stdout, "session attach "+p.hand)

	// Neither the role nor the partner's words answer it.
	runIn(r, p.lead, "ask send workspace send "+p.id+" y; ask answer session write "+p.hand+" y --answer")
	apptest.Contains(t, "the message", r.Read(filepath.Join(r.Scratch, "answer-send")), `"state":"queued"`)
	apptest.Same(t, "the first agent's answer", r.Answer("answer").Code, schemas.CodeRoleForbidden)
	read := apptest.Get[api.WorkspaceReadResult](r, "workspace", "read", p.id, "--wait-ms", "80000")
	apptest.Same(t, "it still asks", read.Session.NeedsInput && !r.Exists(filepath.Join(r.Scratch, "reply")), true)

	viewer := r.Command("coordinate-agents", "session", "attach", p.hand)
	terminal, err := pty.StartWithSize(viewer, &pty.Winsize{Cols: 120, Rows: 30})
	r.Must(err)
	t.Cleanup(func() { _, _, _ = viewer.Process.Kill(), viewer.Wait(), terminal.Close() })
	for shown, chunk := "", make([]byte, 4096); !strings.Contains(shown, "trust"); {
		n, err := terminal.Read(chunk)
		r.Must(err)
		shown += string(chunk[:n])
	}
	_, err = terminal.WriteString("y\r")
	r.Must(err)
	r.Await(apptest.Is[schemas.WorkspaceReady])
	p.is(r, schemas.WorkspaceStatusRunning)
	if lines := heard(r, p.hand); len(lines) != 2 || !strings.HasPrefix(lines[0], "You are the implementer") || lines[1] != "y" {
		t.Errorf("after the dialog it was typed %q", lines)
	}
}

func TestIfOneFailsToStartBothAreCleanedUp(t *testing.T) {
	for _, agent := range []string{"lead", "hand"} {
		t.Run(agent, func(t *testing.T) {
			r := newRepo(t)
			startsWith(r, agent, "echo loading; echo no licence for this model; exit 7")
			failure := r.Fails(schemas.CodeSessionStartFailed, create()...)
			apptest.Contains(t, "the reason", failure.Message, agent+" did not start", "code 7", "no licence for this model")
			failed := list(r).Workspaces[0]
			apptest.Same(t, "the status", failed.Status, schemas.WorkspaceStatusError)
			apptest.Same(t, "the kept reason", failed.Error.Message, failure.Message)
			apptest.Same(t, "live sessions", apptest.Get[api.RepositoryResult](r, "repository").Repository.LiveSessions, 0)
			apptest.WantAll(t, r.Run("workspace", "status", string(failed.ID)).Stdout, "ERROR", "code 7", "│ loading", "workspace restart "+string(failed.ID))

			again := r.Run("workspace", "restart", string(failed.ID), "--session-wait-ms", "80000")
			apptest.Same(t, "the exit code", again.Code, 1)
			apptest.Same(t, "times that the reason shows", strings.Count(again.Stdout+again.Stderr, "code 7"), 1)

			startsWith(r, agent, "")
			apptest.Same(t, "the error after a good start", get(r, schemas.WorkspaceStatusRunning, "workspace", "restart", string(failed.ID), "--session-wait-ms", "80000").Error, nil)
		})
	}
}

func TestAFailureIsCleanedUpWithNobodyWatching(t *testing.T) {
	r := newRepo(t)
	startsWith(r, "hand", asksForTrust)
	p := get(r, schemas.WorkspaceStatusStarting, create()...)
	r.KillDaemon()
	r.Do("session", "write", p.hand, "n", "--answer")
	awaitEnd(r, p.lead)
	wantGone(t, p)
	apptest.Contains(t, "the reason", p.is(r, schemas.WorkspaceStatusError).Error.Message, "hand did not start", "not trusted")
}

func TestAProgramThatCannotBeExecutedSaysWhy(t *testing.T) {
	r := newRepo(t)
	r.Must(os.WriteFile(filepath.Join(r.Bin, "hand"), []byte("\x7fELF, but no more"), 0o755))
	apptest.Contains(t, "the reason", r.Fails(schemas.CodeSessionStartFailed, create()...).Message, "hand did not start", "format")
	apptest.Same(t, "live sessions", apptest.Get[api.RepositoryResult](r, "repository").Repository.LiveSessions, 0)
	apptest.Same(t, "its output", apptest.Get[api.WorkspaceReadResult](r, "workspace", "read", string(list(r).Workspaces[0].ID)).Output.Output, "")
}

func TestClosingAStartingPairIsNoFailure(t *testing.T) {
	r := newRepo(t)
	gate := r.Gate("slow")
	startsWith(r, "hand", "gate slow")
	creating := r.Start(create("--json")...)
	gate.Reached()
	r.Do("workspace", "close", "--all")
	_, created := apptest.Decode[api.WorkspaceResult](r, creating.Wait())
	if w := created.Workspace; w.Status != schemas.WorkspaceStatusClosed || w.Error != nil || w.Sessions[0].State.Live() || w.Sessions[1].State.Live() {
		t.Errorf("the pair is %+v", w)
	}
}

func TestBadInputStartsNothing(t *testing.T) {
	r := newRepo(t)
	r.Do("agent", "add", "mailbox", "--adapter", "bus")
	before := r.Daemon().Sequence
	for code, commands := range map[schemas.Code][][]string{
		schemas.CodeInvalidAgentConfig:    {{"create", "--planner", "nobody"}, {"create", "--implementer", "../hand"}},
		schemas.CodeUnsupportedCapability: {{"create", "--planner", "lead", "--implementer", "mailbox"}},
		schemas.CodeInputTooLarge:         {{"create", strings.Repeat("x", schemas.TitleBytesMax+1)}},
		schemas.CodeInvalidArgument: {
			{"create", "--language", "fr"}, {"create", "--session-wait-ms=-1"}, {"close"}, {"close", "workspace-a", "--all"},
			{"list", "--status", "APPROVED"}, {"status"}, {"send", "workspace-a"}, {"read", "workspace-a", "soon"},
		},
		schemas.CodeWorkspaceNotFound: {{"status", "workspace-a"}, {"restart", "workspace-a"}, {"close", "../.."}, {"send", "workspace-a", "hi"}, {"read", "workspace-a"}},
	} {
		for _, args := range commands {
			r.Fails(code, append([]string{"workspace"}, args...)...)
		}
	}
	apptest.Same(t, "the last event", r.Daemon().Sequence, before)
	apptest.Same(t, "launches", len(r.Launches()), 0)
	apptest.WantAll(t, r.Run("workspace", "list", "--json").Stdout, `"workspaces":[]`)
}

func TestMuchTalkWithOneAgentDoesNotFailTheStart(t *testing.T) {
	r := newRepo(t)
	gate := r.Gate("slow")
	startsWith(r, "hand", "gate slow")
	p := get(r, schemas.WorkspaceStatusStarting, "workspace", "create", "--planner", "lead", "--implementer", "hand", "--session-wait-ms", "0")
	for range 65 { // One more than a session's record remembers.
		r.Do("session", "write", p.lead, "hello")
	}
	gate.Open()
	r.Await(func(e schemas.Event) bool {
		return apptest.Is[schemas.WorkspaceReady](e) || apptest.Is[schemas.WorkspaceFailed](e)
	})
	p.is(r, schemas.WorkspaceStatusRunning)
}
