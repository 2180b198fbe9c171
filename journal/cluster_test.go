package journal_test

import (
	"strings"
	"testing"
	"time"

	"coordinate-agents/journal"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

func appendOne(j opened) error { return j.Append(events(j.Head().Sequence, 1)) }

func follow(t testing.TB, c *clustertest.Cluster, name string) *journal.Journal {
	t.Helper()
	reader, err := journal.Follow(t.Context(), c.As(clustertest.Reader, name))
	must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	return reader
}

func awaitSequence(t *testing.T, reader *journal.Journal, sequence uint64) {
	t.Helper()
	eventually(t, "the reader", func() bool {
		return reader.Head().Sequence >= sequence || reader.AwaitMore(t.Context()) == nil && reader.Head().Sequence >= sequence
	})
}

func TestAppendsOutlastEachKilledLeader(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	settings := fresh(c)
	j := open(t, dirFor(t, settings))
	reader := follow(t, c, settings.Name)
	for range 2 {
		leader, err := c.Leader(settings.Name)
		must(t, err)
		killed := make(chan struct{})
		var stall time.Duration
		for i, after := 0, 0; after < 20; i++ {
			if i == 20 {
				go func() {
					defer close(killed)
					c.Kill(leader)
				}()
			}
			began := time.Now()
			must(t, appendOne(j))
			stall = max(stall, time.Since(began))
			select {
			case <-killed:
				after++
			default:
			}
		}
		t.Logf("the longest append took %s", stall)
		requireWhole(t, j, j.Head())
		awaitSequence(t, reader, j.Head().Sequence)
		requireWhole(t, opened{Journal: reader}, j.Head())
		must(t, c.Revive(leader))
		must(t, c.AwaitCurrent(settings.Name))
	}
}

// behindRelay opens a new journal through a network that the test can break.
func behindRelay(t *testing.T) (j opened, dir journal.Dir, network *relay, direct schemas.ClusterSettings) {
	t.Helper()
	direct, network = fresh(shared(t)), newRelay(t, shared(t).Addresses[0])
	relayed := direct
	relayed.URL = network.url
	dir = dirFor(t, relayed)
	j = open(t, dir)
	must(t, appendOne(j))
	return j, dir, network, direct
}

func TestAnAppendWhoseAcknowledgementIsLost(t *testing.T) {
	t.Parallel()
	j, dir, network, settings := behindRelay(t)
	reader := follow(t, shared(t), settings.Name)
	unheard := func(staysDown bool) error {
		next, done := j.Head().Sequence+1, make(chan error)
		network.mute.Store(true)
		go func() { done <- appendOne(j) }()
		awaitSequence(t, reader, next)
		network.down.Store(staysDown)
		network.hangUp()
		return <-done
	}
	must(t, unheard(false))
	must(t, appendOne(j))
	requireWhole(t, j, j.Head())
	if j.Head().Message != 3 {
		t.Fatalf("three appends ended at %+v", j.Head())
	}

	refused(t, unheard(true), schemas.CodeClusterUnreachable)
	refused(t, appendOne(j), schemas.CodeClusterUnreachable)
	network.down.Store(false)
	eventually(t, "the call for reopening", j.NeedsReopen)
	j.close()
	j = open(t, dir)
	fourth, err := j.Message(t.Context(), 4)
	must(t, err)
	if fourth[0].Data != events(3, 1)[0].Data || j.Head().Sequence != 5 {
		t.Fatalf("the append in doubt is %+v, and the head %+v", fourth, j.Head())
	}
	requireTaken(t, j, dir)
}

// requireTaken requires that the last event takes the lease from a folder.
func requireTaken(t *testing.T, j opened, from journal.Dir) {
	t.Helper()
	last, err := j.Message(t.Context(), j.Head().Message)
	must(t, err)
	if taken, ok := last[0].Data.(schemas.LeaseTaken); !ok || !strings.HasSuffix(taken.From, ":"+string(from)) {
		t.Fatalf("the last event is %+v", last[0])
	}
}

func TestAWriterThatWasCutOffGoesOnIfNobodyTookItsPlace(t *testing.T) {
	t.Parallel()
	j, _, network, _ := behindRelay(t)
	network.down.Store(true)
	network.hangUp()
	eventually(t, "the loss to be noticed", func() bool { return j.Writable() != nil })
	refused(t, appendOne(j), schemas.CodeClusterUnreachable, network.url)
	network.down.Store(false)
	eventually(t, "an append", func() bool { return appendOne(j) == nil })
	requireWhole(t, j, j.Head())
	if j.Head().Sequence != 2 || j.NeedsReopen() {
		t.Fatalf("it went on at %+v", j.Head())
	}
}

func TestTheLeasePassesOnlyWhenGivenUp(t *testing.T) {
	t.Parallel()
	settings := fresh(shared(t))
	here, there := dirFor(t, settings), dirFor(t, settings)
	first := open(t, here)
	must(t, appendOne(first))
	second, err := tryOpen(t, there)
	refused(t, err, schemas.CodeLeaseHeld, string(here))
	second.close()
	must(t, appendOne(first))
	first.close()
	requireWhole(t, open(t, there), first.Head())
}

func TestOfWritersThatRaceOneGetsTheLease(t *testing.T) {
	t.Parallel()
	settings := fresh(shared(t))
	const writers = 4
	results := make(chan error, writers)
	for range writers {
		dir := dirFor(t, settings)
		go func() {
			j, err := dir.OpenCluster(t.Context(), settings)
			if err == nil {
				t.Cleanup(func() { _ = j.Close() })
			}
			results <- err
		}()
	}
	winners := 0
	for range writers {
		if err := <-results; err == nil {
			winners++
		} else if !schemas.HasCode(err, schemas.CodeLeaseHeld) {
			t.Error(err)
		}
	}
	if winners != 1 {
		t.Fatalf("%d writers have the lease", winners)
	}
}

// Two machines of one name with the same folder take the lease from each other with no wait.
func TestADeposedWriterCannotAppendBeforeItKnows(t *testing.T) {
	t.Parallel()
	settings := fresh(shared(t))
	dir := dirFor(t, settings)
	first := open(t, dir)
	must(t, appendOne(first))
	second, err := dir.OpenCluster(t.Context(), settings)
	must(t, err)
	defer second.Close()
	refused(t, appendOne(first), schemas.CodeLeaseHeld, string(dir))
	if !first.NeedsReopen() || !first.Deposed() {
		t.Error("the deposed writer means to go on")
	}
	requireTaken(t, opened{Journal: second}, dir)
	first.close()
	must(t, second.Append(events(2, 1)))
	_, err = second.Verify(t.Context())
	must(t, err)
}

func TestAReaderCannotAppendAndMustChooseAJournal(t *testing.T) {
	t.Parallel()
	c := shared(t)
	one, other := fresh(c), fresh(c)
	open(t, dirFor(t, one))
	open(t, dirFor(t, other))
	refused(t, follow(t, c, one.Name).Append(events(0, 1)), schemas.CodeRoleForbidden)
	for _, name := range []string{"", "absent", "*", "a b"} {
		_, err := journal.Follow(t.Context(), c.As(clustertest.Reader, name))
		refused(t, err, schemas.CodeInvalidArgument, one.Name, other.Name, "--name")
	}
	_, err := journal.Follow(t.Context(), c.As(clustertest.Worker, one.Name))
	refused(t, err, schemas.CodeClusterUnfit, "credentials")
	own, err := journal.Follow(t.Context(), one.Cluster)
	must(t, err)
	must(t, own.Close())
}

func BenchmarkClusterAppend(b *testing.B) {
	j := open(b, dirFor(b, fresh(shared(b))))
	for b.Loop() {
		must(b, appendOne(j))
	}
}

func BenchmarkClusterRead1000(b *testing.B) {
	settings := fresh(shared(b))
	j := open(b, dirFor(b, settings))
	for range 1000 {
		must(b, appendOne(j))
	}
	reader := follow(b, shared(b), settings.Name)
	for b.Loop() {
		must(b, reader.Between(b.Context(), 0, reader.Head().Sequence, func(schemas.Event) error { return nil }))
	}
}
