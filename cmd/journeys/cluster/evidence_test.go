//go:build unix

package cluster_test

import (
	"strings"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands/remote"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

func verifiedAsLocalWork(f farm) {
	f.AddCheck("clean", apptest.NoBad)
	f.joined("one", 2)
	intents := f.File(schemas.IntentMap{SchemaVersion: 1, ParentTaskID: graph, ScopePolicy: schemas.ScopeStrict, Subtasks: []schemas.SubtaskIntent{
		{ID: "mends", WriteIntent: []string{"m.txt"}}, {ID: "strays", WriteIntent: []string{"s.txt"}}, {ID: "idles", WriteIntent: []string{"i.txt"}},
	}})
	f.StopsShort(schemas.StopSubtaskFailed, "run", "--intent-map", intents, "--input", f.input(
		apptest.Sub("mends", `if grep -q 'm.txt:BA[D]' "$COORDINATE_AGENTS_BRIEF"; then echo good; else echo BAD; fi > m.txt; report; exit`),
		// It takes the stray file out by rewriting what the first attempt left.
		apptest.Sub("strays", `if [ -e stray ]; then git reset -q --hard HEAD~; else echo > stray; fi; echo > s.txt; report; exit`),
		apptest.Sub("idles", "coordinate-agents done --no-changes; exit")))
	mended := f.SubtaskOf(graph, "mends")
	apptest.Same(f.t, "the round that passed the check", mended.Round, 2)
	apptest.Same(f.t, "its file", f.Git("show", string(mended.ImplementationCommit)+":m.txt"), "good")
	apptest.Same(f.t, "the stray's error", f.SubtaskOf(graph, "strays").LastError.Code, schemas.CodeIntentScopeDrift)
	returned, _ := first[schemas.AttemptReturned](f, "strays")
	apptest.Contains(f.t, "the refusal", returned.Refusal, "outside its write intent: stray")
	idle, _ := first[schemas.ImplementationDone](f, "idles")
	apptest.Same(f.t, "no changes", idle.NoChanges, true)

	f.Do("graph", "resume", graph)
	apptest.Same(f.t, "the files", f.finish(), "README.md m.txt s.txt")
}

// claimsAreNotBelieved has a worker of the test's own report what a real one would have refused itself.
func claimsAreNotBelieved(f farm) {
	older := schemas.Commit(f.Git("rev-parse", "HEAD"))
	base := schemas.Commit(f.Commit("newer", "newer\n"))
	claims := map[schemas.SubtaskID]struct {
		commit  schemas.Commit
		refusal string
	}{
		"older": {older, "does not descend"}, "same": {base, "no new commit"}, "none": {"", "names no commit"},
		"branch": {"main", "no commit's name"}, "tree": {schemas.Commit(f.Git("rev-parse", "HEAD^{tree}")), "is a tree"},
	}
	link, err := remote.Connect(f.cluster.As(clustertest.Worker, f.name))
	f.Must(err)
	defer link.Close()
	beat, taken := remote.Beat{Offer: schemas.WorkerJoined{Worker: "mock", Instance: "one", Slots: 5, Agents: []schemas.AgentID{"fake"}}}, make(chan remote.Attempt, 100)
	f.Must(link.ServeAsks(beat.Offer, func(do func()) { do() }, func(ask remote.Ask) (remote.Answer, error) {
		if ask.Take != nil {
			taken <- remote.Attempt{ID: ask.Attempt, Outcome: &remote.Outcome{Commit: claims[schemas.SubtaskID(strings.Fields(ask.Take.Spec)[1])].commit}}
		}
		return remote.Answer{Tips: []schemas.Commit{base}}, nil
	}, func() {}))
	f.Do("worker", "list")
	f.eventually("the worker is heard", func() bool { _, err := link.Tell(f.t.Context(), beat); return err == nil })
	var subtasks []schemas.SubtaskSpec
	for id := range claims {
		subtasks = append(subtasks, apptest.Sub(id, string(id)))
	}
	f.begin(subtasks...)
	f.eventually("every claim is settled", func() bool {
		for len(taken) > 0 {
			beat.Attempts = append(beat.Attempts, <-taken)
		}
		ack, _ := link.Tell(f.t.Context(), beat)
		return len(ack.Settled) == len(claims)
	})
	for id, claim := range claims {
		apptest.Contains(f.t, "the error of "+string(id), f.SubtaskOf(graph, id).LastError.Message, "on worker mock", claim.refusal)
		apptest.Same(f.t, "its branch", f.Git("rev-parse", "coordinate-agents/"+graph+"/"+string(id)), string(base))
	}
}

func eachSideRunsItsOwn(f farm) {
	w := f.worker("one", 1)
	for name, r := range map[string]*apptest.Repo{"coordinator": f.Repo, "worker": w.Repo} {
		setUp(r, `echo `+name+`-setup >> "$SCRATCH/ran"`)
		r.AddCheck(name, `echo `+name+`-check >> "$SCRATCH/ran"`)
	}
	w.AddCheck("clean", apptest.NoBad)
	join(f.Repo, w)
	script := `env > "$SCRATCH/env"; if [ $ROUND = 1 ]; then echo BAD; else echo good; fi > a.txt; report`
	done := f.With("ONLY_HERE=private-value").RunsTo(schemas.StopReadyForReview, "run", "--input", f.input(apptest.Sub("a", script)))
	apptest.Same(f.t, "what the worker's check had mended", f.Git("show", string(done.Graph.Integration.AggregateCommit)+":a.txt"), "good")
	apptest.Same(f.t, "the coordinator's round", f.SubtaskOf(graph, "a").Round, 1)
	there, here := w.Read(w.Scratch+"/ran"), f.Read(f.Scratch+"/ran")
	apptest.Contains(f.t, "what ran on the worker", there, "worker-setup", "worker-check")
	apptest.Contains(f.t, "what ran on the coordinator", here, "coordinator-check")
	apptest.Same(f.t, "commands that travelled", strings.Contains(there, "coordinator") || strings.Contains(here, "worker"), false)
	seen := w.Read(w.Scratch+"/env") + w.Brief("", 1)
	apptest.Contains(f.t, "the agent's environment", seen, "HOME="+w.Home)
	for _, private := range []string{"private-value", f.Home, f.Scratch, f.Root} {
		apptest.Same(f.t, "the agent was told "+private, strings.Contains(seen, private), false)
	}
}

func commitsOutlastFailure(f farm) {
	one := f.joined("one", 2)
	f.StopsShort(schemas.StopSubtaskFailed, "run", "--input", f.input(
		apptest.Sub("quits", "if [ -e q1 ]; then "+commits("q2")+"report; else "+commits("q1")+"coordinate-agents fail --reason 'too hard'; fi"),
		apptest.Sub("crashes", "if [ -e c1 ]; then report; else "+commits("c1")+"echo > unsaved; echo out of luck; exit 3; fi")))
	quit, crash := f.SubtaskOf(graph, "quits").LastError, f.SubtaskOf(graph, "crashes").LastError
	apptest.Same(f.t, "the codes", quit.Code+" "+crash.Code, schemas.CodeAgentGaveUp+" "+schemas.CodeAgentExitNonzero)
	apptest.Contains(f.t, "the errors", quit.Message+crash.Message, "on worker one", "too hard", "code 3", "out of luck")
	f.joined("two", 2)
	one.leave(f.Repo)
	apptest.Same(f.t, "refs that hold uncommitted work", len(strings.Fields(one.Git("for-each-ref", "--format=%(refname)", "refs/coordinate-agents/saved"))), 1)

	f.Do("graph", "resume", graph)
	apptest.Same(f.t, "the files", f.finish(), "README.md c1 q1 q2")
	f.WantLaunches()
}

func restartsLaunchNothing(f farm) {
	w := f.worker("one", 2)
	early, late := w.Gate("early"), w.Gate("late")
	join(f.Repo, w)
	f.begin(apptest.Sub("a", "gate early; echo > a.txt; report; exit"), apptest.Sub("b", "gate late; echo > b.txt; report; exit"), apptest.Writes("c", "a", "b"))
	early.Reached()
	late.Reached()
	_, session := first[schemas.SessionStarted](f, "b")
	answers := func() bool { return f.Run("session", "read", string(session)).Code == 0 }

	w.KillDaemon()
	f.eventually("the worker's next daemon answers", answers)
	f.Kill(w.process.Cmd.Process.Pid)
	f.eventually("the worker is off", func() bool { return !answers() })
	f.Fails(schemas.CodeWorkerUnreachable, "session", "read", string(session))
	f.KillDaemon()
	early.Open()
	w.Await(apptest.Is[schemas.ImplementationDone])
	w.start()
	first[schemas.ImplementationDone](f, "a")

	f.KillDaemon()
	f.eventually("the coordinator's next daemon has the session", answers)
	late.Open()
	apptest.Same(f.t, "the files", f.finish(), "README.md a.txt b.txt c.txt")
	apptest.Same(f.t, "launches", len(w.Launches())+len(f.Launches()), 3)
	apptest.Same(f.t, "failures", len(apptest.Recorded[schemas.WorkFailed](f.Repo)), 0)
}

// secretsStayOffRefs has a worker commit a secret that only the coordinator knows as one.
func secretsStayOffRefs(f farm) {
	f.joined("one", 1)
	leaks := apptest.Sub("a", "echo a > a.txt; git add -A; git commit -qm Clean; printf '%s%s' q7Lm2Zx9 Rt4Vb8Nc > b.txt; report; exit")
	f.With("SERVICE_TOKEN=q7Lm2Zx9Rt4Vb8Nc").StopsShort(schemas.StopSubtaskFailed, "run", "--max-rounds", "1", "--input", f.input(leaks))
	apptest.Contains(f.t, "the error", f.SubtaskOf(graph, "a").LastError.Message, "SERVICE_TOKEN from the environment in b.txt")
	apptest.Same(f.t, "the commits of its files", f.Git("log", "--all", "--format=%s", "--", "a.txt", "b.txt"), "Clean")
}
