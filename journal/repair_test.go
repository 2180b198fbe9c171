package journal_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

func streamFile(dir journal.Dir, name string) string {
	return filepath.Join(dir.Store(), "jetstream", "$G", "streams", "JOURNAL", name)
}

func block(dir journal.Dir) string { return streamFile(dir, "msgs/1.blk") }

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

// flipEvent flips one bit inside the given event.
func flipEvent(t *testing.T, path string, sequence int) {
	t.Helper()
	edit(t, path, func(data []byte) []byte {
		data[bytes.Index(data, fmt.Appendf(nil, "reason-%04d", sequence))] ^= 1
		return data
	})
}

// notice opens and verifies a journal, and returns the first error.
func notice(t *testing.T, dir journal.Dir) error {
	t.Helper()
	j, err := tryOpen(t, dir)
	defer j.close()
	if err == nil {
		_, err = j.Verify(t.Context())
	}
	return err
}

func repair(t *testing.T, dir journal.Dir, acceptLoss bool) (journal.Repaired, error) {
	t.Helper()
	lock := lockOf(t, dir)
	defer func() { must(t, lock.Release()) }()
	return lock.Repair(t.Context(), acceptLoss, quiet)
}

func TestDamageIsNoticedAndRepaired(t *testing.T) {
	t.Parallel()
	// After a kill, JetStream has no index, and rebuilds one from the blocks.
	killed := func(t *testing.T, dir journal.Dir) { must(t, os.Remove(streamFile(dir, "msgs/index.db"))) }
	for name, damage := range map[string]func(*testing.T, journal.Dir){
		"flipped byte":              func(t *testing.T, dir journal.Dir) { flipEvent(t, block(dir), 30) },
		"flipped byte after a kill": func(t *testing.T, dir journal.Dir) { flipEvent(t, block(dir), 30); killed(t, dir) },
		"flipped last event":        func(t *testing.T, dir journal.Dir) { flipEvent(t, block(dir), 79) },
		"torn tail": func(t *testing.T, dir journal.Dir) {
			edit(t, block(dir), func(b []byte) []byte { return b[:len(b)-50] })
		},
		"deleted block":           func(t *testing.T, dir journal.Dir) { must(t, os.Remove(block(dir))) },
		"deleted block and index": func(t *testing.T, dir journal.Dir) { must(t, os.Remove(block(dir))); killed(t, dir) },
		"damaged metadata": func(t *testing.T, dir journal.Dir) {
			edit(t, streamFile(dir, "meta.inf"), func(b []byte) []byte { return b[9:] })
		},
		"deleted store":            func(t *testing.T, dir journal.Dir) { must(t, os.RemoveAll(dir.Store())) },
		"flipped byte in the copy": func(t *testing.T, dir journal.Dir) { flipEvent(t, dir.Copy(), 30) },
		"garbage after the copy": func(t *testing.T, dir journal.Dir) {
			edit(t, dir.Copy(), func(b []byte) []byte { return append(b, "junk\n"...) })
		},
		"both, at different events": func(t *testing.T, dir journal.Dir) { flipEvent(t, block(dir), 60); flipEvent(t, dir.Copy(), 20) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, head := filled(t)
			damage(t, dir)
			if err := notice(t, dir); !schemas.HasCode(err, schemas.CodeJournalDamaged) {
				t.Fatalf("not noticed: %v", err)
			}
			repaired, err := repair(t, dir, false)
			must(t, err)
			if repaired.Head != head || !isDir(repaired.SetAside) {
				t.Fatalf("repair gave %+v", repaired)
			}
			if again, err := repair(t, dir, false); err != nil || again.SetAside != "" {
				t.Fatalf("a second repair gave %+v, %v", again, err)
			}
			j := open(t, dir)
			requireWhole(t, j, head)
			must(t, j.Append(events(head.Sequence, 1)))
		})
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func TestNoWriteGoesPastDamage(t *testing.T) {
	t.Parallel()
	dir, head := filled(t)
	flipEvent(t, block(dir), 30)
	j, err := tryOpen(t, dir)
	if err == nil {
		_, _ = j.Verify(t.Context())
		err = j.Append(events(head.Sequence, 1))
	}
	if !schemas.HasCode(err, schemas.CodeJournalDamaged) {
		t.Fatalf("got %v", err)
	}
}

func TestAnyOneFlippedBitLosesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		dir, head := filled(t)
		path := []string{block(dir), dir.Copy()}[seed%2]
		edit(t, path, func(data []byte) []byte {
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			return data
		})
		if notice(t, dir) != nil {
			_, err := repair(t, dir, false)
			must(t, err)
		}
		j := open(t, dir)
		requireWhole(t, j, head)
		j.close()
	}
}

func TestLossNeedsConsent(t *testing.T) {
	t.Parallel()
	for _, sequence := range []int{31, 79} {
		dir, head := filled(t)
		flipEvent(t, block(dir), sequence)
		flipEvent(t, dir.Copy(), sequence)
		damagedCopy, _ := os.ReadFile(dir.Copy())
		if _, err := repair(t, dir, false); !schemas.HasCode(err, schemas.CodeJournalDamaged) || schemas.AsError(err).Sequence != uint64(sequence) {
			t.Fatalf("event %d: got %+v", sequence, err)
		}
		repaired, err := repair(t, dir, true)
		kept, readErr := os.ReadFile(filepath.Join(repaired.SetAside, filepath.Base(dir.Copy())))
		must(t, cmp.Or(err, readErr))
		if repaired.Head.Sequence != uint64(sequence-1) || repaired.LostEvents != head.Sequence-repaired.Head.Sequence || !bytes.Equal(kept, damagedCopy) {
			t.Fatalf("event %d: repair gave %+v", sequence, repaired)
		}
		requireWhole(t, open(t, dir), repaired.Head)
	}
}

func TestAHiddenStreamIsNeverReplacedByAFreshOne(t *testing.T) {
	t.Parallel()
	dir, _ := filled(t)
	must(t, os.Remove(dir.Copy()))
	edit(t, streamFile(dir, "meta.inf"), func(b []byte) []byte { return b[9:] })
	if err := notice(t, dir); !schemas.HasCode(err, schemas.CodeJournalDamaged) {
		t.Fatalf("got %v", err)
	}
}
