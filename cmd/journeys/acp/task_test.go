//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const works = "DO: sh echo work >> work.txt; coordinate-agents done --path work.txt --summary Done."

func TestATaskWithReworkInOneConversation(t *testing.T) {
	s := newStage(t, "plain")
	spec := works + strings.Repeat("\nA line of the specification, with {root} and 'quotes'.", 200)
	s.create(spec)
	s.dispatch()
	first := s.session
	s.awaitTask(schemas.TaskStatusReviewing)
	session := s.awaitIdle()
	if session.Adapter != adapters.ACPID || strings.Join(session.Args, " ") != "plain" {
		t.Errorf("the agent was started as %+v", session)
	}
	s.want("what the agent was sent", s.heard(), spec, `"cwd":"`+session.Cwd+`"`, `"name":"coordinate_agents"`,
		`"args":["mcp","--agent"]`, `{"name":"COORDINATE_AGENTS_SESSION","value":"`+first+`"}`)
	s.want("the transcript", s.output(), "• Run a script\r\n✓ Run a script\r\n")

	s.Do("task", "review", "task-one", "--decision", "CHANGES_REQUESTED", "--feedback", "Once more.")
	s.dispatch()
	task := s.awaitTask(schemas.TaskStatusReviewing)
	if heard := s.heard(); s.session != first || task.Round != 2 || strings.Count(heard, "prompt <") != 2 || strings.Count(heard, "session/new") != 1 {
		t.Errorf("round %d was done in %s after %s, and the agent heard %s", task.Round, s.session, first, heard)
	}
	s.Do("task", "review", "task-one", "--decision", "REVIEW_APPROVED")
	s.Do("session", "close", s.session)
	s.Do("daemon", "stop")
	if !apptest.Eventually(func() bool { return len(s.Processes()) == 0 }) {
		t.Errorf("processes are left: %v", s.Processes())
	}
}

func TestResumingAfterAKill(t *testing.T) {
	for trait, want := range map[string]struct {
		method, says  string
		conversations int
	}{
		"loads":   {"session/load", "The earlier conversation goes on.", 1},
		"resumes": {"session/resume", "The earlier conversation goes on.", 1},
		"forgets": {"session/load", `cannot be resumed (Invalid params: "no such conversation"), so a new one begins.`, 2},
		"plain":   {"", "A new conversation begins.", 2},
	} {
		t.Run(trait, func(t *testing.T) {
			s := newStage(t, trait)
			s.create("Think it over.")
			s.dispatch()
			first := s.session
			s.awaitHeard("Think it over.")
			s.Kill(*s.awaitIdle().PID)
			s.awaitTask(schemas.TaskStatusError)
			s.Do("task", "resume", "task-one")
			s.dispatch()
			s.awaitOutput(want.says)
			resumed := s.awaitIdle().ResumedConversation
			heard := s.heard()
			if strings.Count(heard, "session/new") != want.conversations || strings.Count(heard, "Think it over.") != 2 || (resumed == "") != (want.method == "") {
				t.Errorf("the session resumed %q, and the agent heard %s", resumed, heard)
			}
			if want.method != "" {
				_, request, _ := strings.Cut(heard, want.method)
				request, _, _ = strings.Cut(request, "\n")
				s.want(want.method, request, `"sessionId":"talk-of-`+first+`"`, `"value":"`+s.session+`"`)
			}
		})
	}
}

func TestFailuresSayWhy(t *testing.T) {
	for name, c := range map[string]struct {
		trait, script, spec string
		code                schemas.Code
		exit                int
		says                []string
	}{
		"logged out":  {trait: "logged-out", code: schemas.CodeAuthRequired, exit: 1, says: []string{"The agent is not logged in (Authentication required)."}},
		"a bad key":   {spec: "DO: refuse invalid x-api-key", code: schemas.CodeAuthRequired, exit: 1, says: []string{"invalid x-api-key"}},
		"a crash":     {spec: "DO: die out of ideas", exit: 7, says: []string{"out of ideas\nThe agent exited with code 7."}},
		"a later ACP": {trait: "future", exit: 1, says: []string{"speaks version 99"}},
		"no ACP":      {script: "echo Usage: bot; echo unknown flag >&2; exit 3", exit: 3, says: []string{"Usage: bot", "unknown flag", "exited with code 3 before it opened a conversation; check"}},
		"a parrot":    {script: "cat", exit: 1, says: []string{"did not answer in the Agent Client Protocol"}},
		"a prompt":    {script: "printf 'Your name: '; sleep 600", exit: 1, says: []string{"Your name:", "did not answer in the Agent Client Protocol"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, c.trait)
			if c.script != "" {
				path := s.Write(s.Scratch+"/other-acp", "#!/bin/sh\n[ \"$1\" = --version ] && echo 1.0 && exit\n"+c.script+"\n")
				s.Do("setup", "configure", "--agent", "bot", "--command", path)
			}
			if c.code == "" {
				c.code = schemas.CodeAgentExitNonzero
			}
			s.create(c.spec + "\nGo.")
			err := s.Fails(c.code, "task", "dispatch", "task-one", "--session-wait-ms", "80000")
			s.want("the details", err.Details, c.says...)
			if err.ExitCode == nil || *err.ExitCode != c.exit {
				t.Errorf("want exit code %d in %+v", c.exit, err)
			}
		})
	}
}
