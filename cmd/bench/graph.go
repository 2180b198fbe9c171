package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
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
	agentScript string
	//go:embed graph.sh
	bareGitScript string
)

// graphRunner carries so many independent subtasks through integration, graphAtOnce at a time.
type graphRunner func(s *sandbox, subtasks int) (integrated string, took time.Duration)

// measureGraph times "run --input" with a warm daemon against graph.sh. Every
// trial has a new repository, and must end with the same tree.
func measureGraph(s *sandbox) result {
	var tree string
	side := func(carry graphRunner, env ...string) trial {
		return func() time.Duration {
			fresh := s.another()
			fresh.env = append(fresh.env, env...)
			return timeGraph(fresh, carry, &tree)
		}
	}
	// The round that warms the caches also shows whether the two sides do the same work.
	ourTrace, bareTrace := s.path("ours.trace"), s.path("bare.trace")
	interleave(s.ctx, 1, side(runGraph, "GIT_TRACE="+ourTrace), side(runBareGit, "GIT_TRACE="+bareTrace))
	r := interleave(s.ctx, graphRounds, side(runGraph), side(runBareGit)).milliseconds()
	r.warning = compareTraces(ourTrace, bareTrace)
	return r
}

// timeGraph takes one trial. It must end with the tree of the first, which sets firstTree.
func timeGraph(s *sandbox, carry graphRunner, firstTree *string) time.Duration {
	commit, took := carry(s, graphSubtasks)
	tree, _ := s.shell(`git rev-parse --verify "$1^{tree}"`, commit)
	*firstTree = cmp.Or(*firstTree, tree)
	require(tree == *firstTree, "the trials ended with the trees %s and %s", *firstTree, tree)
	s.shutDown()
	return took
}

func subtaskNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("part-%03d", i+1))
	}
	return names
}

func independent(count int) (subtasks []schemas.SubtaskSpec) {
	for _, name := range subtaskNames(count) {
		subtasks = append(subtasks, subtask(name))
	}
	return subtasks
}

func runGraph(s *sandbox, subtasks int) (string, time.Duration) {
	s.prepareGraph(agentScript, independent(subtasks))
	return runPrepared(s)
}

func subtask(name string, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return schemas.SubtaskSpec{ID: schemas.SubtaskID(name), Implementer: graphAgent, Spec: "Add " + name + ".txt.", DependsOn: dependsOn}
}

// prepareGraph writes graphFile, and adds the script as its agent, which starts the daemon.
func (s *sandbox) prepareGraph(script string, subtasks []schemas.SubtaskSpec) {
	input := must(schemas.Marshal(schemas.GraphSpec{
		SchemaVersion: 1, MaxConcurrency: min(len(subtasks), graphAtOnce), BaseMode: schemas.BaseDependencies, Subtasks: subtasks,
		ParentTask: schemas.ParentTask{ID: graphID, Title: "Add some files", Planner: graphAgent, Reviewer: graphAgent},
	}))
	s.write(graphFile, string(input), 0o600)
	s.addAgent(script)
}

// runPrepared times "run --input" of graphFile, and returns the integrated commit.
func runPrepared(s *sandbox) (commit string, took time.Duration) {
	var ran api.RunResult
	err := attempt(func() { ran, took = ask[api.RunResult](s, "run", "--input", s.path(graphFile)) })
	if err != nil {
		// A run outlives its client, and would go on starting agents.
		_ = attempt(func() { s.uncancelled().do("graph", "stop", graphID) })
	}
	check(err)
	require(ran.Stop.Code == schemas.StopReadyForReview, "the run stopped with %s", ran.Stop.Code)
	return string(ran.Graph.Integration.AggregateCommit), took
}

func runBareGit(s *sandbox, subtasks int) (string, time.Duration) {
	return s.shell(bareGitScript, subtaskNames(subtasks)...)
}

// compareTraces returns a warning if two GIT_TRACE files differ in how often
// they run some Git command. A run that lasts over a second also looks for overlapping
// edits, as often as the clock says. Those calls count against it, and give no warning.
func compareTraces(ours, bare string) string {
	ourCalls, bareCalls := gitCalls(ours), gitCalls(bare)
	either := maps.Clone(ourCalls)
	maps.Copy(either, bareCalls)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(either)) {
		looksForOverlaps := (name == "status" || name == "diff-tree") && ourCalls[name] > bareCalls[name]
		if ourCalls[name] != bareCalls[name] && !looksForOverlaps {
			differences = append(differences, fmt.Sprintf("%s %d against %d", name, ourCalls[name], bareCalls[name]))
		}
	}
	if differences == nil {
		return ""
	}
	return "cmd/bench/graph.sh must make the Git calls of a run: " + strings.Join(differences, ", ")
}

func gitCalls(trace string) map[string]int {
	calls := map[string]int{}
	for line := range strings.Lines(string(must(os.ReadFile(trace)))) {
		if _, call, found := strings.Cut(line, "trace: built-in: git "); found {
			name, _, _ := strings.Cut(strings.TrimSpace(call), " ")
			calls[name]++
		}
	}
	return calls
}

const (
	largeFiles       = 20000
	largeFolderFiles = 100
	// inodeRest outlasts the time for which ext4 steps over freed inodes.
	inodeRest = 40 * time.Second
)

// measureLargeGraph is measureGraph on a repository of 20,000 files, once each way.
// Each way needs five million inodes, so the first is deleted before the second.
// The files are empty, which saves 20 GB and leaves Git less time to hide ours in.
func measureLargeGraph(s *sandbox) result {
	var tree string
	side := func(carry graphRunner) trial {
		return func() (took time.Duration) {
			if tree != "" {
				s.rest(inodeRest)
			}
			check(withSandbox(s.ctx, s.binary, func(fresh *sandbox) {
				fresh.slow = true
				for i := range largeFiles {
					fresh.write(fmt.Sprintf("repo/folder-%d/file-%d", i/largeFolderFiles, i), "", 0o600)
				}
				fresh.shell("git add .; git commit --quiet --message=Fill")
				took = timeGraph(fresh, carry, &tree)
			}))
			return took
		}
	}
	times := interleave(s.ctx, 1, side(runGraph), side(runBareGit))
	return result{ours: times.ours.Seconds(), baseline: times.baseline.Seconds(), format: "%.1f s"}
}
