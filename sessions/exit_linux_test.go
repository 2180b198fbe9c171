package sessions

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// onSmallDisk prepares a session whose folder is on a file system of its own.
// For that the test is run again in a private mount namespace, and the first run gets nil.
func onSmallDisk(t *testing.T) *fixture {
	t.Helper()
	const inNamespace = "SESSIONS_TEST_IN_NAMESPACE"
	if os.Getenv(inNamespace) == "" {
		// Some systems forbid this to ordinary users. In CI that is a failure.
		if err := exec.Command("unshare", "-Urm", "true").Run(); err != nil && os.Getenv("CI") == "" {
			t.Skipf("a full disk needs \"unshare -Urm\": %v", err)
		}
		cmd := exec.Command("unshare", "-Urm", self(), "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
		cmd.Env = append(os.Environ(), inNamespace+"=1")
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
			t.Fatalf("in a mount namespace: %v\n%s", err, output)
		}
		return nil
	}
	disk := t.TempDir()
	must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=1m,nr_inodes=100"))
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	f := prepare(t)
	f.Dir = filepath.Join(disk, "session")
	return f
}

func TestAFullDiskKeepsTheCauseOfAnExit(t *testing.T) {
	t.Parallel()
	for name, fileBytes := range map[string]int{"blocks": 1 << 20, "inodes": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := onSmallDisk(t)
			if f == nil {
				return
			}
			_, err := f.Start(f.ctx, []string{self(), "host"}, f.complete(shell("echo up; until [ -e go ]; do sleep 0.01; done; exit 7")))
			must(t, err)
			f.printed("up")
			for n := 0; err == nil; n++ {
				err = os.WriteFile(filepath.Join(f.Dir, "..", strconv.Itoa(n)), make([]byte, fileBytes), 0o600)
			}
			if !errors.Is(err, syscall.ENOSPC) {
				t.Fatal(err)
			}
			f.touch("go")
			f.ended()
			if final := f.recorded(); final.ExitCode == nil || *final.ExitCode != 7 || final.LastOutput != "up" {
				t.Errorf("%+v", final)
			}
		})
	}
}

func TestAnEndedSessionKeepsNoReserve(t *testing.T) {
	t.Parallel()
	for _, lost := range []bool{false, true} {
		f := start(t, shell("cat"))
		reserve := filepath.Join(f.Dir, reserveFile)
		_, err := os.Stat(reserve)
		must(t, err)
		victim := f.started.PID
		if lost {
			victim = f.started.HostPID
		}
		signalAll([]int{victim}, killSignal)
		final := f.ended()
		if _, err := os.Stat(reserve); final.Lost != lost || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v, %+v", err, final)
		}
	}
}
