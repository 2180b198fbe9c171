package journal_test

import (
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"coordinate-agents/journal"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

var stopShared = func() {}

// startShared starts the servers for the tests that harm none.
var startShared = sync.OnceValues(func() (*clustertest.Cluster, error) {
	dir, err := os.MkdirTemp("", "cluster")
	if err != nil {
		return nil, err
	}
	c, err := clustertest.Start(dir)
	stopShared = func() {
		if c != nil {
			c.Stop()
		}
		_ = os.RemoveAll(dir)
	}
	return c, err
})

func TestMain(m *testing.M) {
	m.Run()
	stopShared()
}

func shared(t testing.TB) *clustertest.Cluster {
	t.Helper()
	c, err := startShared()
	must(t, err)
	return c
}

func ownCluster(t *testing.T, edits ...string) *clustertest.Cluster {
	t.Helper()
	c, err := clustertest.Start(t.TempDir(), edits...)
	must(t, err)
	t.Cleanup(c.Stop)
	return c
}

// fresh names a journal that the cluster does not have yet.
func fresh(c *clustertest.Cluster) schemas.ClusterSettings { return c.Settings(rand.Text()) }

func dirFor(t testing.TB, settings schemas.ClusterSettings) journal.Dir {
	t.Helper()
	dir := journal.Dir(t.TempDir())
	must(t, dir.SaveSettings(settings))
	return dir
}

// onEachBackEnd runs a test on an empty embedded journal, and on an empty one on three servers.
func onEachBackEnd(t *testing.T, test func(*testing.T, journal.Dir)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, journal.Dir(t.TempDir()))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, dirFor(t, fresh(shared(t))))
	})
}

// refused requires an error with a code and a hint, which says each of parts.
func refused(t *testing.T, err error, code schemas.Code, parts ...string) {
	t.Helper()
	got := schemas.AsError(err)
	if got == nil || got.Code != code || got.Hint == "" {
		t.Fatalf("got %#v, want %s", got, code)
	}
	for _, part := range parts {
		if !strings.Contains(got.Message+"; "+got.Hint, part) {
			t.Errorf("%q is not in %s; %s", part, got.Message, got.Hint)
		}
	}
}

// eventually waits for something that no event announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
