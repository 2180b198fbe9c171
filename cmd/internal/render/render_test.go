package render

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/commands"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

// display is a printer with what it has written. With no columns it is a pipe.
type display struct {
	*Printer
	stdout, stderr bytes.Buffer
}

func newDisplay(columns int) *display {
	d := &display{}
	on := func(w *bytes.Buffer) stream {
		return stream{Writer: w, terminal: columns > 0, size: func() (int, int) { return columns, 24 }}
	}
	d.Printer = &Printer{out: on(&d.stdout), err: on(&d.stderr), now: func() time.Time { return noon }}
	return d
}

func printed(columns int, command string, result any) (stdout, stderr string) {
	d := newDisplay(columns)
	d.Result(command, result)
	return d.stdout.String(), d.stderr.String()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func resultTypes() map[string]reflect.Type {
	types := map[string]reflect.Type{"daemon.status": reflect.TypeFor[api.DaemonResult]()}
	for _, op := range commands.Operations() {
		types[op.Name] = op.Output
	}
	return types
}

func TestEveryOperationHasARendering(t *testing.T) {
	for name, output := range resultTypes() {
		pg := &page{aside: &page{}}
		if !pg.result(name, reflect.New(output).Interface()) || pg.out.Len()+pg.aside.out.Len() == 0 {
			t.Errorf("%s: %s has no rendering", name, output)
		}
	}
}

const hostile = "a\x1b[2J\x1b]0;t\x07\u009b31m\u202e\u2066\u2028\x00\x7f\x9b\rb\nFORGED  APPROVED"

// fill gives random values to all of v: hostile to most text, and a real one to most states.
func fill(random *rand.Rand, v reflect.Value) {
	switch v.Interface().(type) {
	case schemas.Event:
		payloads := schemas.Payloads()
		payload := reflect.New(reflect.TypeOf(payloads[random.IntN(len(payloads))])).Elem()
		fill(random, payload)
		fill(random, v.FieldByName("EventHeader"))
		v.FieldByName("Data").Set(payload)
		return
	case schemas.Raw:
		data, _ := schemas.Marshal(hostile)
		v.SetBytes(data)
		return
	}
	switch v.Kind() {
	case reflect.String:
		if values := v.MethodByName("Values"); values.IsValid() && random.IntN(8) > 0 {
			all := values.Call(nil)[0]
			v.Set(all.Index(random.IntN(all.Len())))
		} else if random.IntN(8) > 0 {
			v.SetString(hostile)
		}
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(random.Int64N(3))
	case reflect.Pointer:
		if random.IntN(4) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fill(random, v.Elem())
		}
	case reflect.Slice:
		for i := range random.IntN(3) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			fill(random, v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(random, v.Field(i))
		}
	}
}

func wantHarmless(t *testing.T, name, text string, forgeable bool) {
	t.Helper()
	drives := func(r rune) bool { return isControl(r) && r != '\n' && r != '\t' }
	if !utf8.ValidString(text) || strings.ContainsFunc(text, drives) || (!forgeable && strings.Contains("\n"+text, "\nFORGED  APPROVED")) {
		t.Fatalf("%s lets text through: %q", name, text)
	}
}

func TestNoTextDrivesTheTerminalOrForgesALine(t *testing.T) {
	// These print somebody's text as whole lines; all but the last three are exact on a pipe.
	verbatim := map[string]bool{"brief": true, "config.get": true, "task.diff": true, "task.graph-diff": true, "bus.wait": true, "session.read": false, "workspace.read": false, "report": false}
	for seed := range uint64(24) {
		columns := []int{0, 80, 200, 9}[seed%4]
		for name, output := range resultTypes() {
			result := reflect.New(output)
			fill(rand.New(rand.NewPCG(seed, 1)), result.Elem())
			stdout, stderr := printed(columns, name, result.Interface())
			exact, whole := verbatim[name]
			wantHarmless(t, name, stderr, false)
			if !exact || columns > 0 {
				wantHarmless(t, name, stdout, whole)
			}
		}
		var rest struct {
			Error    schemas.Error
			Events   []schemas.Event
			Progress api.Progress
		}
		fill(rand.New(rand.NewPCG(seed, 2)), reflect.ValueOf(&rest).Elem())
		d := newDisplay(columns)
		d.Error(&rest.Error)
		for _, event := range rest.Events {
			d.Event(event)
		}
		live := d.Live()
		live.Update(rest.Progress)
		live.Close()
		wantHarmless(t, "an error, event or progress", d.stdout.String()+d.stderr.String()+strings.Join(d.frame(rest.Progress, 80, 24), "\n"), false)
	}
}

func TestEveryPayloadIsWordedOnOneLine(t *testing.T) {
	wordings := map[string]string{}
	for _, payload := range schemas.Payloads() {
		text := describe(schemas.Event{Data: payload}).text
		if other := wordings[text]; text == "" || other != "" || strings.Contains(text, "%!") {
			t.Errorf("%s is worded %q, as is %q", schemas.TypeOf(payload), text, other)
		}
		wordings[text] = schemas.TypeOf(payload)
		filled, d := reflect.New(reflect.TypeOf(payload)).Elem(), newDisplay(0)
		fill(rand.New(rand.NewPCG(1, 1)), filled)
		d.Event(schemas.Event{Data: filled.Interface().(schemas.Payload)})
		wantHarmless(t, schemas.TypeOf(payload), d.stdout.String(), false)
		if strings.Count(d.stdout.String(), "\n") != 1 {
			t.Errorf("%s is not one line: %q", schemas.TypeOf(payload), &d.stdout)
		}
	}
}

func TestHistorySaysWhoWhenAndOnWhichCommit(t *testing.T) {
	header := schemas.EventHeader{Sequence: 7, Timestamp: schemas.TimeOf(noon), Type: "IMPLEMENTATION_DONE", TaskID: "task-a", SubtaskID: "ui",
		SessionID: "session_1", AgentID: "codex", Actor: schemas.Actor{Door: schemas.DoorMCP, User: "ada", SessionID: "session_1"}}
	stdout, _ := printed(0, "journal.tail", &api.JournalTailResult{Events: []schemas.Event{
		{EventHeader: header, Data: schemas.ImplementationDone{Round: 2, Commit: "0123456789abcdef", Summary: "Did\nit."}},
		{EventHeader: schemas.EventHeader{Sequence: 10, Timestamp: header.Timestamp, Type: "SESSION_STATE_CHANGED", SessionID: "session_1", Actor: schemas.Actor{Door: schemas.DoorDaemon}},
			Data: schemas.SessionStateChanged{State: schemas.SessionIdle}},
	}})
	want := `SEQ  WHEN                 WHO         WORK       TYPE                   WHAT
  7  2026-01-02 12:00:00  @codex/mcp  task-a ui  IMPLEMENTATION_DONE    completed round 2 at commit 0123456789: Did it.
 10  2026-01-02 12:00:00  daemon      task-a ui  SESSION_STATE_CHANGED  the agent is idle
`
	if stdout != want {
		t.Errorf("got:\n%swant:\n%s", stdout, want)
	}
}

func TestTablesFitAndKeepIDsWhole(t *testing.T) {
	long := schemas.TaskID("task-" + strings.Repeat("x", 30))
	tasks := &api.TaskListResult{Total: 2, Tasks: []api.Task{
		{ID: long, Status: schemas.TaskStatusCreated, Title: strings.Repeat("検索", 60), WorkRecord: api.WorkRecord{Work: schemas.Work{Implementer: "codex", UpdatedAt: schemas.TimeOf(noon)}}},
		{ID: "task-b", Status: schemas.TaskStatusReviewing, Title: "Short"},
	}}
	for columns := 47; columns < 130; columns++ {
		stdout, _ := printed(columns, "task.list", tasks)
		wantAll(t, stdout, string(long), "検索検索", "Short")
		for line := range strings.Lines(stdout) {
			if ansi.StringWidth(line) > columns {
				t.Fatalf("wider than %d: %q", columns, line)
			}
		}
	}
	stdout, _ := printed(12, "task.status", &api.TaskResult{Task: api.Task{ID: long, Status: schemas.TaskStatusReviewing}})
	wantAll(t, stdout, "coordinate-agents task review "+string(long)+" --decision REVIEW_APPROVED\n")
}

func TestWideCharactersKeepColumnsAligned(t *testing.T) {
	tab, pg := &table{headless: true, columns: []column{{}, {}}}, &page{}
	tab.add(plain("検索"), plain("a"))
	tab.add(plain("e\u0301"), plain("b"))
	pg.table(tab)
	if pg.out.String() != "検索  a\ne\u0301     b\n" {
		t.Errorf("got %q", pg.out.String())
	}
}

func TestWhatProgramsReadIsExact(t *testing.T) {
	patch := "diff --git a/x b/x\n@@ -0,0 +1 @@\n+\x1b[31m\tred\r\n"
	diff := &api.DiffResult{Files: []api.FileChange{{Path: "x", Status: "added"}}, Patch: patch, Truncated: true}
	if stdout, stderr := printed(0, "task.diff", diff); !strings.HasSuffix(stdout, "\n\n"+patch) || !strings.Contains(stderr, "cut short") {
		t.Errorf("diff: %q, %q", stdout, stderr)
	}
	stdout, _ := printed(80, "task.diff", diff)
	wantAll(t, stdout, "+\\x1b[31m\tred\\r\n")

	brief := api.Brief{Title: "T", Spec: hostile}
	if stdout, _ := printed(0, "brief", &api.BriefResult{Brief: brief}); stdout != prompt.Text(brief) {
		t.Errorf("brief: %q", stdout)
	}
	for value, want := range map[string]string{`"my \"cli\""`: "my \"cli\"\n", `["-a"]`: "[\"-a\"]\n", `true`: "true\n", `null`: ""} {
		if stdout, _ := printed(0, "config.get", &api.ConfigValueResult{Key: "k", Value: schemas.Raw(value)}); stdout != want {
			t.Errorf("config get of %s: %q", value, stdout)
		}
	}
}

func TestSessionReadFlagsGapsAndQuestions(t *testing.T) {
	stdout, stderr := printed(0, "session.read", &api.SessionReadResult{
		Session:       api.Session{ID: "session_1", NeedsInput: true, Question: "Trust this folder?"},
		SessionOutput: api.SessionOutput{Output: api.Output{Output: "\x1b[1mone\x1b[m\r\ntwo", Gap: 12, More: true, NextCursor: 40}},
	})
	if stdout != "one\ntwo\n" {
		t.Errorf("stdout: %q", stdout)
	}
	wantAll(t, stderr, "gap", "12 bytes", "session read session_1 --cursor 40", "Trust this folder?", "session write session_1 TEXT --answer")
}

func TestWarningsSavedRefsAndRefusalsShow(t *testing.T) {
	stdout, _ := printed(80, "task.graph-cleanup", &api.GraphRecoveryResult{Outcomes: []api.RecoveryOutcome{
		{SubtaskID: "a", Action: api.ActionCleaned, Changed: true, SavedRef: "refs/coordinate-agents/saved/task-a/a/9"},
		{SubtaskID: "b", Action: api.ActionRefused, Error: schemas.Errorf(schemas.CodeDirtyWorktree, "it is locked").WithHint("unlock it")},
	}})
	wantAll(t, stdout, "refs/coordinate-agents/saved/task-a/a/9", "b was refused: it is locked [DIRTY_WORKTREE]", "unlock it")
	stdout, _ = printed(80, "task.graph-wait", &api.GraphResult{Graph: api.Graph{Subtasks: []api.Subtask{
		{ID: "a", State: schemas.SubtaskSucceeded, ScopeAudit: &schemas.ScopeAudit{Drift: true, Warning: "wrote outside its write intent: x"}},
	}}})
	wantAll(t, stdout, "Warning: a wrote outside its write intent: x")
}

func TestAnErrorGivesMessageCodeOutputAndHint(t *testing.T) {
	d, err := newDisplay(0), schemas.Errorf(schemas.CodeAgentExitNonzero, "codex exited").WithHint("sign in")
	err.Details = "working\nUsage limit"
	d.Error(err)
	if want := "Error: codex exited [AGENT_EXIT_NONZERO]\n  │ working\n  │ Usage limit\nHint: sign in\n"; d.stderr.String() != want || d.stdout.Len() > 0 {
		t.Errorf("stdout %q, stderr %q", &d.stdout, &d.stderr)
	}
}

func TestWrappingKeepsQuotedCommandsWhole(t *testing.T) {
	got := strings.Join(wrap(`resolve and "git add -A" that, " or not `, 14), "|")
	if want := `resolve and|"git add -A"|that, " or not|`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnEarlierReplayIsNoFault(t *testing.T) {
	earlier, _ := printed(0, "journal.replay", &api.JournalReplayResult{Sequence: 3, LiveSequence: 9})
	if want := "Replayed 3 events of 9: this is the state as it was then.\n"; earlier != want {
		t.Errorf("got %q", earlier)
	}
	diverged, _ := printed(0, "journal.replay", &api.JournalReplayResult{Sequence: 9, LiveSequence: 9})
	wantAll(t, diverged, "differs from the live state", "journal verify")
}
