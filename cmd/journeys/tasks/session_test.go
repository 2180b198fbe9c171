//go:build unix

package tasks_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const echoes = `echo ready; while read -r line; do echo "got:$line"; done`

func TestASessionFromOpenToClose(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := open(r, "echoer", "stty size; "+echoes)
	contains(t, "the terminal's size", shows(r, id, "ready"), "30 120")
	ask(r, "session", "open", "echoer").has("command=session.open", "reused=true", "session.id="+id)
	ask(r, "session", "status", "--id", id).hasKeys("session", sessionKeys).has("session.agent=echoer", "session.args=[]", "session.cwd="+r.Root, "session.needsInput=false")

	ask(r, "session", "write", id, "--input", "hi").has("session.id="+id, "delivery.state=delivered")
	shows(r, id, "got:hi")
	ask(r, "session", "read", id).has("session.id", "cursor=null", "nextCursor", "truncated=false", "bufferedBytes", "state", "lastActivityAt")
	ask(r, "session", "inspect", id).hasKeys("output", "output cursor nextCursor truncated bufferedBytes state lastActivityAt")

	pid := pidOf(r, id)
	ask(r, "session", "close", id).has("session.state=exited", "session.pid=null")
	apptest.Same(t, "the agent lives", apptest.Alive(pid), false)
	appendsNothing(r, func() {
		ask(r, "session", "close", id).has("session.state=exited")
		refused(r, schemas.CodeSessionNotHealthy, "session", "write", id, "more")
		refused(r, schemas.CodeInvalidAgentConfig, "session", "open", "nobody")
		refused(r, schemas.CodeInvalidArgument, "session", "close", id, "--timeout-ms", "99")
		for _, verb := range []string{"status", "inspect", "read", "close"} {
			refused(r, schemas.CodeSessionNotFound, "session", verb, "../"+id)
		}
	})
	shows(r, id, "got:hi")

	next := ask(r, "session", "open", "echoer", "--initial-prompt", "first").has("reused=false").text("session.id")
	shows(r, next, "got:first")
	apptest.Same(t, "all sessions", ask(r, "session", "list").column("sessions", "id"), next+" "+id)
	ask(r, "session", "list", "--status", "exited").has("total=1", "sessions.0.id="+id)
	ask(r, "session", "list", "--after", next, "--limit", "1").has("total=2", "sessions.0.id="+id)
}

func TestReadingPageByPageGivesEveryLineOnce(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := open(r, "counter", `i=0; while [ $i -lt 500 ]; do i=$((i+1)); echo "行 $i"; done`)
	awaitEnd(r, id)
	var want strings.Builder
	for i := range 500 {
		fmt.Fprintf(&want, "行 %d\r\n", i+1)
	}
	for _, bound := range [][]string{{"--max-lines", "100"}, {"--max-bytes", "499"}} {
		var got strings.Builder
		for cursor, more := "0", true; more; {
			page := ask(r, "session", "read", id, "--cursor", cursor, bound[0], bound[1]).has("gap=0")
			got.WriteString(page.text("output"))
			cursor, more = page.text("nextCursor"), page.text("more") == "true"
		}
		apptest.Same(t, bound[0], got.String(), want.String())
	}
	ask(r, "session", "read", id, "--max-lines", "2").has("output=行 499\r\n行 500\r\n", "truncated=true")
	apptest.Same(t, "the most lines", strings.Count(ask(r, "session", "read", id, "--max-lines", "9999").text("output"), "\n"), 200)
	ask(r, "session", "read", id, "--cursor", "99999999").has("output=")
}

func TestAFloodIsCappedAndItsGapFlagged(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	const flood = 24 << 20
	id := open(r, "flood", fmt.Sprintf("yes %s | head -c %d; echo the-end", strings.Repeat("word.", 200), flood))
	awaitEnd(r, id)
	shows(r, id, "the-end")
	page := apptest.Get[api.SessionReadResult](r, "session", "read", id, "--cursor", "0")
	if page.Gap == 0 || !page.Truncated || page.BufferedBytes >= flood {
		t.Errorf("gap %d, truncated %t, %d bytes kept", page.Gap, page.Truncated, page.BufferedBytes)
	}
}

const asksFirst = `printf 'Do you trust this folder?\n> 1. Yes\n  2. No\n'; read -r choice; echo "$choice" > "$SCRATCH/choice"; printf '\033[2J\033[H'; `

func awaitQuestion(r *apptest.Repo) {
	r.T.Helper()
	r.Await(func(e schemas.Event) bool {
		changed, ok := e.Data.(schemas.SessionStateChanged)
		return ok && changed.NeedsInput
	})
}

func TestInputWaitsBehindADialog(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := open(r, "asker", asksFirst+echoes)
	awaitQuestion(r)
	ask(r, "session", "write", id, "first").has("delivery.state=queued", "session.needsInput=true")
	ask(r, "session", "write", id, "second").has("delivery.state=queued")
	ask(r, "session", "write", id, "1", "--answer").has("delivery.state=delivered")

	output := shows(r, id, "got:second")
	apptest.Same(t, "the dialog's input", noted(r, "choice"), "1\n")
	apptest.Same(t, "lines taken", strings.Count(output, "got:"), 2)
	earlier, _, _ := strings.Cut(output, "got:second")
	contains(t, "the earlier output", earlier, "got:first")
	eventually(t, "the question is over", func() bool { return ask(r, "session", "status", id).text("session.needsInput") == "false" })
}

func TestAnAssignmentWaitsBehindADialog(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	script(r, "asker", asksFirst+`echo ready; read -r line; echo "$line" > "$SCRATCH/line"; coordinate-agents done --no-changes`)
	r.Do("agent", "add", "asker")
	r.Do("task", "create", "T", "--id", "task-one", "--implementer", "asker", "--spec", "Look around.")
	id := begin(r, "task-one")
	awaitQuestion(r)
	r.Do("session", "write", id, "1", "--answer")
	ask(r, "task", "wait").has("task.status=REVIEWING")
	apptest.Same(t, "the dialog's input", noted(r, "choice"), "1\n")
	contains(t, "the typed line", noted(r, "line"), "COORDINATE_AGENTS_BRIEF")
}

func TestTypedInputIsRecordedByLengthOnly(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := open(r, "quiet", `stty -echo; echo ready; while read -r line; do echo "took ${#line}"; done`)
	shows(r, id, "ready")
	r.Do("session", "write", id, "plain-private-words", "--request-id", "typed")
	shows(r, id, "took 19")
	r.Do("session", "open", "quiet", "--initial-prompt", "other-private-words!")
	shows(r, id, "took 20")
	ask(r, "journal", "tail", "--type", "SESSION_INPUT_QUEUED").has("events.0.data.bytes=19", "events.1.data.bytes=20")
	nowhere(r, "private-words")
}

func TestOnlySoManySessionsAreKeptForRework(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "sessions.keep", "2")
	opened := open(r, "echoer", echoes)
	var ids []string
	for _, id := range []string{"task-n1", "task-n2", "task-n3"} {
		create(r, id, works, "--worktree")
		ids = append(ids, finish(r, id).has("session.reused=false").text("session.id"))
	}
	awaitEnd(r, ids[0])
	apptest.Same(t, "live sessions", ask(r, "status").column("sessions", "id"), ids[2]+" "+ids[1]+" "+opened)
	rework(r, "task-n1")
	finish(r, "task-n1").has("session.reused=false")
}

func TestKeepingNoSessionStillAnswersTheReport(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "sessions.keep", "0")
	create(r, "task-one", works)
	awaitEnd(r, finish(r, "task-one").text("session.id"))
	ask(r, "task", "status").has("task.status=REVIEWING")
}

func TestWhichSessionsAreReused(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "true")
	working := begin(r, "task-one")
	ask(r, "session", "open", "fake").has("reused=false")
	r.AddFake("twin")
	ask(r, "session", "open", "twin").has("reused=false")

	for _, command := range []string{"one", "two"} {
		script(r, command, echoes)
		r.Do("setup", "configure", "mine", "--command", command)
		ask(r, "session", "open", "mine").has("reused=false", "session.command="+command)
	}
	r.Do("session", "close", working)
	refused(r, schemas.CodeAgentNoReport, "task", "wait")
}

func TestStopEndsAStubbornAgentAndOnlyThat(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	sibling := open(r, "echoer", echoes)
	gate := r.Gate("work")
	create(r, "task-one", `trap '' INT HUP TERM; (nohup sleep 600 > /dev/null 2>&1 & echo $! > "$SCRATCH/child"); gate work; `+commits)
	agent := pidOf(r, begin(r, "task-one"))
	gate.Reached()
	child, err := strconv.Atoi(strings.TrimSpace(noted(r, "child")))
	r.Must(err)

	ask(r, "task", "stop").has("task.status=STOPPED")
	apptest.Same(t, "the agent or its child lives", apptest.Alive(agent) || apptest.Alive(child), false)
	gate.Open()
	r.Do("session", "write", sibling, "still")
	shows(r, sibling, "got:still")
	apptest.Same(t, "commits", r.Git("rev-list", "--count", "HEAD"), "1")
	ask(r, "task", "status").has("task.status=STOPPED", "task.lastError=null")
}

func TestATaskStandsForItsSessionUntilThatHasOtherWork(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", `echo ready; read -r line; echo "got:$line"; `+works)
	session := begin(r, "task-one")
	shows(r, "task-one", "ready")
	ask(r, "session", "write", "task-one", "hello", "--answer").has("session.id=" + session)
	shows(r, "task-one", "got:hello")
	r.Do("task", "wait", "task-one")
	r.Do("task", "review", "task-one", "--decision", "REVIEW_APPROVED")
	create(r, "task-two", works)
	finish(r, "task-two").has("session.id=" + session)
	refused(r, schemas.CodeSessionNotFound, "session", "close", "task-one")
	ask(r, "session", "close", "task-two").has("session.id=" + session)
}

func TestListsShowWhenAnAgentLastPrinted(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	open(r, "talker", "while :; do echo more; sleep 0.1; done")
	for _, view := range [][]string{{"session", "list"}, {"status"}} {
		eventually(t, view[0]+" shows a time after the last event", func() bool {
			shown, events := ask(r, view...).text("sessions.0.lastActivityAt"), r.Events()
			return shown > string(events[len(events)-1].Timestamp)
		})
	}
}
