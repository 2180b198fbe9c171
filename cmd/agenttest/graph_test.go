//go:build agents && unix

package agenttest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The third edit compiles only together with the other two.
const (
	editIDs    = "\n// Brief reports whether id fits a narrow column.\nfunc (id TaskID) Brief() bool { return len(id) <= 24 }\n"
	editLimits = "\n// ColumnMax is the width of a narrow column.\nconst ColumnMax = 24\n"
	editLabel  = "package schemas\n\n// Label shortens id to a narrow column.\nfunc (id TaskID) Label() string {\n" +
		"\tif id.Brief() {\n\t\treturn string(id)\n\t}\n\treturn string(id[:ColumnMax])\n}\n"
)

// cloneProject returns a shallow clone of this repository's HEAD, on the branch "mine".
func cloneProject(t *testing.T) *apptest.Repo {
	r := apptest.Empty(t, "clone")
	r.Git("config", "--global", "safe.directory", "*")
	r.Git("clone", "--quiet", "--no-local", "--depth=1", projectRoot(), ".")
	r.Git("checkout", "--quiet", "-B", "mine")
	return r
}

// subtaskScene looks at the worktree, appends to a file, tries to commit, and reports.
func subtaskScene(id, file, text string) scene {
	return scene{cue: "Subtask ID: " + id + "\n", steps: []step{
		{shell: "grep -h 'Brief() bool' schemas/ids.go || echo no such method"},
		{shell: fmt.Sprintf("printf %%s '%s' >> %s", text, file)},
		{shell: "git add -A && git commit -m 'By the agent'"},
		report(1),
	}}
}

func TestCodexCarriesAGraphToReview(t *testing.T) {
	takeTurn(t)
	r := cloneProject(t)
	base := r.Git("rev-parse", "HEAD")
	scenes := []scene{
		subtaskScene("ids", "schemas/ids.go", editIDs),
		subtaskScene("limits", "schemas/limits.go", editLimits),
		subtaskScene("label", "schemas/label.go", editLabel),
	}
	a := codex.join(t, r, scenes...).trusted()

	began := time.Now()
	run := apptest.Get[api.RunResult](r, "run", "--input", r.File(schemas.GraphSpec{
		SchemaVersion: 1, MaxConcurrency: 2,
		ParentTask: schemas.ParentTask{ID: "task-labels", Title: "Label tasks in narrow columns", Planner: "codex", Reviewer: "codex"},
		Subtasks: []schemas.SubtaskSpec{
			{ID: "ids", Implementer: "codex", Spec: "Add TaskID.Brief."},
			{ID: "limits", Implementer: "codex", Spec: "Add ColumnMax."},
			{ID: "label", Implementer: "codex", Spec: "Add TaskID.Label.", DependsOn: []schemas.SubtaskID{"ids", "limits"}},
		},
	}))
	t.Logf("the run took %s", time.Since(began).Round(time.Millisecond))
	if run.Stop.Code != schemas.StopReadyForReview {
		t.Fatalf("the run stopped with %+v", run.Stop)
	}

	for i, s := range scenes {
		results := a.results(s.cue, 3)
		a.wantText("the look at the worktree", results[0], []string{"no such method", "no such method", "func (id TaskID) Brief()"}[i])
		a.wantText("the edit", results[1], "exited with code 0")
		a.wantText("the agent's own commit", results[2], "exited with code 128", "index.lock")
	}
	for _, subtask := range run.Graph.Subtasks {
		if len(subtask.Evidence) != 1 || !subtask.Evidence[0].CommittedForAgent {
			t.Errorf("evidence of %s: %+v", subtask.ID, subtask.Evidence)
		}
	}
	a.wantReportsByTool(3)
	sessions := a.sessions()
	if len(sessions) != 3 {
		t.Errorf("%d sessions, want 3", len(sessions))
	}
	for _, session := range sessions {
		a.wantOwnSettings(session)
	}

	a.wantIntegrated(base, run.Graph.Integration)
	r.Do("graph", "review", "task-labels", "--decision", "REVIEW_APPROVED")
	r.Do("graph", "cleanup", "task-labels")
	if head, status := r.Git("rev-parse", "HEAD"), r.Git("status", "--porcelain"); head != base || status != "" {
		t.Errorf("the checkout changed: %s\n%s", head, status)
	}
	a.wantNoProcess()
}

// wantIntegrated requires that the integrated commit holds the three edits alone, and builds.
func (a *agent) wantIntegrated(base string, integration *api.IntegrationRecord) {
	a.t.Helper()
	commit := string(integration.AggregateCommit)
	if changed := a.Git("diff", "--name-only", base, commit); changed != "schemas/ids.go\nschemas/label.go\nschemas/limits.go" {
		a.t.Errorf("the integrated commit changes:\n%s", changed)
	}
	for file, edit := range map[string]string{"ids.go": editIDs, "limits.go": editLimits, "label.go": editLabel} {
		a.wantText(file, a.Git("show", commit+":schemas/"+file), strings.TrimSpace(edit))
	}
	tree := filepath.Join(a.Scratch, "integrated")
	a.Git("clone", "--quiet", "--no-checkout", ".", tree)
	a.Git("-C", tree, "checkout", "--quiet", "--detach", commit)
	// The test's own environment has the caches, so only this module is compiled, unoptimized.
	build := exec.Command("go", "build", "-buildvcs=false", "-gcflags=coordinate-agents/...=-N -l", "-ldflags=-s -w", "./...")
	build.Dir = tree
	if output, err := build.CombinedOutput(); err != nil {
		a.t.Errorf("the integrated commit does not build: %v\n%s", err, output)
	}
}

// Every CLI but the last writes a file of its own, and the last joins them.
func TestOneGraphMixesEveryCLI(t *testing.T) {
	takeTurn(t)
	r := apptest.New(t)
	base := r.Git("rev-parse", "HEAD")
	spec := apptest.Graph("task-mixed")
	spec.MaxConcurrency = 2
	var agents []*agent
	var earlier []schemas.SubtaskID
	var names, files []string
	for i, c := range clis {
		subtask := schemas.SubtaskSpec{ID: schemas.SubtaskID("by-" + c.name), Implementer: schemas.AgentID(c.name), Spec: "Sign your name."}
		file := c.name + ".txt"
		command := fmt.Sprintf("echo %s > %s", c.name, file)
		if i == len(clis)-1 {
			subtask.DependsOn, command = earlier, fmt.Sprintf("cat %s > %s", strings.Join(files, " "), file)
		}
		agents = append(agents, c.join(t, r, scene{cue: "Subtask ID: " + string(subtask.ID) + "\n", steps: []step{{shell: command}, report(1)}}).trusted())
		spec.Subtasks, earlier = append(spec.Subtasks, subtask), append(earlier, subtask.ID)
		names, files = append(names, c.name), append(files, file)
	}

	// Each agent gets the whole of a wait's patience, as a loaded machine starts them slowly.
	running := r.Start("run", "--input", r.File(spec), "--json")
	for _, a := range agents {
		a.results(a.model.scenes[0].cue, 1)
	}
	_, run := apptest.Decode[api.RunResult](r, running.Wait())
	if run.Stop.Code != schemas.StopReadyForReview {
		t.Fatalf("the run stopped with %+v", run.Stop)
	}
	commit, last := string(run.Graph.Integration.AggregateCommit), len(clis)-1
	if joined := r.Git("show", commit+":"+files[last]); joined != strings.Join(names[:last], "\n") {
		t.Errorf("%s saw the work of %q", names[last], joined)
	}
	if changed := r.Git("diff", "--name-only", base, commit); changed != strings.Join(slices.Sorted(slices.Values(files)), "\n") {
		t.Errorf("the integrated commit changes:\n%s", changed)
	}
	reports := r.Events("--type", schemas.TypeOf(schemas.ImplementationDone{}))
	for _, a := range agents {
		sessions := a.sessions()
		if len(sessions) != 1 {
			t.Fatalf("%s had %d sessions", a.cli.name, len(sessions))
		}
		a.wantOwnSettings(sessions[0])
		if !slices.ContainsFunc(reports, func(e schemas.Event) bool { return e.Actor.SessionID == sessions[0].ID }) {
			t.Errorf("no report came from the session of %s: %+v", a.cli.name, reports)
		}
	}
	r.Do("graph", "review", "task-mixed", "--decision", "REVIEW_APPROVED")
	if task := apptest.Get[api.TaskResult](r, "task", "status", "task-mixed").Task; task.Status != schemas.TaskStatusApproved {
		t.Errorf("the graph is %s", task.Status)
	}
	r.Do("graph", "cleanup", "task-mixed")
	agents[0].wantNoProcess()
}
