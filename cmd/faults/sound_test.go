//go:build unix

package faults_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// effect is an intent with the outcomes that close it. The table is kept apart
// from the projections, so that it does not share their mistakes.
type effect struct {
	intent   schemas.Payload
	outcomes []schemas.Payload
	subject  func(schemas.Event) string
}

func effects() []effect {
	work := func(e schemas.Event) string { return e.Work().String() }
	graph := func(e schemas.Event) string { return string(e.TaskID) }
	session := func(e schemas.Event) string { return string(e.SessionID) }
	pair := func(e schemas.Event) string { return string(e.WorkspaceID) }
	input := func(e schemas.Event) string {
		if settled, ok := e.Data.(schemas.SessionInputSettled); ok {
			return session(e) + " " + settled.ID
		}
		return session(e) + " " + e.Data.(schemas.SessionInputQueued).ID
	}
	type oneOf = []schemas.Payload
	return []effect{
		{schemas.WorktreeRequested{}, oneOf{schemas.WorktreeCreated{}, schemas.WorktreeAbandoned{}}, work},
		{schemas.WorktreeRemovalRequested{}, oneOf{schemas.WorktreeRemoved{}, schemas.WorktreeKept{}}, work},
		{schemas.SessionRequested{}, oneOf{schemas.SessionStarted{}, schemas.SessionEnded{}}, session},
		{schemas.SessionCloseRequested{}, oneOf{schemas.SessionEnded{}}, session},
		{schemas.SessionInputQueued{}, oneOf{schemas.SessionInputSettled{}}, input},
		{schemas.WorkDispatched{}, oneOf{schemas.ImplementationDone{}, schemas.WorkFailed{}, schemas.WorkStopped{}, schemas.WorkWithdrawn{}, schemas.DutyDone{}}, work},
		{schemas.CommitRequested{}, oneOf{schemas.ImplementationDone{}, schemas.CommitRefused{}, schemas.WorkFailed{}, schemas.WorkStopped{}}, work},
		{schemas.IntegrationStarted{}, oneOf{schemas.IntegrationSucceeded{}, schemas.IntegrationFailed{}}, graph},
		{schemas.RunStarted{}, oneOf{schemas.RunEnded{}}, graph},
		{schemas.WorktreeSetupStarted{}, oneOf{schemas.WorktreeSetupEnded{}, schemas.WorktreeAbandoned{}}, work},
		{schemas.ChecksRequested{}, oneOf{schemas.ChecksEnded{}}, work},
		{schemas.ChecksStarted{}, oneOf{schemas.ChecksEnded{}}, work},
		{schemas.ReleaseLandingStarted{}, oneOf{schemas.ReleaseLanded{}, schemas.ReleaseLandingFailed{}}, graph},
		{schemas.WorkspaceOpened{}, oneOf{schemas.WorkspaceReady{}, schemas.WorkspaceFailed{}, schemas.WorkspaceClosed{}}, pair},
	}
}

func (f effect) endsWith(eventType string) bool {
	return slices.ContainsFunc(f.outcomes, func(p schemas.Payload) bool { return schemas.TypeOf(p) == eventType })
}

// openIntents names the intents that no outcome follows. A daemon that takes
// over an effect may state its intent again.
func openIntents(events []schemas.Event) (open []string) {
	for _, f := range effects() {
		pending := map[string]bool{}
		for _, e := range events {
			if e.Type == schemas.TypeOf(f.intent) {
				pending[f.subject(e)] = true
			} else if f.endsWith(e.Type) {
				delete(pending, f.subject(e))
			}
		}
		for subject := range pending {
			open = append(open, schemas.TypeOf(f.intent)+" "+subject)
		}
	}
	return open
}

// history reads the whole journal, page by page.
func history(r *apptest.Repo) (events []schemas.Event) {
	r.T.Helper()
	const pageSize = 1000
	for {
		page := apptest.Get[api.JournalTailResult](r, "journal", "tail", "--after", fmt.Sprint(len(events)), "--limit", fmt.Sprint(pageSize)).Events
		events = append(events, page...)
		if len(page) < pageSize {
			return events
		}
	}
}

// requireSound checks what must hold after any fault, once no agent is at work.
// That no process is orphaned is checked when the test ends.
func requireSound(r *apptest.Repo) (events []schemas.Event) {
	r.T.Helper()
	if !apptest.Eventually(func() bool { events = history(r); return openIntents(events) == nil }) {
		r.T.Errorf("intents stay open: %q", openIntents(events))
	}
	for i, e := range events {
		if e.Sequence != uint64(i+1) {
			r.T.Fatalf("event %d has the sequence %d", i+1, e.Sequence)
		}
	}
	launches := slices.Sorted(slices.Values(r.Launches()))
	if len(slices.Compact(slices.Clone(launches))) != len(launches) {
		r.T.Errorf("a round was begun twice: %q", launches)
	}
	requireNoOrphansInGit(r, events)
	r.Do("journal", "verify")
	if !apptest.Get[api.JournalReplayResult](r, "journal", "replay").MatchesLive {
		r.T.Error("the replay differs from the live state")
	}
	if r.T.Failed() {
		logEvents(r, events)
	}
	return events
}

func logEvents(r *apptest.Repo, events []schemas.Event) {
	var lines strings.Builder
	for _, e := range events[max(0, len(events)-150):] {
		data, _ := schemas.Marshal(e.Data)
		fmt.Fprintf(&lines, "\n%d %s %s %.16s (%s) %.240s", e.Sequence, e.Type, e.Work(), e.SessionID, e.Command, data)
	}
	r.T.Log(&lines)
}

// requireNoOrphansInGit compares worktrees, their entries and branches with the journal.
func requireNoOrphansInGit(r *apptest.Repo, events []schemas.Event) {
	r.T.Helper()
	requested := map[schemas.WorkID]schemas.WorktreeRequested{}
	paths, branches := map[string]bool{}, map[string]bool{"main": true}
	for _, e := range events {
		switch data := e.Data.(type) {
		case schemas.WorktreeRequested:
			requested[e.Work()] = data
		case schemas.WorktreeCreated:
			paths[requested[e.Work()].Path], branches[requested[e.Work()].Branch] = true, true
		case schemas.WorktreeRemoved:
			delete(paths, requested[e.Work()].Path)
		}
	}
	requireEqual(r, "branches", strings.Fields(r.Git("branch", "--format=%(refname:short)")), slices.Sorted(maps.Keys(branches)))
	var linked []string
	for _, entry := range glob(r, ".git/worktrees/*") {
		link, _ := os.ReadFile(filepath.Join(entry, "gitdir"))
		linked = append(linked, filepath.Dir(string(link)))
	}
	slices.Sort(linked)
	requireEqual(r, "worktree entries", linked, slices.Sorted(maps.Keys(paths)))
	for _, path := range glob(r, r.Worktree("*", "*")) {
		if !paths[path] && !paths[filepath.Dir(path)] {
			r.T.Errorf("%s is no worktree that the journal knows", path)
		}
	}
	for path := range paths {
		if !strings.HasPrefix(path, r.Worktree()) {
			r.T.Errorf("the worktree %s is not where orphans are looked for", path)
		}
		if !r.Exists(filepath.Join(path, "README.md")) {
			r.T.Errorf("the worktree %s lacks its files", path)
		}
	}
	for _, pattern := range []string{".git/*.lock", ".git/worktrees/*/*.lock", ".git/worktrees/*/locked", ".git/refs/heads/*/*/*.lock"} {
		requireEqual(r, "Git's locks", glob(r, pattern), nil)
	}
}

func glob(r *apptest.Repo, pattern string) []string {
	paths, err := filepath.Glob(r.Path(pattern))
	r.Must(err)
	return paths
}

func requireEqual[T any](r *apptest.Repo, what string, got, want T) {
	r.T.Helper()
	if !reflect.DeepEqual(got, want) {
		r.T.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// requireKept requires that the journal still begins with the acknowledged events.
func requireKept(r *apptest.Repo, acknowledged []schemas.Event) {
	r.T.Helper()
	now := history(r)
	if len(now) < len(acknowledged) || !reflect.DeepEqual(now[:len(acknowledged)], acknowledged) {
		r.T.Fatalf("the journal's %d events do not begin with the %d that were acknowledged", len(now), len(acknowledged))
	}
}

func countOf[T schemas.Payload](events []schemas.Event) (count int) {
	for _, e := range events {
		if _, ok := e.Data.(T); ok {
			count++
		}
	}
	return count
}

func graphOf(r *apptest.Repo) api.GraphStatusResult {
	r.T.Helper()
	return apptest.Get[api.GraphStatusResult](r, "graph", "status", "task-graph")
}

// finishGraph brings a graph to review as a person would, with at most one recovery.
func finishGraph(r *apptest.Repo, id schemas.TaskID) api.Graph {
	r.T.Helper()
	if envelope, result := apptest.Decode[api.RunResult](r, r.Run("run", string(id), "--json")); envelope.OK {
		return result.Graph
	}
	r.Do("graph", "recover", string(id))
	r.Do("graph", "resume", string(id))
	envelope, result := apptest.Decode[api.RunResult](r, r.Run("run", string(id), "--json"))
	if !envelope.OK {
		logEvents(r, history(r))
		r.T.Fatalf("%s does not finish after recovery: %+v", id, *envelope.Error)
	}
	return result.Graph
}

// requireIntegrated requires the last round's file of each apptest.Writes, and no other.
func requireIntegrated(r *apptest.Repo, graph api.Graph) {
	r.T.Helper()
	var want []string
	for _, subtask := range graph.Subtasks {
		want = append(want, fmt.Sprintf("+%s %d", subtask.ID, subtask.Round))
	}
	patch := strings.Split(r.Git("diff", string(graph.BaseCommit), string(graph.Integration.AggregateCommit)), "\n")
	added := slices.DeleteFunc(patch, func(line string) bool { return !strings.HasPrefix(line, "+") || strings.HasPrefix(line, "+++") })
	requireEqual(r, "the integrated work", added, want)
	requireEqual(r, "the integration's branch", r.Git("rev-parse", graph.Integration.Branch), string(graph.Integration.AggregateCommit))
	requireEqual(r, "the user's checkout", r.Git("status", "--porcelain"), "")
}
