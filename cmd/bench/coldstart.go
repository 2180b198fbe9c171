package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

const (
	coldStartEvents = 20_000
	coldStartRounds = 7
)

// measureColdStart times a status query that has to start the daemon on a long
// history, with a snapshot and without. The files are in the system's cache.
func measureColdStart(ctx context.Context, s *sandbox) (result, error) {
	h, err := importHistory(ctx, s, coldStartEvents)
	if err != nil {
		return result{}, err
	}
	snapshot := filepath.Join(s.repo().StateDir(), "snapshot.json")
	// A daemon that has replayed the journal leaves a snapshot when it stops.
	start := func() (time.Duration, error) {
		_, took, err := ask[schemas.None](ctx, s, "graph", "status", h.lastGraph())
		return took, errors.Join(err, s.shutDown(ctx))
	}
	if _, err := start(); err != nil {
		return result{}, err
	}
	times, err := interleave(ctx, coldStartRounds,
		func() (time.Duration, error) {
			before, beforeErr := os.Stat(snapshot)
			took, err := start()
			after, afterErr := os.Stat(snapshot)
			if err = errors.Join(beforeErr, err, afterErr); err == nil && !after.ModTime().Equal(before.ModTime()) {
				err = errors.New("the daemon made a new snapshot, so it cannot have used the old one")
			}
			return took, err
		},
		func() (time.Duration, error) {
			if err := os.Remove(snapshot); err != nil {
				return 0, err
			}
			return start()
		})
	return times.milliseconds(), err
}

// importHistory gives s a journal of finished graphs, with at least that many events.
func importHistory(ctx context.Context, s *sandbox, events uint64) (*history, error) {
	h, err := recordHistory(ctx, s)
	if err != nil {
		return nil, err
	}
	export, err := os.Create(s.path("history.jsonl"))
	if err != nil {
		return nil, err
	}
	err = withUnsyncedJournal(ctx, journal.Dir(s.home), func(j *journal.Journal) error {
		for h.sequence < events {
			if _, err := h.appendNext(j); err != nil {
				return err
			}
		}
		_, err := j.Export(ctx, export)
		return err
	})
	if err := errors.Join(err, export.Close(), os.RemoveAll(s.repo().StateDir())); err != nil {
		return nil, err
	}
	return h, s.do(ctx, "journal", "import", "--input", export.Name())
}

// withUnsyncedJournal calls use with a journal whose appends wait for no disk.
func withUnsyncedJournal(ctx context.Context, dir journal.Dir, use func(*journal.Journal) error) error {
	ns, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir.Store()})
	if err != nil {
		return err
	}
	ns.Start()
	defer ns.WaitForShutdown()
	defer ns.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(ns), nats.Timeout(patience))
	if err != nil {
		return fmt.Errorf("connect to the embedded server: %w", err)
	}
	defer conn.Close()
	j, err := journal.Open(ctx, conn, dir.Copy())
	if err != nil {
		return err
	}
	return errors.Join(use(j), j.Close())
}
