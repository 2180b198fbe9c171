package commands

import (
	"bufio"
	"bytes"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"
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

// firstAnswerTime is how long a daemon that has read a snapshot puts off what can wait.
const firstAnswerTime = 50 * time.Millisecond

// snapshotFormat goes up when the state comes to hold more of events that are already
// stored. Builds alone do not tell that, since packagers may give every file the same time.
const snapshotFormat = 5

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

func snapshotPath(r repo.Repo) string { return filepath.Join(r.StateDir(), "snapshot") }

// Snapshot is one that is being read, while the journal's server starts.
type Snapshot struct {
	head journal.Head
	// state gives nil for one that is damaged or of another build.
	state chan *projections.State
}

// ReadSnapshot gives nil if there is none. The caller holds the journal's lock.
func ReadSnapshot(r repo.Repo, build string) *Snapshot {
	file, err := os.Open(snapshotPath(r))
	if err != nil {
		return nil
	}
	var header snapshotHeader
	first, _ := bufio.NewReader(file).ReadBytes('\n')
	fits := schemas.Unmarshal(first, &header) == nil && header.Format == snapshotFormat && header.Build == build
	s := &Snapshot{header.Head, make(chan *projections.State, 1)}
	go func() {
		defer close(s.state)
		defer file.Close()
		info, err := file.Stat()
		if err != nil || !fits {
			return
		}
		// All that is allocated here is kept, so a collection would only hold up the first answer.
		if percent := debug.SetGCPercent(-1); percent >= 0 {
			defer time.AfterFunc(firstAnswerTime, func() { debug.SetGCPercent(percent) })
		}
		body, state := make([]byte, info.Size()-int64(len(first))), new(projections.State)
		// Nothing else has body, so it can serve as the state's strings without a copy.
		_, err = file.ReadAt(body, int64(len(first)))
		if err == nil && header.Checksum == crc32.ChecksumIEEE(body) &&
			pack.Unmarshal(unsafe.String(unsafe.SliceData(body), len(body)), state) == nil && state.Sequence == header.Head.Sequence {
			s.state <- state
		}
	}()
	return s
}

// takeSnapshot returns the snapshot's state and where in the journal it ends.
// A snapshot that is missing, damaged, of another build or of another history
// gives the empty state, and so costs only time.
func (rt *Runtime) takeSnapshot(j *journal.Journal) (*projections.State, journal.Head) {
	if s := rt.options.Snapshot; s != nil {
		if held, state := s.head.Sequence > 0 && j.Holds(rt.life, s.head), <-s.state; held && state != nil {
			return state, s.head
		}
		rt.options.Log.Print("the snapshot does not fit; replaying the whole journal")
	}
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
	_ = os.Remove(snapshotPath(rt.repo) + ".json") // An earlier release's, which no other build reads.
	err := repo.Replace(snapshotPath(rt.repo), false, func(w io.Writer) error {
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
	damaged = schemas.HasCode(j.Writable(), schemas.CodeJournalDamaged)
	if damaged {
		_ = os.Remove(snapshotPath(rt.repo))
	}
	return damaged
}
