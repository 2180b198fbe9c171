package faults_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var (
	killsFlag = flag.Int("kills", 20, "how many live processes TestRandomKills kills")
	seedFlag  = flag.Uint64("seed", 1, "the seed of TestRandomKills; it fixes the choices, but not the timing")
)

// killsPerRepository keeps each journal short, so that time goes into kills
// rather than replays. Each repository runs graphs in one base mode.
const killsPerRepository = 10

func TestRandomKills(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	total := map[string]int{}
	t.Cleanup(func() { t.Logf("seed %d: %v", *seedFlag, total) })
	for n := 0; n*killsPerRepository < *killsFlag; n++ {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			k := &killer{
				Repo: apptest.New(t), random: rand.New(rand.NewPCG(*seedFlag, uint64(n))),
				left: min(killsPerRepository, *killsFlag-n*killsPerRepository), counts: map[string]int{},
			}
			for modes := schemas.BaseMode("").Values(); k.left > 0; k.counts["graphs"]++ {
				k.runGraph(schemas.TaskID(fmt.Sprintf("task-g%d", k.counts["graphs"])), modes[n%len(modes)])
			}
			k.check(requireSound(k.Repo))
			mu.Lock()
			defer mu.Unlock()
			for name, count := range k.counts {
				total[name] += count
			}
		})
	}
}

// killer uses one repository as a person would, and kills its processes meanwhile.
type killer struct {
	*apptest.Repo
	random *rand.Rand
	// left is the number of kills still to make.
	left int
	// next is the kind of process to kill as soon as there is one. Hosts are
	// short-lived, and would otherwise seldom be hit.
	next   string
	counts map[string]int
	// acknowledged holds the request IDs of the commands that succeeded.
	acknowledged []string
}

func (k *killer) runGraph(id schemas.TaskID, mode schemas.BaseMode) {
	spec := apptest.Graph(id, apptest.Writes("a"), apptest.Writes("b"), apptest.Writes("c", "a", "b"), apptest.Writes("d", "a"))
	spec.BaseMode = mode
	k.insist("graph", "create", "--input", k.File(spec))
	for k.left > 0 && !k.try(k.newRequestID(), "run", string(id)) {
		k.insist("graph", "recover", string(id))
		if k.random.IntN(3) == 0 {
			k.insist("graph", "cleanup", string(id))
		}
		k.insist("graph", "resume", string(id))
	}
	graph := finishGraph(k.Repo, id)
	k.insist("graph", "review", string(id), "--decision", "REVIEW_APPROVED")
	k.insist("graph", "cleanup", string(id))
	requireIntegrated(k.Repo, graph)
	requireEqual(k.Repo, "worktrees after cleanup", glob(k.Repo, ".git/worktrees/*"), nil)
}

func (k *killer) newRequestID() string {
	k.counts["commands"]++
	return fmt.Sprint("request-", k.counts["commands"])
}

// insist repeats a command that is cut short by a kill.
func (k *killer) insist(args ...string) {
	for id := k.newRequestID(); ; {
		left := k.left
		if k.try(id, args...) {
			return
		} else if k.left == left {
			logEvents(k.Repo, history(k.Repo))
			k.T.Fatalf("%q fails with nothing killed", args)
		}
	}
}

// try runs a command under fire, and reports whether it succeeded.
func (k *killer) try(requestID string, args ...string) bool {
	client := k.Start(append(args, "--request-id", requestID, "--json")...)
	victims := []string{"daemon", "daemon", "host", "client"}
	deadline := time.Now().Add(apptest.Patience)
	running := func() bool { return apptest.Alive(client.Cmd.Process.Pid) && time.Now().Before(deadline) }
	for k.left > 0 && k.pause(running) {
		for k.next = cmp.Or(k.next, victims[k.random.IntN(len(victims))]); running() && !k.killNext(); {
			time.Sleep(10 * time.Millisecond)
		}
	}
	result := client.Wait()
	if result.Code == 0 {
		k.acknowledged = append(k.acknowledged, requestID)
	} else if result.Code > 0 {
		envelope, _ := apptest.Decode[api.None](k.Repo, result)
		k.T.Logf("%q: %v", args, envelope.Error)
	}
	return result.Code == 0
}

// pause lets the journal grow by a random amount, which spreads the kills over
// a graph's whole life however slow the machine is. Some pauses are by the clock
// alone, to catch a daemon that is starting or settling.
func (k *killer) pause(running func() bool) bool {
	size := func() int64 {
		info, err := os.Stat(k.Path(".git/agent-bus/journal.jsonl"))
		k.Must(err)
		return info.Size()
	}
	jitter := 60 * time.Millisecond
	if k.random.IntN(4) > 0 {
		jitter = 15 * time.Millisecond
		for goal := size() + k.random.Int64N(12<<10); size() < goal && running(); {
			time.Sleep(2 * time.Millisecond)
		}
	}
	time.Sleep(time.Duration(k.random.Int64N(int64(jitter))))
	return running()
}

// killNext kills a process of the next kind in the test's own environment, if one lives.
func (k *killer) killNext() bool {
	pids := slices.DeleteFunc(k.Processes(), func(pid int) bool { return kindOf(pid) != k.next })
	if len(pids) == 0 {
		return false
	}
	pid := pids[k.random.IntN(len(pids))]
	// The handle stays with this process, so a second look rules out a reused ID.
	process, err := os.FindProcess(pid)
	k.Must(err)
	defer func() { _ = process.Release() }()
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if !strings.Contains(string(environment), "SCRATCH="+k.Scratch+"\x00") || !apptest.Alive(pid) || !hasExeced(pid) ||
		kindOf(pid) != k.next || process.Kill() != nil {
		return false
	}
	k.counts["kills"]++
	k.counts["kills of a "+k.next]++
	k.left, k.next = k.left-1, ""
	// No process counts twice.
	awaitExit(k.Repo, pid)
	return true
}

// hasExeced is false for a child between fork and exec. It still shows its
// parent's command line, though it is about to be another program, such as Git.
func hasExeced(pid int) bool {
	const forkedWithoutExec = 0x40 // PF_FORKNOEXEC
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 7 {
		return false
	}
	flags, _ := strconv.ParseUint(fields[6], 10, 64)
	return flags&forkedWithoutExec == 0
}

// kindOf is empty for a process of another program. An agent's report is a client too.
func kindOf(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	switch args := strings.Split(string(line), "\x00"); {
	case len(args) > 2 && args[1] == "daemon" && args[2] == "run":
		return "daemon"
	case len(args) > 1 && args[1] == venue.HostCommand:
		return "host"
	case filepath.Base(args[0]) == "coordinate-agents":
		return "client"
	default:
		return ""
	}
}

// check requires every acknowledged command, and no failure but the loss of an agent.
func (k *killer) check(events []schemas.Event) {
	answered := map[string]bool{}
	for _, e := range events {
		switch data := e.Data.(type) {
		case schemas.RequestCompleted:
			answered[data.ID] = true
		case schemas.WorkFailed:
			k.counts["rounds interrupted"]++
			if !slices.Contains([]schemas.Code{schemas.CodeAgentNoReport, schemas.CodeAgentExitNonzero, schemas.CodeSessionStartFailed}, data.Error.Code) {
				k.T.Errorf("event %d: a kill should not cause %+v", e.Sequence, *data.Error)
			}
		}
	}
	for _, id := range k.acknowledged {
		if !answered[id] {
			k.T.Errorf("%s was acknowledged, but is not in the journal", id)
		}
	}
	k.counts["events"] = len(events)
	requireEqual(k.Repo, "graphs created", countOf[schemas.TaskGraphCreated](events), k.counts["graphs"])
}
