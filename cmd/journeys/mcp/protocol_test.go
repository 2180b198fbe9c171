//go:build unix

package mcp_test

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/schemas"
)

func TestTheToolsAreAnAllowList(t *testing.T) {
	t.Parallel()
	h := serve(apptest.Empty(t, "folder"))
	want := strings.Fields(`check_list check_run doctor journal_tail recover_inspect report run session_close session_inspect session_list session_open session_read
		session_status session_write setup_configure setup_discover status task_create task_diff task_dispatch task_graph_accept task_graph_advance
		task_graph_amend task_graph_cleanup task_graph_create task_graph_diff task_graph_dispatch task_graph_integrate task_graph_list
		task_graph_plan task_graph_recover task_graph_reject task_graph_resolve task_graph_resume task_graph_review task_graph_run task_graph_status task_graph_stop
		task_graph_validate task_graph_wait task_inspect task_list task_resume task_review task_status task_stop task_wait`)
	if got := slices.Sorted(maps.Keys(h.tools)); !slices.Equal(got, want) || h.listBytes > 96<<10 {
		t.Errorf("the list has %d bytes, and %q", h.listBytes, got)
	}
	for _, tool := range mcp.Tools() {
		listed := h.tools[strings.TrimPrefix(tool.Name, mcp.ToolPrefix)]
		_, repeatable := listed.Input.Properties["requestId"]
		changes := tool.Operation.Changes
		if !slices.Contains(listed.Input.Required, "root") || listed.Description == "" || len(listed.Annotations) != 4 ||
			listed.Annotations["readOnlyHint"] == changes || repeatable != changes || (!changes && listed.Annotations["destructiveHint"]) {
			t.Errorf("%s: %+v", tool.Name, listed)
		}
		for name, argument := range listed.Input.Properties {
			if argument.Type == "" || argument.Description == "" || strings.Contains(argument.Description, "--") {
				t.Errorf("%s of %s: %s", name, tool.Name, h.json(argument))
			}
		}
		for _, field := range reflect.VisibleFields(tool.Operation.Input) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if strings.HasSuffix(field.Type.String(), "Path") && listed.Input.Properties[name] != nil {
				t.Errorf("%s opens a file that its caller names", tool.Name)
			}
		}
	}
}

func TestGreetingsAndBadCallsStartNothing(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "repo")
	r.Git("init", "--quiet")
	h := serve(r)
	for asked, given := range map[string]string{"2025-03-26": "2025-03-26", "2025-06-18": "2025-06-18", "2025-11-25": "2025-11-25", "1999-01-01": "2025-06-18"} {
		got := string(h.ask("initialize", hello(asked)).Result)
		for _, part := range []string{`"protocolVersion":"` + given, `"capabilities":{"tools":{"listChanged":false}}`, `"name":"coordinate-agents"`} {
			if !strings.Contains(got, part) {
				t.Errorf("the answer to %s lacks %s: %s", asked, part, got)
			}
		}
	}
	for _, params := range []string{
		`{"name":"coordinate_agents_status"}`, `{"name":"coordinate_agents_status","arguments":[]}`, `{}`,
		h.params("status", args{"root": ""}), h.params("status", args{"root": 7}), h.params("status", args{"verbose": true}),
		h.params("task_stop", args{}), h.params("task_stop", args{"taskId": nil}), h.params("status", args{"verbose": nil}),
		h.params("task_stop", args{"taskId": ""}), h.params("task_list", args{"limit": "5"}),
		h.params("task_list", args{"limit": 1.5}), h.params("task_list", args{"maxResultBytes": 1}),
		h.params("task_review", args{"taskId": "task-one", "decision": "RELEASE_APPROVED"}),
		h.params("task_review", args{"taskId": "task-one", "decision": "REVIEW_APPROVED", "evidence": "text"}),
		h.params("task_graph_create", args{"graph": "graph.json"}), h.params("task_graph_dispatch", args{"taskId": "task-one"}),
		h.params("doctor", args{"codexHome": r.Scratch}), h.params("doctor", args{"codexHomeBase64": "Lw"}),
		h.params("journal_tail", args{"follow": true}), h.params("session_write", args{"sessionId": "session_1", "input": "y", "answer": true}),
	} {
		if got := h.ask("tools/call", params).Error; got.Code != -32602 {
			t.Errorf("%s gives %+v", params, got)
		}
	}
	for _, got := range []message{h.ask("tools/call", h.params("config_trust", args{})), h.ask("resources/list", "{}"), h.ask("nothing", "{}")} {
		if got.Error.Code != -32601 {
			t.Errorf("request %d gives %+v", got.ID, got.Error)
		}
	}
	for line, code := range map[string]int{
		"{": -32700, `"` + strings.Repeat("x", 3*schemas.DocumentBytesMax) + `"`: -32700, "[]": -32600, "7": -32600,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`: -32600, `{"id":1,"method":"ping"}`: -32600,
	} {
		fmt.Fprintf(h.in, "\r\n%s\r\n", line)
		if h.receive().Error.Code != code {
			t.Errorf("%.40s does not give %d", line, code)
		}
	}
	h.fails(schemas.CodeInvalidArgument, "status", args{"root": "."})
	h.fails(schemas.CodeNotARepository, "status", args{"root": r.Scratch})
	faulty := apptest.Graph("task-faulty", apptest.Writes("one", "two"), apptest.Writes("Bad", "absent"))
	said := h.fails(schemas.CodeTaskGraphInvalid, "task_graph_validate", args{"graph": faulty})
	for _, fault := range []string{"two", "Bad", "absent"} {
		if !strings.Contains(said, fault) {
			t.Errorf("%s is not named in %s", fault, said)
		}
	}
	h.fails(schemas.CodeTaskGraphInvalid, "task_graph_validate", args{"graph": args{"subtasks": 7, "name": "graph", "bytes": ""}})
	result := h.hangUp()
	if home, _ := os.ReadDir(r.Home); result.Stderr != "" || r.Exists(".git/agent-bus") || r.Exists(".agent-bus") || len(home) != 1 {
		t.Errorf("the server left %q, or files: %v", result.Stderr, home)
	}
}

func TestTheDebugLogHoldsNoArguments(t *testing.T) {
	t.Parallel()
	h := serve(apptest.Empty(t, "folder").With(mcp.EnvDebug + "=1"))
	h.fails(schemas.CodeNotARepository, "task_create", args{"title": "private words"})
	log := h.hangUp().Stderr
	if !strings.Contains(log, "coordinate_agents_task_create failed: NOT_A_REPOSITORY") || strings.Contains(log, "private") {
		t.Errorf("the log is %s", log)
	}
}

func TestANullArgumentIsLeftOut(t *testing.T) {
	t.Parallel()
	serve(apptest.New(t)).do("task_list", args{"limit": nil, "after": nil})
}
