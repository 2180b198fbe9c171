//go:build unix

package graphs_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// follow runs a suggested command as it is written, and returns the graph afterwards.
func (p project) follow(next schemas.Optional) api.Graph {
	p.T.Helper()
	words := strings.Fields(string(next))
	if len(words) == 0 || words[0] != "coordinate-agents" {
		p.T.Fatalf("next is %q", next)
	}
	// A run may rest short of review, and has moved the graph on all the same.
	if envelope, result := apptest.Decode[api.RunResult](p.Repo, p.Run(append(words[1:], "--json")...)); result.Graph.ID == "" {
		p.T.Fatalf("%s: %v", next, envelope.Error)
	}
	return p.status().Graph
}

func TestNextLeadsFromEveryStateToApproval(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(project){
		"created":       func(project) {},
		"failed":        func(p project) { p.wave() },
		"stopped":       func(p project) { p.mend("stop") },
		"one stopped":   func(p project) { p.mend("stop", "a") },
		"one resumed":   func(p project) { p.mend("stop"); p.mend("resume", "b") },
		"running":       func(p project) { p.start("c") },
		"cleaned up":    func(p project) { p.wave(); p.mend("cleanup") },
		"stopped late":  func(p project) { p.toReview(); p.mend("stop") },
		"rejected":      func(p project) { p.toReview(); p.review(schemas.ChangesRequested, "--feedback", "Again.") },
		"amended later": func(p project) { p.toReview(); p.amend("c", "--drop") },
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			p.create(schemas.BaseDependencies, failsOnce("a"), writes("b", "a"), writes("c"))
			arrange(p)
			graph := p.status().Graph
			for steps := 0; graph.State != schemas.GraphApproved; steps++ {
				before := graph
				graph = p.follow(graph.Next)
				if steps > 10 || (states(graph) == states(before) && graph.Next == before.Next) {
					t.Fatalf("%q leaves %s", before.Next, states(graph))
				}
			}
			p.replayMatches()
		})
	}
}

func (p project) toReview() {
	p.T.Helper()
	p.run(schemas.StopSubtaskFailed, id)
	p.mend("resume")
	p.run(schemas.StopReadyForReview, id)
}

func TestEachSubtasksNextIsAccepted(t *testing.T) {
	p := begin(t)
	p.create("", failsOnce("a"), writes("b", "a"))
	p.is("from FAILED", states(p.follow(p.wave().Graph.Subtasks[0].Next)), "RUNNING a:READY b:WAITING")
	p.is("from STOPPED", states(p.follow(p.mend("stop", "b").Graph.Subtasks[1].Next)), "RUNNING a:READY b:WAITING")
	p.is("from BLOCKED", states(p.follow(p.mend("stop", "a").Graph.Subtasks[1].Next)), "RUNNING a:READY b:WAITING")
	p.is("from READY", states(p.follow(p.status().Graph.Subtasks[0].Next)), "RUNNING a:SUCCEEDED b:READY")
}
