//go:build unix

package views_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// atRest waits until no event is still to come.
func atRest(r *apptest.Repo) {
	r.T.Helper()
	if !apptest.Eventually(func() bool {
		return apptest.Get[api.RepositoryResult](r, "repository").Repository.LiveSessions == 0
	}) {
		r.T.Fatal("the sessions do not end")
	}
}

func TestEveryViewOfThePastIsWhatWasSeenThen(t *testing.T) {
	r := begin(t)
	r.Do("task", "create", "Work", "--id", task, "--implementer", "fake", "--worktree", "--spec", "RUN: echo $ROUND >> rounds; report; exit")
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graph, apptest.Writes("a"), apptest.Writes("b", "a"))))
	views := []string{
		"status", "attention", "task list", "task inspect " + task, "task diff " + task, "report " + task, "graph list", "graph inspect " + graph, "graph plan " + graph,
		"graph diff " + graph, "graph diff " + graph + " a", "report " + graph, "session list", "bus status", "bus list", "bus list desk", "workspace list",
		"journal tail --limit 7", "journal tail --limit 2 --type WORK_DISPATCHED", "journal tail --task " + task, "journal tail --after 3",
	}
	look := func(flags ...string) (seen []string) {
		for _, view := range views {
			seen = append(seen, r.Run(slices.Concat(strings.Fields(view), flags, []string{"--json"})...).Stdout)
		}
		return seen
	}
	past := map[string][]string{}
	for _, steps := range [][]string{
		{"task dispatch " + task + " --session-wait-ms 90000", "agent add desk --bus-only", "bus send --from fake --to desk --type QUESTION --subject Why --body Because"},
		{"run " + graph, "bus wait desk", "task review " + task + " --decision CHANGES_REQUESTED --feedback More"},
		{"task dispatch " + task + " --session-wait-ms 90000", "bus clean --confirm DELETE_AGENT_BUS", "graph review " + graph + " --decision REVIEW_APPROVED", "graph cleanup " + graph},
	} {
		atRest(r)
		past[sequence(r)] = look()
		for _, step := range steps {
			r.Do(strings.Fields(step)...)
		}
	}
	atRest(r)
	// A view of the present would record this edit.
	config := r.Path(".agent-bus/config.json")
	r.Write(config, r.Read(config)+"\n")
	end := sequence(r)
	for at, seen := range past {
		for i, now := range look("--at", at) {
			apptest.Same(t, views[i]+" --at "+at, now, seen[i])
		}
		settings := apptest.Get[api.AgentSettingsResult](r, "agent", "settings", "--at", at)
		hasDesk := slices.ContainsFunc(settings.Agents, func(a api.AgentSettings) bool { return a.ID == "desk" })
		apptest.Same(t, "desk among the agents at "+at, hasDesk, strings.Contains(seen[0], "desk"))
	}
	apptest.Same(t, "the journal's end after looking", sequence(r), end)
	for _, view := range views {
		_ = r.Fails(schemas.CodeInvalidArgument, append(strings.Fields(view), "--at", "100000")...)
	}
}

func TestThePastIsTheSameInAnyOrder(t *testing.T) {
	r := begin(t)
	var subtasks []schemas.SubtaskSpec
	for n := range 100 {
		subtasks = append(subtasks, apptest.Writes(schemas.SubtaskID(fmt.Sprint("s", n))))
	}
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graph, subtasks...)))
	first := len(r.Events())
	for _, verb := range slices.Repeat([]string{"stop", "resume"}, 3) {
		r.Do("graph", verb, graph)
	}
	// Most of these lie amid the events of one decision.
	stopped, count := map[int]int{}, 0
	var moments []int
	for i, e := range r.Events() {
		count += map[string]int{"WORK_STOPPED": 1, "WORK_RESUMED": -1}[e.Type]
		if at := i + 1; at >= first && (at%128 < 2 || at%37 == 0) {
			stopped[at], moments = count, append(moments, at)
		}
	}
	apptest.Same(t, "there are waypoints", len(moments) > 20, true)
	slices.Reverse(moments)
	shuffled := slices.Clone(moments)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for _, at := range append(moments, shuffled...) {
		frontier := apptest.Get[api.GraphStatusResult](r, "graph", "status", graph, "--at", fmt.Sprint(at)).Frontier
		apptest.Same(t, fmt.Sprint("stopped subtasks at ", at), len(frontier.Stopped), stopped[at])
	}
}

func TestATerminalIsShownAsItWas(t *testing.T) {
	r := begin(t)
	gate := r.Gate("repaint")
	r.Write(filepath.Join(r.Bin, "painter"), "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho first\nread -r _ < \"$SCRATCH/gate-repaint\"\nprintf '\\033[H\\033[2Jsecond\\n'\nread -r _\n")
	r.Do("agent", "add", "painter", "--command", "painter")
	before := sequence(r)
	id := string(apptest.Get[api.SessionOpenResult](r, "session", "open", "painter").Session.ID)
	read := func(flags ...string) api.SessionReadResult {
		return apptest.Get[api.SessionReadResult](r, append([]string{"session", "read", id}, flags...)...)
	}
	shows := func(text string) (at string) {
		if !apptest.Eventually(func() bool {
			return read("--screen").Output.Output == text && strings.Contains(read().Output.Output, text)
		}) {
			t.Fatalf("the screen never shows %q", text)
		}
		r.Do("task", "create", "An event")
		return sequence(r)
	}
	first := shows("first")
	gate.Open()
	second := shows("second")
	r.Do("session", "close", id)

	requested := fmt.Sprint(r.Await(apptest.Is[schemas.SessionRequested]).Sequence)
	for at, want := range map[string]string{requested: "", first: "first", second: "second"} {
		then := read("--screen", "--at", at)
		same(r, "the screen at "+at, []any{then.Output.Output, then.State.Live()}, "["+want+" true]")
	}
	for _, page := range []api.SessionReadResult{read("--at", first), read("--at", first, "--cursor", "0")} {
		same(r, "the log then", []any{page.Output.Output, page.More}, "[first\r\n false]")
	}
	same(r, "the log at the end", read("--at", sequence(r)).Output.Output, read().Output.Output)
	_ = r.Fails(schemas.CodeSessionNotFound, "session", "read", id, "--at", before)
}
