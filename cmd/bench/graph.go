package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	graphID       = "task-bench"
	graphAgent    = "script"
	graphFile     = "graph.json"
	graphSubtasks = 256
	// graphAtOnce stands in graph.sh too.
	graphAtOnce = 32
	graphRounds = 3
)

var (
	//go:embed agent.sh
	agentScript []byte
	//go:embed graph.sh
	bareGitScript string
)

// graphRunner carries independent subtasks through integration, graphAtOnce at a time.
type graphRunner func(ctx context.Context, s *sandbox, names []string) (integrated string, took time.Duration, err error)

// measureGraph times "run --input" with a warm daemon against graph.sh. Every
// trial has a new repository, and must end with the same tree.
func measureGraph(ctx context.Context, s *sandbox) (result, error) {
	var trees []string
	side := func(carry graphRunner, env ...string) trial {
		return func() (took time.Duration, err error) {
			err = s.nested(ctx, func(fresh *sandbox) error {
				var commit, tree string
				fresh.env = append(fresh.env, env...)
				if commit, took, err = carry(ctx, fresh, subtaskNames(graphSubtasks)); err != nil {
					return err
				}
				tree, _, err = fresh.shell(ctx, `git rev-parse --verify "$1^{tree}"`, commit)
				trees = append(trees, tree)
				return err
			})
			return took, err
		}
	}
	// The round that warms the caches also shows whether the two sides do the same work.
	ourTrace, bareTrace := s.path("ours.trace"), s.path("bare.trace")
	if _, err := interleave(ctx, 1, side(runGraph, "GIT_TRACE="+ourTrace), side(runBareGit, "GIT_TRACE="+bareTrace)); err != nil {
		return result{}, err
	}
	times, err := interleave(ctx, graphRounds, side(runGraph), side(runBareGit))
	if err != nil {
		return result{}, err
	}
	trees = slices.Compact(trees)
	if len(trees) != 1 {
		return result{}, fmt.Errorf("the trials ended with different trees: %v", trees)
	}
	r := times.milliseconds()
	r.warning, err = compareTraces(ourTrace, bareTrace)
	return r, err
}

func subtaskNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("part-%03d", i+1))
	}
	return names
}

func runGraph(ctx context.Context, s *sandbox, names []string) (string, time.Duration, error) {
	var subtasks []schemas.SubtaskSpec
	for _, name := range names {
		subtasks = append(subtasks, subtask(name))
	}
	if err := s.prepareGraph(ctx, agentScript, subtasks); err != nil {
		return "", 0, err
	}
	return runPrepared(ctx, s)
}

func subtask(name string, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return schemas.SubtaskSpec{ID: schemas.SubtaskID(name), Implementer: graphAgent, Spec: "Add " + name + ".txt.", DependsOn: dependsOn}
}

// prepareGraph writes graphFile, and adds the script as its agent, which starts the daemon.
func (s *sandbox) prepareGraph(ctx context.Context, script []byte, subtasks []schemas.SubtaskSpec) error {
	input, err := schemas.Marshal(schemas.GraphSpec{
		SchemaVersion: 1, MaxConcurrency: min(len(subtasks), graphAtOnce), BaseMode: schemas.BaseDependencies, Subtasks: subtasks,
		ParentTask: schemas.ParentTask{ID: graphID, Title: "Add some files", Planner: graphAgent, Reviewer: graphAgent},
	})
	if err := errors.Join(err, os.WriteFile(s.path(graphFile), input, 0o600), os.WriteFile(s.path("agent"), script, 0o700)); err != nil {
		return err
	}
	return s.do(ctx, "agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`)
}

// runPrepared times "run --input" of graphFile, and returns the integrated commit.
func runPrepared(ctx context.Context, s *sandbox) (string, time.Duration, error) {
	ran, took, err := ask[api.RunResult](ctx, s, "run", "--input", s.path(graphFile))
	if err != nil {
		// A run outlives its client, and would go on starting agents.
		_ = s.do(context.WithoutCancel(ctx), "graph", "stop", graphID)
		return "", 0, err
	}
	if ran.Stop.Code != schemas.StopReadyForReview {
		return "", 0, fmt.Errorf("the run stopped with %s", ran.Stop.Code)
	}
	return string(ran.Graph.Integration.AggregateCommit), took, nil
}

func runBareGit(ctx context.Context, s *sandbox, names []string) (string, time.Duration, error) {
	return s.shell(ctx, bareGitScript, names...)
}

// compareTraces returns a warning if two GIT_TRACE files differ in how often
// they run some Git command. A run that lasts over a second also looks for overlapping
// edits, as often as the clock says. Those calls count against it, and give no warning.
func compareTraces(ours, bare string) (string, error) {
	ourCalls, ourErr := gitCalls(ours)
	bareCalls, bareErr := gitCalls(bare)
	var differences []string
	for _, calls := range []map[string]int{ourCalls, bareCalls} {
		for name := range calls {
			looksForOverlaps := (name == "status" || name == "diff-tree") && ourCalls[name] > bareCalls[name]
			if ourCalls[name] != bareCalls[name] && !looksForOverlaps {
				differences = append(differences, fmt.Sprintf("%s %d against %d", name, ourCalls[name], bareCalls[name]))
			}
		}
	}
	if err := errors.Join(ourErr, bareErr); err != nil || differences == nil {
		return "", err
	}
	slices.Sort(differences)
	return "cmd/bench/graph.sh must make the Git calls of a run: " + strings.Join(slices.Compact(differences), ", "), nil
}

func gitCalls(trace string) (map[string]int, error) {
	text, err := os.ReadFile(trace)
	calls := map[string]int{}
	for line := range strings.Lines(string(text)) {
		if _, call, found := strings.Cut(line, "trace: built-in: git "); found {
			name, _, _ := strings.Cut(strings.TrimSpace(call), " ")
			calls[name]++
		}
	}
	return calls, err
}
