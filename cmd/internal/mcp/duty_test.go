//go:build unix

package mcp_test

import (
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// relay leaves a duty to the test, through the pipes that are named after its worktree.
const relay = `#!/bin/sh
[ "$1" = --version ] && echo "relay 1.0" && exit
coordinate-agents mcp --agent < "$SCRATCH/${PWD##*/}-in" > "$SCRATCH/${PWD##*/}-out"
`

func TestAPlannerProposesAndAReviewerDecides(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("agent", "add", "relay", "--command", r.Write(filepath.Join(r.Scratch, "relay"), relay), "--args", `["{prompt}"]`)
	plannerIn, plannerOut := pipes(r, string(schemas.PlannerID))
	reviewerIn, reviewerOut := pipes(r, string(schemas.ReviewerID))
	run := r.Start("run", "Add a file", "--id", "task-file", "--yes", "--planner", "relay", "--implementer", "fake", "--reviewer", "relay", "--json")

	planner := greet(r, plannerIn, plannerOut)
	if input := planner.tools["propose"].InputSchema; input.Defs != nil || input.Properties["graph"].Type != "object" || input.Properties["intentMap"].Type != "object" {
		t.Errorf("propose takes %+v", input)
	}
	if _, got := call[api.BriefResult](planner, "brief", "{}"); got.Brief.Role != schemas.Planner || !strings.Contains(got.Brief.Spec, "Add a file") {
		t.Errorf("the planner's brief: %+v", got)
	}
	plan := func(subtask schemas.SubtaskSpec) string {
		intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-file", Subtasks: []schemas.SubtaskIntent{{ID: "a", WriteIntent: []string{"a.txt"}}}}
		arguments, err := schemas.Marshal(map[string]any{"graph": apptest.Graph("task-file", subtask), "intentMap": intents})
		r.Must(err)
		return string(arguments)
	}
	const approve = `{"round":1,"decision":"REVIEW_APPROVED","feedback":"Fine."}`
	refused(planner, "verdict", approve, schemas.CodeRoleForbidden)
	apptest.Contains(t, "the refusal", refused(planner, "propose", plan(apptest.Writes("a", "absent")), schemas.CodeTaskGraphInvalid), "absent")
	if envelope, got := call[api.ProposeResult](planner, "propose", plan(apptest.Writes("a"))); !envelope.OK || got.SubtaskCount != 1 {
		t.Fatalf("propose: %+v, %+v", envelope.Error, got)
	}

	reviewer := greet(r, reviewerIn, reviewerOut)
	if _, got := call[api.BriefResult](reviewer, "brief", "{}"); got.Brief.Review == nil || !strings.Contains(got.Brief.Review.Diff.Patch, "a.txt") {
		t.Errorf("the reviewer's brief: %+v", got)
	}
	refused(reviewer, "propose", plan(apptest.Writes("a")), schemas.CodeRoleForbidden)
	refused(reviewer, "verdict", `{"decision":"CHANGES_REQUESTED","feedback":"More.","subtaskIds":["absent"]}`, schemas.CodeTaskNotFound)
	_, given := call[api.VerdictResult](reviewer, "verdict", approve)
	_, result := apptest.Decode[api.RunResult](r, run.Wait())
	if result.Stop.Code != schemas.StopApproved || given.Review.Reviewer != "relay" || result.Graph.Subtasks[0].ScopeAudit == nil {
		t.Errorf("%+v after %+v", result, given)
	}
}

// refused requires an error with that code, and returns its message.
func refused(p *peer, tool, arguments string, code schemas.Code) string {
	p.T.Helper()
	envelope, _ := call[api.None](p, tool, arguments)
	if envelope.OK || envelope.Error.Code != code {
		p.T.Fatalf("%s: want %s, got %+v", tool, code, envelope.Error)
	}
	return envelope.Error.Message
}
