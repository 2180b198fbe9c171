package account

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

// story is a journal of one graph.
type story struct {
	t      *testing.T
	state  *projections.State
	events []schemas.Event
}

func newStory(t *testing.T, subtasks int, text string) *story {
	s := &story{t: t, state: projections.New()}
	spec := schemas.GraphSpec{ParentTask: schemas.ParentTask{ID: "task-story", Title: text, Spec: text + "!"}, MaxConcurrency: 1}
	for i := range subtasks {
		spec.Subtasks = append(spec.Subtasks, schemas.SubtaskSpec{ID: subtask(i), Implementer: "one", Spec: text})
	}
	s.add("", "", schemas.TaskGraphCreated{Graph: spec, BaseCommit: "abc", Checkout: "/code/shop"})
	return s
}

func subtask(i int) schemas.SubtaskID { return schemas.SubtaskID(fmt.Sprintf("part-%03d", i)) }

func (s *story) add(id schemas.SubtaskID, agent schemas.AgentID, payloads ...schemas.Payload) {
	for _, data := range payloads {
		e := schemas.Event{Data: data, EventHeader: schemas.EventHeader{
			Sequence: s.state.Sequence + 1, Timestamp: "2026-01-02T03:04:05.000Z", Type: schemas.TypeOf(data), TaskID: "task-story", SubtaskID: id, AgentID: agent,
		}}
		if err := s.state.Apply(e); err != nil {
			s.t.Fatal(err)
		}
		s.events = append(s.events, e)
	}
}

func (s *story) failChecks(id schemas.SubtaskID, round int, text string) {
	s.add(id, "one",
		schemas.WorkDispatched{Round: round, Agent: schemas.AgentRef{ID: "one"}}, schemas.WorkReminded{Round: round},
		schemas.ImplementationDone{Round: round, Commit: "def", Summary: text, Checks: []string{"test"}}, schemas.ChecksStarted{},
		schemas.CheckFinished{Commit: "def", CheckResult: schemas.CheckResult{Name: "test", Command: []string{text}, ExitCode: new(1), Output: text}},
		schemas.ChecksEnded{State: schemas.ChecksFailed}, schemas.WorkFailed{Error: &schemas.Error{Code: schemas.CodeCheckFailed, Message: text}},
		schemas.WorkResumed{Round: round + 1})
}

func (s *story) want(parts ...string) string {
	s.t.Helper()
	text := Write(view.GraphAsTask(s.state, s.state.Graph("task-story")), s.events, func(text string) string { return text })
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
	return text
}

func TestTheLargestGraphFitsAPullRequest(t *testing.T) {
	for _, unit := range []string{"word ", "` | ", "@\n", "😀", "`"} {
		text := strings.Repeat(unit, schemas.DocumentBytesMax/schemas.SubtasksMax/len(unit))
		s := newStory(t, schemas.SubtasksMax, text)
		for i := range schemas.SubtasksMax {
			for round := 1; round <= 3; round++ {
				s.failChecks(subtask(i), round, text[:1<<10])
			}
		}
		if got := s.want("**Not approved:**", "## Plan", "## Checks", "Left out for length", "from its journal\n"); len(got) > bytesMax {
			t.Errorf("%q: %d bytes", unit, len(got))
		}
	}
}

func TestTokensAreSummedOnlyWhereReported(t *testing.T) {
	s := newStory(t, 1, "Count")
	s.failChecks(subtask(0), 1, "Done")
	if text := s.want("after a reminder"); strings.Contains(text, "Tokens") {
		t.Error(text)
	}
	added := schemas.Tokens{Input: 600_000, CachedInput: 500, Output: 7}
	s.add("", "two", schemas.TokensReported{Total: schemas.Tokens{Input: 9e9}, Added: added}, schemas.TokensReported{Added: added})
	s.want("| `two` | 1,200,000 | 1,000 | 14 |", "No count was reported by `one`.")
}

func TestNothingOfTheMachineIsTold(t *testing.T) {
	s := newStory(t, 1, "Plain")
	s.failChecks(subtask(0), 1, "\x1b[31m/code/shop/a.go:1\x1b[0m\u202e /home/ann /home/ann/go/b.go file:///code/other/c.js GET /api/users session_0123456789abcdef")
	s.want("\n./a.go:1 … …/b.go file://…/c.js GET /api/users (a session)\n")
}
