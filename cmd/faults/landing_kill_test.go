//go:build unix

package faults_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// authorizeWork readies a landing that changes, adds and deletes files, beside work of the user's.
func authorizeWork(r *apptest.Repo) (commit string) {
	r.T.Helper()
	r.Commit("old.txt", "old\n")
	r.Commit("z.txt", "z\n")
	createTask(r, "mkdir new; echo a > new/a.txt; rm old.txt; echo edited > README.md; echo edited > z.txt; report; exit", "--worktree")
	r.Do("task", "dispatch", "task-one")
	commit = string(awaitReview(r).ImplementationCommit)
	r.Do("task", "review", "task-one", "--decision", "REVIEW_APPROVED")
	r.Do("release", "approve", "task-one", "--confirm", schemas.ReleaseWord)
	// Git reads no file again that is older than the index.
	r.Sh("chmod 600 README.md; touch -t 200101010000 z.txt; echo mine > mine; git add mine z.txt")
	return commit
}

// checkoutState is the branch, the index, the files with their modes, and any locks.
func checkoutState(r *apptest.Repo) string {
	return r.Sh("git rev-parse main; git ls-files -s; ls -ln; cat *.*") + strings.Join(append(glob(r, ".git/*.lock"), glob(r, ".git/re*/*/*.lock")...), " ")
}

func requireLands(r *apptest.Repo, commit string) {
	r.T.Helper()
	r.Do("release", "land", "task-one")
	requireEqual(r, "the landing", r.Sh("git rev-parse main; git status --porcelain; cat z.txt new/a.txt"), commit+"\nA  mine\nedited\na\n")
}

func TestALandingThatIsKilledWithItsGitIsAllOrNothing(t *testing.T) {
	t.Parallel()
	hook := func(state string) func(*apptest.Repo) {
		return func(r *apptest.Repo) {
			r.Do("config", "set", "git.hooks", "true")
			r.Write(filepath.Join(r.Bin, "slow-once"), slowOnce)
			r.Write(".git/hooks/reference-transaction", "#!/bin/sh\n[ $1 != "+state+" ] || exec slow-once\n")
		}
	}
	for moment, slowDown := range map[string]func(*apptest.Repo){
		"files":  func(r *apptest.Repo) { addSlowFilter(r, "smudge", "z.txt") },
		"index":  func(r *apptest.Repo) { addSlowFilter(r, "clean", "a.txt") },
		"branch": hook("prepared"),
		"moved":  hook("committed"),
	} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			commit := authorizeWork(r)
			slowDown(r)
			before, gate, daemon := checkoutState(r), r.Gate("git"), *r.Daemon().PID
			r.Write(filepath.Join(r.Scratch, "slow"), "repo")
			client := r.Start("release", "land", "task-one")
			gate.Reached()
			pid, err := strconv.Atoi(strings.TrimSpace(r.Read(filepath.Join(r.Scratch, "slow.pid"))))
			r.Must(err)
			git, err := syscall.Getpgid(pid)
			r.Must(err)
			r.Must(syscall.Kill(client.Cmd.Process.Pid, syscall.SIGKILL))
			r.Kill(daemon)
			r.Must(syscall.Kill(-git, syscall.SIGKILL))

			r.Do("status")
			if moment != "moved" {
				requireEqual(r, "the checkout", checkoutState(r), before)
			}
			requireLands(r, commit)
			requireSound(r)
		})
	}
}
