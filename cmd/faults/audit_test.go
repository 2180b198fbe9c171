//go:build unix

package faults_test

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// withGraph returns a repository at rest, with tasks and a finished graph.
func withGraph(t *testing.T) (*apptest.Repo, []schemas.Event) {
	r := withHistory(t)
	r.Do("run", "--input", graphFile(r, schemas.BaseGraph, apptest.Writes("a"), apptest.Writes("b")))
	r.Do("graph", "cleanup", "task-graph")
	r.Do(newTask("last")...)
	return r, history(r)
}

func tail(r *apptest.Repo, flags ...string) api.JournalTailResult {
	r.T.Helper()
	return apptest.Get[api.JournalTailResult](r, append([]string{"journal", "tail"}, flags...)...)
}

func replay(r *apptest.Repo, flags ...string) api.JournalReplayResult {
	r.T.Helper()
	return apptest.Get[api.JournalReplayResult](r, append([]string{"journal", "replay"}, flags...)...)
}

func TestTailFiltersAndPages(t *testing.T) {
	t.Parallel()
	r, all := withGraph(t)
	session := graphOf(r).Graph.Subtasks[0].SessionID
	for flags, matches := range map[string]func(schemas.Event) bool{
		"":                             func(schemas.Event) bool { return true },
		"--task task-graph":            func(e schemas.Event) bool { return e.TaskID == "task-graph" },
		"--session " + string(session): func(e schemas.Event) bool { return e.SessionID == session },
		"--type task_created":          func(e schemas.Event) bool { return e.Type == "TASK_CREATED" },
		"--task task-graph --type WORKTREE_REMOVED": func(e schemas.Event) bool { return e.Type == "WORKTREE_REMOVED" },
	} {
		filter := strings.Fields(flags)
		want := slices.DeleteFunc(slices.Clone(all), func(e schemas.Event) bool { return !matches(e) })
		requireEqual(r, "the latest two of "+flags, tail(r, append(filter, "--limit", "2")...).Events, want[len(want)-2:])
		var paged []schemas.Event
		limit := fmt.Sprint(len(want)/4 + 1)
		for cursor := uint64(0); cursor < uint64(len(all)); {
			page := tail(r, append(filter, "--after", fmt.Sprint(cursor), "--limit", limit)...)
			paged, cursor = append(paged, page.Events...), page.Sequence
		}
		requireEqual(r, "the pages of "+flags, paged, want)
	}
	requireEqual(r, "events after the last", len(tail(r, "--after", fmt.Sprint(len(all))).Events), 0)
	_ = r.Fails(schemas.CodeInvalidArgument, "journal", "tail", "--type", "TASK_CRAETED")
	requireEqual(r, "the journal after queries", history(r), all)
}

func TestFollowAcrossRestarts(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	cmd := r.Command("coordinate-agents", "journal", "tail", "--after", "1", "--follow", "--json")
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	r.Launch(cmd)
	defer time.AfterFunc(apptest.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	lines := bufio.NewScanner(stdout)

	var followed []schemas.Event
	for _, interrupt := range []func(*apptest.Repo){func(*apptest.Repo) {}, (*apptest.Repo).KillDaemon, stopDaemon, (*apptest.Repo).KillDaemon} {
		interrupt(r)
		r.Do(newTask("more")...)
		want := history(r)[1:]
		for len(followed) < len(want) && lines.Scan() {
			var event schemas.Event
			r.Must(schemas.Unmarshal(lines.Bytes(), &event))
			followed = append(followed, event)
		}
		requireEqual(r, "the followed events", followed, want)
	}
}

func export(r *apptest.Repo) api.JournalResult {
	r.T.Helper()
	return apptest.Get[api.JournalResult](r, "journal", "export", "--output", filepath.Join(r.Scratch, "export.jsonl"))
}

func clone(r *apptest.Repo) *apptest.Repo {
	dir := filepath.Join(r.Scratch, "clone")
	r.Git("clone", "--quiet", ".", dir)
	return r.In(dir)
}

func TestExportAndImport(t *testing.T) {
	t.Parallel()
	r, all := withGraph(t)
	exported := export(r)
	requireEqual(r, "the export's end", exported.Sequence, uint64(len(all)))
	requireEqual(r, "the journal's head", apptest.Get[api.JournalResult](r, "journal", "verify").HeadHash, exported.HeadHash)
	requireEqual(r, "verified outside a repository", apptest.Get[api.JournalResult](r.In(r.Home), "journal", "verify", "--input", exported.Path), exported)

	fresh := clone(r)
	requireEqual(r, "the import", apptest.Get[api.JournalResult](fresh, "journal", "import", "--input", exported.Path), exported)
	requireEqual(r, "the imported state", replay(fresh), replay(r))
	requireEqual(r, "the imported events", history(fresh), all)

	for _, occupied := range []*apptest.Repo{r, fresh} {
		_ = occupied.Fails(schemas.CodeJournalNotEmpty, "journal", "import", "--input", exported.Path)
		occupied.Do(newTask("goes on")...)
		requireKept(occupied, all)
		occupied.Do("journal", "verify")
	}
}

func TestEditedExportFailsAtItsSequence(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	fresh, outside := clone(r), r.In(r.Home)
	// The header is line 0, so event n is line n.
	lines := slices.Collect(strings.Lines(r.Read(export(r).Path)))
	n, last := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "landmark") }), len(lines)-1
	for name, c := range map[string]struct {
		lines []string
		at    int
	}{
		"changed":  {slices.Concat(lines[:n], []string{strings.Replace(lines[n], "landmark", "Landmark", 1)}, lines[n+1:]), n},
		"removed":  {slices.Concat(lines[:n], lines[n+1:]), n},
		"swapped":  {slices.Concat(lines[:n], []string{lines[n+1], lines[n]}, lines[n+2:]), n},
		"repeated": {slices.Concat(lines[:n+1], lines[n:]), n + 1},
		"cut":      {lines[:last], last},
		"torn":     {slices.Concat(lines[:last], []string{lines[last][:50]}), last},
	} {
		path := r.Write(filepath.Join(r.Scratch, name+".jsonl"), strings.Join(c.lines, ""))
		requireEqual(r, "verify, "+name, outside.Fails(schemas.CodeJournalDamaged, "journal", "verify", "--input", path).Sequence, uint64(c.at))
		requireEqual(r, "import, "+name, fresh.Fails(schemas.CodeJournalDamaged, "journal", "import", "--input", path).Sequence, uint64(c.at))
	}
	requireEqual(r, "events after refused imports", len(history(fresh)), 0)
}

func TestPastViewsAreAsTheyWere(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	createTask(r, "true")
	r.Do("graph", "create", "--input", graphFile(r, schemas.BaseGraph, apptest.Writes("a")))
	look := func(flags ...string) (views []string) {
		for _, view := range []string{"task status task-one", "task inspect task-one", "task list", "graph status task-graph", "graph inspect task-graph", "graph list"} {
			result := r.Run(slices.Concat(strings.Fields(view), flags, []string{"--json"})...)
			requireEqual(r, "the exit code of "+view, result.Code, 0)
			views = append(views, result.Stdout)
		}
		return views
	}
	past := map[api.JournalReplayResult][]string{}
	for _, step := range []string{"task stop task-one", "run task-graph", "graph review task-graph --decision REVIEW_APPROVED"} {
		if !apptest.Eventually(func() bool {
			return openIntents(history(r)) == nil && len(apptest.Get[api.StatusResult](r, "status").Sessions) == 0
		}) {
			t.Fatal("the repository does not come to rest")
		}
		past[replay(r)] = look()
		r.Do(strings.Fields(step)...)
	}
	r.KillDaemon()
	for then, views := range past {
		at := fmt.Sprint(then.Sequence)
		requireEqual(r, "the state at "+at, replay(r, "--to", at).StateHash, then.StateHash)
		requireEqual(r, "the views at "+at, look("--at", at), views)
	}
	_ = r.Fails(schemas.CodeInvalidArgument, "journal", "replay", "--to", "100000")
	_ = r.Fails(schemas.CodeTaskNotFound, "graph", "status", "task-graph", "--at", "1")
}
