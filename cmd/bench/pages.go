package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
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
func measureGraphPage(w site) medians {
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
	return interleave(w.ctx, pageRounds, w.opening("#/graphs/"+graphID, hasAsMany, ".node[data-subtask]", pageSubtasks), w.getting("/api/graphs/"+graphID+"?events=0&"))
}

func measureTasksPage(w site) medians {
	w.withMCP(func(peer *mcpPeer) { w.createTasks(peer, 1, pageTasks) })
	return interleave(w.ctx, pageRounds, w.opening("#/tasks", hasText, "tr[data-id]", taskTitle(pageTasks)), w.getting("/api/tasks?"))
}

func taskTitle(number int) string { return fmt.Sprintf("Chore number %d.", number) }

func (s *sandbox) createTasks(peer *mcpPeer, first, last int) {
	for number := first; number <= last; number++ {
		call := fmt.Sprintf(`{"name":"coordinate_agents_task_create","arguments":{"root":%q,"title":%q,"spec":"Nothing to do."}}`, s.root, taskTitle(number))
		peer.ask("tools/call", call, taskTitle(number))
	}
}

// measureDiffPage opens the changes of a task whose agent has added source files.
func measureDiffPage(w site) medians {
	const id = "task-diff"
	script := "#!/bin/sh\n[ \"$1\" = --version ] && exit\n"
	for file := range diffFiles {
		var text strings.Builder
		for line := range diffFileLines {
			fmt.Fprintf(&text, "func step%[1]dOf%[2]d(n int) string { return fmt.Sprint(\"step\", n+%[1]d) } // one of many\n", line, file)
		}
		script += fmt.Sprintf("echo '%s' > part%02d.go\n", strings.TrimSpace(text.String()), file)
	}
	w.addAgent(script + "coordinate-agents done --commit-all\n")
	w.do("task", "create", "Add much", "--id", id, "--implementer", graphAgent, "--worktree", "--spec", "Add much.")
	w.do("task", "dispatch", id)
	w.do("task", "wait", id)
	return interleave(w.ctx, pageRounds, w.opening("#/tasks/"+id+"/changes", hasText, ".line.added", "step0Of0"), w.getting("/api/tasks/"+id+"/diff?maxBytes=16777216&"))
}

// withMCP calls use with the client of a running MCP server.
func (s *sandbox) withMCP(use func(*mcpPeer)) {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	server := exec.CommandContext(ctx, s.binary, "mcp")
	server.Env = s.env
	in, out := must(server.StdinPipe()), must(server.StdoutPipe())
	check(server.Start())
	finally(func() {
		peer := &mcpPeer{in: in, out: bufio.NewReaderSize(out, 64<<10)}
		peer.ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
		use(peer)
	}, func() { check(errors.Join(in.Close(), server.Wait())) })
}

// mcpPeer is the least that a client can be: it writes a line and reads a line.
type mcpPeer struct {
	in     io.Writer
	out    *bufio.Reader
	lastID int
}

func (p *mcpPeer) ask(method, params, want string) {
	p.lastID++
	must(fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.lastID, method, params))
	answer := must(p.out.ReadSlice('\n'))
	require(bytes.Contains(answer, []byte(want)), "%s gave %.2000s, without %q", method, answer, want)
}
