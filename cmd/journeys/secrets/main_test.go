//go:build unix

// Package secrets_test checks that the user's secrets reach no branch, log or process list.
package secrets_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	id     = "task-work"
	branch = "coordinate-agents/" + id
	// password is in the user's .env, and token in the environment of a dispatch.
	password, token = "tr0ub4dor-and-3", "q7Lm2Zx9Rt4Vb8Nc"
)

// begin gives a repository whose worktrees get the user's .env.
func begin(t *testing.T) *apptest.Repo {
	t.Helper()
	t.Parallel()
	r := apptest.New(t)
	r.Write(".env", "PORT=3000\nDB_PASSWORD="+password+"\n")
	r.Sh(`printf '.env\nconfig/\n' > .gitignore; cp .gitignore .worktreeinclude; git add .; git commit -qm Ignore`)
	return r
}

// start dispatches script with token, which the daemon's own environment lacks.
func start(r *apptest.Repo, script string, flags ...string) {
	r.T.Helper()
	r.Do(append([]string{"task", "create", "Work", "--id", id, "--implementer", "fake", "--spec", "RUN: " + script + "; exit"}, flags...)...)
	r.With("SERVICE_TOKEN="+token).Do("task", "dispatch", id, "--session-wait-ms", "0")
}

// ended returns the task once its session has ended, and its checks too.
func ended(r *apptest.Repo) api.Task {
	r.T.Helper()
	r.Await(apptest.Is[schemas.SessionEnded])
	r.Run("task", "wait", id)
	return apptest.Get[api.TaskResult](r, "task", "status", id).Task
}

func wantRefusal(r *apptest.Repo, name string, words ...string) {
	r.T.Helper()
	refusal := r.Answer(name)
	apptest.Same(r.T, "the refusal", refusal.Code, schemas.CodeEvidenceInvalid)
	apptest.Contains(r.T, "the refusal", refusal.Message+" "+refusal.Hint, words...)
	wantNone(r, "the answer", r.Read(r.Scratch+"/answer-"+name), password, token)
}

func wantNone(r *apptest.Repo, what, text string, values ...string) {
	r.T.Helper()
	for _, value := range values {
		if strings.Contains(text, value) {
			r.T.Errorf("%s holds %s", what, value)
		}
	}
}

// wantOnNoRef looks at every object that any ref leads to.
func wantOnNoRef(r *apptest.Repo) {
	r.T.Helper()
	wantNone(r, "a ref", r.Sh("git rev-list --all --objects --no-object-names | git cat-file --batch"), password, token)
}

// wantNotStored looks at the journal, the logs and all else that the program keeps.
func wantNotStored(r *apptest.Repo, values ...string) {
	r.T.Helper()
	r.Must(filepath.WalkDir(r.Path(".git"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(path, "agent") && !strings.Contains(path, "/bin/") {
			data, _ := os.ReadFile(path)
			wantNone(r, path, string(data), values...)
		}
		return nil
	}))
}
