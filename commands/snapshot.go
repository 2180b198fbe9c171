package commands

import (
	"bytes"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"unsafe"

	"coordinate-agents/commands/pack"
	"coordinate-agents/commands/repo"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// snapshotEventsMin is how many events must have come since the last snapshot.
// Fewer replay in about the time that it takes to write one.
const snapshotEventsMin = 1000

// snapshotFormat goes up when the state comes to hold more of events that are already
// stored. Builds alone do not tell that, since packagers may give every file the same time.
const snapshotFormat = 4

// snapshots is guarded by rt.writing.
type snapshots struct {
	sequence uint64
	writing  bool
}

// snapshotHeader is a snapshot's first line; the packed state follows it.
type snapshotHeader struct {
	Format   int          `json:"format"`
	Build    string       `json:"build"`
	Head     journal.Head `json:"head"`
	Checksum uint32       `json:"checksum"`
}

func (rt *Runtime) snapshotPath() string { return filepath.Join(rt.repo.StateDir(), "snapshot") }

// readSnapshot returns the snapshot's state and where in the journal it ends.
// A snapshot that is missing, damaged, of another build or of another history
// gives the empty state, and so costs only time.
func (rt *Runtime) readSnapshot(j *journal.Journal) (*projections.State, journal.Head) {
	data, err := os.ReadFile(rt.snapshotPath())
	if err != nil {
		return projections.New(), journal.Head{}
	}
	// All that is allocated here is kept, so collecting meanwhile would be in vain.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	first, body, _ := bytes.Cut(data, []byte("\n"))
	var header snapshotHeader
	if schemas.Unmarshal(first, &header) == nil && header.Format == snapshotFormat && header.Build == rt.options.Build &&
		header.Checksum == crc32.ChecksumIEEE(body) && j.Holds(rt.life, header.Head) {
		// Nothing else has body, so it can serve as the state's strings without a copy.
		if state := new(projections.State); pack.Unmarshal(unsafe.String(unsafe.SliceData(body), len(body)), state) == nil && state.Sequence == header.Head.Sequence {
			return state, header.Head
		}
	}
	rt.options.Log.Print("the snapshot does not fit; replaying the whole journal")
	return projections.New(), journal.Head{}
}

// snapshotIfDue starts a snapshot when history has grown by a quarter, which
// keeps their total cost in proportion to it. The caller holds rt.writing.
func (rt *Runtime) snapshotIfDue() {
	due := max(snapshotEventsMin, rt.snapshots.sequence/4)
	if rt.snapshots.writing || rt.head.Sequence-rt.snapshots.sequence < due {
		return
	}
	rt.snapshots.writing = true
	rt.watchers.Go(func() {
		rt.writing.Lock()
		defer rt.writing.Unlock()
		rt.writeSnapshot(due)
		rt.snapshots.writing = false
	})
}

// writeSnapshot saves the state if at least newEvents have come since the last
// time. The caller holds rt.writing.
func (rt *Runtime) writeSnapshot(newEvents uint64) {
	due := rt.head.Sequence-rt.snapshots.sequence >= newEvents
	if due {
		rt.snapshots.sequence = rt.head.Sequence
	}
	if rt.dropSnapshotIfDamaged(rt.journal) || !due {
		return
	}
	_ = os.Remove(rt.snapshotPath() + ".json") // An earlier release's, which no other build reads.
	err := repo.Replace(rt.snapshotPath(), false, func(w io.Writer) error {
		body := pack.Marshal(rt.state)
		header, err := schemas.Marshal(snapshotHeader{snapshotFormat, rt.options.Build, rt.head, crc32.ChecksumIEEE(body)})
		if err != nil {
			return err
		}
		_, err = io.Copy(w, io.MultiReader(bytes.NewReader(append(header, '\n')), bytes.NewReader(body)))
		return err
	})
	if err != nil {
		rt.options.Log.Printf("snapshot: %v", err)
	}
}

// dropSnapshotIfDamaged makes the next start replay a damaged journal, and so
// meet the damage before it takes a write.
func (rt *Runtime) dropSnapshotIfDamaged(j *journal.Journal) (damaged bool) {
	if damaged = schemas.HasCode(j.Writable(), schemas.CodeJournalDamaged); damaged {
		_ = os.Remove(rt.snapshotPath())
	}
	return damaged
}
