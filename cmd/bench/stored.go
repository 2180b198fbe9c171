package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"coordinate-agents/journal"
)

// storeGraphs gives s a journal of finished graphs, with at least that many events.
func storeGraphs(ctx context.Context, s *sandbox, events uint64) error {
	h, err := recordHistory(ctx, s)
	if err != nil {
		return err
	}
	return replaceJournal(ctx, s, func(j *journal.Journal) (err error) {
		for err == nil && h.sequence < events {
			_, err = h.appendNext(j)
		}
		return err
	})
}

// replaceJournal has fill write s's journal anew, with appends that wait for no disk. No daemon may run.
func replaceJournal(ctx context.Context, s *sandbox, fill func(*journal.Journal) error) error {
	if err := errors.Join(os.RemoveAll(s.repo().StateDir()), s.repo().MakeStateDir()); err != nil {
		return err
	}
	dir := s.repo().Journal()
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
	return errors.Join(fill(j), j.Close())
}
