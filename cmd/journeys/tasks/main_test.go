//go:build unix

// Package tasks_test uses single tasks, sessions, the configuration and the
// daemon from outside, as scripts and agents do: through the CLI with --json.
package tasks_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// works is a script that adds a line to work.txt and reports.
const works = "echo $ROUND >> work.txt; report"

// answer is an envelope as an outside program sees it, without our types.
type answer struct {
	r   *apptest.Repo
	raw string
}

// ask runs a command that must succeed.
func ask(r *apptest.Repo, args ...string) answer {
	r.T.Helper()
	return answer{r, string(apptest.Get[schemas.Raw](r, args...))}
}

// refused runs a command that must fail with code.
func refused(r *apptest.Repo, code schemas.Code, args ...string) {
	r.T.Helper()
	_ = r.Fails(code, args...)
}

// find follows a dotted path of keys and indexes. "#" is an array's length.
func (a answer) find(path string) (schemas.Raw, bool) {
	value := schemas.Raw(a.raw)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]schemas.Raw
		var list []schemas.Raw
		index, err := strconv.Atoi(key)
		switch isList := value.Kind() == '[' && schemas.Unmarshal(value, &list) == nil; {
		case isList && key == "#":
			value = schemas.Raw(strconv.Itoa(len(list)))
		case isList && err == nil && index < len(list):
			value = list[index]
		case schemas.Unmarshal(value, &object) == nil && object[key] != nil:
			value = object[key]
		default:
			return nil, false
		}
	}
	return value, value.Compact() == nil
}

// text returns a string's content, or any other value as JSON.
func (a answer) text(path string) string {
	a.r.T.Helper()
	value, found := a.find(path)
	if !found {
		a.r.T.Fatalf("no %s in %.2000s", path, a.raw)
	}
	text := string(value)
	if value.Kind() == '"' {
		a.r.Must(schemas.Unmarshal(value, &text))
	}
	return text
}

// has requires each claim, which is PATH or PATH=TEXT.
func (a answer) has(claims ...string) answer {
	a.r.T.Helper()
	for _, claim := range claims {
		path, want, compared := strings.Cut(claim, "=")
		if got := a.text(path); compared && got != want {
			a.r.T.Errorf("%s is %.500q, want %.500q, in %.1500s", path, got, want, a.raw)
		}
	}
	return a
}

// hasKeys requires the space-separated keys in the object at path.
func (a answer) hasKeys(path, keys string) answer {
	a.r.T.Helper()
	for key := range strings.FieldsSeq(keys) {
		a.has(path + "." + key)
	}
	return a
}

// column returns one field of each entry of a list, joined by spaces.
func (a answer) column(list, field string) string {
	a.r.T.Helper()
	n, _ := strconv.Atoi(a.text(list + ".#"))
	values := make([]string, n)
	for i := range values {
		values[i] = a.text(fmt.Sprintf("%s.%d.%s", list, i, field))
	}
	return strings.Join(values, " ")
}

var contains = apptest.Contains

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !apptest.Eventually(holds) {
		t.Fatalf("it never came true that %s", what)
	}
}

// create makes a task for the fake agent, which will run script.
func create(r *apptest.Repo, id, script string, flags ...string) answer {
	r.T.Helper()
	return ask(r, slices.Concat([]string{"task", "create", "A task", "--id", id, "--implementer", "fake", "--spec", "RUN: " + script}, flags)...)
}

// finish dispatches a task, and returns once it is in review.
func finish(r *apptest.Repo, id string, flags ...string) answer {
	r.T.Helper()
	return ask(r, slices.Concat([]string{"task", "dispatch", id, "--session-wait-ms", "80000"}, flags)...).has("task.status=REVIEWING")
}

// begin dispatches a task, and returns its session without watching.
func begin(r *apptest.Repo, id string) string {
	r.T.Helper()
	return ask(r, "task", "dispatch", id, "--session-wait-ms", "0").text("session.id")
}

func rework(r *apptest.Repo, id string) {
	r.T.Helper()
	r.Do("task", "review", id, "--decision", "CHANGES_REQUESTED", "--feedback", "Once more.")
}

// play has an agent run script as task-one, and returns when the script is through.
func play(r *apptest.Repo, script string, flags ...string) (session string) {
	r.T.Helper()
	start, end := r.Gate("start"), r.Gate("end")
	create(r, "task-one", "gate start; "+script+"; gate end", flags...)
	session = begin(r, "task-one")
	start.Open()
	end.Open()
	return session
}

// says is a step of a script that runs a command, and keeps its answer for heard.
func says(name, command string) string {
	return fmt.Sprintf(`naming %s --json > "$SCRATCH/%s"`, command, name)
}

func steps(script ...string) string { return strings.Join(script, "; ") }

func heard(r *apptest.Repo, name string) answer {
	r.T.Helper()
	return answer{r, noted(r, name)}
}

// noted reads a file that an agent wrote to $SCRATCH.
func noted(r *apptest.Repo, name string) string {
	r.T.Helper()
	return r.Read(filepath.Join(r.Scratch, name))
}

// script puts a stand-in for an agent CLI on PATH.
func script(r *apptest.Repo, name, body string) string {
	r.T.Helper()
	return r.Write(filepath.Join(r.Bin, name), "#!/bin/sh\n[ \"$1\" = --version ] && echo '"+name+" 1.0' && exit\n"+body+"\n")
}

// open starts a session of a new agent that runs body.
func open(r *apptest.Repo, name, body string) (session string) {
	r.T.Helper()
	script(r, name, body)
	r.Do("agent", "add", name)
	return ask(r, "session", "open", "--agent", name).text("session.id")
}

// shows waits until a session's latest output holds text, and returns that output.
func shows(r *apptest.Repo, session, text string) (output string) {
	r.T.Helper()
	eventually(r.T, "the session shows "+text, func() bool {
		output = ask(r, "session", "read", session).text("output")
		return strings.Contains(output, text)
	})
	return output
}

func awaitEnd(r *apptest.Repo, session string) {
	r.T.Helper()
	r.Await(func(e schemas.Event) bool { return e.Type == "SESSION_ENDED" && string(e.SessionID) == session })
}

func pidOf(r *apptest.Repo, session string) int {
	r.T.Helper()
	pid, err := strconv.Atoi(ask(r, "session", "status", session).text("session.pid"))
	r.Must(err)
	return pid
}

// appendsNothing requires that no client's command in act adds an event.
func appendsNothing(r *apptest.Repo, act func()) {
	r.T.Helper()
	before := len(r.Events())
	act()
	for _, e := range r.Events()[before:] {
		if e.Actor.Door != schemas.DoorDaemon {
			r.T.Errorf("%s appended %s", e.Command, e.Type)
		}
	}
}

func launches(r *apptest.Repo) string { return strings.Join(r.Launches(), ", ") }
