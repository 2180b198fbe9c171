//go:build agents && unix

package agenttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	firstRound  = "Task ID: task-greet\n"
	secondRound = "New assignment: task-greet, round 2."
)

func greeting() scene {
	return scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}, report(1)}}
}

// longText is 10 KB of what shells, templates and option parsers trip over.
func longText(name string) string {
	var text strings.Builder
	for line := 1; text.Len() < 10<<10; line++ {
		fmt.Fprintf(&text, "- %s %d: $$ `date` $(id) {root} {prompt} \"it's\" a\\b <x> & naïve 你好 ✦ 🙂\n", name, line)
	}
	return text.String() + "The end of the " + name + "."
}

// TestTask follows one task from its first prompt to its approval, in one session
// in the user's own checkout.
func TestTask(t *testing.T) { forEachCLI(t, carriesATask) }

func carriesATask(t *testing.T, c *cli) {
	const noteCue, feedback = "The end of the note.", "Greet the $WORLD too."
	spec, note := longText("spec"), longText("note")
	r := apptest.New(t)
	slow := r.Gate("slow")
	a := c.join(t, r,
		// This comes first, as a second round that is typed in full holds the first's cue too.
		scene{cue: secondRound, steps: []step{{tool: "brief", arguments: "{}"}, {shell: "echo world >> greeting"}, report(1), report(2)}},
		scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}, waitAt(r, "slow")}},
		scene{cue: noteCue, steps: []step{report(1)}},
	).trusted()
	settings, base := a.readSettings(), a.Git("rev-parse", "HEAD")
	a.create(spec)

	first := a.dispatch()
	a.endsItsTurnOnlyAfter(slow, first.ID)
	a.wantText("the first prompt", a.prompt(firstRound), spec)
	a.wantInNoArguments("The end of the spec.")

	a.Do("session", "write", string(first.ID), "--input="+note)
	a.awaitReview()
	a.wantText("the typed text", a.prompt(noteCue), note)

	a.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", feedback)
	second := a.dispatch()
	a.awaitReview()
	if !second.Reused || second.ID != first.ID || *second.PID != *first.PID {
		t.Errorf("sessions: first %+v, second %+v", first, second)
	}
	results := a.results(secondRound, 4)
	a.wantText("the brief", results[0], `"round":2`)
	if c.typedPrompt {
		a.wantText("the second prompt", a.prompt(secondRound), spec, feedback)
	} else {
		a.wantText("the brief", results[0], feedback)
	}
	a.wantText("the answer to a report on the wrong round", results[2], `"ok":false`, `"hint":"`)
	latest, _ := a.model.played(secondRound)
	a.wantText("the conversation", strings.Join(latest.prompts, "\n"), firstRound, noteCue)
	a.wantDelivered(2)
	a.wantOwnSettings(a.awaitSession(first.ID, "at rest", atRest))

	task := apptest.Get[api.TaskReviewResult](r, "task", "review", "--decision", "REVIEW_APPROVED").Task
	if task.Status != schemas.TaskStatusApproved || task.Round != 2 {
		t.Errorf("the task is %+v", task)
	}
	a.wantReportsByTool(2)
	a.Do("session", "close", string(first.ID))
	a.wantOnlyGreeting(base, task, "hello\nworld")
	a.wantNoProcess()
	if after := a.readSettings(); !slices.Equal(after, settings) {
		t.Errorf("the user's settings changed from %q to %q", settings, after)
	}
}

// endsItsTurnOnlyAfter requires that the session is busy while a slow tool runs, and
// shows that its turn has ended, with no report, once the tool has.
func (a *agent) endsItsTurnOnlyAfter(slow *apptest.Gate, id schemas.SessionID) {
	a.t.Helper()
	slow.Reached()
	a.awaitSession(id, "busy", func(s api.Session) bool { return s.State == schemas.SessionBusy })
	a.outlastPauses()
	if session := a.session(id); session.State != schemas.SessionBusy || session.NeedsInput {
		a.t.Errorf("while a tool runs, the session is %+v", session)
	}
	for _, event := range a.Events("--type", schemas.TypeOf(schemas.SessionStateChanged{})) {
		if changed := event.Data.(schemas.SessionStateChanged); changed.TurnEnded || changed.NeedsInput {
			a.t.Errorf("before its first turn was over, the session was %+v", changed)
		}
	}
	slow.Open()
	a.awaitSession(id, "at rest", atRest)
}

func atRest(s api.Session) bool {
	return s.State == schemas.SessionIdle && s.TurnEnded && !s.NeedsInput
}

func (a *agent) readSettings() (contents []string) {
	for _, name := range a.cli.settings {
		contents = append(contents, a.Read(a.inHome(name)))
	}
	return contents
}

// wantOnlyGreeting requires that no file of the agent's own is in the task's commits or its folder.
func (a *agent) wantOnlyGreeting(base string, task api.Task, want string) {
	a.t.Helper()
	commit := string(task.ImplementationCommit)
	if changed, got := a.Git("diff", "--name-only", base, commit), a.Git("show", commit+":greeting"); changed != "greeting" || got != want {
		a.t.Errorf("the commit changes %q, and the greeting is %q", changed, got)
	}
	for _, dir := range []string{a.Root, a.sessions()[0].Cwd} {
		if left := a.Git("-C", dir, "status", "--porcelain", "--ignored"); left != "" && left != "!! .agent-bus/" {
			a.t.Errorf("left in %s:\n%s", dir, left)
		}
	}
}
