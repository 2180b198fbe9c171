//go:build unix

package faults_test

import (
	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func queueOf(r *apptest.Repo, agent schemas.AgentID) api.Queue {
	return apptest.Get[api.BusStatusResult](r, "bus", "status").Queues[agent]
}

func crashOnBus(r *apptest.Repo, p point) {
	r.Do("agent", "add", "desk", "--bus-only")
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "desk", "--worktree", "--spec", "Work.")
	p.during(r, func() {
		r.Do("task", "dispatch", "--session-wait-ms", "0")
		order := apptest.Get[api.MessageResult](r, "bus", "wait", "desk").Message
		r.In(order.Brief.Directory).Write("work", "done\n")
		r.Do("bus", "send", "--from", "desk", "--to", "codex", "--type", schemas.MessageDone, "--subject", "Done", "--body", "Task ID: task-one", "--commit-all")
	})
	requireEqual(r, "commits", r.Git("rev-list", "--count", string(awaitReview(r).ImplementationCommit)), "2")
	requireEqual(r, "the implementer's inbox", queueOf(r, "desk"), api.Queue{Processed: 1})
	requireEqual(r, "the planner's inbox", queueOf(r, "codex"), api.Queue{New: 1})
}

func crashMail(r *apptest.Repo, p point) {
	p.during(r, func() {
		r.Do("bus", "send", "--from", "fake", "--to", "codex", "--type", "QUESTION", "--subject", "Why?")
		r.Do("bus", "complete", string(apptest.Get[api.MessageResult](r, "bus", "wait", "codex").Message.ID))
	})
	requireEqual(r, "the inbox", queueOf(r, "codex"), api.Queue{Processed: 1})
}
