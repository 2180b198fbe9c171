//go:build unix

package cluster_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/coder/websocket"
	"github.com/creack/pty"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (f farm) shows(session schemas.SessionID, text string, flags ...string) {
	f.t.Helper()
	f.eventually("the session shows "+text, func() bool {
		_, read := apptest.Decode[api.SessionReadResult](f.Repo, f.Run(append([]string{"session", "read", string(session), "--json"}, flags...)...))
		return strings.Contains(read.Output.Output, text)
	})
}

func stoppedFromAfar(f farm) {
	w := f.worker("one", 3)
	var subtasks []schemas.SubtaskSpec
	var gates []*apptest.Gate
	for _, id := range []string{"closed", "stopped", "late"} {
		gates = append(gates, w.Gate(id))
		subtasks = append(subtasks, apptest.Sub(schemas.SubtaskID(id), "if [ -e "+id+" ]; then report; else "+commits(id)+"gate "+id+"; fi"))
	}
	join(f.Repo, w)
	f.begin(subtasks[:2]...)
	gates[0].Reached()
	gates[1].Reached()
	_, session := first[schemas.SessionStarted](f, "closed")
	apptest.Same(f.t, "the closed session lives", apptest.Get[api.SessionResult](f.Repo, "session", "close", string(session)).Session.State.Live(), false)
	apptest.Same(f.t, "its subtask's error", f.SubtaskOf(graph, "closed").LastError.Code, schemas.CodeAgentNoReport)
	f.Do("graph", "stop", graph, "stopped")
	first[schemas.AttemptReturned](f, "closed")
	first[schemas.AttemptReturned](f, "stopped")
	f.Do("graph", "resume", graph)
	apptest.Same(f.t, "the files", f.finish(), "README.md closed stopped")

	f.Do("config", "set", "tasks.timeLimit", "2s")
	f.StopsShort(schemas.StopSubtaskFailed, "run", "--no-remind", "--input", f.File(apptest.Graph("task-late", subtasks[2])))
	apptest.Same(f.t, "the late subtask's error", f.SubtaskOf("task-late", "late").LastError.Code, schemas.CodeAgentTimeout)
	w.leave(f.Repo)
}

func readAskedAndReminded(f farm) {
	f.joined("one", 2)
	f.begin(apptest.Sub("asks", `printf 'Delete it? (y/n) '; read -r a; echo; echo "heard $a"; read -r b; echo "$a $b" > answer; report; exit`))
	session := f.Await(func(e schemas.Event) bool {
		state, ok := e.Data.(schemas.SessionStateChanged)
		return ok && state.NeedsInput && strings.Contains(state.Question, "Delete it?")
	}).SessionID
	f.shows(session, "Delete it? (y/n)", "--screen")
	f.Do("session", "write", string(session), "n", "--answer")
	f.shows(session, "heard n")
	f.Do("session", "write", string(session), "go on")
	f.finish()
	apptest.Same(f.t, "what the agent heard", f.Git("show", "coordinate-agents/"+graph+"/asks:answer"), "n go on")
	f.shows(session, "heard n")

	f.RunsTo(schemas.StopReadyForReview, "run", "--input", f.File(apptest.Graph("task-rests",
		apptest.Sub("rests", `echo thinking; rest; read -r line; { echo "$line"; field 'Task ID'; } > heard; report; exit`))))
	reminder, task, _ := strings.Cut(f.Git("show", "coordinate-agents/task-rests/rests:heard"), "\n")
	apptest.Contains(f.t, "the reminder", reminder, "Reminder", task)
	apptest.Same(f.t, "reminders on record", len(apptest.Recorded[schemas.WorkReminded](f.Repo)), 1)
}

func typedIntoFromAfar(f farm) {
	f.joined("one", 1)
	f.begin(apptest.Sub("a", `echo welcome; while read -r line && [ "$line" != end ]; do echo "got-$line-$(stty size | tr ' ' x)"; done; echo > a.txt; report; exit`))
	_, session := first[schemas.SessionStarted](f, "a")
	until := func(text string, next func() ([]byte, error)) {
		f.t.Helper()
		for seen := ""; !strings.Contains(seen, text); {
			data, err := next()
			seen += string(data)
			if err != nil {
				f.t.Fatalf("%q never came: %v, after %q", text, err, seen)
			}
		}
	}

	outer, inner, err := pty.Open()
	f.Must(err)
	defer outer.Close()
	f.Must(pty.Setsize(outer, &pty.Winsize{Cols: 100, Rows: 25}))
	cmd := f.Command("coordinate-agents", "session", "attach", graph, "a")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = inner, inner, inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	attached := f.Launch(cmd)
	f.Must(inner.Close())
	defer time.AfterFunc(apptest.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	fromTerminal := func() ([]byte, error) {
		data := make([]byte, 4096)
		n, err := outer.Read(data)
		return data[:n], err
	}
	until("welcome", fromTerminal)
	_, err = io.WriteString(outer, "one\r")
	f.Must(err)
	until("got-one-25x100", fromTerminal)
	_, err = io.WriteString(outer, "\x1d")
	f.Must(err)
	until("Detached", fromTerminal)
	apptest.Same(f.t, "the viewer's exit code", attached.Wait().Code, 0)

	site := f.Serve("web", "--no-open")
	ctx, cancel := context.WithTimeout(f.t.Context(), apptest.Patience)
	defer cancel()
	dial := func() (*websocket.Conn, func() ([]byte, error)) {
		conn, _, err := websocket.Dial(ctx, site.Origin+"/api/sessions/"+string(session)+"/terminal?columns=90&rows=20", &websocket.DialOptions{
			HTTPHeader: http.Header{"Authorization": {"Bearer " + site.Token}},
		})
		f.Must(err)
		f.t.Cleanup(func() { _ = conn.CloseNow() })
		return conn, func() ([]byte, error) {
			_, data, err := conn.Read(ctx)
			return data, err
		}
	}
	socket, fromSocket := dial()
	until("got-one", fromSocket)
	f.Must(socket.Write(ctx, websocket.MessageText, []byte(`{"columns":70,"rows":15}`)))
	until(`"columns":70`, fromSocket)
	f.Must(socket.Write(ctx, websocket.MessageBinary, []byte("two\r")))
	until("got-two-15x70", fromSocket)
	f.Must(socket.Write(ctx, websocket.MessageBinary, []byte("end\r")))
	until(`"ended"`, fromSocket)
	apptest.Same(f.t, "the files", f.finish(), "README.md a.txt")
	_, fromSocket = dial()
	until("got-two", fromSocket)
}
