package decide_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/pack"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many seeds TestSimulation runs")
	firstSeed = flag.Uint64("first-seed", 0, "the seed that TestSimulation starts from")
)

// messagesPerSeed is how long the journal grows before the world calms down.
const messagesPerSeed = 200

// TestSimulation drives random commands, agent outcomes and crashes through the
// real decisions and projections. Only the effects are modelled. A model of its
// own, kept from the events alone, checks each event as it is appended.
func TestSimulation(t *testing.T) {
	var mu sync.Mutex
	seen := map[string]int{}
	var workers sync.WaitGroup
	for worker := range uint64(runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for seed := *firstSeed + worker; seed < *firstSeed+*seeds && !t.Failed(); seed += uint64(runtime.GOMAXPROCS(0)) {
				w := newWorld(seed)
				if fault := w.run(); fault != nil {
					t.Errorf("seed %d: %v\n%s", seed, fault, w.transcript())
				}
				mu.Lock()
				for _, e := range w.journal {
					seen[e.Type]++
				}
				seen["crashes"] += w.crashes
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	t.Logf("%d seeds: %v", *seeds, seen)
	for _, payload := range schemas.Payloads() {
		name := payload.EventType()
		// Workers have a simulation of their own.
		if unmodelled := regexp.MustCompile("CONFIG|IMPORT|USER_SETTING|REQUEST_COMPLETED|LEASE_TAKEN|REPOSITORY_MOVED|WORKER_|ATTEMPT_|HOSTING_").MatchString(name); !unmodelled && seen[name] == 0 && *seeds >= 300 {
			t.Errorf("no seed led to a %s", name)
		}
	}
}

// world is one simulated repository.
type world struct {
	*rand.Rand
	state   *projections.State
	journal []schemas.Event
	message uint64
	model   model
	// effects are under way in the daemon, by the work whose lock they hold. A crash loses them.
	effects map[schemas.WorkID]func()
	// jobs are the effects that hold no work's lock. A crash loses them too.
	jobs []job
	// steps are those that a run's driver has chosen, and has yet to take.
	steps map[schemas.TaskID]decide.Step
	// joined are the tasks and graphs for which this daemon has a client's environment.
	joined map[schemas.TaskID]bool
	// deadlines are those that the daemon watches.
	deadlines map[schemas.TaskID][]schemas.Time
	// landing is true while the release lock is held.
	landing bool
	// hosts are the agents' processes. They outlive a crash.
	hosts map[schemas.SessionID]*host
	// tip is that of the user's branch, and landed the commits that the branch holds.
	tip    schemas.Commit
	landed map[schemas.Commit]bool
	config schemas.ProjectConfig
	now    time.Time
	// meddling is the percentage of steps in which a person does anything at all, sensible or not.
	meddling int
	// flakiness is the percentage of checks that fail, and half that of the merges of dependencies that do.
	flakiness int
	// calm is true once nothing is to go wrong any more.
	calm bool
	// settling is true while a new daemon settles, with no client's environment.
	settling bool
	crashes  int
	serial   int
}

type host struct {
	alive      bool
	deliveries []schemas.Delivery
	// knows is the assignment that the agent has been told of.
	knows     uint64
	turnEnded bool
	tokens    schemas.Tokens
}

// job is an effect in the background. It waits until ready, if that is set.
type job struct {
	about schemas.WorkID
	ready func() bool
	do    func()
}

// fault is how a broken invariant ends a run.
type fault string

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fault(fmt.Sprintf(format, args...)))
	}
}

func newWorld(seed uint64) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), state: projections.New(), model: newModel(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		effects: map[schemas.WorkID]func(){}, hosts: map[schemas.SessionID]*host{}, steps: map[schemas.TaskID]decide.Step{},
		joined: map[schemas.TaskID]bool{}, deadlines: map[schemas.TaskID][]schemas.Time{}, tip: "base", landed: map[schemas.Commit]bool{},
	}
	if w.chance(30) {
		w.config.Worktrees.Setup = []string{"install"}
	}
	w.config.Tasks.CheckConcurrency, w.meddling = 1+w.IntN(2), pick(w, []int{1, 5, 15})
	w.flakiness = pick(w, []int{5, 15, 35})
	return w
}

func (w *world) run() (broken any) {
	defer func() {
		broken = recover()
		if broken != nil {
			if _, known := broken.(fault); !known {
				broken = fmt.Sprintf("%v\n%s", broken, debug.Stack())
			}
		}
	}()
	w.commit(true, decide.Events{decide.Note(schemas.ConfigChanged{Config: w.config})})
	for range w.IntN(3) {
		w.addCheck()
	}
	w.createGraph()
	for w.message < messagesPerSeed {
		before := w.message
		w.step()
		if w.message > before {
			w.checkRunsMove()
		}
	}
	if w.chance(50) {
		w.crash()
	}
	w.finishEverything()
	w.checkReplay()
	w.checkPast()
	return nil
}

func (w *world) step() {
	switch roll := w.IntN(1000); {
	case w.chance(w.meddling):
		w.command()
	case roll < 5:
		w.crash()
	case roll < 8:
		w.passTime()
	case roll < 9:
		w.addCheck()
	case roll < 30:
		w.noticeOverlap()
	case roll < 80:
		w.followAny()
	case roll < 250:
		w.drive(w.state.Graphs[pick(w, w.graphs())])
	case roll < 500:
		w.finishEffect()
	case roll < 720:
		w.finishJob()
	case roll < 760:
		w.useBus()
	case roll < 775:
		w.usePair()
	default:
		w.agentActs()
	}
}

// commit appends a decision's events as one message. byPerson is false for
// whatever the daemon does by itself.
func (w *world) commit(byPerson bool, events decide.Events) decide.Events {
	if len(events) == 0 {
		return nil
	}
	w.message, w.now = w.message+1, w.now.Add(time.Second)
	for i := range events {
		sequence := w.state.Sequence + 1
		decide.Stamp(&events[i], sequence, fmt.Sprint(sequence), w.time())
		events[i].Message = w.message
		w.journal = append(w.journal, events[i])
		w.model.check(events[i], byPerson)
		err := w.state.Apply(events[i])
		require(err == nil, "apply: %v", err)
	}
	w.dropDeadlines(events[0].TaskID)
	w.checkBus()
	w.checkPairs()
	w.checkViews(events[0].TaskID)
	return events
}

// ask is a person's command. It may be refused, but then says why and appends nothing.
func (w *world) ask(events decide.Events, err error) decide.Events {
	if err != nil {
		w.checkRefusal(err)
		return nil
	}
	return w.commit(true, events)
}

// askTwice is ask for a command that changes nothing when it is repeated.
func (w *world) askTwice(command func() (decide.Events, error)) {
	w.ask(command())
	again, err := command()
	require(err != nil || again == nil, "a repeat changed something: %+v", again)
}

// checkReplay folds the stored form of the journal, partly through a snapshot.
func (w *world) checkReplay() {
	replayed, snapshotAt := projections.New(), w.IntN(len(w.journal))
	for i, original := range w.journal {
		data, err := schemas.Marshal(original)
		var e schemas.Event
		require(err == nil && schemas.Unmarshal(data, &e) == nil, "event %d does not survive storage", original.Sequence)
		e.Message = original.Message
		require(replayed.Apply(e) == nil, "event %d does not replay", e.Sequence)
		if i == snapshotAt {
			snapshot := pack.Marshal(replayed)
			replayed = new(projections.State)
			require(pack.Unmarshal(string(snapshot), replayed) == nil, "the snapshot does not read")
			text, _ := replayed.Encode()
			replayed, err = projections.Decode(text)
			require(err == nil, "the state's canonical form: %v", err)
		}
		if e.TaskID != "" && len(view.WorkAttention(replayed, e.TaskID)) > 0 {
			_, task := replayed.TasksAtIssue.Position[e.TaskID]
			_, graph := replayed.GraphsAtIssue.Position[e.TaskID]
			require(task || graph, "after event %d, %s needs a person and is not listed", e.Sequence, e.TaskID)
		}
	}
	live, _ := w.state.Encode()
	again, _ := replayed.Encode()
	require(slices.Equal(live, again), "the replay differs from the live state:\n%s\n%s", live, again)
}

func (w *world) transcript() string {
	var text strings.Builder
	for _, e := range w.journal[max(0, len(w.journal)-40):] {
		data, _ := schemas.Marshal(e.Data)
		fmt.Fprintf(&text, "%d/%d %s %s %.220s\n", e.Sequence, e.Message, e.Type, e.Work(), data)
	}
	return text.String()
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) newCommit(kind string) schemas.Commit {
	return schemas.Commit(fmt.Sprint(kind, w.next()))
}

func (w *world) time() schemas.Time { return schemas.TimeOf(w.now) }

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

func pick[T any](w *world, from []T) (chosen T) {
	if len(from) == 0 {
		return chosen
	}
	return from[w.IntN(len(from))]
}

func (w *world) graphs() []schemas.TaskID { return slices.Sorted(maps.Keys(w.state.Graphs)) }

// openGraph picks a graph, more likely one that is not approved yet.
func (w *world) openGraph() *projections.Graph {
	if w.chance(80) {
		return w.state.Graphs[decide.LatestUnapprovedGraph(w.state)]
	}
	return w.state.Graphs[pick(w, w.graphs())]
}

func (w *world) tasks() []schemas.TaskID { return slices.Sorted(maps.Keys(w.state.Tasks)) }

// mishap is chance for something going wrong.
func (w *world) mishap(percent int) bool { return !w.calm && w.chance(percent) }
