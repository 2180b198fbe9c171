package main

import (
	"strconv"
	"strings"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// thinking goes before agent.sh, and sleeps for the seconds that end the subtask's name.
const thinking = "#!/bin/sh\nsleep \"${PWD##*-}\" || exit\n"

// unevenGraph is two chains that meet. Their long subtasks fall in different waves, so
// waves take 19 seconds, and the critical path 12. Each subtask follows its dependencies.
func unevenGraph() []schemas.SubtaskSpec {
	return []schemas.SubtaskSpec{
		subtask("storage-8"), subtask("command-2", "storage-8"),
		subtask("format-1"), subtask("reader-6", "format-1"), subtask("writer-4", "reader-6"),
		subtask("manual-1", "command-2", "writer-4"),
	}
}

// criticalPath is the least time in which the agents alone could do the subtasks.
func criticalPath(subtasks []schemas.SubtaskSpec) (longest time.Duration) {
	ends := map[schemas.SubtaskID]time.Duration{}
	for _, next := range subtasks {
		seconds := must(strconv.Atoi(string(next.ID[strings.LastIndexByte(string(next.ID), '-')+1:])))
		var start time.Duration
		for _, needed := range next.DependsOn {
			start = max(start, ends[needed])
		}
		ends[next.ID] = start + time.Duration(seconds)*time.Second
		longest = max(longest, ends[next.ID])
	}
	return longest
}

// measureUneven times one way to carry unevenGraph from its file through integration,
// with a warm daemon. One trial is enough, as sleep is nearly all of it.
func measureUneven(carry func(*sandbox) (string, time.Duration)) taker {
	return func(s *sandbox) result {
		subtasks := unevenGraph()
		s.need("sleep")
		s.prepareGraph(thinking+agentScript, subtasks)
		commit, took := carry(s)
		s.wantAdded(commit, len(subtasks))
		return result{ours: took.Seconds(), baseline: criticalPath(subtasks).Seconds(), format: "%.2f s"}
	}
}

// wantAdded requires that the commit has a file for each of so many subtasks.
func (s *sandbox) wantAdded(commit string, subtasks int) {
	added, _ := s.shell(`git diff --name-only main "$1"`, commit)
	require(len(strings.Fields(added)) == subtasks, "%d subtasks added only %q", subtasks, added)
}

// advancePrepared does what a run does with the step-by-step commands, in waves.
func advancePrepared(s *sandbox) (string, time.Duration) {
	start := time.Now()
	s.do("graph", "create", "--input", s.path(graphFile))
	advanced, _ := ask[api.GraphAdvanceResult](s, "graph", "advance", graphID, "--max-waves", strconv.Itoa(schemas.WavesMax))
	require(advanced.Stop.Code == schemas.StopCompleted, "the advance stopped with %s", advanced.Stop.Code)
	integrated, _ := ask[api.GraphResult](s, "graph", "integrate", graphID)
	return string(integrated.Graph.Integration.AggregateCommit), time.Since(start)
}
