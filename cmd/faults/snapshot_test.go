//go:build unix

package faults_test

import (
	"fmt"
	"hash/crc32"
	"os"
	"regexp"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const (
	snapshotPath = ".git/agent-bus/snapshot"
	sealPath     = snapshotPath + ".seal"
)

// withSnapshot returns a repository whose snapshot holds the word "landmark"
// and is followed by more events.
func withSnapshot(t *testing.T) *apptest.Repo {
	r := withHistory(t)
	var subtasks []schemas.SubtaskSpec
	for n := range 256 {
		subtasks = append(subtasks, apptest.Sub(schemas.SubtaskID(fmt.Sprint("s", n)), "true"))
	}
	r.Do("graph", "create", "--input", graphFile(r, schemas.BaseGraph, subtasks...))
	for _, verb := range []string{"stop", "resume", "stop", "resume"} {
		r.Do("graph", verb, "task-graph")
	}
	if !apptest.Eventually(func() bool { return r.Exists(snapshotPath) }) {
		t.Fatal("no snapshot was written")
	}
	r.Do(newTask("after the snapshot")...)
	return r
}

func TestBadSnapshotCostsOnlyTime(t *testing.T) {
	t.Parallel()
	r, other := withSnapshot(t), withSnapshot(t)
	want := replay(r)
	stopDaemon(r)
	stopDaemon(other)
	good, seal := r.Read(snapshotPath), r.Read(sealPath)
	for name, harm := range map[string]func(){
		"intact":    func() {},
		"missing":   func() { r.Must(os.Remove(r.Path(snapshotPath))) },
		"empty":     func() { r.Write(snapshotPath, "") },
		"truncated": func() { cutTail(r, r.Path(snapshotPath)) },
		"flipped":   func() { flipAt(r, r.Path(snapshotPath), "landmark") },
		"unsealed":  func() { r.Must(os.Remove(r.Path(sealPath))) },
		"foreign": func() {
			r.Write(snapshotPath, other.Read(snapshotPath))
			r.Write(sealPath, other.Read(sealPath))
		},
	} {
		r.Write(snapshotPath, good)
		r.Write(sealPath, seal)
		harm()
		requireEqual(r, "the state with a snapshot that is "+name, replay(r), want)
		r.KillDaemon()
	}
	requireSound(r)
}

// Only a snapshot that differs from the journal, and still passes its checks,
// shows from outside where the state came from.
func TestRestartUsesTheSnapshot(t *testing.T) {
	t.Parallel()
	r := withSnapshot(t)
	stopDaemon(r)
	seal, body := r.Read(sealPath), r.Read(snapshotPath)
	edited := strings.ReplaceAll(body, "landmark", "imagined")
	checksum := func(text string) string { return fmt.Sprint(`"checksum":`, crc32.ChecksumIEEE([]byte(text))) }
	r.Write(snapshotPath, edited)
	r.Write(sealPath, strings.Replace(seal, checksum(body), checksum(edited), 1))

	if list := r.Run("task", "list", "--json").Stdout; !strings.Contains(list, "imagined") || !strings.Contains(list, "after the snapshot") {
		t.Errorf("tasks: %s", list)
	}
	requireEqual(r, "the replay matches", replay(r).MatchesLive, false)

	// The first format, which had no number, lacks the timelines.
	stopDaemon(r)
	r.Write(sealPath, regexp.MustCompile(`"format":\d+,`).ReplaceAllString(r.Read(sealPath), ""))
	requireEqual(r, "the replay matches beside a snapshot of an earlier format", replay(r).MatchesLive, true)
}

func TestDamageOlderThanTheSnapshotIsNoticed(t *testing.T) {
	t.Parallel()
	r := withSnapshot(t)
	acknowledged, daemon := history(r), r.Daemon()
	stopDaemon(r)
	flipInStore(r, daemon)

	r.Run("status")
	if !apptest.Eventually(func() bool { return len(r.Daemon().Warnings) > 0 }) {
		t.Fatal("the daemon does not notice the damage by itself")
	}
	requireDamaged(r, newTask("past the damage")...)
	repair(r, acknowledged)
	requireSound(r)
}
