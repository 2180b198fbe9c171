//go:build unix

package checks_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestOnlyWhatIsCommittedCanHelpACheckPass(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		flags  []string
	}{
		"ignored":        {"echo x > ignored; echo a > a.txt; report", []string{"--worktree"}},
		"the user's":     {"echo a > a.txt; report", nil},
		"after a report": {"echo a > a.txt; report; echo x > helper; gate left", []string{"--worktree"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.Commit(".gitignore", "ignored\n")
			r.Write("helper", "the user's\n")
			left, check := r.Gate("left"), r.Gate("check")
			r.AddCheck("test", "[ -e $SCRATCH/waited ] || gate check; touch $SCRATCH/waited; git rev-parse HEAD; [ -e ignored ] || [ -e helper ]")
			createTask(r, c.script, c.flags...)
			running := r.Start(dispatch...)
			if strings.Contains(c.script, "gate left") {
				left.Open()
			}
			check.Open()
			running.Wait()
			run := checksOf(r, task(r).Work)
			apptest.Same(t, "the checks", run.State, schemas.ChecksFailed)
			apptest.Same(t, "where they ran", run.Results[0].Output, string(task(r).Evidence[0].RelatedCommit)+"\n")
		})
	}
}

func TestOneCheckCannotMendTheCommitForTheNext(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("format", "echo good > a.txt")
	r.AddCheck("test", apptest.NoBad)
	r.AddCheck("last", "true")
	createTask(r, badAtFirst)
	r.Fails(schemas.CodeCheckFailed, dispatch...)
	results := checksOf(r, task(r).Work).Results
	apptest.Same(t, "the results", fmt.Sprint(results[0].Passed, results[1].Passed, results[2].Passed), "true false true")
	apptest.Same(t, "the checkout", r.Read("a.txt"), "BAD\n")
	apptest.Same(t, "worktrees left", strings.Count(r.Git("worktree", "list"), "\n"), 0)
}

func TestACheckEndsAtItsTimeLimit(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", notesChild+"echo begun; wait", "--time-limit", "2s")
	createTask(r, "echo a > a.txt; report")
	apptest.Contains(t, "the failure", r.Fails(schemas.CodeCheckFailed, dispatch...).Message, "time limit")
	result := checksOf(r, task(r).Work).Results[0]
	apptest.Same(t, "timed out, with its time", result.TimedOut && result.DurationMs >= 2000, true)
	apptest.Contains(t, "the output", result.Output, "begun")
	wantChildGone(r)
}

func TestNoMoreCommitsAreCheckedAtOnceThanIsSet(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{1, 3} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.Do("config", "set", "tasks.checkConcurrency", fmt.Sprint(limit))
			r.AddCheck("test", "[ -e $SCRATCH/open ] || gate ${PWD##*/}")
			gates, reported := map[schemas.SubtaskID]*apptest.Gate{}, 0
			for _, id := range []schemas.SubtaskID{"a", "b", "c", "d"} {
				gates[id] = r.Gate(string(id))
			}
			createGraph(r, apptest.Writes("a"), apptest.Writes("b"), apptest.Writes("c"), apptest.Writes("d"))
			r.Fails(schemas.CodeWaitTimeout, "run", graphID, "--session-wait-ms", "0")
			var held []*apptest.Gate
			r.Await(func(e schemas.Event) bool {
				if apptest.Is[schemas.ImplementationDone](e) {
					reported++
				} else if apptest.Is[schemas.ChecksStarted](e) {
					held = append(held, gates[e.SubtaskID])
				}
				return reported == len(gates) && len(held) >= limit
			})
			for _, gate := range held {
				gate.Reached()
			}
			r.Write(r.Scratch+"/open", "")
			for _, gate := range held {
				gate.Open()
			}
			r.RunsTo(schemas.StopReadyForReview, "run", graphID)
			running, most := 0, 0
			for _, e := range r.Events() {
				if apptest.Is[schemas.ChecksStarted](e) {
					running++
				} else if apptest.Is[schemas.ChecksEnded](e) {
					running--
				}
				most = max(most, running)
			}
			apptest.Same(t, "most at once", most, limit)
		})
	}
}

func TestOutputIsBoundedAndRedacted(t *testing.T) {
	t.Parallel()
	const secret, key = "correct-horse-battery-staple", "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	r := apptest.New(t).With("DEPLOY_TOKEN=" + secret)
	r.AddCheck("test", "echo first $DEPLOY_TOKEN; yes filler | head -n 200000; printf '"+key[:9]+"'; echo '"+key[9:]+"' last >&2; exit 7")
	createTask(r, "echo $ROUND > a.txt; report")
	r.Fails(schemas.CodeCheckFailed, dispatch...)
	result := checksOf(r, task(r).Work).Results[0]
	apptest.Same(t, "bounded", result.Truncated && len(result.Output) <= 16<<10, true)
	apptest.Same(t, "the exit code", *result.ExitCode, 7)
	apptest.Contains(t, "the output", result.Output, "first", "last")
	apptest.Same(t, "lines in the log", strings.Count(r.Read(result.LogPath), "filler"), 200000)
	r.Do("task", "resume", taskID)
	r.Fails(schemas.CodeCheckFailed, dispatch...)
	for name, text := range map[string]string{"log": r.Read(result.LogPath), "journal": r.Read(".git/agent-bus/journal.jsonl"), "next brief": r.Brief("", 2)} {
		apptest.Same(t, "a secret in the "+name, strings.Contains(text, secret) || strings.Contains(text, key), false)
	}
}

func TestStoppingWorkEndsItsCheck(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"task", "a", "__integration__"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			gate := r.Gate(place)
			r.AddCheck("test", "if [ -p $SCRATCH/gate-${PWD##*/} ]; then "+notesChild+"gate ${PWD##*/}; fi")
			kind, id, begin := "graph", graphID, []string{"run", graphID}
			if place == "task" {
				kind, id, begin = "task", taskID, dispatch
				createTask(r, "echo $ROUND > a.txt; report", "--worktree")
			} else {
				createGraph(r, apptest.Writes("a"))
			}
			running := r.Start(begin...)
			gate.Reached()
			r.Do(kind, "stop", id)
			running.Wait()
			wantChildGone(r)
			r.Await(func(e schemas.Event) bool {
				ended, ok := e.Data.(schemas.ChecksEnded)
				return ok && ended.State == schemas.ChecksCancelled
			})
			apptest.Same(t, "a worktree for checks is left", strings.Contains(r.Git("worktree", "list"), "__checks__"), false)
			r.Fails(schemas.CodeTaskStateConflict, kind, "review", id, "--decision", "REVIEW_APPROVED")

			r.Must(os.Remove(r.Scratch + "/gate-" + place))
			r.Do(kind, "resume", id)
			r.Do(begin...)
			r.Do(kind, "review", id, "--decision", "REVIEW_APPROVED")
		})
	}
}

func TestACheckThatTheMachineLacksCostsNoRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", "true")
	r.Must(os.Remove(r.Scratch + "/check-test"))
	createGraph(r, apptest.Writes("a"))
	r.StopsShort(schemas.StopSubtaskFailed, "run", graphID)
	apptest.Contains(t, "the hint", r.SubtaskOf(graphID, "a").LastError.Hint, "check run")
	r.AddCheck("test", "true")
	r.Do("check", "run", graphID)
	r.RunsTo(schemas.StopReadyForReview, "run", graphID)
	r.WantLaunches("a 1")
}
