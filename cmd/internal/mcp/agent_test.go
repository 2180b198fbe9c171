//go:build unix

package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`

type response struct {
	JSONRPC string      `json:"jsonrpc"`
	ID      int         `json:"id"`
	Result  schemas.Raw `json:"result"`
	Error   struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

type listedTool struct {
	Name         string          `json:"name"`
	InputSchema  *shape.Schema   `json:"inputSchema"`
	OutputSchema *shape.Schema   `json:"outputSchema"`
	Annotations  map[string]bool `json:"annotations"`
}

// peer is the client's end of a server's streams.
type peer struct {
	*apptest.Repo
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
	tools  map[string]listedTool
}

func greet(r *apptest.Repo, in io.WriteCloser, out *os.File) *peer {
	r.T.Helper()
	r.T.Cleanup(func() { _, _ = in.Close(), out.Close() })
	_ = out.SetReadDeadline(time.Now().Add(apptest.Patience))
	p := &peer{Repo: r, in: in, out: bufio.NewReader(out), tools: map[string]listedTool{}}
	p.ask("initialize", hello)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	var list struct {
		Tools []listedTool `json:"tools"`
	}
	r.Must(schemas.Unmarshal(p.ask("tools/list", "{}").Result, &list))
	for _, tool := range list.Tools {
		p.tools[tool.Name] = tool
	}
	return p
}

// outside starts a server that belongs to no session.
func outside(r *apptest.Repo) (*peer, *apptest.Process) {
	r.T.Helper()
	cmd := r.Command("coordinate-agents", "mcp", "--agent")
	in, err := cmd.StdinPipe()
	r.Must(err)
	out, sink, err := os.Pipe()
	r.Must(err)
	defer sink.Close()
	cmd.Stdout = sink
	process := r.Launch(cmd)
	return greet(r, in, out), process
}

// inside has the agent of a task start a server, on named pipes.
func inside(r *apptest.Repo) *peer {
	r.T.Helper()
	in, out := pipes(r, "task")
	r.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "fake", "--worktree",
		"--spec", `RUN: echo hi > greeting; cd /; coordinate-agents mcp --agent < "$SCRATCH/task-in" > "$SCRATCH/task-out"`)
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	return greet(r, in, out)
}

// pipes makes $SCRATCH/NAME-in and $SCRATCH/NAME-out, for an agent's server.
func pipes(r *apptest.Repo, name string) (in, out *os.File) {
	r.T.Helper()
	var ends [2]*os.File
	for i, end := range []string{"-in", "-out"} {
		path := filepath.Join(r.Scratch, name+end)
		r.Must(syscall.Mkfifo(path, 0o600))
		var err error
		ends[i], err = os.OpenFile(path, os.O_RDWR, 0) // Opened both ways, it waits for no peer.
		r.Must(err)
	}
	return ends[0], ends[1]
}

func (p *peer) send(method, params string) {
	p.lastID++
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.lastID, method, params)
}

func (p *peer) receive() (answer response) {
	p.T.Helper()
	line, err := p.out.ReadBytes('\n')
	if err != nil || schemas.Unmarshal(line, &answer) != nil || answer.JSONRPC != "2.0" {
		p.T.Fatalf("not JSON-RPC (%v): %s", err, line)
	}
	return answer
}

func (p *peer) ask(method, params string) response {
	p.T.Helper()
	p.send(method, params)
	return p.receive()
}

func callOf(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

// call requires one envelope, as text and as structure, that fits the listed schema.
func call[T any](p *peer, tool, arguments string) (apptest.Envelope, T) {
	p.T.Helper()
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		Structured schemas.Raw `json:"structuredContent"`
		IsError    bool        `json:"isError"`
	}
	answer := p.ask("tools/call", callOf(tool, arguments))
	if answer.ID != p.lastID || schemas.Unmarshal(answer.Result, &result) != nil || len(result.Content) != 1 {
		p.T.Fatalf("%s: %+v", tool, answer)
	}
	text := schemas.Raw(result.Content[0].Text)
	p.Must(text.Canonicalize())
	p.Must(result.Structured.Canonicalize())
	if string(text) != string(result.Structured) {
		p.T.Errorf("the text is %s, but the structure %s", text, result.Structured)
	}
	checker, err := shape.NewChecker(p.tools[tool].OutputSchema)
	p.Must(err)
	p.Must(checker.Check(text))
	exit := apptest.Result{Stdout: string(text)}
	if result.IsError {
		exit.Code = 1
	}
	return apptest.Decode[T](p.Repo, exit)
}

func TestAnAgentReadsAndReports(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	p := inside(r)
	if _, got := call[api.BriefResult](p, "brief", "null"); got.Brief.TaskID != "task-greet" || got.Brief.Round != 1 {
		t.Errorf("brief: %+v", got)
	}
	if refused, _ := call[api.None](p, "done", "{}"); refused.OK || refused.Error.Hint == "" {
		t.Errorf("a report with no commit: %+v", refused)
	}
	const report = `{"commitAll":true,"round":1,"summary":"Said <hi> & \"more\".","requestId":"once"}`
	_, first := call[api.ReportResult](p, "done", report)
	_, again := call[api.ReportResult](p, "done", report)
	if first.State != "REVIEWING" || first.Evidence.Details != `Said <hi> & "more".` || again.Evidence.ID != first.Evidence.ID {
		t.Errorf("reports: %+v, %+v", first, again)
	}
	if got := r.Git("show", string(first.Commit)+":greeting"); got != "hi" {
		t.Errorf("the commit holds %q", got)
	}
	events := r.Events("--type", schemas.TypeOf(schemas.ImplementationDone{}))
	if len(events) != 1 || events[0].Actor.Door != schemas.DoorMCP || !events[0].Actor.SessionID.Valid() {
		t.Errorf("events: %+v", events)
	}
}

func TestAnAgentGivesUp(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	envelope, _ := call[api.ReportResult](inside(r), "fail", `{"reason":"No compiler."}`)
	task := apptest.Get[api.TaskResult](r, "task", "status", "task-greet").Task
	if !envelope.OK || task.LastError == nil || task.LastError.Code != schemas.CodeAgentGaveUp {
		t.Errorf("%+v leaves %+v", envelope, task)
	}
}

func TestAReportThatIsPipedInCounts(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write(filepath.Join(r.Scratch, "requests"), `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+hello+"}\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":`+callOf("done", `{"paths":["greeting"]}`)+"}\n")
	gate := r.Gate("served")
	r.Do("task", "create", "Greet", "--implementer", "fake", "--spec",
		`RUN: echo hi > greeting; coordinate-agents mcp --agent < "$SCRATCH/requests" > "$SCRATCH/answers"; gate served`)
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	gate.Open()
	if answers := r.Read(filepath.Join(r.Scratch, "answers")); !strings.Contains(answers, `"state":"REVIEWING"`) {
		t.Errorf("answers: %s", answers)
	}
}

func TestListingAndBadCallsStartNothing(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "repo")
	r.Git("init", "--quiet")
	p, server := outside(r)
	for name, readOnly := range map[string]bool{"brief": true, "done": false, "fail": false, "propose": false, "verdict": false} {
		tool := p.tools[name]
		if len(p.tools) != 5 || tool.InputSchema.Type != "object" || tool.OutputSchema.Type != "object" || tool.Annotations["readOnlyHint"] != readOnly {
			t.Errorf("%s, of %d tools: %+v", name, len(p.tools), tool)
		}
	}
	for _, params := range []string{
		callOf("done", `{"commit_all":true}`), callOf("done", `{"commitAll":"true"}`), callOf("done", `{"round":1.5}`),
		callOf("done", `{"round":1e30}`), callOf("done", `{"round":1,"round":2}`), callOf("done", `[]`), callOf("fail", `{}`),
		callOf("propose", `{}`), callOf("propose", `{"graph":"graph.json"}`), callOf("verdict", `{"decision":"RELEASE_APPROVED"}`),
		callOf("release.approve", `{}`), callOf("brief", `{"root":"/"}`), callOf("task.stop", `{}`), callOf("done", `{"`+strings.Repeat("x", 9000)+`":1}`),
	} {
		if got := p.ask("tools/call", params).Error; got.Code != -32602 || len(got.Message) > 1000 {
			t.Errorf("%.80s gives %+v", params, got)
		}
	}
	for _, params := range []string{"{", callOf("fail", `{"reason":"`+strings.Repeat("x", 3*schemas.DocumentBytesMax)+`"}`)} {
		if got := p.ask("tools/call", params).Error; got.Code != -32700 {
			t.Errorf("%.80s gives %+v", params, got)
		}
	}
	if answer := p.ask("ping", "{}"); answer.ID != p.lastID || answer.Result == nil {
		t.Errorf("ping: %+v", answer)
	}
	r.Must(p.in.Close())
	rest, _ := io.ReadAll(p.out)
	if result := server.Wait(); result.Code != 0 || result.Stderr != "" || len(rest) != 0 || r.Exists(".git/agent-bus") || r.Exists(".agent-bus") {
		t.Errorf("the server left %+v, %q, or files", result, rest)
	}
}

func TestACallOutsideASessionIsAToolError(t *testing.T) {
	t.Parallel()
	p, server := outside(apptest.New(t))
	if envelope, _ := call[api.None](p, "brief", "{}"); envelope.OK || envelope.Error.Hint == "" {
		t.Errorf("brief: %+v", envelope)
	}
	p.Must(server.Cmd.Process.Signal(syscall.SIGTERM))
	if result := server.Wait(); result.Code != 0 {
		t.Errorf("after SIGTERM: %+v", result)
	}
}
