package main

import (
	"fmt"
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
func measureGraphPage(s *sandbox) result {
	w := openSite(s)
	var subtasks []schemas.SubtaskSpec
	for i, name := range subtaskNames(pageSubtasks) {
		var dependsOn []schemas.SubtaskID
		if before := i - i%pageLayer - pageLayer; before >= 0 {
			dependsOn = append(dependsOn, subtasks[before+i%pageLayer].ID, subtasks[before+(i*5+3)%pageLayer].ID)
		}
		subtasks = append(subtasks, subtask(name, dependsOn...))
	}
	w.prepareGraph(agentScript, subtasks)
	w.do("graph", "create", "--input", w.path(graphFile))
	return interleave(w.ctx, pageRounds, w.opening("#/graphs/"+graphID, hasAsMany, ".node[data-subtask]", pageSubtasks), w.getting("/api/graphs/"+graphID+"?events=0&")).milliseconds()
}

func measureTasksPage(s *sandbox) result {
	w := openSite(s)
	createOverMCP(s, pageTasks)
	return interleave(w.ctx, pageRounds, w.opening("#/tasks", hasText, "tr[data-id]", taskTitle(pageTasks)), w.getting("/api/tasks?")).milliseconds()
}

func taskTitle(number int) string { return fmt.Sprintf("Chore number %d.", number) }

// measureDiffPage opens the changes of a task whose agent has added source files.
func measureDiffPage(s *sandbox) result {
	w := openSite(s)
	script := "#!/bin/sh\n[ \"$1\" = --version ] && exit\n"
	for file := range diffFiles {
		var text strings.Builder
		for line := range diffFileLines {
			fmt.Fprintf(&text, "func step%[1]dOf%[2]d(n int) string { return fmt.Sprint(\"step\", n+%[1]d) } // one of many\n", line, file)
		}
		script += fmt.Sprintf("echo '%s' > part%02d.go\n", strings.TrimSpace(text.String()), file)
	}
	w.addAgent(script + "coordinate-agents done --commit-all\n")
	id := w.createTask("--worktree")
	w.do("task", "dispatch", id)
	w.do("task", "wait", id)
	return interleave(w.ctx, pageRounds, w.opening("#/tasks/"+id+"/changes", hasText, ".line.added", "step0Of0"), w.getting("/api/tasks/"+id+"/diff?maxBytes=16777216&")).milliseconds()
}

// createOverMCP has an MCP server create so many numbered tasks, and returns a way to create more.
// Its client is the least that one can be: it writes a line and reads a line.
func createOverMCP(s *sandbox, tasks int) (create func(number int)) {
	in, out := s.start("mcp")
	request := func(id int, method, params, want string) {
		must(fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params))
		answer := must(out.ReadString('\n'))
		require(strings.Contains(answer, want), "%s gave %.2000s, without %q", method, answer, want)
	}
	request(0, "initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
	create = func(number int) {
		call := fmt.Sprintf(`{"name":"coordinate_agents_task_create","arguments":{"root":%q,"title":%q,"spec":"Nothing to do."}}`, s.root, taskTitle(number))
		request(number, "tools/call", call, taskTitle(number))
	}
	for i := range tasks {
		create(i + 1)
	}
	return create
}
