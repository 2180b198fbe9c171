//go:build unix

package faults_test

import (
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// A power cut stops Git with its locks held.
func TestLocksOfAnInterruptedCommitAreRemoved(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	addSlowFilter(r, "clean", "a.txt")
	gate := r.Gate("git")
	r.Write(filepath.Join(r.Scratch, "slow"), "a")
	client := r.Start("run", "--input", graphFile(r, schemas.BaseGraph, apptest.Writes("a")), "--json")
	gate.Reached()
	if r.Exists(".git/reftable") {
		r.Write(".git/worktrees/a/reftable/tables.list.lock", "")
	} else {
		r.Write(".git/refs/heads/coordinate-agents/task-graph/a.lock", "")
		r.Write(".git/worktrees/a/HEAD.lock", "")
	}
	r.KillDaemon()

	if result := client.Wait(); result.Code != 0 {
		t.Errorf("the run ended with %s", result.Stdout)
	}
	requireEqual(r, "launches", r.Launches(), []string{"task-graph a 1"})
}
