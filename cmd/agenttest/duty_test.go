//go:build agents && unix

package agenttest

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const goalID = "task-goal"

// assigned is the cue of the first prompt of a subtask or a duty.
func assigned(id schemas.SubtaskID) string {
	if id.IsDuty() {
		return "You are the " + string(schemas.WorkID{SubtaskID: id}.Role()) + " of this assignment"
	}
	return "Subtask ID: " + string(id) + "\n"
}

// reassigned is the cue of round 2, in a session that had round 1.
func reassigned(id schemas.SubtaskID) string {
	if id.IsDuty() {
		id = ""
	}
	return "New assignment: " + schemas.WorkID{TaskID: goalID, SubtaskID: id}.String() + ", round 2."
}

func callTool(t *testing.T, tool string, arguments any) step {
	encoded, err := schemas.Marshal(arguments)
	if err != nil {
		t.Fatal(err)
	}
	return step{tool: tool, arguments: string(encoded)}
}

// proposal hands in a plan. In its intent map, each subtask writes the folder of its name under dir.
func proposal(t *testing.T, lead *cli, dir string, subtasks ...schemas.SubtaskSpec) step {
	graph := schemas.GraphSpec{
		SchemaVersion: 1, MaxConcurrency: len(subtasks), Subtasks: subtasks,
		ParentTask: schemas.ParentTask{ID: goalID, Title: "The plan", Planner: schemas.AgentID(lead.name), Reviewer: schemas.AgentID(lead.name)},
	}
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: goalID}
	for _, subtask := range subtasks {
		intents.Subtasks = append(intents.Subtasks, schemas.SubtaskIntent{ID: subtask.ID, WriteIntent: []string{dir + string(subtask.ID) + "/**"}})
	}
	return callTool(t, "propose", map[string]any{"graph": graph, "intentMap": intents})
}

func verdict(t *testing.T, round int, decision schemas.Decision, feedback string, about ...schemas.SubtaskID) step {
	return callTool(t, "verdict", api.VerdictInput{Round: round, Verdict: api.Verdict{Decision: string(decision), Feedback: feedback}, SubtaskIDs: about})
}

// playThrough waits for every step of the scenes in turn, each with the whole of a
// wait's patience, as a loaded machine starts agents slowly. The last step's answer is
// not awaited, since an accepted report may close the session.
func (a *agent) playThrough(scenes ...scene) {
	a.t.Helper()
	for _, s := range scenes {
		a.results(s.cue, max(0, len(s.steps)-1))
	}
}

// awaitApproval returns the graph of a run, which must end with its approval.
func awaitApproval(r *apptest.Repo, running *apptest.Process) api.Graph {
	r.T.Helper()
	envelope, run := apptest.Decode[api.RunResult](r, running.Wait())
	if run.Stop.Code != schemas.StopApproved {
		r.T.Fatalf("the run stopped with %+v, and the error %+v", run.Stop, envelope.Error)
	}
	return run.Graph
}

// TestDuties has each CLI plan and review with no question asked. As the planner it
// first ends its turn without a plan, and hands one in only when reminded.
func TestDuties(t *testing.T) { forEachCLI(t, plansWhenRemindedAndReviews) }

func plansWhenRemindedAndReviews(t *testing.T, c *cli) {
	const reminder = "Reminder: your turn ended with no accepted report on " + goalID + ", round 1"
	r := apptest.New(t)
	scenes := []scene{
		{cue: assigned(schemas.PlannerID), steps: []step{{shell: "cat README.md"}}},
		{cue: reminder, steps: []step{proposal(t, c, "", apptest.Writes("note"))}},
		{cue: assigned(schemas.ReviewerID), steps: []step{{shell: "cat note.txt"}, verdict(t, 1, schemas.ReviewApproved, "")}},
	}
	a := c.join(t, r, scenes...).trusted()

	running := r.Start("run", "Leave a note", "--id", goalID, "--yes", "--planner", c.name, "--implementer", "fake", "--reviewer", c.name, "--json")
	a.playThrough(scenes...)
	graph := awaitApproval(r, running)
	apptest.Same(t, "the reviewer", string(graph.Review.Reviewer), c.name)
	apptest.Contains(t, "the reminder", a.prompt(reminder), "report with propose")
	apptest.Same(t, "reminders", len(r.Events("--type", schemas.TypeOf(schemas.WorkReminded{}))), 1)
	apptest.Same(t, "sessions", len(a.sessions()), 2)
	r.Do("graph", "cleanup", goalID)
	a.wantNoProcess()
}
