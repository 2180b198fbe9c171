//go:build unix

package apptest

import (
	"runtime"
	"testing"

	"coordinate-agents/schemas"
)

// OnMachine is New on a machine that offers only the given confinement. On Linux, any
// but Landlock is had by a system call filter that makes the kernel deny having it.
func OnMachine(t testing.TB, offers schemas.Confinement) *Repo {
	t.Helper()
	r := New(t)
	if offers == schemas.Bubblewrap {
		r.Need("bwrap")
	}
	if offers == schemas.Bubblewrap || offers == schemas.Unconfined {
		r.Shutdown()
		r.Env = append(r.Env, noLandlock+"=1")
	}
	return r
}

// Sandboxes lists the confinements that this system can be tested with.
func Sandboxes() []schemas.Confinement {
	if runtime.GOOS == "darwin" {
		return []schemas.Confinement{schemas.Seatbelt}
	}
	return []schemas.Confinement{schemas.Landlock, schemas.Bubblewrap}
}

// OnEachMachine runs test in parallel on a machine with this system's first sandbox and, on Linux, on one with none.
func OnEachMachine(t *testing.T, test func(*Repo)) {
	t.Helper()
	t.Parallel()
	machines := Sandboxes()[:1]
	if runtime.GOOS == "linux" {
		machines = append(machines, schemas.Unconfined)
	}
	for _, offers := range machines {
		t.Run(string(offers), func(t *testing.T) {
			t.Parallel()
			test(OnMachine(t, offers))
		})
	}
}
