package journal_test

import (
	"os"
	"testing"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// named gives an embedded journal a cluster to move to.
func named(t *testing.T, dir journal.Dir, settings schemas.ClusterSettings) {
	t.Helper()
	settings.InUse = false
	must(t, dir.SaveSettings(settings))
}

func toCluster(t *testing.T, dir journal.Dir) (journal.Head, error) {
	t.Helper()
	lock := lockOf(t, dir)
	defer func() { must(t, lock.Release()) }()
	return lock.MoveToCluster(t.Context(), quiet)
}

func toLocal(t *testing.T, dir journal.Dir, fromCopy bool) (journal.Head, error) {
	t.Helper()
	lock := lockOf(t, dir)
	defer func() { must(t, lock.Release()) }()
	return lock.MoveToLocal(t.Context(), fromCopy, quiet)
}

func requireAt(t *testing.T, dir journal.Dir, replicated bool, head journal.Head) {
	t.Helper()
	j := open(t, dir)
	defer j.close()
	requireWhole(t, j, head)
	if j.Replicated() != replicated {
		t.Fatalf("replicated is %t", j.Replicated())
	}
}

func grow(t *testing.T, dir journal.Dir) journal.Head {
	t.Helper()
	j := open(t, dir)
	defer j.close()
	must(t, appendOne(j))
	return j.Head()
}

func TestAJournalMovesThereAndBackAndThereAgain(t *testing.T) {
	t.Parallel()
	dir, head := filled(t)
	settings := fresh(shared(t))
	named(t, dir, settings)
	for _, replicated := range []bool{true, true, false, false, true} {
		var moved journal.Head
		var err error
		if replicated {
			moved, err = toCluster(t, dir)
		} else {
			moved, err = toLocal(t, dir, false)
		}
		must(t, err)
		if moved != head {
			t.Fatalf("moved %+v, want %+v", moved, head)
		}
		if _, err := os.Stat(dir.Store()); os.IsNotExist(err) != replicated {
			t.Errorf("replicated is %t, and the store gives %v", replicated, err)
		}
		requireAt(t, dir, replicated, head)
		head = grow(t, dir)
	}
	requireAt(t, dirFor(t, settings), true, head)
}

func TestAMoveThatIsCutShortCanBeRepeated(t *testing.T) {
	t.Parallel()
	c, dir := shared(t), journal.Dir(t.TempDir())
	j := open(t, dir)
	for range 300 {
		must(t, appendOne(j))
	}
	j.close()
	settings, network := fresh(c), newRelay(t, c.Addresses[0])
	settings.URL = network.url
	named(t, dir, settings)
	network.budget.Store(40 << 10)
	_, err := toCluster(t, dir)
	refused(t, err, schemas.CodeClusterUnreachable)
	if part := follow(t, c, settings.Name).Head().Sequence; part == 0 || part >= 300 {
		t.Fatalf("the move stopped at %d", part)
	}
	requireAt(t, dir, false, j.Head())
	head := grow(t, dir)

	network.down.Store(false)
	moved, err := toCluster(t, dir)
	must(t, err)
	if moved.Sequence != head.Sequence+1 {
		t.Fatalf("moved %+v after %+v", moved, head)
	}
	j = open(t, dir)
	requireTaken(t, j, dir)
	if !j.Holds(t.Context(), head) {
		t.Fatal("the history changed")
	}
}

func TestAnotherHistoryUnderTheNameIsRefused(t *testing.T) {
	t.Parallel()
	settings := fresh(shared(t))
	theirs := dirFor(t, settings)
	grow(t, theirs)
	head := grow(t, theirs)
	for _, messages := range []int{1, 2, 3} {
		dir := journal.Dir(t.TempDir())
		j := open(t, dir)
		for range messages {
			must(t, j.Append(events(j.Head().Sequence, 2)))
		}
		j.close()
		named(t, dir, settings)
		_, err := toCluster(t, dir)
		refused(t, err, schemas.CodeJournalNotEmpty, "another history", "journal.name")
		requireAt(t, dir, false, j.Head())

		// Nor does a repair take it for damage, and give the own history up.
		must(t, dir.SaveSettings(settings))
		lock := lockOf(t, dir)
		if repaired, err := lock.Repair(t.Context(), false, quiet); err == nil || repaired.SetAside != "" {
			t.Errorf("the repair gave %+v, %v", repaired, err)
		}
		must(t, lock.Release())
	}
	requireAt(t, theirs, true, head)
}

func TestAJournalOutlivesItsCluster(t *testing.T) {
	t.Parallel()
	c := shared(t)
	settings, network := fresh(c), newRelay(t, c.Addresses[0])
	settings.URL = network.url
	dir := dirFor(t, settings)
	head := fill(t, dir)

	// A cluster that has lost it is given it again.
	settings.Name += "-2"
	must(t, dir.SaveSettings(settings))
	j, err := tryOpen(t, dir)
	refused(t, err, schemas.CodeJournalDamaged, "journal move cluster")
	j.close()
	_, err = toCluster(t, dir)
	must(t, err)
	requireAt(t, dir, true, head)

	network.down.Store(true)
	_, err = toLocal(t, dir, false)
	refused(t, err, schemas.CodeClusterUnreachable, "--from-copy")
	_, err = toLocal(t, dir, true)
	must(t, err)
	requireAt(t, dir, false, head)
}
