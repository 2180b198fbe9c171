package main

import (
	"context"
	"errors"
	"fmt"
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
func criticalPath(subtasks []schemas.SubtaskSpec) (longest time.Duration, err error) {
	ends := map[schemas.SubtaskID]time.Duration{}
	for _, next := range subtasks {
		seconds, err := strconv.Atoi(string(next.ID[strings.LastIndexByte(string(next.ID), '-')+1:]))
		if err != nil {
			return 0, err
		}
		var start time.Duration
		for _, needed := range next.DependsOn {
			start = max(start, ends[needed])
		}
		ends[next.ID] = start + time.Duration(seconds)*time.Second
		longest = max(longest, ends[next.ID])
	}
	return longest, nil
}

// measureUneven times one way to carry unevenGraph from its file through integration,
// with a warm daemon. One trial is enough, as sleep is nearly all of it.
func measureUneven(carry func(context.Context, *sandbox) (string, time.Duration, error)) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (result, error) {
		subtasks := unevenGraph()
		ideal, err := criticalPath(subtasks)
		if err := errors.Join(err, s.need("sleep"), s.prepareGraph(ctx, append([]byte(thinking), agentScript...), subtasks)); err != nil {
			return result{}, err
		}
		commit, took, err := carry(ctx, s)
		if err != nil {
			return result{}, err
		}
		added, _, err := s.shell(ctx, `git diff --name-only main "$1"`, commit)
		if err == nil && len(strings.Fields(added)) != len(subtasks) {
			err = fmt.Errorf("%d subtasks added only %q", len(subtasks), added)
		}
		return result{ours: took.Seconds(), baseline: ideal.Seconds(), format: "%.2f s"}, err
	}
}

// advancePrepared does what a run does with the step-by-step commands, in waves.
func advancePrepared(ctx context.Context, s *sandbox) (string, time.Duration, error) {
	start := time.Now()
	if err := s.do(ctx, "graph", "create", "--input", s.path(graphFile)); err != nil {
		return "", 0, err
	}
	advanced, _, err := ask[api.GraphAdvanceResult](ctx, s, "graph", "advance", graphID, "--max-waves", strconv.Itoa(schemas.WavesMax))
	if err != nil {
		return "", 0, err
	}
	if advanced.Stop.Code != schemas.StopCompleted {
		return "", 0, fmt.Errorf("the advance stopped with %s", advanced.Stop.Code)
	}
	integrated, _, err := ask[api.GraphResult](ctx, s, "graph", "integrate", graphID)
	if err != nil {
		return "", 0, err
	}
	return string(integrated.Graph.Integration.AggregateCommit), time.Since(start), nil
}
