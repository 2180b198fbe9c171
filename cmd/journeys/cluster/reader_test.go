//go:build unix

package cluster_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func filesIn(r *apptest.Repo, dirs ...string) (names string) {
	for _, dir := range dirs {
		r.Must(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			names += path + "\n"
			return err
		}))
	}
	return names
}

// feed reads events, one a line after a prefix, and requires each once and in order.
type feed struct {
	r      *apptest.Repo
	lines  *bufio.Reader
	prefix string
	last   uint64
}

func newFeed(r *apptest.Repo, from io.Reader, prefix string) *feed {
	return &feed{r: r, lines: bufio.NewReader(from), prefix: prefix}
}

func (f *feed) through(task schemas.TaskID) {
	f.r.T.Helper()
	for {
		line, err := f.lines.ReadString('\n')
		f.r.Must(err)
		data, found := strings.CutPrefix(line, f.prefix)
		if !found || strings.Contains(data, `{"connected"`) {
			continue
		}
		var e schemas.Event
		if schemas.Unmarshal([]byte(data), &e) != nil || e.Sequence != f.last+1 {
			f.r.T.Fatalf("after event %d came %s", f.last, line)
		}
		f.last++
		if e.TaskID == task {
			return
		}
	}
}

func TestAReaderNeedsNoCheckoutAndWritesNothing(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	r := coordinator(t, c)
	r.Do(newTask("task-one", "--worktree", "--spec", "RUN: echo 1 > one; report; exit")...)
	r.Do("task", "dispatch", "task-one")
	r.Do("task", "wait", "task-one")
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(graph, apptest.Writes("a"), apptest.Writes("b", "a"))))
	r.Shutdown()
	events := r.Events()
	session := apptest.Get[api.SessionListResult](r, "session", "list").Sessions[0].ID

	temp := t.TempDir()
	far := apptest.Empty(t, "elsewhere").With("TMPDIR=" + temp)
	files := filesIn(far, far.Root, far.Home, temp)
	apptest.Same(t, "the head", apptest.Get[api.JournalResult](far, asReader(c, "journal", "verify")...), apptest.Get[api.JournalResult](r, "journal", "verify"))
	for _, filters := range [][]string{{}, {"--limit", "3"}, {"--after", "4"}, {"--task", "task-one"}, {"--type", "TASK_CREATED"}, {"--at", "5"}} {
		tail := append([]string{"journal", "tail"}, filters...)
		apptest.Same(t, fmt.Sprint(tail), far.Run(asReader(c, tail...)...), r.Run(tail...))
	}
	far.Fails(schemas.CodeInvalidArgument, "journal", "tail", "--name", journalName)

	here, there := r.Serve("inspector", "--no-open"), far.Serve(asReader(c, "inspector", "--no-open")...)
	rootless := func(body string) string {
		body = strings.Replace(body, `"root":"`+r.Root+`",`, "", 1)
		return strings.ReplaceAll(body, r.Root+`/.agent-bus"`, `.agent-bus"`)
	}
	past := fmt.Sprint("?at=", len(events)-3)
	for _, path := range []string{
		"repository", "status", "attention", "agents", "workers", "tasks", "tasks/task-one", "tasks/task-one/report", "tasks/task-graph/report", "graphs", "graphs/task-graph",
		"graphs/task-graph/plan", "graphs/task-graph/timeline", "sessions", "sessions/" + string(session), "bus", "bus/messages", "workspace-tasks", "workspace-tasks/ws-absent", "events",
	} {
		for _, query := range []string{"", past} {
			want, got := here.Send(http.MethodGet, "/api/"+path+query, ""), there.Send(http.MethodGet, "/api/"+path+query, "")
			apptest.Same(t, "the status of "+path+query, got.Status, want.Status)
			// The others name the checkout, what is installed, or the time of day.
			if !slices.Contains([]string{"repository", "repository" + past, "agents", "agents" + past, "graphs/task-graph/timeline"}, path+query) {
				apptest.Same(t, path+query, got.Body, rootless(want.Body))
			}
		}
	}
	apptest.Contains(t, "the repository", there.Send(http.MethodGet, "/api/repository", "").Body, `"name":"shop"`, c.Addresses[0])
	apptest.Contains(t, "the agents", there.Send(http.MethodGet, "/api/agents", "").Body, `"id":"fake"`)
	for _, path := range []string{"tasks/task-one/diff", "graphs/task-graph/diff", "sessions/" + string(session) + "/output", "sessions/" + string(session) + "/terminal"} {
		apptest.Contains(t, path, there.Send(http.MethodGet, "/api/"+path, "").Body, string(schemas.CodeUnsupportedCapability), "coordinator's machine")
	}
	if reply := there.Send(http.MethodPost, "/api/action", `{"action":"task.stop","params":{"taskId":"task-one"}}`, "Content-Type: application/json"); reply.Status < 400 {
		t.Errorf("an action gave %+v", reply)
	}

	tail := far.Command("coordinate-agents", asReader(c, "journal", "tail", "--follow", "--after", "0", "--json")...)
	stdout, err := tail.StdoutPipe()
	far.Must(err)
	following := far.Launch(tail)
	stream := there.Open(there.Request(http.MethodGet, "/api/events/stream?after=0", ""))
	defer stream.Body.Close()
	feeds := []*feed{newFeed(far, stdout, ""), newFeed(far, stream.Body, "data: ")}
	arrives := func(id schemas.TaskID) {
		r.Do(newTask(string(id))...)
		for _, f := range feeds {
			f.through(id)
		}
	}
	arrives("task-before")
	leader, err := c.Leader(journalName)
	r.Must(err)
	c.Kill(leader)
	arrives("task-after")

	// Cut off, it does not pass what it has for the present.
	c.Stop()
	apptest.Same(t, "the Inspector tells of the outage", apptest.Eventually(func() bool {
		return strings.Contains(there.Send(http.MethodGet, "/api/tasks", "").Body, string(schemas.CodeClusterUnreachable))
	}), true)
	for i := range c.Addresses {
		r.Must(c.Revive(i))
	}
	apptest.Same(t, "the coordinator is back", apptest.Eventually(func() bool {
		return r.Run(newTask("task-back")...).Code == 0 || r.Run("task", "status", "task-back").Code == 0
	}), true)
	for _, f := range feeds {
		f.through("task-back")
	}
	for _, p := range []*apptest.Process{following, there.Process} {
		far.Must(p.Cmd.Process.Signal(os.Interrupt))
		apptest.Same(t, "a reader's exit code", p.Wait().Code, 0)
	}
	apptest.Same(t, "the reader's files", filesIn(far, far.Root, far.Home, temp), files)
}
