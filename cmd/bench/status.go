package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const statusRounds = 201

// measureStatus times a whole process that asks a warm daemon about a task,
// against one that only starts.
func measureStatus(ctx context.Context, s *sandbox) (result, error) {
	const id, title = "task-status", "Answer quickly"
	if err := s.do(ctx, "task", "create", title, "--id", id, "--spec", "Nothing to do."); err != nil {
		return result{}, err
	}
	printing := func(want string, args ...string) trial {
		return func() (time.Duration, error) {
			out, took, err := s.exec(ctx, s.binary, args...)
			if err == nil && !strings.Contains(out, want) {
				err = fmt.Errorf("%q printed %q, without %q", args, out, want)
			}
			return took, err
		}
	}
	times, err := interleave(ctx, statusRounds, printing(title, "task", "status", id), printing(".", "--version"))
	return times.milliseconds(), err
}
