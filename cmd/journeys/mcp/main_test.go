//go:build unix

// Package mcp_test uses "coordinate-agents mcp" as a host does.
package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// args are a tool's arguments. A call adds root unless it is there.
type args map[string]any

// message is whatever the server writes.
type message struct {
	JSONRPC string      `json:"jsonrpc"`
	ID      int         `json:"id"`
	Method  string      `json:"method"`
	Result  schemas.Raw `json:"result"`
	Error   struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	Params struct {
		Token    string `json:"progressToken"`
		Progress int    `json:"progress"`
		Message  string `json:"message"`
	} `json:"params"`
}

type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Input       *shape.Schema   `json:"inputSchema"`
	Output      *shape.Schema   `json:"outputSchema"`
	Annotations map[string]bool `json:"annotations"`
}

// host is the client's end of a server, which was started outside the repository.
type host struct {
	*apptest.Repo
	server *apptest.Process
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
	// tools are by their names without the prefix, and listBytes is the size of their list.
	tools     map[string]listedTool
	listBytes int
}

func serve(r *apptest.Repo) *host {
	r.T.Helper()
	cmd := r.Command("coordinate-agents", "mcp")
	in, err := cmd.StdinPipe()
	r.Must(err)
	out, sink, err := os.Pipe()
	r.Must(err)
	defer sink.Close()
	cmd.Stdout, cmd.Dir = sink, r.Home
	h := &host{Repo: r, server: r.Launch(cmd), in: in, out: bufio.NewReader(out), tools: map[string]listedTool{}}
	r.T.Cleanup(func() { _, _ = in.Close(), out.Close() })
	r.Must(out.SetReadDeadline(time.Now().Add(3 * apptest.Patience)))
	h.ask("initialize", hello("2025-11-25"))
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	var list struct {
		Tools []listedTool `json:"tools"`
	}
	listed := h.ask("tools/list", "{}").Result
	r.Must(schemas.Unmarshal(listed, &list))
	for _, tool := range list.Tools {
		h.tools[strings.TrimPrefix(tool.Name, mcp.ToolPrefix)] = tool
	}
	h.listBytes = len(listed)
	return h
}

func hello(version string) string {
	return fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}}`, version)
}

func (h *host) send(method, params string) (id int) {
	h.lastID++
	fmt.Fprintf(h.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", h.lastID, method, params)
	return h.lastID
}

func (h *host) cancel(id int) {
	fmt.Fprintf(h.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id)
}

func (h *host) receive() (m message) {
	h.T.Helper()
	line, err := h.out.ReadBytes('\n')
	if err != nil || schemas.Unmarshal(line, &m) != nil || m.JSONRPC != "2.0" {
		h.T.Fatalf("not JSON-RPC (%v): %.2000s", err, line)
	}
	return m
}

// ask requires that the next message is the answer.
func (h *host) ask(method, params string) message {
	h.T.Helper()
	id := h.send(method, params)
	answer := h.receive()
	if answer.ID != id {
		h.T.Fatalf("in place of the answer to %s came %+v %.2000s", method, answer.Params, answer.Result)
	}
	return answer
}

func (h *host) json(value any) string {
	h.T.Helper()
	data, err := schemas.Marshal(value)
	h.Must(err)
	return string(data)
}

func (h *host) params(tool string, arguments args) string {
	if _, given := arguments["root"]; !given {
		arguments["root"] = h.Root
	}
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, mcp.ToolPrefix+tool, h.json(arguments))
}

// envelope requires one envelope, as text and as structure, that fits the listed schema.
func (h *host) envelope(tool string, answer message) apptest.Result {
	h.T.Helper()
	var result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		Structured schemas.Raw `json:"structuredContent"`
		IsError    *bool       `json:"isError"`
	}
	if schemas.Unmarshal(answer.Result, &result) != nil || len(result.Content) != 1 || result.IsError == nil {
		h.T.Fatalf("%s: %+v %.2000s", tool, answer.Error, answer.Result)
	}
	if result.Content[0].Text != string(result.Structured) {
		h.T.Errorf("the text is %.2000s, but the structure %.2000s", result.Content[0].Text, result.Structured)
	}
	checker, err := shape.NewChecker(h.tools[tool].Output)
	h.Must(err)
	h.Must(checker.Check(result.Structured))
	exit := apptest.Result{Stdout: result.Content[0].Text}
	if *result.IsError {
		exit.Code = 1
	}
	return exit
}

func (h *host) call(tool string, arguments args) apptest.Result {
	h.T.Helper()
	return h.envelope(tool, h.ask("tools/call", h.params(tool, arguments)))
}

// get requires success, and an envelope that also fits the command's full schema.
func get[T any](h *host, tool string, arguments args) T {
	h.T.Helper()
	envelope, value := apptest.Decode[T](h.Repo, h.call(tool, arguments))
	if !envelope.OK {
		h.T.Fatalf("%s: %+v", tool, *envelope.Error)
	}
	return value
}

func (h *host) do(tool string, arguments args) {
	h.T.Helper()
	get[api.None](h, tool, arguments)
}

// fails requires an error with that code and a hint, and returns its message.
func (h *host) fails(code schemas.Code, tool string, arguments args) string {
	h.T.Helper()
	result := h.call(tool, arguments)
	envelope, _ := apptest.Decode[api.None](h.Repo, result)
	if envelope.OK || envelope.Error.Code != code || envelope.Error.Hint == "" {
		h.T.Fatalf("%s: want %s with a hint, got %.2000s", tool, code, result.Stdout)
	}
	return envelope.Error.Message
}

// hangUp ends the input, and requires a clean exit with nothing more said.
func (h *host) hangUp() apptest.Result {
	h.T.Helper()
	h.Must(h.in.Close())
	rest, _ := io.ReadAll(h.out)
	result := h.server.Wait()
	if result.Code != 0 || len(rest) != 0 {
		h.T.Errorf("the server left %+v and %.2000s", result, rest)
	}
	return result
}

// createTask makes a task whose fake agent runs script.
func (h *host) createTask(id, script string) {
	h.T.Helper()
	h.do("task_create", args{"id": id, "title": "A test task", "implementer": "fake", "worktree": true, "spec": "RUN: " + script})
}

// patient is a sessionWaitMs that a test reaches only when it fails.
const patient = int(apptest.Patience / time.Millisecond)
