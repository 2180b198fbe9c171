//go:build unix

package repositories_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// id is the graph of every test that needs only one.
const id = "task-graph"

var (
	sub    = apptest.Sub
	writes = apptest.Writes
)

// project is a repository, with shorthand for whole journeys.
type project struct{ *apptest.Repo }

// begin makes the test parallel, and gives it a repository.
func begin(t *testing.T) project {
	t.Helper()
	t.Parallel()
	return project{apptest.New(t)}
}

// blank is begin with a folder that is no repository yet.
func blank(t *testing.T) project {
	t.Helper()
	t.Parallel()
	return project{apptest.Empty(t, "repo")}
}

func inBothModes(t *testing.T, test func(project, schemas.BaseMode)) {
	t.Helper()
	t.Parallel()
	for _, mode := range schemas.BaseGraph.Values() {
		t.Run(string(mode), func(t *testing.T) { test(begin(t), mode) })
	}
}

func (p project) in(dir string) project { return project{p.In(dir)} }

// at is one of the graph's worktrees.
func (p project) at(name schemas.SubtaskID) project {
	return p.in(p.Worktree(id, string(name)))
}

// upstream makes another repository, which holds NAME.txt.
func (p project) upstream(name string) project {
	p.T.Helper()
	p.Git("init", "--quiet", "--initial-branch=main", filepath.Join(p.Scratch, name))
	other := p.in(filepath.Join(p.Scratch, name))
	other.Commit(name+".txt", name+"\n")
	return other
}

// set gives the repository Git settings, each KEY=VALUE.
func (p project) set(settings ...string) {
	p.T.Helper()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		p.Git("config", key, value)
	}
}

func (p project) script(name, body string) string {
	p.T.Helper()
	return p.Write(name, "#!/bin/sh\n"+body+"\n")
}

func (p project) shell(script string) {
	p.T.Helper()
	if result := p.Launch(p.Command("sh", "-ec", script)).Wait(); result.Code != 0 {
		p.T.Fatalf("%s: %+v", script, result)
	}
}

// noted is what scripts have written to $SCRATCH/name.
func (p project) noted(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.Scratch, name))
	return strings.TrimSpace(string(data))
}

// does is a subtask that runs script, reports and exits.
func does(name schemas.SubtaskID, script string, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return sub(name, script+` && report > "$SCRATCH/report" 2>&1; exit`, dependsOn...)
}

func (p project) input(mode schemas.BaseMode, subtasks ...schemas.SubtaskSpec) string {
	graph := apptest.Graph(id, subtasks...)
	graph.BaseMode = mode
	return p.File(graph)
}

func (p project) create(mode schemas.BaseMode, subtasks ...schemas.SubtaskSpec) {
	p.T.Helper()
	p.Do("graph", "create", "--input", p.input(mode, subtasks...))
}

func graph[T any](p project, verb string, args ...string) T {
	p.T.Helper()
	return apptest.Get[T](p.Repo, append([]string{"graph", verb, id}, args...)...)
}

func (p project) advance() api.Graph {
	p.T.Helper()
	result := graph[api.GraphAdvanceResult](p, "advance", "--max-waves", "8")
	if result.Stop.Code != schemas.StopCompleted {
		p.T.Fatalf("advance: %+v; %v\nthe last report: %s", result.Stop, result.Frontier.Reasons, p.noted("report"))
	}
	return result.Graph
}

// fails dispatches a subtask, and returns the hint of the error that it must end with.
func (p project) fails(name string, code schemas.Code, words ...string) (hint string) {
	p.T.Helper()
	p.Run("graph", "dispatch", id, name)
	for _, subtask := range graph[api.GraphResult](p, "status").Graph.Subtasks {
		if err := subtask.LastError; string(subtask.ID) == name && err != nil && err.Code == code && err.Hint != "" {
			p.mentions("the error", err.Message, words...)
			return err.Hint
		} else if string(subtask.ID) == name {
			p.T.Fatalf("%s: want %s with a hint, got %s %+v", name, code, subtask.State, err)
		}
	}
	p.T.Fatalf("no subtask %s", name)
	return ""
}

func (p project) integrate(args ...string) string {
	p.T.Helper()
	return string(graph[api.GraphIntegrateResult](p, "integrate", args...).Integration.AggregateCommit)
}

// approve integrates and approves the graph, and returns the commit.
func (p project) approve(args ...string) string {
	p.T.Helper()
	commit := p.integrate(args...)
	graph[api.None](p, "review", "--decision", "REVIEW_APPROVED")
	return commit
}

// refusal cleans up, and returns the first refusal, if there is one.
func (p project) refusal() *schemas.Error {
	p.T.Helper()
	for _, outcome := range graph[api.GraphRecoveryResult](p, "cleanup").Outcomes {
		if outcome.Error != nil {
			return outcome.Error
		}
	}
	return nil
}

// kept requires cleanup to refuse in these words.
func (p project) kept(words ...string) {
	p.T.Helper()
	err := p.refusal()
	if err == nil {
		p.T.Fatalf("cleanup did not refuse with %q", words)
	}
	p.mentions("the refusal", err.Message, words...)
}

// clean requires cleanup to leave no worktree, and returns the last saved ref.
func (p project) clean() (savedRef string) {
	p.T.Helper()
	for _, outcome := range graph[api.GraphRecoveryResult](p, "cleanup").Outcomes {
		if outcome.Error != nil {
			p.T.Fatalf("cleanup: %+v", *outcome.Error)
		}
		savedRef = max(savedRef, outcome.SavedRef)
	}
	p.noWorktrees()
	return savedRef
}

func (p project) noWorktrees() {
	p.T.Helper()
	if list := p.Git("worktree", "list", "--porcelain"); strings.Contains(list, "/task-") {
		p.T.Errorf("worktrees are left:\n%s", list)
	}
	for _, made := range apptest.Recorded[schemas.WorktreeRequested](p.Repo) {
		if folder := filepath.Dir(made.Path); filepath.Base(folder) == id {
			left, _ := os.ReadDir(folder)
			p.is("folders left", left, "[]")
		}
	}
}

func (p project) nothingMade() {
	p.T.Helper()
	p.noWorktrees()
	p.is("branches left", p.Git("for-each-ref", "refs/heads/coordinate-agents/*/*", "refs/heads/coordinate-agents/*"), "")
}

// journey takes a graph from its start to approval and cleanup, with the user's
// checkout untouched, and returns the approved commit.
func (p project) journey(mode schemas.BaseMode, subtasks ...schemas.SubtaskSpec) string {
	p.T.Helper()
	defer p.untouched()()
	p.create(mode, subtasks...)
	p.advance()
	commit := p.approve()
	p.is("saved", p.clean(), "")
	return commit
}

// works takes a graph that needs a merge, and then a task in the checkout, to approval.
func (p project) works(mode schemas.BaseMode) {
	p.T.Helper()
	head := p.Git("rev-parse", "HEAD")
	commit := p.journey(mode, writes("a"), writes("b"), writes("c", "a", "b"))
	p.is("the graph's changes", p.changed(head, commit), "[a.txt b.txt c.txt]")
	p.task("echo t > t.txt")
	p.is("the task's changes", p.changed(head, "HEAD"), "[t.txt]")
}

// dispatch runs script as a task in the checkout, which then reports.
func (p project) dispatch(script string) api.Task {
	p.T.Helper()
	p.Do("task", "create", "A task", "--id", "task-here", "--implementer", "fake", "--spec", does("", script).Spec)
	p.Run("task", "dispatch", "task-here", "--session-wait-ms", "80000")
	return apptest.Get[api.TaskReviewResult](p.Repo, "task", "status", "task-here").Task
}

// task is dispatch, and then approval of the checkout's HEAD.
func (p project) task(script string) api.Task {
	p.T.Helper()
	task := p.dispatch(script)
	if task.Status != schemas.TaskStatusReviewing {
		p.T.Fatalf("the task is %s: %+v\nits report: %s", task.Status, task.LastError, p.noted("report"))
	}
	p.is("the task's commit", task.ImplementationCommit, p.Git("rev-parse", "--verify", "HEAD"))
	p.Do("task", "review", "task-here", "--decision", "REVIEW_APPROVED")
	return task
}

// changed lists the paths that differ between two commits.
func (p project) changed(from, to string) []string {
	p.T.Helper()
	out := p.Launch(p.Command("git", "diff-tree", "-r", "-z", "--name-only", from, to, "--")).Wait().Stdout
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// untouched returns a check that the checkout's files, index, HEAD and Git
// configuration are still the same bytes.
func (p project) untouched() (check func()) {
	p.T.Helper()
	gitDir := p.Git("rev-parse", "--absolute-git-dir")
	config := p.Path(p.Git("rev-parse", "--git-path", "config"))
	record := func() []string {
		facts := []string{p.Git("rev-parse", "--verify", "HEAD")}
		note := func(path string, entry fs.DirEntry, err error) error {
			if err != nil || (entry.IsDir() && slices.Contains([]string{".git", ".agent-bus"}, entry.Name())) {
				return filepath.SkipDir
			}
			data, _ := os.ReadFile(path)
			facts = append(facts, fmt.Sprintf("%q %.4x\n", path, sha256.Sum256(data)))
			return nil
		}
		for _, top := range []string{p.Root, config, filepath.Join(gitDir, "index"), filepath.Join(gitDir, "HEAD")} {
			p.Must(filepath.WalkDir(top, note))
		}
		return facts
	}
	before := record()
	return func() {
		p.T.Helper()
		p.is("the user's checkout", record(), before)
	}
}

// is compares a value, as it prints, with the text that is wanted.
func (p project) is(what string, got, want any) {
	p.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.T.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (p project) mentions(what, text string, words ...string) {
	p.T.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			p.T.Errorf("%s does not mention %q: %s", what, word, text)
		}
	}
}
