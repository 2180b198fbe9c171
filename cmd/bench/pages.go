package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"coordinate-agents/schemas"
)

const (
	pageRounds = 9

	pageSubtasks, pageLayer  = 256, 16
	pageTasks                = 10_000
	diffFiles, diffFileLines = 20, 1000
)

// What the pages are waited for with.
const (
	hasAsMany = `(selector, count) => document.querySelectorAll(selector).length === count`
	hasText   = `(selector, text) => [...document.querySelectorAll(selector)].some(e => e.textContent.includes(text))`
)

// measureGraphPage opens a graph of layers, in which each subtask depends on two of the layer before.
func measureGraphPage(ctx context.Context, w site) (medians, error) {
	var subtasks []schemas.SubtaskSpec
	for i, name := range subtaskNames(pageSubtasks) {
		var dependsOn []schemas.SubtaskID
		if before := i - i%pageLayer - pageLayer; before >= 0 {
			dependsOn = append(dependsOn, subtasks[before+i%pageLayer].ID, subtasks[before+(i*5+3)%pageLayer].ID)
		}
		subtasks = append(subtasks, subtask(name, dependsOn...))
	}
	if err := errors.Join(w.prepareGraph(ctx, agentScript, subtasks), w.do(ctx, "graph", "create", "--input", w.path(graphFile))); err != nil {
		return medians{}, err
	}
	return interleave(ctx, pageRounds, w.opening("#/graphs/"+graphID, hasAsMany, ".node[data-subtask]", pageSubtasks), w.getting(ctx, "/api/graphs/"+graphID+"?events=0&"))
}

func measureTasksPage(ctx context.Context, w site) (medians, error) {
	err := w.withMCP(ctx, func(peer *mcpPeer) error { return w.createTasks(peer, 1, pageTasks) })
	if err != nil {
		return medians{}, err
	}
	return interleave(ctx, pageRounds, w.opening("#/tasks", hasText, "tr[data-id]", taskTitle(pageTasks)), w.getting(ctx, "/api/tasks?"))
}

func taskTitle(number int) string { return fmt.Sprintf("Chore number %d.", number) }

func (s *sandbox) createTasks(peer *mcpPeer, first, last int) error {
	for number := first; number <= last; number++ {
		call := fmt.Sprintf(`{"name":"coordinate_agents_task_create","arguments":{"root":%q,"title":%q,"spec":"Nothing to do."}}`, s.root, taskTitle(number))
		if _, err := peer.asking("tools/call", call, taskTitle(number))(); err != nil {
			return err
		}
	}
	return nil
}

// measureDiffPage opens the changes of a task whose agent has added source files.
func measureDiffPage(ctx context.Context, w site) (medians, error) {
	const id = "task-diff"
	script := "#!/bin/sh\n[ \"$1\" = --version ] && exit\n"
	for file := range diffFiles {
		var text strings.Builder
		for line := range diffFileLines {
			fmt.Fprintf(&text, "func step%[1]dOf%[2]d(n int) string { return fmt.Sprint(\"step\", n+%[1]d) } // one of many\n", line, file)
		}
		script += fmt.Sprintf("echo '%s' > part%02d.go\n", strings.TrimSpace(text.String()), file)
	}
	if err := errors.Join(
		os.WriteFile(w.path("agent"), []byte(script+"coordinate-agents done --commit-all\n"), 0o700),
		w.do(ctx, "agent", "add", graphAgent, "--command", w.path("agent"), "--args", `["{prompt}"]`),
		w.do(ctx, "task", "create", "Add much", "--id", id, "--implementer", graphAgent, "--worktree", "--spec", "Add much."),
		w.do(ctx, "task", "dispatch", id), w.do(ctx, "task", "wait", id),
	); err != nil {
		return medians{}, err
	}
	return interleave(ctx, pageRounds, w.opening("#/tasks/"+id+"/changes", hasText, ".line.added", "step0Of0"), w.getting(ctx, "/api/tasks/"+id+"/diff?maxBytes=16777216&"))
}
