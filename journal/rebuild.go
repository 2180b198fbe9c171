package journal

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// Import loads an export into an empty journal, passing each event to visit
// first. An error from visit, like damage, leaves the journal empty.
func (l *Lock) Import(ctx context.Context, export io.Reader, visit func(schemas.Event) error, logger *log.Logger) (Head, error) {
	if err := l.dir.CheckEmpty(); err != nil {
		return Head{}, err
	}
	settings, err := l.dir.Settings()
	if err != nil {
		return Head{}, err
	}
	if settings.InUse {
		return Head{}, schemas.Errorf(schemas.CodeJournalNotEmpty, "this repository's journal is on a cluster").
			WithHint("empty journal.url, import, set it again, and run \"coordinate-agents journal move cluster\"")
	}
	var head Head
	lines, err := l.dir.writeScratch("import.jsonl", func(w io.Writer) (err error) {
		head, err = readExport(export, w, visit)
		return err
	})
	defer os.RemoveAll(l.dir.scratch())
	if err != nil {
		return head, err
	}
	// The copy catches up from the store, so a crash between these loses nothing.
	if err := l.dir.rebuildStore(ctx, lines, logger); err != nil {
		return head, err
	}
	return head, l.dir.moveIn(lines, l.dir.Copy())
}

// CheckEmpty refuses a journal that has any history.
func (d Dir) CheckEmpty() error {
	if info, err := os.Stat(d.Copy()); (err != nil || info.Size() == 0) && !d.storeHasBlocks() {
		return nil
	}
	return schemas.Errorf(schemas.CodeJournalNotEmpty, "this repository's journal already holds events").
		WithHint("import into a fresh clone; two histories are never merged")
}

// scratch holds the files of an unfinished import or repair, all of them derived.
func (d Dir) scratch() string { return filepath.Join(string(d), "rebuild") }

func (d Dir) writeScratch(name string, write func(io.Writer) error) (string, error) {
	if err := os.MkdirAll(d.scratch(), 0o700); err != nil {
		return "", d.WriteFailed(err)
	}
	file, err := os.OpenFile(filepath.Join(d.scratch(), name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", d.WriteFailed(err)
	}
	defer file.Close()
	buffered := bufio.NewWriterSize(file, 256<<10)
	err = write(buffered)
	if flushErr := errors.Join(buffered.Flush(), file.Sync()); flushErr != nil {
		err = d.WriteFailed(flushErr)
	}
	return file.Name(), err
}

// rebuildStore replaces the store with one that is made from a file of verified lines.
func (d Dir) rebuildStore(ctx context.Context, linesPath string, logger *log.Logger) error {
	store, err := d.buildStore(ctx, linesPath, logger)
	if err == nil {
		err = os.RemoveAll(d.Store())
	}
	if err == nil {
		err = d.moveIn(store, d.Store())
	}
	if err != nil {
		return d.WriteFailed(err)
	}
	return nil
}

// buildStore makes a synced store, in the scratch folder, from a file of
// verified lines. Syncing once at the end is far quicker than once a message.
func (d Dir) buildStore(ctx context.Context, linesPath string, logger *log.Logger) (string, error) {
	store := filepath.Join(d.scratch(), "store")
	if err := os.RemoveAll(store); err != nil {
		return "", err
	}
	s, err := startServer(store, false, logger)
	if err != nil {
		return "", err
	}
	err = s.fill(ctx, linesPath)
	s.Stop()
	if err != nil {
		return "", err
	}
	return store, filepath.WalkDir(store, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, platform.SyncPath(path))
	})
}

func (s *Server) fill(ctx context.Context, linesPath string) error {
	if _, err := s.js.CreateStream(ctx, streamConfig()); err != nil {
		return err
	}
	_, err := verifyFile(linesPath, "the rebuilt history", func(message []byte, lines []line) error {
		_, err := s.js.Publish(ctx, subject, message, jetstream.WithExpectLastSequence(endOf(lines).Message-1))
		return err
	})
	return err
}
