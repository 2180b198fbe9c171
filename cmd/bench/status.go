package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const statusRounds = 201

var errNoNode = errors.New("no node on PATH")

// measureStatus times a whole process that asks a warm daemon about a task,
// against a Node that only starts. Both have an empty environment.
func measureStatus(ctx context.Context, s *sandbox) (result, error) {
	const id, title = "task-status", "Answer quickly"
	node, err := exec.LookPath("node")
	if err != nil {
		return result{}, errNoNode
	}
	if err := s.do(ctx, "task", "create", title, "--id", id, "--spec", "Nothing to do."); err != nil {
		return result{}, err
	}
	empty := *s
	empty.env = []string{}
	printing := func(want string, argv ...string) trial {
		return func() (time.Duration, error) {
			out, took, err := empty.exec(ctx, argv[0], argv[1:]...)
			if err == nil && !strings.Contains(out, want) {
				err = fmt.Errorf("%q printed %q, without %q", argv, out, want)
			}
			return took, err
		}
	}
	times, err := interleave(ctx, statusRounds, printing(title, s.binary, "task", "status", id), printing("", node, "-e", "0"))
	return times.milliseconds(), err
}
