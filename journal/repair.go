package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// Repaired says what Repair did.
type Repaired struct {
	Head Head
	// SetAside is the folder that took the damaged files; empty if none were.
	SetAside   string
	LostEvents uint64
}

// Repair rebuilds the history event by event from whichever of the store and
// the copy still matches the chain, and replaces whichever is not whole.
// Damaged files are moved aside, never deleted. If both lack an event, it
// changes nothing unless acceptLoss is set. It is safe to repeat after a crash.
func (l *Lock) Repair(ctx context.Context, acceptLoss bool, logger *log.Logger) (Repaired, error) {
	settings, err := l.dir.Settings()
	if err != nil {
		return Repaired{}, err
	}
	if settings.InUse {
		return l.repairCopy(ctx, settings)
	}
	defer os.RemoveAll(l.dir.scratch())
	var storeMessages uint64
	dump, err := l.dir.writeScratch("store.jsonl", func(w io.Writer) (err error) {
		storeMessages, err = l.dumpStore(ctx, w, logger)
		return err
	})
	if err != nil {
		return Repaired{}, err
	}
	store, safe := openSource(dump), openSource(l.dir.Copy())
	defer store.close()
	defer safe.close()
	var head Head
	merged, err := l.dir.writeScratch("merged.jsonl", func(w io.Writer) (err error) {
		head, err = merge(w, store, safe)
		return err
	})
	if err != nil {
		return Repaired{}, err
	}
	storeWhole := store.whole(head) && storeMessages == head.Message && (head.Message > 0 || !l.dir.storeHasBlocks())
	result := Repaired{Head: head, LostEvents: lostEvents(head, store, safe, storeWhole)}
	if result.LostEvents > 0 && !acceptLoss {
		err := schemas.Errorf(schemas.CodeJournalDamaged, "neither the store nor the safety copy has event %d intact; at least %d events cannot be restored",
			head.Sequence+1, result.LostEvents).
			WithHint("put a backup of %s in its place and repair again, or keep the first %d events with \"journal repair --accept-loss\"", l.dir.Copy(), head.Sequence)
		err.Sequence = head.Sequence + 1
		return result, err
	}
	safeWhole := safe.whole(head)
	if storeWhole && safeWhole {
		return result, nil
	}
	safe.close() // Windows replaces no open file.
	result.SetAside = l.dir.newSetAside()
	if err := l.replace(ctx, merged, result.SetAside, !storeWhole, !safeWhole, logger); err != nil {
		return result, l.dir.WriteFailed(err)
	}
	return result, nil
}

// lostEvents counts the events known to have followed head.
func lostEvents(head Head, store, safe *source, storeWhole bool) uint64 {
	known := max(head.Sequence, store.highest, safe.highest)
	if !storeWhole {
		// With no whole store to say where history ends, a line of the copy
		// counts even if it is beyond reading.
		known = max(known, safe.lines, 1)
	}
	return known - head.Sequence
}

// dumpStore writes every readable message to w, and returns the number of the
// last message that the store knows of. A store that will not open has none.
func (l *Lock) dumpStore(ctx context.Context, w io.Writer, logger *log.Logger) (uint64, error) {
	s, err := startServer(l.dir.Store(), true, logger)
	if err != nil {
		logger.Printf("repair: %v", err)
		return 0, nil
	}
	defer s.Stop()
	stream, err := s.js.Stream(ctx, streamName)
	if err != nil {
		logger.Printf("repair: %v", err)
		return 0, ctx.Err()
	}
	last := stream.CachedInfo().State.LastSeq
	return last, readMessages(ctx, stream, 1, last, func(message []byte) error {
		_, err := w.Write(message)
		return err
	})
}

// replace puts the merged history in place. The copy goes first: from then on
// it alone is enough to finish the repair.
func (l *Lock) replace(ctx context.Context, merged, aside string, store, safe bool, logger *log.Logger) error {
	var built string
	if store {
		var err error
		if built, err = l.dir.buildStore(ctx, merged, logger); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(aside, 0o700); err != nil {
		return err
	}
	if safe {
		// A link keeps a copy at its path at every instant; a file system
		// without links gets a move.
		target := filepath.Join(aside, filepath.Base(l.dir.Copy()))
		if os.Link(l.dir.Copy(), target) != nil {
			if err := moveIfPresent(l.dir.Copy(), target); err != nil {
				return err
			}
		}
		if err := l.dir.moveIn(merged, l.dir.Copy()); err != nil {
			return err
		}
	}
	if !store {
		return nil
	}
	if err := moveIfPresent(l.dir.Store(), filepath.Join(aside, filepath.Base(l.dir.Store()))); err != nil {
		return err
	}
	return l.dir.moveIn(built, l.dir.Store())
}

func moveIfPresent(from, to string) error {
	if err := platform.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// merge writes the longest chain of whole messages that the sources hold between them.
func merge(w io.Writer, store, safe *source) (Head, error) {
	var c chain
	var head Head
	var message []byte
	for {
		text := store.follow(&c)
		if text == nil {
			text = safe.follow(&c)
		}
		if text == nil {
			return head, nil
		}
		message = append(message, text...)
		if !c.open {
			if _, err := w.Write(message); err != nil {
				return head, err
			}
			head, message = c.head, message[:0]
		}
	}
}

// source is a file of lines, some of which may be damaged or missing.
type source struct {
	file *os.File
	// spans holds every line that claims a sequence.
	spans map[uint64][]span
	// highest is the last sequence vouched for by the hash of the line before it.
	highest uint64
	// lines counts complete lines, readable or not.
	lines uint64
}

type span struct{ offset, length int64 }

// openSource indexes what can be read of path, which may be nothing.
func openSource(path string) *source {
	s := &source{spans: map[uint64][]span{}}
	var err error
	if s.file, err = os.Open(path); err != nil {
		return s
	}
	var offset int64
	var previous string
	for scanner := newLineScanner(s.file); scanner.Scan(); offset += int64(len(scanner.Bytes())) {
		text := scanner.Bytes()
		if !bytes.HasSuffix(text, []byte("\n")) {
			continue
		}
		s.lines++
		if l, ok := parseLine(text); ok {
			s.spans[l.Sequence] = append(s.spans[l.Sequence], span{offset, int64(len(text))})
			if l.end && chainHash(previous, l.hashed) == l.Hash {
				s.highest = max(s.highest, l.Sequence)
			}
			previous = l.Hash
		}
	}
	return s
}

// follow advances c by a line of s, and returns that line or nil.
func (s *source) follow(c *chain) []byte {
	for _, at := range s.spans[c.head.Sequence+1] {
		text := make([]byte, at.length)
		if _, err := s.file.ReadAt(text, at.offset); err != nil {
			continue
		}
		if _, ok := c.next(text); ok {
			return text
		}
	}
	return nil
}

// whole reports whether s is exactly the history that ends at head.
func (s *source) whole(head Head) bool {
	if s.file == nil {
		return head == Head{}
	}
	end, err := verifyFile(s.file.Name(), "", nil)
	return err == nil && end == head
}

func (s *source) close() { _ = s.file.Close() }

// repairCopy is Repair for a journal on a cluster, which mends its own replicas.
func (l *Lock) repairCopy(ctx context.Context, settings schemas.ClusterSettings) (result Repaired, err error) {
	asWriter := func(ctx context.Context) (*Journal, error) { return l.dir.OpenCluster(ctx, settings) }
	result.Head, err = verifyOnce(ctx, asWriter)
	if !schemas.HasCode(err, schemas.CodeJournalDamaged) {
		return result, err
	}
	head, err := verifyOnce(ctx, func(ctx context.Context) (*Journal, error) { return Follow(ctx, settings.Cluster) })
	if schemas.HasCode(err, schemas.CodeClusterUnreachable) {
		return result, err
	}
	safe := openSource(l.dir.Copy())
	safe.close()
	if err != nil || head.Sequence < safe.highest {
		return result, damaged("the cluster does not hold the journal %s whole", settings.Name).
			WithHint("go on from the safety copy with \"coordinate-agents journal move local --from-copy\", and move it to a new journal.name")
	}
	result.SetAside = l.dir.newSetAside()
	err = os.MkdirAll(result.SetAside, 0o700)
	if err == nil {
		err = platform.Rename(l.dir.Copy(), filepath.Join(result.SetAside, filepath.Base(l.dir.Copy())))
	}
	if err != nil {
		return result, l.dir.WriteFailed(err)
	}
	result.Head, err = verifyOnce(ctx, asWriter)
	return result, err
}
