//go:build unix

package apptest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// GoalID is the graph that Goal makes.
const GoalID = "task-goal"

// Goal is the command that has the fake agent plan, implement and review a goal.
func Goal(flags ...string) []string {
	return append([]string{"run", "add CSV export", "--id", GoalID, "--planner", "fake", "--implementer", "fake", "--reviewer", "fake"}, flags...)
}

// Teach sets the script that the fake agent runs for a duty.
func (r *Repo) Teach(duty schemas.SubtaskID, script string) {
	r.T.Helper()
	r.Write(filepath.Join(r.Scratch, "duty-"+string(duty)), script+"\n")
}

// Proposal is a planner's command that hands in the given subtasks.
func (r *Repo) Proposal(subtasks ...schemas.SubtaskSpec) string {
	r.T.Helper()
	plan := Graph(GoalID, subtasks...)
	plan.ParentTask.Title = "add CSV export"
	return schemas.ShellLine("coordinate-agents", "propose", "--input", r.File(plan))
}

// Plans teaches the fake agent to propose the given subtasks, and to approve what it reviews.
func (r *Repo) Plans(subtasks ...schemas.SubtaskSpec) {
	r.T.Helper()
	r.Teach(schemas.PlannerID, r.Proposal(subtasks...))
	r.Teach(schemas.ReviewerID, "approve; exit")
}

// Brief returns what the fake agent was told in a round of a subtask, a duty or, with no ID, a task.
func (r *Repo) Brief(id schemas.SubtaskID, round int) string {
	r.T.Helper()
	return r.Read(filepath.Join(r.Scratch, fmt.Sprintf("brief-%s-%d", id, round)))
}

// Answer returns the error that a script's "ask NAME" got, which is empty for a success.
func (r *Repo) Answer(name string) schemas.Error {
	r.T.Helper()
	var envelope Envelope
	r.Must(schemas.Unmarshal([]byte(r.Read(filepath.Join(r.Scratch, "answer-"+name))), &envelope))
	if envelope.OK {
		return schemas.Error{}
	}
	return *envelope.Error
}

// WantLaunches requires the assignments begun so far, in any order, each as "SUBTASK ROUND".
func (r *Repo) WantLaunches(want ...string) {
	r.T.Helper()
	var got []string
	for _, launch := range r.Launches() {
		_, rest, _ := strings.Cut(launch, " ")
		got = append(got, rest)
	}
	Same(r.T, "the assignments", strings.Join(slices.Sorted(slices.Values(got)), ", "), strings.Join(slices.Sorted(slices.Values(want)), ", "))
}

// AddCheck adds a check that is a shell script, in which "gate NAME" works as it does
// for an agent. It may write to Scratch.
func (r *Repo) AddCheck(name, script string, flags ...string) {
	r.T.Helper()
	path := r.Write(filepath.Join(r.Scratch, "check-"+name), "#!/bin/sh\n"+`gate() { read -r _ < "$SCRATCH/gate-$1"; }`+"\n"+script+"\n")
	r.Do(slices.Concat([]string{"check", "add", name, path, "--allow", r.Scratch}, flags)...)
}

// AllowScratch lets the set-up command and the hooks write to Scratch.
func (r *Repo) AllowScratch() {
	r.T.Helper()
	allowed, err := schemas.Marshal([]string{r.Scratch})
	r.Must(err)
	r.Do("config", "set", "worktrees.allow", string(allowed))
}

// NoBad is a check's script that fails, naming the file, where a .txt file has the word BAD.
const NoBad = `! grep BAD /dev/null $(git ls-files '*.txt')`

// GraphOf returns a graph as it stands.
func (r *Repo) GraphOf(id schemas.TaskID) api.Graph {
	r.T.Helper()
	return Get[api.GraphStatusResult](r, "graph", "status", string(id)).Graph
}

// SubtaskOf returns one subtask as it stands.
func (r *Repo) SubtaskOf(id schemas.TaskID, subtask schemas.SubtaskID) api.Subtask {
	r.T.Helper()
	subtasks := r.GraphOf(id).Subtasks
	i := slices.IndexFunc(subtasks, func(s api.Subtask) bool { return s.ID == subtask })
	if i < 0 {
		r.T.Fatalf("%s has no subtask %s", id, subtask)
	}
	return subtasks[i]
}

// RunsTo runs a "run" command, requires it to succeed at the given stop, and returns its result.
func (r *Repo) RunsTo(stop schemas.StopCode, args ...string) api.RunResult {
	r.T.Helper()
	result := Get[api.RunResult](r, args...)
	if result.Stop.Code != stop {
		r.T.Fatalf("%s: want %s, got %+v", strings.Join(args, " "), stop, result.Stop)
	}
	return result
}

// StopsShort is Fails for a "run" command that comes to rest at the given stop.
func (r *Repo) StopsShort(stop schemas.StopCode, args ...string) schemas.Error {
	r.T.Helper()
	return *r.Fails(schemas.Code(stop), args...)
}

// Recorded returns the journal's payloads of one type, oldest first.
func Recorded[T schemas.Payload](r *Repo) (payloads []T) {
	r.T.Helper()
	var zero T
	for _, e := range r.Events("--type", schemas.TypeOf(zero)) {
		payloads = append(payloads, e.Data.(T))
	}
	return payloads
}

// Is matches, for Await, the events of one type.
func Is[T schemas.Payload](e schemas.Event) bool {
	_, matches := e.Data.(T)
	return matches
}
