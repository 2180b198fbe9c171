//go:build unix

package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const resultBytesDefault = 48 << 10

type omitted struct {
	Places          []string `json:"places"`
	Hint            string   `json:"hint"`
	NextPatchOffset int      `json:"nextPatchOffset"`
}

// small requires a result within the default bound, and returns it with its note of what was cut.
func small[T any](h *host, tool string, arguments args) (T, omitted) {
	h.T.Helper()
	result := h.call(tool, arguments)
	envelope, value := apptest.Decode[T](h.Repo, result)
	if len(result.Stdout) > resultBytesDefault || !envelope.OK {
		h.T.Fatalf("%s gives %d bytes: %.1000s", tool, len(result.Stdout), result.Stdout)
	}
	var note struct {
		Omitted omitted `json:"omitted"`
	}
	h.Must(schemas.Unmarshal([]byte(result.Stdout), &note))
	return value, note.Omitted
}

func TestLongSpecsAreCutAndCanBeHad(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	spec := strings.Repeat("甲\n", schemas.TextBytesMax/4)
	for i := range 3 {
		got, note := small[api.TaskResult](h, "task_create", args{"id": fmt.Sprint("task-long", i), "title": "Long", "implementer": "fake", "spec": spec})
		if !strings.HasSuffix(got.Task.Spec, " bytes omitted]") || !slices.Equal(note.Places, []string{"task.spec"}) || !strings.Contains(note.Hint, "task_status") {
			t.Errorf("create says %+v", note)
		}
	}
	h.fails(schemas.CodeInputTooLarge, "task_create", args{"title": "Longer", "implementer": "fake", "spec": spec + "x"})
	if got, note := small[api.TaskListResult](h, "task_list", args{}); len(got.Tasks) != 3 || !strings.Contains(note.Hint, "maxResultBytes") {
		t.Errorf("%d tasks, and %+v", len(got.Tasks), note)
	}
	small[api.None](h, "task_inspect", args{"taskId": "task-long0"})
	if get[api.TaskResult](h, "task_status", args{"taskId": "task-long0", "maxResultBytes": 1 << 20}).Task.Spec != spec {
		t.Error("the spec is not whole")
	}
	var seen []uint64
	for after, all := uint64(0), h.Events(); len(seen) < len(all); {
		page, _ := small[api.JournalTailResult](h, "journal_tail", args{"after": after})
		if len(page.Events) == 0 {
			t.Fatalf("paging gave only %v of %d events", seen, len(all))
		}
		for _, event := range page.Events {
			seen = append(seen, event.Sequence)
			if event.Sequence != uint64(len(seen)) {
				t.Fatalf("paging gave %v", seen)
			}
		}
		after = page.Sequence
	}
}

func TestTheLargestGraphGivesSmallResults(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	graph := apptest.Graph("task-wide")
	for i := range schemas.SubtasksMax {
		graph.Subtasks = append(graph.Subtasks, apptest.Sub(schemas.SubtaskID(fmt.Sprint("part-", i)), strings.Repeat("words ", 500)))
	}
	small[api.None](h, "task_graph_validate", args{"graph": graph})
	got, note := small[api.GraphResult](h, "task_graph_create", args{"graph": graph})
	if len(got.Graph.Subtasks) == 0 || len(got.Frontier.Ready) != schemas.SubtasksMax || !slices.Contains(note.Places, "graph.subtasks") {
		t.Errorf("%d subtasks, %d ready, and %+v", len(got.Graph.Subtasks), len(got.Frontier.Ready), note)
	}
	for _, tool := range []string{"task_graph_status", "task_graph_plan", "task_inspect"} {
		small[api.None](h, tool, args{"taskId": "task-wide"})
	}
	for _, tool := range []string{"status", "task_graph_list", "journal_tail"} {
		small[api.None](h, tool, args{})
	}
	for i := range graph.Subtasks {
		graph.Subtasks[i].Implementer, graph.Subtasks[i].Spec = "absent", ""
	}
	refusal := h.call("task_graph_create", args{"graph": graph}).Stdout
	if len(refusal) > resultBytesDefault || !strings.Contains(refusal, `"code":"TASK_GRAPH_INVALID"`) || !strings.Contains(refusal, "512 faults") {
		t.Errorf("the refusal has %d bytes: %.1000s", len(refusal), refusal)
	}
}

func TestALongPatchComesInPages(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	h.createTask("task-big", `yes '"甲" said the line' | head -n 6000 > lines; report; exit`)
	h.do("task_dispatch", args{"taskId": "task-big", "sessionWaitMs": patient})
	patch, pages := "", 0
	for more := true; more; pages++ {
		page, note := small[api.DiffResult](h, "task_diff", args{"taskId": "task-big", "patchOffset": len(patch)})
		patch, more = patch+page.Patch, page.Truncated
		if len(page.Files) != 1 || !strings.HasSuffix(page.Patch, "\n") || (more && note.NextPatchOffset != len(patch)) {
			t.Fatalf("page %d ends at %d, with %+v", pages, len(patch), note)
		}
	}
	if whole := apptest.Get[api.DiffResult](h.Repo, "task", "diff", "task-big").Patch; patch != whole || pages < 3 {
		t.Errorf("%d pages give %d bytes of %d", pages, len(patch), len(whole))
	}
}
