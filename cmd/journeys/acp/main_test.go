//go:build unix

// Package acp_test uses the acp adapter from outside, with a scripted agent.
package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == agentName {
		agentMain(os.Args[1])
		return
	}
	apptest.Main(m)
}

// stage is a repository whose agent "bot" is the scripted one.
type stage struct {
	*apptest.Repo
	session string
}

func newStage(t *testing.T, trait string) *stage {
	t.Parallel()
	s := &stage{Repo: apptest.New(t)}
	s.Must(os.Symlink(filepath.Join(s.Bin, "coordinate-agents"), filepath.Join(s.Bin, agentName)))
	s.Do("setup", "configure", "--agent", "bot", "--command", agentName, "--args", `["`+trait+`"]`)
	return s
}

func (s *stage) open(prompt string) {
	s.T.Helper()
	s.session = string(apptest.Get[api.SessionOpenResult](s.Repo, "session", "open", "bot", "--initial-prompt", prompt).Session.ID)
}

func (s *stage) create(spec string) {
	s.T.Helper()
	s.Do("task", "create", "A task", "--id", "task-one", "--implementer", "bot", "--spec", spec)
}

func (s *stage) dispatch() {
	s.T.Helper()
	s.session = string(apptest.Get[api.TaskDispatchResult](s.Repo, "task", "dispatch", "task-one", "--session-wait-ms", "0").Session.ID)
}

func (s *stage) awaitTask(status schemas.TaskStatus) (task api.Task) {
	s.T.Helper()
	if !apptest.Eventually(func() bool {
		task = apptest.Get[api.TaskResult](s.Repo, "task", "status", "task-one").Task
		return task.Status == status
	}) {
		s.T.Fatalf("the task is %s, not %s: %+v", task.Status, status, task)
	}
	return task
}

func (s *stage) await(what string, holds func(api.Session) bool) (session api.Session) {
	s.T.Helper()
	if !apptest.Eventually(func() bool {
		session = apptest.Get[api.SessionResult](s.Repo, "session", "status", s.session).Session
		return holds(session)
	}) {
		s.T.Fatalf("the session never %s: %+v\n%s", what, session, s.output())
	}
	return session
}

func (s *stage) awaitIdle() api.Session {
	s.T.Helper()
	return s.await("came to rest", func(session api.Session) bool { return session.State == schemas.SessionIdle })
}

func (s *stage) awaitQuestion(part string) string {
	s.T.Helper()
	return s.await("asked about "+part, func(session api.Session) bool {
		return session.NeedsInput && strings.Contains(session.Question, part)
	}).Question
}

func (s *stage) output() string {
	s.T.Helper()
	return apptest.Get[api.SessionReadResult](s.Repo, "session", "read", s.session).Output.Output
}

func (s *stage) awaitOutput(part string) {
	s.T.Helper()
	s.await("showed "+part, func(api.Session) bool { return strings.Contains(s.output(), part) })
}

// press looks at the session and types keys, as a person does.
func (s *stage) press(keys string) {
	s.T.Helper()
	s.Do("session", "status", s.session)
	s.Do("session", "write", s.session, "--answer", "--no-submit", "--input", keys)
}

// heard is what the agent has noted.
func (s *stage) heard() string {
	data, _ := os.ReadFile(filepath.Join(s.Scratch, "heard"))
	return string(data)
}

func (s *stage) awaitHeard(part string) {
	s.T.Helper()
	if !apptest.Eventually(func() bool { return strings.Contains(s.heard(), part) }) {
		s.T.Fatalf("the agent never heard %.200q: %.2000s\n%s", part, s.heard(), s.output())
	}
}

func (s *stage) want(what, text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.T.Errorf("%s lacks %.200q: %.3000q", what, part, text)
		}
	}
}

func (s *stage) wantNot(what, text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.T.Errorf("%s holds %q: %.3000q", what, part, text)
		}
	}
}
