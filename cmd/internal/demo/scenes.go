package demo

import (
	"context"
	"os"
	"time"

	"golang.org/x/term"

	"coordinate-agents/schemas"
)

// readingPause lets a person take in a scene's words before its commands print.
const readingPause = 1200 * time.Millisecond

// scene is something to say, and the commands that show it.
type scene struct {
	heading, text string
	commands      [][]string
}

func scenes() []scene {
	ours := func(args ...string) []string { return append([]string{programName}, args...) }
	branch := []string{"git", "log", "--oneline", "main"}
	return []scene{
		{
			"1. An agent and a check",
			"This demo uses the scripted agent, which is built in: it follows a script and calls no model. All the rest is real, " +
				"and happens in a temporary repository. The project's test compares a chart with " + expectedFile + ".",
			[][]string{
				ours("agent", "add", agentID, "--command", programName, "--args", `["`+AgentCommand+`"]`),
				ours("check", "add", "test", "--", "git", "diff", "--no-index", expectedFile, "chart.txt"),
			},
		},
		{
			"2. A goal, and its plan",
			"One sentence goes to a planner, which reads the repository and proposes subtasks. Nothing starts until the plan is accepted.",
			[][]string{ours("run", goal, "--id", graphID, "--planner", agentID, "--implementer", agentID, "--reviewer", agentID)},
		},
		{
			"3. Work, checks and review",
			"Each subtask gets a Git worktree and an agent; chart and table run side by side. Watch chart: its agent says that all tests pass, " +
				"but the real check fails, so the work goes back for round 2. Then all of it is integrated, checked again and reviewed.",
			[][]string{ours("run", graphID, "--yes")},
		},
		{
			"4. Your branch has not moved",
			"The approved commit is on a branch of its own.",
			[][]string{branch},
		},
		{
			"5. The report",
			"Markdown for a pull request, from the journal alone. It keeps what the agents claimed apart from what the checks showed.",
			[][]string{ours("report", graphID)},
		},
		{
			"6. The release",
			"Only a person takes this step, and no agent can. The demo takes it in your place, in its temporary repository. Nothing is ever pushed.",
			[][]string{ours("release", "approve", graphID, "--confirm", schemas.ReleaseWord), ours("release", "land", graphID), {"git", "show", "main:README.md"}},
		},
		{
			"7. The journal",
			"Every step was an event, so a run survives a crash at any of them. Replaying the events gives the same state.",
			[][]string{ours("journal", "replay")},
		},
	}
}

func (s *stage) perform(ctx context.Context, scene scene) error {
	s.printer.Tell(scene.heading, scene.text)
	if file, ok := s.Stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) && !pause(ctx, readingPause) {
		return ctx.Err()
	}
	for _, words := range scene.commands {
		if err := s.show(ctx, words); err != nil {
			return err
		}
	}
	return nil
}
