package store

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"log"
	"os"

	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// snapshotFormat goes up when the state comes to hold more of events that are already
// stored. Builds alone do not tell that, since packagers may give every file the same time.
const snapshotFormat = 8

// snapshot keeps memory small and starts quick. At each checkpoint it takes the finished records
// out of the state, and saves the rest. All of it can be rebuilt from the journal.
//
// Nothing in it is synced or checked as it is read. Instead a daemon that stops seals it with
// a checksum, and the next one uses it only if that still fits.
type snapshot struct {
	// path is empty for a temporary one.
	path, build string
	log         *log.Logger
	interval    uint64
	journal     Journal
	// archive is made at the first checkpoint.
	archive archive
	// last is the sequence of the latest checkpoint, and tried that of the latest attempt at one.
	last, tried uint64
}

// seal vouches for a snapshot's file.
type seal struct {
	Format int    `json:"format"`
	Build  string `json:"build"`
	// Head is a point of the history that the snapshot was made from, at or after its last checkpoint.
	Head     journal.Head `json:"head"`
	Checksum uint32       `json:"checksum"`
}

func newSnapshot(options Options) *snapshot {
	return &snapshot{path: options.Snapshot, build: options.Build, log: options.Log, interval: cmp.Or(options.CheckpointEvents, 1000)}
}

func (sn *snapshot) sealPath() string { return sn.path + ".seal" }

// openSnapshot returns the state at the last checkpoint. A snapshot that is missing, damaged, unsealed,
// of another build or of another history gives the empty state, and so costs only time.
func openSnapshot(ctx context.Context, j Journal, options Options) (*snapshot, *projections.State) {
	sn := newSnapshot(options)
	sn.journal = j
	if _, err := os.Stat(sn.path); errors.Is(err, fs.ErrNotExist) {
		return sn, projections.New()
	}
	s, err := sn.resume(ctx)
	if err != nil {
		sn.log.Printf("the snapshot does not fit (%v); replaying the whole journal", err)
		sn.discard()
		return sn, projections.New()
	}
	sn.last, sn.tried = s.Sequence, s.Sequence
	return sn, s
}

func (sn *snapshot) resume(ctx context.Context) (*projections.State, error) {
	text, err := os.ReadFile(sn.sealPath())
	if err != nil {
		return nil, errors.New("the last daemon did not close it")
	}
	var sealed seal
	if schemas.Unmarshal(text, &sealed) != nil || sealed.Format != snapshotFormat || sealed.Build != sn.build {
		return nil, errors.New("another build wrote it")
	}
	if sum, err := checksum(sn.path); err != nil || sum != sealed.Checksum || !sn.journal.Holds(ctx, sealed.Head) {
		return nil, errors.New("it is damaged, or of another history")
	}
	if err := sn.archive.open(sn.path); err != nil {
		return nil, err
	}
	return sn.stateBefore(sealed.Head.Sequence)
}

// stateBefore returns the state at the last checkpoint through a sequence, or the empty one.
func (sn *snapshot) stateBefore(sequence uint64) (*projections.State, error) {
	at, encoded := sn.archive.checkpointBefore(sequence)
	if encoded == nil {
		return projections.New(), nil
	}
	return projections.Decode(encoded, sn.archive.at(at))
}

// clone copies a state that has gone on from the latest checkpoint.
func (sn *snapshot) clone(s *projections.State) (*projections.State, error) {
	encoded, err := s.Encode()
	if err != nil {
		return nil, err
	}
	return projections.Decode(encoded, sn.archive.at(sn.last))
}

// apply folds an event that is being read, and returns the state to go on with. No checkpoint splits a message.
func (sn *snapshot) apply(s *projections.State, e schemas.Event) (*projections.State, error) {
	if e.Message != s.Message {
		s = sn.checkpointIfDue(s)
	}
	return s, s.Apply(e)
}

// checkpointIfDue returns the state to go on with. If the checkpoint cannot be written, that keeps its records.
func (sn *snapshot) checkpointIfDue(s *projections.State) *projections.State {
	if s.Sequence-sn.tried < sn.interval {
		return s
	}
	sn.tried = s.Sequence
	next, err := sn.checkpoint(s)
	if err != nil {
		sn.log.Printf("snapshot: %v", err)
		return s
	}
	sn.last = s.Sequence
	return next
}

func (sn *snapshot) checkpoint(s *projections.State) (*projections.State, error) {
	next, evicted, err := s.Evict()
	if err != nil {
		return nil, err
	}
	encoded, err := next.Encode()
	if err != nil {
		return nil, err
	}
	if err := sn.archive.open(sn.path); err != nil {
		return nil, err
	}
	if err := sn.archive.write(s.Sequence, encoded, evicted); err != nil {
		return nil, err
	}
	next.Attach(sn.archive.at(s.Sequence))
	return next, nil
}

// close seals the snapshot for the next daemon.
func (sn *snapshot) close() {
	if sn.path == "" || sn.last == 0 {
		sn.discard()
		return
	}
	if err := sn.seal(); err != nil {
		sn.log.Printf("snapshot: %v", err)
	}
}

func (sn *snapshot) seal() error {
	if err := sn.archive.close(); err != nil {
		return err
	}
	sum, err := checksum(sn.path)
	if err != nil {
		return err
	}
	text, err := schemas.Marshal(seal{snapshotFormat, sn.build, sn.journal.Head(), sum})
	if err != nil {
		return err
	}
	return os.WriteFile(sn.sealPath(), text, 0o600)
}

// discard closes the snapshot, and leaves nothing of it.
func (sn *snapshot) discard() {
	_ = sn.archive.close()
	_ = os.Remove(cmp.Or(sn.path, sn.archive.temporary))
	sn.unseal()
}

// unseal makes the next start replay the journal, also if this daemon is killed.
func (sn *snapshot) unseal() {
	if sn.path != "" {
		_ = os.Remove(sn.sealPath())
	}
}

func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}
