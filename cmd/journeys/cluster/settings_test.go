//go:build unix

package cluster_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func setting(r *apptest.Repo, key string) string {
	r.T.Helper()
	return string(apptest.Get[api.ConfigValueResult](r, "config", "get", key).Value)
}

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for _, bad := range [][3]string{
		{"journal.url", "127.0.0.1:1", "tls://HOST:PORT"},
		{"journal.url", "http://127.0.0.1:1", "tls://HOST:PORT"},
		{"journal.url", "tls://127.0.0.1:1,", "tls://HOST:PORT"},
		{"journal.url", "tls://127.0.0.1:99999", "tls://HOST:PORT"},
		{"journal.url", "tls://127.0.0.1:1/?password=hunter2", "tls://HOST:PORT"},
		{"journal.url", "tls://me:hunter2@127.0.0.1:1", "no user or password"},
		{"journal.url", "tls://me:hunter2,x@127.0.0.1:1", "no user or password"},
		{"journal.name", "a.b", "letters"},
		{"journal.credentials", "me:hunter2", "file that exists"},
		{"journal.tlsCa", r.Root, "file that exists"},
		{"journal.allowUnsynced", "perhaps", "true or false"},
	} {
		refusal := r.Fails(schemas.CodeInvalidArgument, "config", "set", bad[0], bad[1])
		apptest.Contains(t, "the refusal of "+bad[1], refusal.Message+refusal.Hint, bad[2])
		apptest.Same(t, "the secret is shown for "+bad[1], strings.Contains(refusal.Message, "hunter2"), false)
	}
	r.Fails(schemas.CodeInvalidArgument, "journal", "move", "cluster")
	r.Fails(schemas.CodeInvalidArgument, "journal", "move", "elsewhere")
	r.Do("journal", "move", "local")
	apptest.Same(t, "journal.url", setting(r, "journal.url"), "null")
	apptest.Same(t, "there are settings", r.Exists(".git/agent-bus/cluster.json"), false)
	apptest.Same(t, "the daemon's cluster", r.Daemon().Cluster, "")
}

func healthOf(r *apptest.Repo, name string) api.HealthCheck {
	r.T.Helper()
	_, found := apptest.Decode[api.DoctorResult](r, r.Run("doctor", "--json"))
	at := slices.IndexFunc(found.Checks, func(check api.HealthCheck) bool { return check.Name == name })
	if at < 0 {
		r.T.Fatalf("the doctor says nothing of the %s: %+v", name, found)
	}
	return found.Checks[at]
}

func TestTheJournalsCommandsWorkOnACluster(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	r := apptest.New(t)
	r.Do(newTask("task-aa")...)
	head := func(r *apptest.Repo) api.JournalResult {
		return apptest.Get[api.JournalResult](r, "journal", "verify")
	}
	before := head(r)
	point(r, c)
	apptest.Same(t, "the next step", apptest.Get[api.ConfigValueResult](r, "config", "get", "journal.url").Next, "coordinate-agents journal move cluster")
	apptest.Same(t, "the cluster, before the move", r.Daemon().Cluster, "")
	for range 2 {
		apptest.Same(t, "the moved head", apptest.Get[api.JournalMoveResult](r, "journal", "move", "cluster").JournalResult, before)
	}
	r.Do("gc")
	apptest.Contains(t, "daemon status", r.Run("daemon", "status").Stdout, journalName+" at tls://")
	apptest.Same(t, "the journal's health", healthOf(r, "journal").OK, true)
	apptest.Contains(t, "the cluster's health", healthOf(r, "cluster").Details, c.Addresses[0])
	apptest.Contains(t, "leaving it behind", r.Fails(schemas.CodeInvalidArgument, "config", "set", "journal.url", "").Hint, "journal move local")

	// A wrong setting stops every command but the one that mends it.
	r.Do("config", "set", "journal.credentials", r.Write(filepath.Join(r.Scratch, "wrong"), "coordinator:wrong"))
	r.Fails(schemas.CodeClusterUnfit, "status")
	apptest.Same(t, "the doctor's finding", healthOf(r, "journal").Code, schemas.CodeClusterUnfit)
	point(r, c)

	safe := r.Daemon().CopyPath
	r.Write(safe, strings.Replace(r.Read(safe), "task-aa", "task-xx", 1))
	apptest.Contains(t, "the hint", r.Fails(schemas.CodeJournalDamaged, "journal", "verify").Hint, "journal repair")
	apptest.Same(t, "repaired", apptest.Get[api.JournalRepairResult](r, "journal", "repair").Repaired, true)
	apptest.Same(t, "the repaired head", head(r), before)

	export := filepath.Join(r.Scratch, "export")
	r.Do("journal", "export", "--output", export)
	r.Fails(schemas.CodeJournalNotEmpty, "journal", "import", "--input", export)
	other := apptest.Empty(t, "other")
	other.Git("clone", "--quiet", r.Root, ".")
	point(other, c)
	apptest.Contains(t, "the way to import", other.Fails(schemas.CodeJournalNotEmpty, "journal", "import", "--input", export).Hint, "empty journal.url")
	other.Do("config", "set", "journal.url", "")
	other.Do("journal", "import", "--input", export)
	point(other, c)
	other.Fails(schemas.CodeLeaseHeld, "journal", "move", "cluster")

	apptest.Same(t, "the head, moved back", apptest.Get[api.JournalMoveResult](r, "journal", "move", "local").JournalResult, before)
	apptest.Same(t, "the imported head, moved", apptest.Get[api.JournalMoveResult](other, "journal", "move", "cluster").JournalResult, before)
	other.AddFake("fake")
	other.Do(newTask("task-theirs")...)
	other.Do("daemon", "stop")
	r.Do(newTask("task-mine")...)
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeJournalNotEmpty, "journal", "move", "cluster").Message, "another history")
	apptest.Same(t, "the tasks here", tasksMade(r), "task-aa task-mine")
}
