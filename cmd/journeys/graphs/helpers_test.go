//go:build unix

package graphs_test

import (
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

type specs = []schemas.SubtaskSpec

// project is a repository, with shorthand for the commands on its graph.
type project struct{ *apptest.Repo }

// begin makes the test parallel, and gives it a repository.
func begin(t *testing.T) project {
	t.Helper()
	t.Parallel()
	return project{apptest.New(t)}
}

// inBothModes runs a test once in each base mode.
func inBothModes(t *testing.T, test func(*testing.T, project, schemas.BaseMode)) {
	t.Parallel()
	for _, mode := range schemas.BaseGraph.Values() {
		t.Run(string(mode), func(t *testing.T) { test(t, begin(t), mode) })
	}
}

// sets is a subtask that gives a file one line, reports and exits.
func sets(name schemas.SubtaskID, file, line string, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return sub(name, fmt.Sprintf("echo %s > %s; report; exit", line, file), dependsOn...)
}

// gated is writes, held at a gate of the subtask's name.
func gated(name schemas.SubtaskID, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return sub(name, fmt.Sprintf("gate %s; echo %[1]s $ROUND > %[1]s.txt; report; exit", name), dependsOn...)
}

// stays is writes, by an agent that then waits for its next assignment.
func stays(name schemas.SubtaskID, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return sub(name, fmt.Sprintf("echo %s $ROUND > %[1]s.txt; report", name), dependsOn...)
}

// failsOnce is writes, by an agent that crashes in round 1.
func failsOnce(name schemas.SubtaskID) schemas.SubtaskSpec {
	return sub(name, fmt.Sprintf("[ $ROUND = 1 ] && exit 3; echo %s $ROUND > %[1]s.txt; report; exit", name))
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

// finish creates a graph and has every subtask succeed. It integrates nothing.
func (p project) finish(mode schemas.BaseMode, subtasks ...schemas.SubtaskSpec) {
	p.T.Helper()
	p.create(mode, subtasks...)
	p.advance(schemas.StopCompleted)
}

func graphCommand[T any](p project, verb string, args ...string) T {
	p.T.Helper()
	return apptest.Get[T](p.Repo, append([]string{"graph", verb, id}, args...)...)
}

// fails requires an error with that code, and returns it as plain data.
func (p project) fails(code schemas.Code, args ...string) schemas.Error {
	p.T.Helper()
	return *p.Fails(code, args...)
}

func (p project) refuses(code schemas.Code, verb string, args ...string) schemas.Error {
	p.T.Helper()
	return p.fails(code, append([]string{"graph", verb, id}, args...)...)
}

func (p project) status(args ...string) api.GraphStatusResult {
	p.T.Helper()
	return graphCommand[api.GraphStatusResult](p, "status", args...)
}

func (p project) plan() api.Plan {
	p.T.Helper()
	return graphCommand[api.GraphPlanResult](p, "plan").Plan
}

func (p project) wave(args ...string) api.GraphRunResult {
	p.T.Helper()
	return graphCommand[api.GraphRunResult](p, "run", args...)
}

func (p project) dispatch(args ...string) api.Subtask {
	p.T.Helper()
	return graphCommand[api.GraphDispatchResult](p, "dispatch", args...).Subtask
}

// start dispatches a subtask, and does not watch it.
func (p project) start(name string) {
	p.T.Helper()
	p.dispatch(name, "--session-wait-ms", "0")
}

func (p project) wait() api.Graph {
	p.T.Helper()
	return graphCommand[api.GraphResult](p, "wait").Graph
}

// advance requires the stop code. Without flags it allows the most waves.
func (p project) advance(code schemas.StopCode, args ...string) api.GraphAdvanceResult {
	p.T.Helper()
	if args == nil {
		args = []string{"--max-waves", "32"}
	}
	result := graphCommand[api.GraphAdvanceResult](p, "advance", args...)
	if result.Stop.Code != code || result.Stop.Reason == "" {
		p.T.Fatalf("advance: want %s with a reason, got %+v; %v", code, result.Stop, result.Frontier.Reasons)
	}
	return result
}

func (p project) integrate(args ...string) api.IntegrationRecord {
	p.T.Helper()
	return graphCommand[api.GraphIntegrateResult](p, "integrate", args...).Integration
}

func (p project) review(decision schemas.Decision, args ...string) api.GraphReviewResult {
	p.T.Helper()
	return graphCommand[api.GraphReviewResult](p, "review", append([]string{"--decision", string(decision)}, args...)...)
}

func (p project) amend(args ...string) api.Graph {
	p.T.Helper()
	return graphCommand[api.GraphResult](p, "amend", args...).Graph
}

// mend runs recover, resume, stop or cleanup.
func (p project) mend(verb string, args ...string) api.GraphRecoveryResult {
	p.T.Helper()
	return graphCommand[api.GraphRecoveryResult](p, verb, args...)
}

// run requires "run" to end with the stop code, and with the exit code that goes with it.
func (p project) run(code schemas.StopCode, args ...string) api.Graph {
	p.T.Helper()
	return p.ended(p.startRun(args...), code)
}

func (p project) startRun(args ...string) *apptest.Process {
	return p.Start(append([]string{"run", "--json"}, args...)...)
}

func (p project) ended(run *apptest.Process, code schemas.StopCode) api.Graph {
	p.T.Helper()
	result, exit := run.Wait(), 1
	if code == schemas.StopReadyForReview || code == schemas.StopApproved {
		exit = 0
	}
	envelope, value := apptest.Decode[api.RunResult](p.Repo, result)
	if value.Stop.Code != code || result.Code != exit {
		p.T.Fatalf("run: want %s and exit %d, got %+v and exit %d: %v %v", code, exit, value.Stop, result.Code, envelope.Error, value.Graph.Frontier.Reasons)
	}
	return value.Graph
}

func (p project) subtask(graph api.Graph, name schemas.SubtaskID) api.Subtask {
	p.T.Helper()
	i := slices.IndexFunc(graph.Subtasks, func(s api.Subtask) bool { return s.ID == name })
	if i < 0 {
		p.T.Fatalf("no subtask %s in %s", name, states(graph))
	}
	return graph.Subtasks[i]
}

func (p project) outcome(result api.GraphRecoveryResult, name schemas.SubtaskID) api.RecoveryOutcome {
	p.T.Helper()
	i := slices.IndexFunc(result.Outcomes, func(o api.RecoveryOutcome) bool { return o.SubtaskID == name })
	if i < 0 {
		p.T.Fatalf("no outcome for %s in %+v", name, result.Outcomes)
	}
	return result.Outcomes[i]
}

func (p project) session(session schemas.SessionID) api.Session {
	p.T.Helper()
	return apptest.Get[struct {
		Session api.Session `json:"session"`
	}](p.Repo, "session", "status", string(session)).Session
}

func (p project) awaitDone(name schemas.SubtaskID) {
	p.T.Helper()
	p.Await(func(e schemas.Event) bool { return e.Type == "IMPLEMENTATION_DONE" && e.SubtaskID == name })
}

// states is the graph's state and each subtask's, such as "RUNNING a:READY".
func states(graph api.Graph) string {
	text := string(graph.State)
	for _, subtask := range graph.Subtasks {
		text += fmt.Sprintf(" %s:%s", subtask.ID, subtask.State)
	}
	return text
}

// launched lists the assignments that agents have begun, sorted, such as "a1 a2 b1".
func (p project) launched() string {
	var list []string
	for _, line := range p.Launches() {
		list = append(list, strings.Join(strings.Fields(line)[1:], ""))
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

func (p project) worktree(name schemas.SubtaskID) string { return p.Worktree(id, string(name)) }

func branch(name schemas.SubtaskID) string { return "coordinate-agents/" + id + "/" + string(name) }

// at is Git, and files, in one of the graph's worktrees.
func (p project) at(name schemas.SubtaskID) *apptest.Repo { return p.In(p.worktree(name)) }

func (p project) show(commit schemas.Commit, file string) string {
	p.T.Helper()
	return p.Git("show", string(commit)+":"+file)
}

func (p project) files(commit schemas.Commit) string {
	p.T.Helper()
	return strings.Join(strings.Fields(p.Git("ls-tree", "-r", "--name-only", string(commit))), " ")
}

// is compares a value, as it prints, with the text that is wanted.
func (p project) is(what string, got, want any) {
	p.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		p.T.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (p project) mentions(what string, text any, words ...string) {
	p.T.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(text), word) {
			p.T.Errorf("%s does not mention %q: %v", what, word, text)
		}
	}
}

// changesNothing requires that act moves no ref and appends no event, apart
// from what the daemon observes of sessions by itself.
func (p project) changesNothing(act func()) {
	p.T.Helper()
	record := func() (text string) {
		for _, e := range p.Events() {
			if e.Actor.Door != schemas.DoorDaemon || !strings.HasPrefix(e.Type, "SESSION_") {
				text += e.Type + " "
			}
		}
		return text + p.Git("for-each-ref")
	}
	before := record()
	act()
	p.is("events and refs", record(), before)
}

// repeatIsIdle requires that a recovery command finds nothing to do.
func (p project) repeatIsIdle(verb string, args ...string) {
	p.T.Helper()
	p.changesNothing(func() {
		for _, outcome := range p.mend(verb, args...).Outcomes {
			if outcome.Changed {
				p.T.Errorf("%s again: %+v", verb, outcome)
			}
		}
	})
}

func (p project) replayMatches() {
	p.T.Helper()
	p.is("replay matches live", apptest.Get[api.JournalReplayResult](p.Repo, "journal", "replay").MatchesLive, true)
}

// contents prints every name, mode and byte under dir, less the named folders.
func (p project) contents(dir string, skip ...string) string {
	p.T.Helper()
	var text strings.Builder
	p.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(skip, entry.Name()) {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var data []byte
		if info.Mode().IsRegular() {
			data, err = os.ReadFile(path)
		}
		fmt.Fprintf(&text, "%s %s %q\n", path, info.Mode(), data)
		return err
	}))
	return text.String()
}

// dirtyCheckout gives the user staged, unstaged and untracked changes. It
// returns a check that they, the index and HEAD are still the same bytes.
func (p project) dirtyCheckout() (check func()) {
	p.Write("README.md", "staged\n")
	p.Write("new.txt", "staged and new\n")
	p.Git("add", "README.md", "new.txt")
	p.Write("README.md", "unstaged\n")
	p.Write("a.txt", "untracked, and named like an agent's file\n")
	record := func() string {
		return fmt.Sprintf("%s%q", p.contents(p.Root, ".git", ".agent-bus"),
			[]string{p.Read(".git/index"), p.Git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), p.Git("reflog"), p.Git("stash", "list")})
	}
	before := record()
	return func() {
		p.T.Helper()
		p.is("the user's checkout", record(), before)
	}
}
