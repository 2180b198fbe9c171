package journal_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

var quiet = log.New(io.Discard, "", 0)

// opened is a journal with the server and lock that it stands on.
type opened struct {
	*journal.Journal
	server *journal.Server
	close  func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lockOf(t testing.TB, dir journal.Dir) *journal.Lock {
	t.Helper()
	lock, err := dir.TryLock()
	must(t, err)
	if lock == nil {
		t.Fatal("the lock is taken")
	}
	return lock
}

func tryOpen(t testing.TB, dir journal.Dir) (opened, error) {
	t.Helper()
	lock := lockOf(t, dir)
	server, err := lock.Start(quiet)
	must(t, err)
	j, err := server.Open(t.Context())
	closed := false
	o := opened{j, server, func() {
		if closed {
			return
		}
		closed = true
		if j != nil {
			must(t, j.Close())
		}
		server.Stop()
		must(t, lock.Release())
	}}
	t.Cleanup(o.close)
	return o, err
}

func open(t testing.TB, dir journal.Dir) opened {
	t.Helper()
	o, err := tryOpen(t, dir)
	must(t, err)
	return o
}

// events makes n events that follow sequence, each of which names its own.
func events(sequence uint64, n int) []schemas.Event {
	made := make([]schemas.Event, n)
	for i := range made {
		sequence++
		data := schemas.WorkStopped{Reason: fmt.Sprintf("reason-%04d", sequence)}
		made[i] = schemas.Event{EventHeader: schemas.EventHeader{SchemaVersion: 1, Sequence: sequence, Type: schemas.TypeOf(data)}, Data: data}
	}
	return made
}

// filled returns a closed journal of 40 messages with one to three events each.
func filled(t *testing.T) (journal.Dir, journal.Head) {
	t.Helper()
	dir := journal.Dir(t.TempDir())
	return dir, fill(t, dir)
}

func fill(t *testing.T, dir journal.Dir) journal.Head {
	t.Helper()
	j := open(t, dir)
	for i := range 40 {
		must(t, j.Append(events(j.Head().Sequence, 1+i%3)))
	}
	j.close()
	return j.Head()
}

func requireWhole(t *testing.T, j opened, want journal.Head) {
	t.Helper()
	var seen uint64
	must(t, j.Between(t.Context(), 0, j.Head().Sequence, func(e schemas.Event) error {
		seen++
		if e.Sequence != seen || e.Data != events(seen-1, 1)[0].Data {
			t.Errorf("event %d is %+v", seen, e)
		}
		return nil
	}))
	head, err := j.Verify(t.Context())
	must(t, err)
	if head != want || seen != want.Sequence {
		t.Fatalf("got %d events and head %+v, want %+v", seen, head, want)
	}
}

func TestReopenedJournalHoldsEveryEvent(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		head := fill(t, dir)
		if head.Message != 40 || head.Sequence != 79 {
			t.Fatalf("head %+v", head)
		}
		requireWhole(t, open(t, dir), head)
	})
}

func TestOnlyOneProcessHasTheStore(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		open(t, dir)
		if lock, err := dir.TryLock(); lock != nil || err != nil {
			t.Fatalf("a second lock gave %v, %v", lock, err)
		}
	})
}

func TestAppendRefusesAGap(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		j := open(t, dir)
		if err := j.Append(events(1, 1)); err == nil || j.Head() != (journal.Head{}) {
			t.Fatalf("got %v at %+v", err, j.Head())
		}
		must(t, j.Append(events(0, 1)))
	})
}

func TestASecondWriterCannotAppend(t *testing.T) {
	t.Parallel()
	first := open(t, journal.Dir(t.TempDir()))
	second, err := journal.Open(t.Context(), first.server.Conn(), t.TempDir()+"/copy")
	must(t, err)
	defer second.Close()
	must(t, first.Append(events(0, 2)))
	if err := second.Append(events(0, 1)); !schemas.HasCode(err, schemas.CodeEventWriteFailed) || !second.NeedsReopen() {
		t.Fatalf("got %v", err)
	}
	requireWhole(t, first, first.Head())
}

func TestHeadAtFindsEveryMessageBoundary(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		head := fill(t, dir)
		j := open(t, dir)
		for sequence := range head.Sequence + 1 {
			at, err := j.HeadAt(t.Context(), sequence)
			must(t, err)
			if at.Sequence > sequence || !j.Holds(t.Context(), at) {
				t.Fatalf("HeadAt(%d) = %+v", sequence, at)
			}
			if at == head {
				continue
			}
			next, err := j.Message(t.Context(), at.Message+1)
			must(t, err)
			if next[len(next)-1].Sequence <= sequence {
				t.Fatalf("HeadAt(%d) = %+v is not the last", sequence, at)
			}
		}
	})
}

func TestALargeMessageRoundTrips(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		j := open(t, dir)
		large := events(0, 1)
		large[0].Data = schemas.WorkStopped{Reason: strings.Repeat("\x01", schemas.DocumentBytesMax/4)}
		must(t, j.Append(large))
		j.close()
		read, err := open(t, dir).Message(t.Context(), 1)
		must(t, err)
		if read[0].Data != large[0].Data {
			t.Fatal("the event changed")
		}
	})
}

type pipe struct{ net.Conn }

func (p pipe) InProcessConn() (net.Conn, error) { return p.Conn, nil }

func TestClientsCannotReachTheStream(t *testing.T) {
	t.Parallel()
	dir, head := filled(t)
	j := open(t, dir)
	near, far := net.Pipe()
	bridged := make(chan error, 1)
	go func() { bridged <- j.server.Bridge(far) }()
	refused := make(chan error, 8)
	client, err := nats.Connect("", nats.InProcessServer(pipe{near}), nats.NoReconnect(), nats.Timeout(time.Minute),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refused <- err }))
	must(t, err)
	for _, subject := range []string{"journal", "$JS.API.STREAM.DELETE.JOURNAL", "$JS.API.STREAM.PURGE.JOURNAL"} {
		must(t, client.PublishRequest(subject, client.NewInbox(), nil))
		if err := <-refused; !strings.Contains(err.Error(), "Permissions Violation") {
			t.Errorf("%s: %v", subject, err)
		}
	}
	client.Close()
	must(t, <-bridged)
	requireWhole(t, j, head)
}

func TestAnEventFromALaterReleaseStopsReplay(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*schemas.Event){
		"type":   func(e *schemas.Event) { e.Type = "SOMETHING_NEW" },
		"format": func(e *schemas.Event) { e.SchemaVersion = 2 },
	} {
		onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
			j := open(t, dir)
			later := events(0, 1)
			change(&later[0])
			must(t, j.Append(later))
			if err := j.Between(t.Context(), 0, j.Head().Sequence, func(schemas.Event) error { return nil }); !schemas.HasCode(err, schemas.CodeUpgradeRequired) {
				t.Errorf("%s: got %v", name, err)
			}
		})
	}
}

func exported(t *testing.T) ([]byte, journal.Head) {
	t.Helper()
	dir, head := filled(t)
	var export bytes.Buffer
	_, err := open(t, dir).Export(t.Context(), &export)
	must(t, err)
	return export.Bytes(), head
}

func TestImportRestoresAnExport(t *testing.T) {
	t.Parallel()
	export, head := exported(t)
	windows := append([]byte("\uFEFF"), bytes.ReplaceAll(export, []byte("\n"), []byte("\r\n"))...)
	dir := journal.Dir(t.TempDir())
	lock := lockOf(t, dir)
	if _, err := lock.Import(t.Context(), bytes.NewReader(export[:len(export)/2]), nil, quiet); !schemas.HasCode(err, schemas.CodeJournalDamaged) {
		t.Fatalf("half an export gave %v", err)
	}
	_, err := lock.Import(t.Context(), bytes.NewReader(windows), nil, quiet)
	must(t, err)
	if _, err := lock.Import(t.Context(), bytes.NewReader(export), nil, quiet); !schemas.HasCode(err, schemas.CodeJournalNotEmpty) {
		t.Fatalf("a second import gave %v", err)
	}
	must(t, lock.Release())
	requireWhole(t, open(t, dir), head)
}

func TestAnEditedExportFailsAtThatEvent(t *testing.T) {
	t.Parallel()
	export, head := exported(t)
	lines := bytes.SplitAfter(export, []byte("\n"))
	for sequence := uint64(1); sequence <= head.Sequence; sequence++ {
		before, after := bytes.Join(lines[:sequence], nil), bytes.Join(lines[sequence+1:], nil)
		for name, edited := range map[string][]byte{
			"changed":   bytes.Replace(export, fmt.Appendf(nil, "reason-%04d", sequence), []byte("reason-else"), 1),
			"removed":   append(bytes.Clone(before), after...),
			"cut short": before,
		} {
			_, err := journal.VerifyExport(bytes.NewReader(edited), nil)
			if got := schemas.AsError(err); got == nil || got.Code != schemas.CodeJournalDamaged || got.Sequence != sequence {
				t.Fatalf("event %d %s: got %+v", sequence, name, got)
			}
		}
	}
}

func TestACopyThatIsBehindCatchesUp(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		head := fill(t, dir)
		whole, err := os.ReadFile(dir.Copy())
		must(t, err)
		lastLine := bytes.LastIndexByte(whole[:len(whole)-1], '\n') + 1
		for _, length := range []int{0, 1, len(whole) / 2, lastLine - 1, lastLine, len(whole) - 1} {
			must(t, os.Truncate(dir.Copy(), int64(length)))
			j := open(t, dir)
			requireWhole(t, j, head)
			j.close()
			if now, _ := os.ReadFile(dir.Copy()); !bytes.Equal(now, whole) {
				t.Fatalf("cut to %d bytes, the copy did not come back the same", length)
			}
		}
	})
}

func TestBetweenGivesExactlyItsRange(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		head := fill(t, dir)
		j := open(t, dir)
		for _, span := range [][2]uint64{{0, 0}, {0, 1}, {1, 2}, {4, 5}, {2, 70}, {78, 79}, {0, head.Sequence}} {
			last := span[0]
			must(t, j.Between(t.Context(), span[0], span[1], func(e schemas.Event) error {
				last++
				if e.Sequence != last {
					t.Errorf("%v gave event %d in place of %d", span, e.Sequence, last)
				}
				return nil
			}))
			if last != span[1] {
				t.Errorf("%v ended at %d", span, last)
			}
		}
	})
}

func TestEachBackEndExportsTheSameBytes(t *testing.T) {
	t.Parallel()
	want, _ := exported(t)
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		fill(t, dir)
		var export bytes.Buffer
		_, err := open(t, dir).Export(t.Context(), &export)
		must(t, err)
		if !bytes.Equal(export.Bytes(), want) {
			t.Fatalf("the export differs:\n%s", &export)
		}
	})
}

func TestRepairRestoresADamagedCopyFromTheStream(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		head := fill(t, dir)
		whole, err := os.ReadFile(dir.Copy())
		must(t, err)
		for name, content := range map[string][]byte{
			"nothing":       whole,
			"the middle":    bytes.Replace(whole, []byte("reason-0030"), []byte("reason-else"), 1),
			"the end":       append(bytes.Clone(whole), "rubbish\n"...),
			"the last hash": bytes.Replace(whole, []byte(head.Hash), []byte(strings.Repeat("0", len(head.Hash))), 1),
		} {
			must(t, os.WriteFile(dir.Copy(), content, 0o600))
			lock := lockOf(t, dir)
			repaired, err := lock.Repair(t.Context(), false, quiet)
			must(t, lock.Release())
			if now, _ := os.ReadFile(dir.Copy()); err != nil || repaired.Head != head || (repaired.SetAside == "") != (name == "nothing") || !bytes.Equal(now, whole) {
				t.Errorf("damage to %s: got %+v, %v", name, repaired, err)
			}
		}
	})
}

func TestAnAppendTooLargeToStoreIsRefusedAndHarmsNothing(t *testing.T) {
	t.Parallel()
	onEachBackEnd(t, func(t *testing.T, dir journal.Dir) {
		j, large := open(t, dir), events(0, 1)
		large[0].Data = schemas.WorkStopped{Reason: strings.Repeat("x", 32<<20)}
		refused(t, j.Append(large), schemas.CodeInputTooLarge)
		must(t, appendOne(j))
		requireWhole(t, j, j.Head())
	})
}
