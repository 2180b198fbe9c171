package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	handoffLinks  = 9
	handoffRounds = 7
)

// measureHandoff times the way from one subtask's report to the first line of the agent
// that depends on it, against "git worktree add" and one start of this program. It counts
// from the report's event, or with whole from before "done" is started and Git is asked.
func measureHandoff(whole bool) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (result, error) {
		side := func(take func(fresh *sandbox) ([]time.Duration, error)) trial {
			return func() (took time.Duration, err error) {
				err = s.nested(ctx, func(fresh *sandbox) error {
					times, err := take(fresh)
					if err == nil {
						took = median(times)
					}
					return err
				})
				return took, err
			}
		}
		times, err := interleave(ctx, handoffRounds,
			side(func(fresh *sandbox) ([]time.Duration, error) { return runChain(ctx, fresh, whole) }),
			side(func(fresh *sandbox) ([]time.Duration, error) { return addAndStart(ctx, fresh) }))
		return times.milliseconds(), err
	}
}

// runChain runs subtasks that each depend on the one before, and returns the time of each handoff.
func runChain(ctx context.Context, s *sandbox, whole bool) (times []time.Duration, err error) {
	var chain []schemas.SubtaskSpec
	var last []schemas.SubtaskID
	for _, name := range subtaskNames(handoffLinks) {
		chain, last = append(chain, subtask(name, last...)), []schemas.SubtaskID{schemas.SubtaskID(name)}
	}
	const mark = "echo > \"$HOME/marks\"\n"
	script := bytes.Replace(agentScript, []byte("\ncoordinate-agents done"), []byte("\n"+mark+"coordinate-agents done"), 1)
	if err := s.prepareGraph(ctx, append([]byte("#!/bin/sh\n"+mark), script...), chain); err != nil {
		return nil, err
	}
	marks, err := s.marksDuring(ctx, func() error {
		_, _, err := runPrepared(ctx, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	reports, _, err := ask[api.JournalTailResult](ctx, s, "journal", "tail", "--type", "IMPLEMENTATION_DONE")
	if err != nil {
		return nil, err
	}
	if len(marks) != 2*handoffLinks || len(reports.Events) != handoffLinks {
		return nil, fmt.Errorf("%d agents left %d marks and %d reports", handoffLinks, len(marks), len(reports.Events))
	}
	for i, report := range reports.Events[:handoffLinks-1] {
		// An event's time is taken before it is written, and rounded down; both count against us.
		from := report.Timestamp.Std()
		if whole {
			from = marks[2*i+1]
		}
		times = append(times, marks[2*i+2].Sub(from))
	}
	return times, nil
}

// marksDuring returns when each line came that was written to the pipe $HOME/marks during work.
func (s *sandbox) marksDuring(ctx context.Context, work func() error) (marks []time.Time, err error) {
	if _, _, err := s.exec(ctx, "mkfifo", s.path("marks")); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(s.path("marks"), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	read := make(chan struct{})
	go func() {
		defer close(read)
		for lines := bufio.NewScanner(pipe); lines.Scan() && lines.Text() != "end"; {
			marks = append(marks, time.Now())
		}
	}()
	failure := work()
	if _, err := pipe.WriteString("end\n"); err != nil {
		return nil, errors.Join(failure, err)
	}
	<-read
	return marks, failure
}

func addAndStart(ctx context.Context, s *sandbox) (times []time.Duration, err error) {
	for _, name := range subtaskNames(handoffLinks - 1) {
		_, added, addErr := s.exec(ctx, s.path("bin/git"), "worktree", "add", "--quiet", "-b", name, s.path(name))
		_, started, err := s.exec(ctx, s.binary, "--version")
		if err := errors.Join(addErr, err); err != nil {
			return nil, err
		}
		times = append(times, added+started)
	}
	return times, nil
}
