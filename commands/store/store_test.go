package store_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/store/storetest"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// rig is a store on a journal in memory.
type rig struct {
	*store.Store
	t       *testing.T
	journal storetest.Journal
	options store.Options
	log     strings.Builder
}

func newRig(t *testing.T, snapshot string, checkpointEvents uint64) *rig {
	r := &rig{t: t}
	r.options = store.Options{Snapshot: snapshot, CheckpointEvents: checkpointEvents, Log: log.New(&r.log, "", 0), Now: time.Now}
	r.open()
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	var err error
	r.Store, err = store.Open(r.t.Context(), &r.journal, r.options)
	r.must(err)
}

// reopen requires that the live state, a replay and the next daemon's state are all the same.
func (r *rig) reopen() {
	r.t.Helper()
	before, sequence, err := r.Hash()
	r.must(err)
	replayed, err := r.Replay(r.t.Context(), sequence)
	r.must(err)
	r.Close()
	r.open()
	after, _, err := r.Hash()
	r.must(err)
	if replayed != before || after != before {
		r.t.Errorf("the live state is %s, a replay %s, and the reopened state %s", before, replayed, after)
	}
}

func (r *rig) commit(events ...schemas.Event) error {
	_, err := r.Commit(store.Origin{}, func(*projections.State) (decide.Events, error) { return events, nil })
	return err
}

func newTask(id schemas.TaskID) schemas.Event {
	return decide.On(schemas.WorkID{TaskID: id}, schemas.TaskCreated{Spec: "spec", Implementer: "bob"})
}

func (r *rig) createTasks(prefix string, count int) {
	for i := range count {
		r.must(r.commit(newTask(schemas.TaskID(fmt.Sprint(prefix, i)))))
	}
}

func TestARefusedMessageLeavesNoTrace(t *testing.T) {
	// Only a graph has a review to take feedback from, so this fold panics.
	panics := decide.On(schemas.WorkID{TaskID: "task-1"}, schemas.WorkResumed{Reviewed: true})
	for name, refused := range map[string]struct {
		second       schemas.Event
		journalFault error
		want         string
	}{
		"an event that does not fold": {second: decide.On(schemas.WorkID{TaskID: "task-none"}, schemas.WorkStopped{}), want: "does not fit the events before it"},
		"a fold that panics":          {second: panics, want: "nil pointer"},
		"a failed append":             {second: newTask("task-2"), journalFault: errors.New("the disk is full"), want: "the disk is full"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", 0)
			r.journal.Fault = refused.journalFault
			if err := r.commit(newTask("task-1"), refused.second); err == nil || !strings.Contains(err.Error(), refused.want) {
				t.Fatalf("the commit returned %v, want %q", err, refused.want)
			}
			if len(r.journal.Events) > 0 || r.Sequence() > 0 {
				t.Fatalf("the journal has %d events, and the state %d", len(r.journal.Events), r.Sequence())
			}
			r.journal.Fault = nil
			r.must(r.commit(newTask("task-1")))
			r.reopen()
		})
	}
}

// create is a request that makes a task, and answers with the sequence at which it did.
func (r *rig) create(mark schemas.RequestMark, id schemas.TaskID) store.Answer {
	return r.Do(store.Origin{}, mark, func(f func()) { f() }, func(request *store.Request) store.Answer {
		events, err := request.Once(func() (decide.Events, error) {
			return r.Commit(store.Origin{Request: request}, func(*projections.State) (decide.Events, error) { return decide.Events{newTask(id)}, nil })
		})
		r.must(err)
		return store.Answer{Result: schemas.Raw(fmt.Sprint(events[0].Sequence))}
	})
}

func TestARequestIsAnsweredOnceHoweverManyCameBetween(t *testing.T) {
	for name, mark := range map[string]schemas.RequestMark{"a client's ID": {ID: "mine"}, "a user's ID": {ID: "mine", Fingerprint: "arguments"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", 500)
			first := r.create(mark, "task-mine")
			for i := range 2000 {
				r.create(schemas.RequestMark{ID: fmt.Sprint(i)}, schemas.TaskID(fmt.Sprint("task-", i)))
			}
			before := r.Sequence()
			again := r.create(mark, "task-mine")
			r.reopen()
			restarted := r.create(mark, "task-mine")
			if string(again.Result) != string(first.Result) || string(restarted.Result) != string(first.Result) || r.Sequence() != before {
				t.Errorf("the answers are %s, %s and %s, with %d more events", first.Result, again.Result, restarted.Result, r.Sequence()-before)
			}
			other := r.create(schemas.RequestMark{ID: mark.ID, Fingerprint: "other arguments"}, "task-other")
			if other.Error == nil || other.Error.Code != schemas.CodeRequestIDReused {
				t.Errorf("the ID was taken for other arguments: %+v", other)
			}
		})
	}
}

func TestAWaiterIsWokenOnlyByItsSubject(t *testing.T) {
	r := newRig(t, "", 0)
	r.createTasks("task-", 2)
	session := schemas.SessionID("session_" + strings.Repeat("0", 32))
	requested := decide.On(schemas.WorkID{TaskID: "task-0"}, schemas.SessionRequested{})
	started := decide.Note(schemas.SessionStarted{})
	requested.SessionID, started.SessionID = session, session
	r.must(r.commit(requested))

	subjects := []store.Subject{store.Anything, store.Bus, store.Subject(session), "task-0", "task-1"}
	for _, step := range []struct {
		event schemas.Event
		wakes []store.Subject
	}{
		{newTask("task-2"), []store.Subject{store.Anything}},
		{started, []store.Subject{store.Anything, store.Subject(session), "task-0"}},
		{decide.OnMessage("", "bob", schemas.AgentStateSet{State: schemas.BusIdle}), []store.Subject{store.Anything, store.Bus}},
	} {
		changes := map[store.Subject]<-chan struct{}{}
		for _, subject := range subjects {
			changes[subject], _ = r.Next(subject)
		}
		r.must(r.commit(step.event))
		var woken []store.Subject
		for _, subject := range subjects {
			select {
			case <-changes[subject]:
				woken = append(woken, subject)
			default:
			}
		}
		if !slices.Equal(woken, step.wakes) {
			t.Errorf("%s woke %v, want %v", schemas.TypeOf(step.event.Data), woken, step.wakes)
		}
	}
}

func TestDeletedMessagesStayDeletedAndShowInThePast(t *testing.T) {
	r := newRig(t, filepath.Join(t.TempDir(), "snapshot"), 2)
	send := func(id schemas.MessageID) {
		r.must(r.commit(decide.OnMessage(id, "ann", schemas.MessageSent{Letter: schemas.Letter{From: "ann", To: "bob", Type: "NOTE"}})))
	}
	want := map[uint64]string{}
	checkpoint := func(messages string) {
		want[r.Sequence()] = messages
		r.createTasks(fmt.Sprintf("task-%d-", r.Sequence()), 3)
		want[r.Sequence()] = messages
	}
	send("a")
	send("b")
	checkpoint("listed [b a], found [a b], 2 in all")
	r.must(r.commit(decide.Note(schemas.BusCleared{})))
	checkpoint("listed [], found [], 0 in all")
	send("a")
	checkpoint("listed [a], found [a], 1 in all")
	r.reopen()
	if !r.Resumed {
		t.Errorf("the snapshot was not used: %s", &r.log)
	}
	for sequence, messages := range want {
		got, err := store.At(t.Context(), r.Store, sequence, func(s *projections.State) (string, error) {
			found := slices.DeleteFunc([]schemas.MessageID{"a", "b"}, func(id schemas.MessageID) bool { return s.Bus.Messages.Get(id) == nil })
			return fmt.Sprintf("listed %v, found %v, %d in all", slices.Collect(s.Bus.Messages.IDs()), found, s.Bus.Messages.Len), nil
		})
		if err != nil || got != messages {
			t.Errorf("after event %d: %s (%v), want %s", sequence, got, err, messages)
		}
	}
}

func TestACheckpointThatCannotBeWrittenLosesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	r := newRig(t, filepath.Join(dir, "snapshot"), 4)
	wantTasks := func(listed, inMemory int) {
		t.Helper()
		s := store.View(r.Store, func(s *projections.State) *projections.State { return s })
		if ids := slices.Collect(s.Tasks.IDs()); len(ids) != listed || len(s.Tasks.Held) != inMemory {
			t.Errorf("%d tasks are listed and %d in memory, want %d and %d", len(ids), len(s.Tasks.Held), listed, inMemory)
		}
	}
	r.createTasks("task-a", 8)
	wantTasks(8, 8)
	if !strings.Contains(r.log.String(), "snapshot: ") {
		t.Error("the failure was not logged")
	}
	r.must(os.Mkdir(dir, 0o700))
	r.createTasks("task-b", 4)
	wantTasks(12, 0)
	r.reopen()
}
