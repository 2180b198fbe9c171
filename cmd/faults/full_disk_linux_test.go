package faults_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func freeBytes(r *apptest.Repo) int64 {
	var stat syscall.Statfs_t
	r.Must(syscall.Statfs(r.Root, &stat))
	return int64(stat.Bavail) * stat.Bsize
}

// noise is content that cannot be compressed.
func noise(megabytes int) string {
	data := make([]byte, megabytes<<20)
	_, _ = rand.Read(data)
	return string(data)
}

func TestALandingThatFillsTheDiskIsPutBack(t *testing.T) {
	t.Parallel()
	// The disk fills before Git writes a file, or as the branch is about to move.
	for moment, script := range map[string]string{
		"files":  `git config filter.fill.smudge 'cat /dev/zero > ../filler 2>/dev/null; cat'; echo 'z.txt filter=fill' > .git/info/attributes`,
		"index":  `git config filter.fill.clean 'cat /dev/zero > ../filler 2>/dev/null; cat'; echo 'z.txt filter=fill' > .git/info/attributes`,
		"branch": `coordinate-agents config set git.hooks true; h=.git/hooks/reference-transaction; printf '#!/bin/sh\ncat /dev/zero > ../filler; false' > $h; chmod +x $h`,
	} {
		t.Run(moment, func(t *testing.T) {
			onSmallDisk(t, func(r *apptest.Repo) {
				commit := authorizeWork(r)
				r.Sh(script)
				before := checkoutState(r)
				result := r.Run("release", "land", "task-one")
				if said := result.Stdout + result.Stderr; result.Code == 0 || !strings.Contains(said, "full") || strings.Contains(said, "commit, ") {
					t.Errorf("landing on a full disk: %s", said)
				}
				r.Sh("rm -f .git/info/attributes .git/hooks/reference-transaction")
				requireEqual(r, "the checkout", checkoutState(r), before)

				r.Must(os.Remove(r.Path("../filler")))
				requireLands(r, commit)
			})
		})
	}
}

func TestALandingReachesOtherMounts(t *testing.T) {
	onSmallDisk(t, func(r *apptest.Repo) {
		commit := authorizeWork(r)
		holder := r.In(filepath.Join(r.Scratch, "holder"))
		r.Git("worktree", "add", "--quiet", "--force", holder.Root, "main")
		r.Must(os.Mkdir(r.Path("new"), 0o755))
		r.Must(syscall.Mount("tmpfs", r.Path("new"), "tmpfs", 0, "size=1m"))
		requireLands(r, commit)
		requireEqual(r, "the other checkout", holder.Git("status", "--porcelain", "--ignored")+holder.Read("new/a.txt"), "a\n")
	})
}

func TestAFullDiskIsFreed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare func(*apptest.Repo)
		command []string
	}{
		"gc":            {stopDaemon, []string{"gc", "--older-than", "0"}},
		"task-cleanup":  {func(*apptest.Repo) {}, []string{"task", "cleanup", "task-one"}},
		"graph-cleanup": {(*apptest.Repo).KillDaemon, []string{"graph", "cleanup", "task-graph"}},
	} {
		t.Run(name, func(t *testing.T) {
			onSmallDisk(t, func(r *apptest.Repo) {
				r.Commit(".gitignore", "node_modules\n")
				worktree := r.Worktree("task-one")
				if name == "graph-cleanup" {
					r.Do("run", "--input", graphFile(r, schemas.BaseGraph, apptest.Writes("a")))
					worktree = r.Worktree("task-graph", "a")
				} else {
					approveTask(r)
				}
				awaitSessionsEnded(r)
				// The edit is larger than the reserve, and fits only where the dependencies were.
				draft := noise(3)
				r.Write(worktree+"/draft", draft)
				r.Write(worktree+"/node_modules/large", noise(5))
				c.prepare(r)
				exhaust(r, 1<<20)

				requireDiskFull(r, newTask("refused")...)
				r.Do(c.command...)
				saved := r.Git("for-each-ref", "--format=%(refname)", "refs/coordinate-agents/saved")
				requireEqual(r, "the edit is saved", r.Sh("git show "+saved+":draft") == draft, true)
				requireEqual(r, "the worktree is there", r.Exists(worktree), false)
				requireEqual(r, "the room is free", freeBytes(r) > 4<<20, true)
				requireSound(r)
			})
		})
	}
}

func awaitSessionsEnded(r *apptest.Repo) {
	for _, requested := range r.Events("--type", "SESSION_REQUESTED") {
		r.Await(func(e schemas.Event) bool {
			return e.SessionID == requested.SessionID && apptest.Is[schemas.SessionEnded](e)
		})
	}
}

func TestEditsThatDoNotFitStayUntilTheyAreDropped(t *testing.T) {
	onSmallDisk(t, func(r *apptest.Repo) {
		approveTask(r)
		awaitSessionsEnded(r)
		large := r.Write(r.Worktree("task-one", "large"), noise(6))
		exhaust(r, 1<<20)
		got := apptest.Get[api.GCResult](r, "gc", "--older-than", "0")
		apptest.Contains(t, "the way out", got.Worktrees[0].Kept.Hint, "--drop-saved")
		requireEqual(r, "the file is there", r.Exists(large) && got.FreedBytes < 1<<20, true)

		got = apptest.Get[api.GCResult](r, "gc", "--older-than", "0", "--drop-saved")
		requireEqual(r, "freed, as said and on the disk", []int64{got.FreedBytes >> 20, (freeBytes(r) + 1<<19) >> 20}, []int64{6, 6})
	})
}
