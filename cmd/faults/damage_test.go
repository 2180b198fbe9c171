//go:build unix

package faults_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// storeFile finds the stream's file of that name under dir.
func storeFile(r *apptest.Repo, dir, name string) (found string) {
	r.T.Helper()
	r.Must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == name && found == "" {
			found = path
		}
		return err
	}))
	if found == "" {
		r.T.Fatalf("there is no %s in %s", name, dir)
	}
	return found
}

// flipAt changes one bit, in place, where a file first holds text.
func flipAt(r *apptest.Repo, path, text string) {
	r.T.Helper()
	data := []byte(r.Read(path))
	at := bytes.Index(data, []byte(text))
	if at < 0 {
		r.T.Fatalf("%s does not hold %q", path, text)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	r.Must(err)
	_, err = file.WriteAt([]byte{data[at] ^ 1}, int64(at))
	r.Must(err)
	r.Must(file.Close())
}

func cutTail(r *apptest.Repo, path string) { r.Must(os.Truncate(path, int64(len(r.Read(path))-100))) }

type harm func(*apptest.Repo, api.Daemon)

func flipInStore(r *apptest.Repo, d api.Daemon) {
	flipAt(r, storeFile(r, d.JournalDir, "1.blk"), "landmark")
}

func flipInCopy(r *apptest.Repo, d api.Daemon) { flipAt(r, d.CopyPath, "landmark") }

func storeHarms() map[string]harm {
	return map[string]harm{
		"flipped-byte":  flipInStore,
		"torn-tail":     func(r *apptest.Repo, d api.Daemon) { cutTail(r, storeFile(r, d.JournalDir, "1.blk")) },
		"deleted-block": func(r *apptest.Repo, d api.Daemon) { r.Must(os.Remove(storeFile(r, d.JournalDir, "1.blk"))) },
		"metadata":      func(r *apptest.Repo, d api.Daemon) { flipAt(r, storeFile(r, d.JournalDir, "meta.inf"), "JOURNAL") },
		"deleted-store": func(r *apptest.Repo, d api.Daemon) { r.Must(os.RemoveAll(d.JournalDir)) },
	}
}

func stopDaemon(r *apptest.Repo) { r.Do("daemon", "stop") }

// withHistory returns a repository with a few events, of which an early one
// holds the word "landmark".
func withHistory(t *testing.T) *apptest.Repo {
	r := apptest.New(t)
	for _, title := range []string{"landmark", "second", "third"} {
		r.Do(newTask(title)...)
	}
	return r
}

func newTask(title string) []string {
	return []string{"task", "create", title, "--implementer", "fake"}
}

func requireDamaged(r *apptest.Repo, args ...string) {
	r.T.Helper()
	if err := r.Fails(schemas.CodeJournalDamaged, args...); !strings.Contains(err.Hint, "journal repair") {
		r.T.Errorf("the hint does not name the repair: %+v", *err)
	}
}

// repair requires that the repair loses nothing, and returns where the damaged files went.
func repair(r *apptest.Repo, acknowledged []schemas.Event) string {
	r.T.Helper()
	result := apptest.Get[api.JournalRepairResult](r, "journal", "repair")
	if !result.Repaired || result.LostEvents != 0 || result.Sequence != uint64(len(acknowledged)) || !r.Exists(result.SetAside) {
		r.T.Errorf("the repair of %d events: %+v", len(acknowledged), result)
	}
	requireKept(r, acknowledged)
	return result.SetAside
}

func TestDoctorNamesADamagedJournal(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	daemon := r.Daemon()
	stopDaemon(r)
	flipInStore(r, daemon)
	requireDamaged(r, "doctor")
	r.Do("journal", "repair")
	r.Do("doctor")
}

func TestDamagedStore(t *testing.T) {
	t.Parallel()
	for name, harm := range storeHarms() {
		for ending, end := range map[string]func(*apptest.Repo){"stop": stopDaemon, "kill": (*apptest.Repo).KillDaemon} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				t.Parallel()
				r := withHistory(t)
				acknowledged, daemon := history(r), r.Daemon()
				end(r)
				harm(r, daemon)
				safetyCopy := r.Read(daemon.CopyPath)

				requireDamaged(r, newTask("past the damage")...)
				requireDamaged(r, "journal", "verify")
				requireEqual(r, "the safety copy", r.Read(daemon.CopyPath), safetyCopy)

				aside := repair(r, acknowledged)
				if name != "deleted-store" {
					storeFile(r, aside, "meta.inf")
				}
				r.Do(newTask("after the repair")...)
				requireEqual(r, "events", len(requireSound(r)), len(acknowledged)+1)
			})
		}
	}
}

func TestStoreDeletedUnderARunningDaemon(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	acknowledged := len(history(r))
	r.Must(os.RemoveAll(r.Daemon().JournalDir))
	if r.Run(newTask("into the void")...).Code == 0 {
		acknowledged++
	}
	r.Do("journal", "repair")
	requireEqual(r, "events", len(requireSound(r)), acknowledged)
}

func TestDamagedSafetyCopy(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]harm{
		"flipped-byte": flipInCopy,
		"garbage-at-end": func(r *apptest.Repo, d api.Daemon) {
			r.Write(d.CopyPath, r.Read(d.CopyPath)+"garbage\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withHistory(t)
			acknowledged, daemon := history(r), r.Daemon()
			stopDaemon(r)
			harm(r, daemon)
			damaged := r.Read(daemon.CopyPath)

			if message := r.Fails(schemas.CodeJournalDamaged, "journal", "verify").Message; !strings.Contains(message, "safety copy") {
				t.Errorf("the error does not name the copy: %s", message)
			}
			requireEqual(r, "the copy that is set aside", r.Read(filepath.Join(repair(r, acknowledged), filepath.Base(daemon.CopyPath))), damaged)
			requireSound(r)
		})
	}
}

func TestShortSafetyCopyCatchesUp(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	path := r.Daemon().CopyPath
	whole := r.Read(path)
	for _, shorten := range []func(){func() { cutTail(r, path) }, func() { r.Must(os.Remove(path)) }} {
		r.KillDaemon()
		shorten()
		r.Do("journal", "verify")
		requireEqual(r, "the safety copy", r.Read(path), whole)
	}
}

func TestRepairTakesEachEventFromWhereItIsIntact(t *testing.T) {
	t.Parallel()
	for ending, end := range map[string]func(*apptest.Repo){"stop": stopDaemon, "kill": (*apptest.Repo).KillDaemon} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			r := withHistory(t)
			acknowledged, daemon := history(r), r.Daemon()
			end(r)
			flipInCopy(r, daemon)
			flipAt(r, storeFile(r, daemon.JournalDir, "1.blk"), "third")
			requireDamaged(r, "status")
			repair(r, acknowledged)
			requireSound(r)
		})
	}
}

func TestRepairGivesUpEventsOnlyWhenTold(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	acknowledged, daemon := history(r), r.Daemon()
	stopDaemon(r)
	flipInStore(r, daemon)
	flipInCopy(r, daemon)
	damaged := r.Read(daemon.CopyPath)

	firstLost := r.Fails(schemas.CodeJournalDamaged, "journal", "repair").Sequence
	requireEqual(r, "the first lost event", firstLost, uint64(len(acknowledged)-2))
	result := apptest.Get[api.JournalRepairResult](r, "journal", "repair", "--accept-loss")
	requireEqual(r, "lost events", result.LostEvents, 3)
	requireEqual(r, "the copy that is set aside", r.Read(filepath.Join(result.SetAside, filepath.Base(daemon.CopyPath))), damaged)
	requireEqual(r, "events", requireSound(r), acknowledged[:firstLost-1])
}

func TestReportThroughDamageIsKept(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	session, gate := startTask(r)
	acknowledged, daemon := history(r), r.Daemon()
	r.KillDaemon()
	flipInStore(r, daemon)
	requireDamaged(r, "status")

	gate.Open()
	awaitExit(r, *session.PID)
	requireEqual(r, "commits while the journal is damaged", r.Git("rev-list", "--count", "HEAD"), "1")

	r.Do("journal", "repair")
	requireKept(r, acknowledged)
	requireLeftWork(r, string(awaitReview(r).ImplementationCommit))
	if output := apptest.Get[api.SessionReadResult](r, "session", "read", string(session.ID)).Output.Output; !strings.Contains(output, "your report is kept") {
		t.Errorf("the agent was told: %s", output)
	}
	requireSound(r)
}
