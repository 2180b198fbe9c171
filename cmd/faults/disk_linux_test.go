package faults_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const inNamespace = "FAULTS_TEST_IN_NAMESPACE"

// onSmallDisk runs a test on a repository that has a small file system to
// itself. For that the test is run again, in a private mount namespace.
func onSmallDisk(t *testing.T, test func(*apptest.Repo)) {
	t.Parallel()
	if os.Getenv(inNamespace) == "" {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		// Some systems forbid this to ordinary users. In CI that is a failure.
		if err := exec.Command("unshare", "-Urm", "true").Run(); err != nil && os.Getenv("CI") == "" {
			t.Skipf("a full disk needs \"unshare -Urm\": %v", err)
		}
		cmd := exec.Command("unshare", "-Urm", self, "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
		cmd.Env = append(os.Environ(), inNamespace+"=1")
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
			t.Fatalf("in a mount namespace: %v\n%s", err, output)
		}
		return
	}
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=16m,nr_inodes=1000"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	r := apptest.Empty(t, "unused")
	r.Root = filepath.Join(disk, "repo")
	r.Write("README.md", "")
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("README.md", "hello\n")
	r.AddFake("fake")
	test(r)
}

// exhaust writes files of one size beside the repository until the disk refuses
// one, and returns a function that deletes them.
func exhaust(r *apptest.Repo, fileBytes int) (free func()) {
	dir := r.Path("../filler")
	r.Must(os.Mkdir(dir, 0o700))
	var err error
	for n := 0; err == nil; n++ {
		err = os.WriteFile(filepath.Join(dir, fmt.Sprint(n)), make([]byte, fileBytes), 0o600)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		r.T.Fatal(err)
	}
	free = func() { r.Must(os.RemoveAll(dir)) }
	r.T.Cleanup(free)
	return free
}

func requireDiskFull(r *apptest.Repo, args ...string) {
	r.T.Helper()
	if err := r.Fails(schemas.CodeEventWriteFailed, args...); !strings.Contains(err.Message, "is full") {
		r.T.Errorf("the error does not blame the disk: %+v", *err)
	}
}

func TestFullDisk(t *testing.T) { fillDiskBesideAgent(t, func(*apptest.Repo) {}) }

func fillDiskBesideAgent(t *testing.T, prepare func(*apptest.Repo)) {
	t.Parallel()
	for _, agent := range []string{"reports", "dies"} {
		t.Run(agent, func(t *testing.T) {
			onSmallDisk(t, func(r *apptest.Repo) {
				session, gate := startTask(r)
				acknowledged := history(r)
				prepare(r)
				free := exhaust(r, 1<<20)

				requireDiskFull(r, newTask("refused")...)
				if agent == "dies" {
					r.Kill(*session.PID)
				}
				gate.Open()
				awaitExit(r, *session.PID)
				free()

				r.Do(newTask("accepted")...)
				if agent == "dies" {
					_ = r.Fails(schemas.CodeAgentExitNonzero, "task", "wait", "task-one")
					r.Do("task", "resume", "task-one")
					r.Do("task", "dispatch", "task-one")
				}
				requireLeftWork(r, string(awaitReview(r).ImplementationCommit))
				requireKept(r, acknowledged)
				requireEqual(r, "tasks", countOf[schemas.TaskCreated](requireSound(r)), 2)
			})
		})
	}
}

// With no inode left the disk still shows free bytes, but no file can be made.
func TestNoInodesLeft(t *testing.T) {
	onSmallDisk(t, func(r *apptest.Repo) {
		acknowledged := history(r)
		r.KillDaemon()
		free := exhaust(r, 0)
		tasks := 1
		if envelope, _ := apptest.Decode[api.None](r, r.Run(append(newTask("perhaps"), "--json")...)); envelope.OK {
			tasks++
		} else if envelope.Error.Code != schemas.CodeEventWriteFailed {
			r.T.Errorf("error: %+v", *envelope.Error)
		}
		free()
		r.Do(newTask("accepted")...)
		requireKept(r, acknowledged)
		requireEqual(r, "tasks", countOf[schemas.TaskCreated](requireSound(r)), tasks)
	})
}

// Space runs out between the intent to save an agent's work and the saving.
func TestFullDiskWhileSavingWork(t *testing.T) {
	onSmallDisk(t, func(r *apptest.Repo) {
		session, gate := startSubtask(r)
		r.Do("session", "close", string(session.ID), "--no-graceful")
		gate.Open()
		addSlowFilter(r, "clean", "untracked")
		git := r.Gate("git")
		r.Write(filepath.Join(r.Scratch, "slow"), "a")
		cleanup := r.Start("graph", "cleanup", "task-graph", "--json")
		git.Reached()
		free := exhaust(r, 1<<20)
		git.Open()
		if result := cleanup.Wait(); result.Code == 0 || !strings.Contains(result.Stdout, "is full") {
			r.T.Errorf("cleanup on a full disk: %s", result.Stdout)
		}
		free()
		requireLeftWork(r, apptest.Get[api.GraphRecoveryResult](r, "graph", "cleanup", "task-graph").Outcomes[0].SavedRef)
		requireSound(r)
	})
}

func TestRepairOnAFullDiskChangesNothing(t *testing.T) {
	onSmallDisk(t, func(r *apptest.Repo) {
		r.Do(newTask("landmark")...)
		acknowledged, daemon := history(r), r.Daemon()
		stopDaemon(r)
		flipInCopy(r, daemon)
		free := exhaust(r, 1<<20)
		requireDiskFull(r, "journal", "repair", "--accept-loss")
		free()
		repair(r, acknowledged)
		requireSound(r)
	})
}
