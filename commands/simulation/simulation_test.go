// Package simulation is a test: it drives the real store, engine and rules with random people, agents and crashes.
// Only Git, processes and the clock are fakes. A model, kept from the events alone, checks each event as it is appended.
package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/store/storetest"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

const seedsDefault = 300

var (
	seeds     = flag.Uint64("seeds", seedsDefault, "how many seeds TestSimulation runs")
	firstSeed = flag.Uint64("first-seed", 0, "the seed that TestSimulation starts from")
)

// unmodelled matches the events of workers, which have tests of their own, and those that no rule rests on.
var unmodelled = regexp.MustCompile("CONFIG|IMPORT|USER_SETTING|REQUEST_COMPLETED|LEASE_TAKEN|REPOSITORY_MOVED|WORKER_|ATTEMPT_|HOSTING_")

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // A seed makes much garbage, and keeps little.
	var mu sync.Mutex
	reached := map[string]int{}
	var workers sync.WaitGroup
	stride := uint64(runtime.GOMAXPROCS(0))
	for worker := range stride {
		dir := t.TempDir()
		workers.Go(func() {
			for seed := *firstSeed + worker; seed < *firstSeed+*seeds && !t.Failed(); seed += stride {
				w := newWorld(seed, dir)
				if broken := w.run(); broken != nil {
					t.Errorf("seed %d: %v\n%s", seed, broken, w.transcript())
				}
				mu.Lock()
				for name, count := range w.reached {
					reached[name] += count
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	t.Logf("%d seeds: %v", *seeds, reached)
	claimed := []string{"crash", "resumed from a snapshot", "archived job", "retry"}
	for _, payload := range schemas.Payloads() {
		claimed = append(claimed, schemas.TypeOf(payload))
	}
	for _, kind := range effectKinds {
		claimed = append(claimed, string(kind))
	}
	for _, name := range claimed {
		if reached[name] == 0 && !unmodelled.MatchString(name) && *seeds >= seedsDefault && !t.Failed() {
			t.Errorf("no seed reached %q", name)
		}
	}
}

// world is one simulated repository. All but its daemon outlives a crash.
type world struct {
	*rand.Rand
	*daemon
	journal storetest.Journal
	options store.Options
	model   model
	config  schemas.ProjectConfig
	now     time.Time

	graphs, tasks []schemas.TaskID
	pairs         []schemas.WorkspaceID
	hosts         map[schemas.SessionID]*host
	// tip is that of the user's branch, and landed the commits that the branch holds.
	tip    schemas.Commit
	landed map[schemas.Commit]bool

	// meddling is the percentage of steps in which a person does anything at all, sensible or not.
	meddling int
	// flakiness is the percentage of checks that fail, and half that of the merges of dependencies that do.
	flakiness int
	// interleaving is the percentage of a thread's pauses in which something else may happen.
	interleaving int
	// fatal is the kind of effect during which the daemon is likely to crash.
	fatal decide.EffectKind
	// thorough is true for the seeds that archive records, look at every view and go back to past states.
	thorough bool
	// calm is true once nothing is to go wrong any more.
	calm    bool
	moments []moment
	reached map[string]int
	serial  int
}

// fault is how a broken invariant ends a run.
type fault string

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fault(fmt.Sprintf(format, args...)))
	}
}

// asFault adds the stack to a panic that is no broken invariant.
func asFault(recovered any) any {
	if _, known := recovered.(fault); known || recovered == nil {
		return recovered
	}
	return fault(fmt.Sprintf("%v\n%s", recovered, debug.Stack()))
}

func newWorld(seed uint64, dir string) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), model: newModel(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), thorough: seed%16 == 0,
		hosts: map[schemas.SessionID]*host{}, tip: "base", landed: map[schemas.Commit]bool{}, reached: map[string]int{},
	}
	if w.thorough {
		w.options = store.Options{Snapshot: filepath.Join(dir, "snapshot"), CheckpointEvents: 10 + w.Uint64N(60)}
	}
	if w.chance(30) {
		w.config.Worktrees.Setup = []string{"install"}
	}
	w.config.Tasks.CheckConcurrency = 1 + w.IntN(2)
	w.config.Tasks.TimeLimit = pick(w, []schemas.TimeLimit{"", "", "30m"})
	w.config.Sessions.Keep = pick(w, []*int{nil, new(1), new(2)})
	w.meddling = pick(w, []int{1, 5, 15})
	w.flakiness = pick(w, []int{5, 15, 35})
	w.interleaving = pick(w, []int{10, 50, 100})
	w.fatal = pick(w, []decide.EffectKind{decide.Launch, decide.Commit, decide.RunChecks, decide.Integrate, decide.Land, decide.StartSession, decide.TypeInput})
	return w
}

func (w *world) run() (broken any) {
	defer func() { broken = asFault(recover()) }()
	w.start()
	defer w.kill()
	w.ask(decide.Events{decide.Note(schemas.ConfigChanged{Config: w.config})}, nil)
	for range w.IntN(3) {
		w.addCheck()
	}
	w.createGraph()
	for messages := pick(w, []uint64{30, 50, 80, 200}); w.state.Message < messages; {
		w.step()
	}
	if w.chance(50) {
		w.restart()
	}
	w.finishEverything()
	w.checkPast()
	return nil
}

func (w *world) step() {
	switch roll := w.IntN(1000); {
	case roll < 3, roll < 60 && slices.ContainsFunc(w.threads, func(t *thread) bool { return t.due.Kind == w.fatal }):
		w.restart()
	case roll < 7:
		w.now = w.now.Add(pick(w, []time.Duration{20 * time.Minute, 45 * time.Minute, 8 * time.Hour}))
	case roll < 10:
		w.rememberMoment()
	case roll < 30:
		w.runUntilIdle()
	case roll < 650 || w.settling():
		w.runThread()
	case w.chance(3 * w.meddling):
		w.command()
	case roll < 652:
		w.addCheck()
	case roll < 710:
		w.followAny()
	case roll < 750:
		w.useBus()
	case roll < 765:
		w.usePair()
	default:
		w.act(pick(w, w.state.LiveSessions))
	}
}

// commit appends a decision's events as one message. byPerson is false for whatever the daemon does by itself.
// The records of w.state that were read before it may be stale afterwards.
func (w *world) commit(byPerson bool, events decide.Events, attached any) decide.Events {
	if len(events) == 0 {
		return nil
	}
	w.now = w.now.Add(time.Second)
	_, err := w.store.Commit(store.Origin{}, func(s *projections.State) (decide.Events, error) {
		for i := range events {
			if attached != nil {
				w.engine.Attach(s.Sequence+uint64(i)+1, attached)
			}
		}
		return events, nil
	})
	require(err == nil, "%v: %+v", err, events)
	w.look()
	for _, e := range events {
		w.reached[e.Type]++
		w.model.check(e, byPerson)
	}
	w.checkBus()
	w.checkPairs()
	if w.thorough || w.chance(5) {
		w.checkViews(events[0].TaskID)
	}
	return events
}

func (w *world) transcript() string {
	var text strings.Builder
	for _, e := range w.journal.Events[max(0, len(w.journal.Events)-40):] {
		data, _ := schemas.Marshal(e.Data)
		fmt.Fprintf(&text, "%d/%d %s %s %s %.200s\n", e.Sequence, e.Message, e.Type, e.Work(), e.SessionID, data)
	}
	fmt.Fprintf(&text, "the daemon started after event %d; pending: %v", w.store.Opened, w.due)
	return strings.ReplaceAll(text.String(), strings.Repeat("0", 28), "")
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) newCommit(kind string) schemas.Commit {
	return schemas.Commit(fmt.Sprint(kind, w.next()))
}

func (w *world) newSession() schemas.SessionID {
	return schemas.SessionID(fmt.Sprintf("session_%032x", w.next()))
}

func (w *world) time() schemas.Time { return schemas.TimeOf(w.now) }

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

// mishap is chance for something going wrong.
func (w *world) mishap(percent int) bool { return !w.calm && w.chance(percent) }

func pick[T any](w *world, from []T) (chosen T) {
	if len(from) == 0 {
		return chosen
	}
	return from[w.IntN(len(from))]
}

func failure(code schemas.Code) *schemas.Error { return schemas.Errorf(code, "no").WithHint("mend it") }
