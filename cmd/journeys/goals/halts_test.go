//go:build unix

package goals_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestADutyThatGetsNoAnswerIsNotRestartedUnasked(t *testing.T) {
	t.Parallel()
	for duty, stop := range map[schemas.SubtaskID]schemas.StopCode{planner: schemas.StopPlanningFailed, reviewer: schemas.StopReviewFailed} {
		for script, code := range map[string]schemas.Code{
			"echo out of quota; exit 3":           schemas.CodeAgentExitNonzero,
			"echo REVIEW_APPROVED; exit 0":        schemas.CodeAgentNoReport,
			"coordinate-agents fail --reason why": schemas.CodeAgentGaveUp,
		} {
			t.Run(string(duty)+"/"+string(code), func(t *testing.T) {
				t.Parallel()
				r := planned(t, stays("a"))
				r.Teach(duty, script)
				r.StopsShort(stop, apptest.Goal("--yes")...)
				launches := len(r.Launches())
				r.StopsShort(stop, "run", goal)
				apptest.Same(t, "launches after a repeat", len(r.Launches()), launches)
				graph := r.GraphOf(goal)
				apptest.Same(t, "the cause", graph.Duties[len(graph.Duties)-1].LastError.Code, code)
				apptest.Same(t, "reviews", len(graph.ReviewHistory), 0)
				r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", goal, "--confirm", schemas.ReleaseWord)

				r.Plans(stays("a"))
				follow(r, graph.Next)
				r.RunsTo(schemas.StopApproved, "run", goal)
				r.WantLaunches("__planner__ 1", "a 1", "__reviewer__ 1", string(duty)+" 2")
			})
		}
	}
}

func TestAnImplementerThatCrashesIsNotRestartedUnasked(t *testing.T) {
	t.Parallel()
	r := planned(t, apptest.Sub("a", "[ $ROUND = 1 ] && kill -9 $$; echo a > a.txt; report"), stays("b", "a"), stays("c"))
	r.StopsShort(schemas.StopSubtaskFailed, apptest.Goal("--yes")...)
	r.StopsShort(schemas.StopSubtaskFailed, "run", goal, "--max-rounds", "5")
	r.WantLaunches("__planner__ 1", "a 1", "c 1")
	r.Do("graph", "resume", goal)
	r.RunsTo(schemas.StopApproved, "run", goal)
}

func TestTimeRunsOutInAnyPhaseAndTheRunCanGoOn(t *testing.T) {
	t.Parallel()
	for _, phase := range []string{"planner", "base", "implementer", "check", "integration", "reviewer"} {
		t.Run(phase, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			gate := r.Gate(phase)
			hold := func(name string) string {
				return `if [ -p $SCRATCH/gate-` + name + ` ]; then echo $$ > $SCRATCH/pid; gate ` + name + `; fi; `
			}
			r.Teach(planner, hold("planner")+r.Proposal(apptest.Sub("a", hold("implementer")+"echo $ROUND > a.txt; report")))
			r.Teach(reviewer, hold("reviewer")+"approve; exit")
			r.AddCheck("test", "case $PWD in */__base__) "+hold("base")+";; */__integration__) "+hold("integration")+";; *) "+hold("check")+";; esac")
			r.Fails(schemas.CodeWaitTimeout, apptest.Goal("--yes", "--session-wait-ms", "0")...)
			gate.Reached()
			pid, err := strconv.Atoi(strings.TrimSpace(r.Read(r.Scratch + "/pid")))
			r.Must(err)

			apptest.Contains(t, "the account", r.StopsShort(schemas.StopMaxTime, "run", goal, "--max-time", "50ms").Message, "--max-time 50ms")
			apptest.Same(t, "what was at work has ended", apptest.Eventually(func() bool { return !apptest.Alive(pid) }), true)
			r.Must(os.Remove(r.Scratch + "/gate-" + phase))
			r.Do("graph", "resume", goal)
			r.RunsTo(schemas.StopApproved, "run", goal, "--max-time", "1h")
		})
	}
}

// rests ends its turn with no report, and keeps the line that it is then typed.
const rests = `echo thinking; rest; read -r line; echo "$line" > $SCRATCH/heard-$WORK; `

func TestEachRoleIsRemindedOfItsOwnAnswer(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Teach(planner, rests+r.Proposal(apptest.Sub("a", rests+"echo a > a.txt; report")))
	r.Teach(reviewer, rests+"approve; exit")
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	for work, answer := range map[schemas.SubtaskID]string{planner: "propose", "a": "done", reviewer: "verdict"} {
		apptest.Contains(t, "the reminder", r.Read(r.Scratch+"/heard-"+string(work)), "Reminder", "report with "+answer)
	}
	apptest.Same(t, "reminders on record", len(apptest.Recorded[schemas.WorkReminded](r)), 3)
}

func TestThereIsOneReminderOrNone(t *testing.T) {
	t.Parallel()
	for flag, reminders := range map[string]int{"--remind": 1, "--no-remind": 0} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			r := planned(t, apptest.Sub("a", strings.Repeat(rests, reminders+1)+"echo a > a.txt; report"))
			r.Fails(schemas.CodeWaitTimeout, apptest.Goal("--yes", flag, "--session-wait-ms", "0")...)
			session, rested := r.Await(func(e schemas.Event) bool { return apptest.Is[schemas.SessionStarted](e) && e.SubtaskID == "a" }).SessionID, 0
			r.Await(func(e schemas.Event) bool {
				if state, ok := e.Data.(schemas.SessionStateChanged); ok && e.SessionID == session && state.TurnEnded {
					rested++
				}
				return rested > reminders
			})
			apptest.Same(t, "the attention", r.SubtaskOf(goal, "a").Attention, schemas.AttentionNoReport)
			r.Do("session", "write", string(session), "go on")
			r.RunsTo(schemas.StopApproved, "run", goal)
			apptest.Same(t, "the last line typed", r.Read(r.Scratch+"/heard-a"), "go on\n")
			apptest.Same(t, "reminders on record", len(apptest.Recorded[schemas.WorkReminded](r)), reminders)
		})
	}
}

func TestACommitAfterTheReportIsSentBackToBeReported(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Gate("late")
	const late = `echo late > a.txt; git commit -qam late; echo > "$SCRATCH/gate-late"`
	r.Plans(apptest.Sub("a", "if [ $ROUND = 1 ]; then echo a > a.txt; report; "+late+"; else report --no-changes; fi"),
		apptest.Sub("b", "gate late; echo b > b.txt; report"))
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	apptest.Contains(t, "the second brief", r.Brief("a", 2), "committed to after your report")
	apptest.Same(t, "what was approved", r.Git("show", string(graph.Review.AggregateCommit)+":a.txt"), "late")
}

func TestARunOutlivesTheLinkedWorktreeThatItBeganIn(t *testing.T) {
	t.Parallel()
	gated := apptest.Sub("a", "gate a; echo a > a.txt; report")
	r := planned(t, gated, stays("b", "a"))
	r.AddCheck("test", apptest.NoBad)
	gate, linked := r.Gate("a"), r.Scratch+"/linked"
	r.Git("worktree", "add", "--quiet", linked, "-b", "feature")
	r.In(linked).Fails(schemas.CodeWaitTimeout, apptest.Goal("--yes", "--session-wait-ms", "0")...)
	gate.Reached()
	r.Git("worktree", "remove", linked)
	gate.Open()
	r.RunsTo(schemas.StopApproved, "run", goal)
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "__reviewer__ 1")
}
