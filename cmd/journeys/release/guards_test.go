//go:build unix

package release_test

import (
	"bufio"
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestACommitAfterApprovalMakesItStale(t *testing.T) {
	forBoth(t, func(t *testing.T, r *apptest.Repo, approved func(*apptest.Repo) (string, string)) {
		base := tip(r)
		commit, branch := approved(r)
		addCommit(r, branch)
		r.Fails(schemas.CodeStaleIntegration, authorize...)
		r.Git("update-ref", "refs/heads/"+branch, commit)
		r.Do(authorize...)
		addCommit(r, branch)
		r.Fails(schemas.CodeStaleIntegration, land...)
		apptest.Same(t, "the branch", tip(r), base)
	})
}

func TestACommitOnASubtaskMakesTheApprovalStale(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	approvedGoal(r)
	addCommit(r, string(r.SubtaskOf(id, "a").Branch))
	r.Fails(schemas.CodeStaleIntegration, authorize...)
}

func TestUnreviewedOrRejectedWorkIsNotReleased(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Fails(schemas.CodeTaskNotFound, authorize...)
	reportedTask(r)
	r.Fails(schemas.CodeReleaseNotAuthorized, authorize...)
	r.Do("task", "review", id, "--decision", "CHANGES_REQUESTED", "--feedback", "No.")
	r.Fails(schemas.CodeReleaseNotAuthorized, authorize...)
	r.Fails(schemas.CodeReleaseNotAuthorized, land...)
}

func TestNoSessionOrCheckCanRelease(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := tip(r)
	authorizedTask(r)
	var script string
	var asked []string
	for way, prefix := range map[string]string{"plain": "", "unset": `env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" SCRATCH="$SCRATCH" `} {
		for _, command := range [][]string{authorize, land} {
			asked = append(asked, way+"-"+command[1])
			script += fmt.Sprintf("%scoordinate-agents %s --json > $SCRATCH/answer-$1-%s-%s\n", prefix, strings.Join(command, " "), way, command[1])
		}
	}
	tries := r.Write(r.Scratch+"/tries", "#!/bin/sh\n"+schemas.ShellLine("cd", r.Root)+"\n"+script+"true\n")
	// The guard has to hold where nothing confines them.
	r.AddCheck("test", tries+" check", "--allow", "/")
	r.Do("config", "set", "worktrees.allow", `["/"]`)
	r.Do("config", "set", "worktrees.setup", fmt.Sprintf(`[%q, "setup"]`, tries))
	r.Do("task", "create", "Other", "--id", "task-other", "--implementer", "fake", "--worktree", "--spec", "RUN: "+tries+" session; echo x > x; report")
	r.Do("task", "dispatch", "task-other", "--session-wait-ms", "60000")
	for _, who := range []string{"session", "check", "setup"} {
		for _, name := range asked {
			apptest.Same(t, who+", "+name, r.Answer(who+"-"+name).Code, schemas.CodeRoleForbidden)
		}
	}
	apptest.Same(t, "the branch", tip(r), base)
}

func TestNoToolCallCanRelease(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := tip(r)
	authorizedTask(r)
	cmd := r.Command("coordinate-agents", "mcp")
	stdin, err := cmd.StdinPipe()
	r.Must(err)
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	server, answers := r.Launch(cmd), bufio.NewReader(stdout)
	call := func(method, params string) string {
		_, err := fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
		r.Must(err)
		line, err := answers.ReadString('\n')
		r.Must(err)
		return line
	}
	call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	tools := call("tools/list", "{}")
	apptest.Contains(t, "the tools", tools, `"coordinate_agents_task_status"`)
	for _, name := range []string{"release_approve", "release_land", "check_add", "check_remove"} {
		apptest.Same(t, name+" is offered", strings.Contains(tools, name+`"`), false)
		apptest.Contains(t, "the answer", call("tools/call", `{"name":"coordinate_agents_`+name+`","arguments":{"taskId":"task-goal"}}`), `"error"`)
	}
	r.Must(stdin.Close())
	server.Wait()
	apptest.Same(t, "the branch", tip(r), base)
}
