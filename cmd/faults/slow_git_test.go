//go:build unix

package faults_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// killInSlowGit kills the daemon while a command has Git wait for slowOnce in a
// worktree, and requires the command to succeed all the same.
func killInSlowGit(r *apptest.Repo, worktree schemas.SubtaskID, args ...string) apptest.Result {
	r.T.Helper()
	gate := r.Gate("git")
	r.Write(filepath.Join(r.Scratch, "slow"), string(worktree))
	client := r.Start(append(args, "--json")...)
	gate.Reached()
	r.KillDaemon()
	result := client.Wait()
	if result.Code != 0 {
		r.T.Errorf("%q: %s", args, result.Stdout)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(r.Read(filepath.Join(r.Scratch, "slow.pid"))))
	r.Must(err)
	if apptest.Alive(pid) {
		r.T.Error("what the killed daemon's Git started is still running")
	}
	gate.Open()
	return result
}

func TestKillInSlowGit(t *testing.T) {
	t.Parallel()
	smudge := func(r *apptest.Repo) { addSlowFilter(r, "smudge", "README.md") }
	applying := func(r *apptest.Repo) { addSlowFilter(r, "smudge", "b.txt") }
	cases := []struct {
		name     string
		mode     schemas.BaseMode
		worktree schemas.SubtaskID
		slowDown func(*apptest.Repo)
	}{
		{"checkout", schemas.BaseDependencies, "b", smudge},
		{"hook", schemas.BaseGraph, "a", func(r *apptest.Repo) {
			r.AllowScratch()
			r.Write(".git/hooks/post-checkout", slowOnce)
		}},
		{"commit", schemas.BaseGraph, "a", func(r *apptest.Repo) { addSlowFilter(r, "clean", "a.txt") }},
		{"integration-checkout", schemas.BaseGraph, schemas.IntegrationID, smudge},
		{"pick", schemas.BaseGraph, schemas.IntegrationID, applying},
		{"merge", schemas.BaseDependencies, schemas.IntegrationID, applying},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			c.slowDown(r)
			killInSlowGit(r, c.worktree, "run", "--input", graphFile(r, c.mode, apptest.Writes("a"), apptest.Writes("b", "a")))
			requireIntegrated(r, finishGraph(r, "task-graph"))
			requireEqual(r, "launches", r.Launches(), []string{"task-graph a 1", "task-graph b 1"})
			requireSound(r)
		})
	}
	t.Run("save", func(t *testing.T) {
		t.Parallel()
		r := apptest.New(t)
		addSlowFilter(r, "clean", "untracked")
		_, gate := startSubtask(r)
		_, stopped := apptest.Decode[api.GraphRecoveryResult](r, killInSlowGit(r, "a", "graph", "stop", "task-graph"))
		gate.Open()
		requireLeftWork(r, stopped.Outcomes[0].SavedRef)
		requireSound(r)
	})
}
