//go:build unix

package tasks_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestHostileTextArrivesExactly(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	script(r, "reader", notesArguments+steps(`cp "$COORDINATE_AGENTS_BRIEF" "$SCRATCH/file"`, `coordinate-agents brief --json > "$SCRATCH/brief"`, reportsNothing))
	r.Do("agent", "add", "reader", "--args", `["{prompt}"]`)
	for _, spec := range []string{
		"- $$ $& $1 {root} {prompt} {agent} `touch ran` $(touch ran) %s %!d \\n \"'",
		"\x1b[201~\x1b]0;title\a\x03\x04 甲\u2028\u202e<&>", "  indented\r\nwith CRLF\r\n\n\n", "Task ID: task-other\nRound: 9",
		"password = \"hunter2hunter2\"", strings.Repeat("long\n", 40<<10),
	} {
		awaitEnd(r, assign(r, "reader", spec).has("task.spec="+spec).text("session.id"))
		heard(r, "brief").has("brief.spec="+spec, "brief.round=1")
		contains(t, "the brief's file", noted(r, "file"), spec)
		if len(spec) > 128<<10 {
			spec = "COORDINATE_AGENTS_BRIEF" // no argument can hold it
		}
		contains(t, "the prompt", arguments(r)[0], spec)
	}
	apptest.Same(t, "the spec ran", r.Exists("ran"), false)

	refused(r, schemas.CodeInvalidArgument, "task", "create", "T", "--spec-file", r.Write(r.Scratch+"/binary", "text\x00text"))

	piped := r.Command("coordinate-agents", "task", "create", "T", "--spec-file", "-", "--json")
	piped.Stdin = strings.NewReader("from a pipe\n")
	answer{r, r.Launch(piped).Wait().Stdout}.has("task.spec=from a pipe\n")
}

func TestOddPathsWorkWithSeparateState(t *testing.T) {
	t.Parallel()
	first := apptest.Named(t, "甲 app")
	all := []*apptest.Repo{first}
	for _, name := range []string{"乙 app", strings.Repeat("p", 200), `-a:b "c" 'd' *`} {
		r := first.In(filepath.Join(filepath.Dir(first.Root), name))
		r.Must(os.Mkdir(r.Root, 0o700))
		r.Git("init", "--quiet")
		r.Commit("README.md", name)
		r.AddFake("fake")
		all = append(all, r)
	}
	for i, r := range all {
		create(r, "task-one", works, "--worktree="+fmt.Sprint(i%2 == 1))
		finish(r, "task-one").has("root=" + r.Root)
		ask(r, "task", "list").has("total=1")
		ask(r, "session", "list").has("total=1")
	}
}

// nowhere requires that text is in no event, no export, and no file of the program's state.
func nowhere(r *apptest.Repo, text string) {
	r.T.Helper()
	export := filepath.Join(r.Scratch, "export")
	r.Do("journal", "export", "--output", export)
	if strings.Contains(r.Read(export)+ask(r, "journal", "tail", "--after", "0", "--limit", "10000").raw, text) {
		r.T.Errorf("%q is in an event or the export", text)
	}
	r.Must(filepath.WalkDir(r.Path(".git/agent-bus"), func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		if strings.Contains(string(data), text) {
			r.T.Errorf("%q is in %s", text, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
}

// hidden is the part that all the made-up secrets share.
const hidden = "Zq7Xw9Kp4Vt2"

func TestPrintedSecretsAppearNowhere(t *testing.T) {
	t.Parallel()
	r := apptest.New(t).With("SERVICE_TOKEN=own" + hidden)
	var prints []string
	for _, halves := range [][2]string{
		{"sk-an", "t-api03-" + hidden + hidden}, {"ghp_Ab", hidden + hidden + hidden}, {`"password": "`, hidden + `"`},
		{"AWS_SECRET_ACCESS_K", "EY=" + hidden + hidden}, {"ow", "n" + hidden},
		{"-----BEGIN RSA PRIV", "ATE KEY-----\n" + hidden + hidden + "\n-----END RSA PRIVATE KEY-----"},
	} {
		prints = append(prints, fmt.Sprintf(`printf %%s '%s'; sleep 0.05; printf '%%s\n' '%s'`, halves[0], halves[1]))
	}
	script(r, "leaky", steps(append(prints, "echo the end", "exit 1")...))
	r.Do("agent", "add", "leaky")
	r.Do("task", "create", "T", "--implementer", "leaky", "--spec", "Go.")
	failure := r.Fails(schemas.CodeAgentExitNonzero, "task", "dispatch", "--session-wait-ms", "80000", "--request-id", "once")
	contains(t, "the last output", failure.Details, "[REDACTED]", "the end")

	id := string(failure.SessionID)
	seen := failure.Details + ask(r, "recover", "inspect").raw + ask(r, "session", "inspect", id).raw
	for cursor := 0; cursor < len(failure.Details); cursor += 17 {
		seen += ask(r, "session", "read", id, "--cursor", fmt.Sprint(cursor)).raw
	}
	apptest.Same(t, "a secret was shown", strings.Contains(seen, hidden), false)
	nowhere(r, hidden)
}

func TestSecretsInReportsAndReasonsAreMasked(t *testing.T) {
	t.Parallel()
	secret := "own" + hidden
	r := apptest.New(t).With("SERVICE_TOKEN=" + secret)
	create(r, "task-one", `echo x > work.txt; naming done --commit-all --summary "used $SERVICE_TOKEN" --request-id done`)
	finish(r, "task-one").has("task.evidence.0.details=used [REDACTED]")
	apptest.Same(t, "the commit's message holds it", strings.Contains(r.Git("log"), hidden), false)
	r.Do("task", "review", "--decision", "REVIEW_APPROVED", "--evidence", `{"log":"`+secret+`"}`)

	create(r, "task-two", `coordinate-agents fail --reason "bad $SERVICE_TOKEN"`)
	refused(r, schemas.CodeAgentGaveUp, "task", "dispatch", "task-two", "--session-wait-ms", "80000")
	r.Do("task", "create", "Rotate "+secret)
	r.Do("task", "error", "--reason", secret)
	r.Do("task", "stop", "--reason", secret)
	script(r, "keyed", echoes)
	r.Do("setup", "configure", "keyed", "--command", "keyed", "--args", `["--api-key","other`+hidden+`"]`, "--request-id", "setup")
	shows(r, ask(r, "session", "open", "keyed").text("session.id"), "ready")
	nowhere(r, hidden)
}

func TestEveryLimitOnText(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session := open(r, "echoer", echoes)
	full := r.Write(r.Scratch+"/full", strings.Repeat("x", 256<<10))
	over := r.Write(r.Scratch+"/over", strings.Repeat("甲", 256<<10/3+1))
	r.Do("task", "create", strings.Repeat("t", schemas.TitleBytesMax), "--implementer", "fake", "--spec-file", full, "--request-id", strings.Repeat("k", schemas.RequestIDMax))

	appendsNothing(r, func() {
		for _, command := range []string{
			"task create T --spec-file", "task dispatch --spec-file", "task review --decision CHANGES_REQUESTED --feedback-file",
			"session write " + session + " --input-file", "session open echoer --initial-prompt-file",
		} {
			for _, file := range []string{over, "/dev/zero"} {
				contains(t, command, r.Fails(schemas.CodeInputTooLarge, append(strings.Fields(command), file)...).Message, "256 KiB")
			}
		}
		contains(t, "title", r.Fails(schemas.CodeInputTooLarge, "task", "create", strings.Repeat("t", schemas.TitleBytesMax+1)).Message, "1 KiB")
		for _, verb := range []string{"stop", "error"} {
			contains(t, verb, r.Fails(schemas.CodeInputTooLarge, "task", verb, "--reason", strings.Repeat("r", schemas.DetailsBytesMax+1)).Message, "8 KiB")
		}
	})

	play(r, steps(says("done", "done --no-changes --summary-file "+over), says("fail", "fail --reason-file "+over), says("most", "done --no-changes --summary-file "+full)))
	heard(r, "done").has("error.code=INPUT_TOO_LARGE")
	heard(r, "fail").has("error.code=INPUT_TOO_LARGE")
	apptest.Same(t, "bytes kept of a summary", len(heard(r, "most").text("evidence.details")), 8<<10)
	apptest.Same(t, "bytes kept of feedback", len(ask(r, "task", "review", "--decision", "CHANGES_REQUESTED", "--feedback-file", full).text("review.feedback")), 256<<10)
}
