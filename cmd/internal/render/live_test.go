package render

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func crowd() api.Progress {
	progress := api.Progress{TaskID: "task-big"}
	for i := range 256 {
		progress.Subtasks = append(progress.Subtasks, api.ProgressRow{ID: schemas.SubtaskID(fmt.Sprintf("s%03d", i)), Agent: "codex", State: schemas.SubtaskSucceeded})
	}
	progress.Subtasks[200].State, progress.Subtasks[200].StartedAt = schemas.SubtaskRunning, schemas.TimeOf(noon.Add(-75*time.Second))
	progress.Subtasks[250].State, progress.Subtasks[250].Reason = schemas.SubtaskFailed, strings.Repeat("失敗 ", 90)
	progress.Subtasks[255] = api.ProgressRow{ID: "s255", State: schemas.SubtaskRunning, Attention: schemas.AttentionNeedsInput, SessionID: "session_1"}
	return progress
}

func TestAFrameFitsAnyTerminal(t *testing.T) {
	d := newDisplay(80)
	for _, columns := range []int{3, 10, 33, 80, 300} {
		for _, rows := range []int{0, 1, 2, 5, 23, 300} {
			lines := d.frame(crowd(), columns, rows)
			if len(lines) > rows || (rows > 0 && len(lines) == 0) {
				t.Fatalf("%dx%d: %d lines", columns, rows, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) >= columns {
					t.Fatalf("%dx%d: %q is too wide", columns, rows, line)
				}
			}
		}
	}
}

func TestAShortTerminalShowsWhatMattersFirst(t *testing.T) {
	lines := newDisplay(80).frame(crowd(), 80, 6)
	for i, want := range []string{"253/256 succeeded, 1 failed, 2 running", "s255  NEEDS INPUT", "session attach session_1", "s250  FAILED", "1m15s", "253 more"} {
		wantAll(t, lines[i], want)
	}
}

func TestAPipeGetsOneLineForEachChangeOfState(t *testing.T) {
	d := newDisplay(0)
	live := d.Live()
	for _, row := range []api.ProgressRow{
		{ID: "a", State: schemas.SubtaskRunning, Agent: "codex"},
		{ID: "a", State: schemas.SubtaskRunning, Agent: "codex", SessionID: "session_1"},
		{ID: "a", State: schemas.SubtaskSucceeded, Commit: "0123456789abcdef"},
	} {
		live.Update(api.Progress{TaskID: "task-a", Title: "A", Subtasks: []api.ProgressRow{row}})
	}
	live.Close()
	want := "12:00:00  watching task-a, 1 subtask: A\n12:00:00  a  RUNNING    codex\n12:00:00  a  SUCCEEDED  commit 0123456789\n"
	if d.stderr.String() != want || d.stdout.Len() > 0 {
		t.Errorf("got:\n%s", &d.stderr)
	}
}

func TestSkippedUpdatesHideNoRoundTermOrWarning(t *testing.T) {
	d := newDisplay(0)
	terms := schemas.RunTerms{Review: schemas.ReviewByAgent, Reviewer: "codex", MaxRounds: 3, MaxTime: "8h"}
	at := func(round int, warnings ...string) api.Progress {
		return api.Progress{
			TaskID: "task-a", Terms: terms, Warnings: warnings, Integration: schemas.IntegrationStateSucceeded,
			Subtasks: []api.ProgressRow{{ID: "a", State: schemas.SubtaskSucceeded, Round: round}},
			Duties:   []api.ProgressRow{{ID: schemas.ReviewerID, Agent: "codex", State: schemas.SubtaskRunning, Round: round}},
		}
	}
	live := d.Live()
	for _, progress := range []api.Progress{at(1, "one"), at(1), at(2, "one", "two")} {
		live.Update(progress)
	}
	live.Close()
	want := `watching task-a, 1 subtask
Running task-a: codex reviews, at most 3 rounds, time limit 8h
Warning: one
a           SUCCEEDED
(integration)  SUCCEEDED
(reviewer)  REVIEWING  codex
Warning: two
a           SUCCEEDED  round 2 of 3
(reviewer)  REVIEWING  codex, round 2
`
	if got := strings.ReplaceAll(d.stderr.String(), "12:00:00  ", ""); got != want {
		t.Errorf("got:\n%s", got)
	}
}
