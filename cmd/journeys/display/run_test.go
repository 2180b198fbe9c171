//go:build unix

package display_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func gatedGraph(r *apptest.Repo, more ...schemas.SubtaskSpec) (file string, gate *apptest.Gate) {
	first := apptest.Sub("first", "gate go; echo 1 > first.txt; report; exit")
	return r.File(apptest.Graph("task-live", append(more, first, apptest.Writes("second", "first"))...)), r.Gate("go")
}

func TestTheLiveTableRedrawsInPlaceAndGivesWayToTheResult(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	file, gate := gatedGraph(r)
	term := onTerminal(r, 120, 30, "run", "--input", file)
	term.await("first RUNNING fake")
	screen := term.await("s second WAITING fake waits for first Ctrl-C")
	wantTimes(t, screen, "task-live  ", 1)
	gate.Open()

	screen, raw := term.end(0)
	wantAll(t, screen, "task-live  REVIEWING", "graph diff task-live", "--decision REVIEW_APPROVED", "--decision CHANGES_REQUESTED")
	wantTimes(t, screen, "SUCCEEDED", 2)
	wantTimes(t, screen, "RUNNING", 0)
	wantTimes(t, screen, "Ctrl-C", 0)
	wantAll(t, raw, "\x1b[32mSUCCEEDED")
	wantTimes(t, raw, "\x1b[?7h", strings.Count(raw, "\x1b[?7l"))

	approval := r.Run("graph", "review", "--decision", "REVIEW_APPROVED").Stdout
	wantAll(t, approval, "Nothing was released")
	named := regexp.MustCompile(`coordinate-agents (release .*)`).FindAllStringSubmatch(approval, -1)
	r.Do(append(strings.Fields(named[0][1]), "--confirm", schemas.ReleaseWord)...)
	r.Do(strings.Fields(named[1][1])...)
	if !r.Exists("first.txt") || !r.Exists("second.txt") {
		t.Error("the commands that the approval names did not bring the work")
	}
}

func TestALargeGraphFitsATerminalThatIsResized(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	var waiting []schemas.SubtaskSpec
	for i := range 254 {
		waiting = append(waiting, apptest.Writes(schemas.SubtaskID(fmt.Sprintf("a%03d", i)), "first"))
	}
	file, gate := gatedGraph(r, waiting...)
	term := onTerminal(r, 100, 20, "run", "--input", file)
	gate.Reached()
	term.await("255 waiting first RUNNING")
	term.await("and 239 more")
	term.resize(40, 6)
	screen := term.await("and 253 more")
	wantTimes(t, screen, "task-live  ", 1)
	wantTimes(t, screen, "RUNNING", 1)
	r.Do("graph", "stop", "--timeout-ms", "100")
	term.end(1)
}

func TestAPipeGetsPlainLines(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	result := r.Run("run", "--input", r.File(apptest.Graph("task-pipe", apptest.Writes("first"), apptest.Writes("second", "first"))))
	if result.Code != 0 || strings.ContainsAny(result.Stdout+result.Stderr, "\x1b\r") {
		t.Fatalf("%+v", result)
	}
	progress := strings.Join(strings.Fields(result.Stderr), " ")
	wantTimes(t, progress, "first SUCCEEDED commit", 1)
	wantTimes(t, progress, "second SUCCEEDED commit", 1)
	wantAll(t, result.Stdout, "task-pipe  REVIEWING", "coordinate-agents graph diff task-pipe\n")

	r.Write(r.Scratch+"/patch", r.Run("graph", "diff").Stdout)
	r.Git("apply", r.Scratch+"/patch")
	if r.Read("second.txt") != "second 1\n" {
		t.Error("the diff does not apply as a patch")
	}
}

func TestCtrlCDetachesAndRunRejoins(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	file, gate := gatedGraph(r)
	term := onTerminal(r, 100, 24, "run", "--input", file)
	term.await("first RUNNING")
	term.interrupt()
	screen, _ := term.end(130)
	wantAll(t, screen, "coordinate-agents run task-live")
	wantTimes(t, screen, "RUNNING", 0)
	wantTimes(t, screen, "^C", 0)

	term = onTerminal(r, 100, 24, "run", "task-live")
	term.await("first RUNNING")
	gate.Open()
	screen, _ = term.end(0)
	wantAll(t, screen, "ready for review")
	if got := r.Launches(); !slices.Equal(got, []string{"task-live first 1", "task-live second 1"}) {
		t.Errorf("launches: %q", got)
	}
}

func TestARunThatStopsShortSaysEachThingOnce(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	graph := apptest.Graph("task-short", apptest.Sub("first", "echo thinking hard; echo out of tea; exit 3"), apptest.Writes("second", "first"))
	screen, _ := onTerminal(r, 120, 40, "run", "--input", r.File(graph)).end(1)
	wantAll(t, screen, "│ thinking hard", "AGENT_EXIT_NONZERO", "BLOCKED", "SUBTASK_FAILED")
	wantTimes(t, screen, "first failed, which blocks second", 1)
	wantTimes(t, screen, "coordinate-agents graph resume task-short", 1)
}

func TestColourNeedsATerminalThatWantsIt(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("run", "--input", r.File(apptest.Graph("task-plain", apptest.Writes("only"))))
	colour := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for setting, want := range map[string]bool{"TERM=xterm": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		_, raw := onTerminal(r.With(setting), 100, 24, "run", "task-plain").end(0)
		if colour.MatchString(raw) != want || (setting == "TERM=dumb" && strings.Contains(raw, "\x1b")) {
			t.Errorf("%s: %q", setting, raw)
		}
	}
}
