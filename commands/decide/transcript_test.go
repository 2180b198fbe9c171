package decide_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var update = flag.Bool("update", false, "rewrite the output in the transcripts")

// TestTranscripts plays the "> " lines of each file in testdata, and compares the indented
// lines with what the rules answer. testdata/README.md lists the commands.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			p := &player{t: t, s: projections.New(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
			want, err := os.ReadFile(file)
			p.must(err)
			for line := range strings.Lines(string(want)) {
				if !strings.HasPrefix(line, "  ") {
					p.out.WriteString(line)
				}
				if command, found := strings.CutPrefix(line, "> "); found {
					p.play(parseInput(command))
					p.carryRun()
				}
			}
			if *update {
				p.must(os.WriteFile(file, []byte(p.out.String()), 0o644))
			} else if diff := gocmp.Diff(string(want), p.out.String()); diff != "" {
				t.Errorf("%s (-want +got); if the rules are right, run with -update:\n%s", file, diff)
			}
		})
	}
}

// input is one command: a verb, its words, and its options, which are --name or --name=value.
type input struct {
	verb    string
	words   []string
	options map[string]string
}

func parseInput(line string) input {
	words := strings.Fields(line)
	in := input{verb: words[0], options: map[string]string{}}
	for _, word := range words[1:] {
		if option, found := strings.CutPrefix(word, "--"); found {
			name, value, _ := strings.Cut(option, "=")
			in.options[name] = cmp.Or(value, "true")
		} else {
			in.words = append(in.words, word)
		}
	}
	return in
}

func (in input) word(i int) string    { return append(in.words, "", "", "")[i] }
func (in input) has(name string) bool { return in.options[name] != "" }

func (in input) number(name string) int {
	n, _ := strconv.Atoi(in.options[name])
	return n
}

// player stands in for the daemon, Git, the agents and the clock.
type player struct {
	t   *testing.T
	s   *projections.State
	now time.Time
	out strings.Builder
	// prefix marks the events that a run chooses by itself.
	prefix string
	// current is the task or graph that was made last, and checks are the project's.
	current schemas.TaskID
	checks  []schemas.Check
	daemon  decide.Daemon
	// These count what has been made, to name the next.
	commits, leases int
}

// workID reads a task's ID, or the name of a subtask, a duty or a step of the current graph.
func (p *player) workID(name string) schemas.WorkID {
	if strings.HasPrefix(name, "task-") {
		return schemas.WorkID{TaskID: schemas.TaskID(name)}
	}
	if slices.Contains([]string{"planner", "reviewer", "resolver", "integration", "release", "base"}, name) {
		name = "__" + name + "__"
	}
	return schemas.WorkID{TaskID: p.current, SubtaskID: schemas.SubtaskID(name)}
}

func (p *player) play(in input) {
	s, id := p.s, p.workID(in.word(0))
	task, g, w := s.Task(id.TaskID), s.Graph(id.TaskID), s.Work(id)
	var assignment uint64
	if w != nil && w.Attempt != nil {
		assignment = w.Attempt.Sequence
	}
	review := schemas.TaskGraphReviewed{Decision: schemas.ReviewApproved}
	if in.has("changes") {
		review.Decision, review.Feedback = schemas.ChangesRequested, in.options["feedback"]
	}
	if in.has("in") {
		review.SubtaskIDs = subtaskIDs(in.options["in"])
	}
	limit := schemas.TimeLimit(in.options["time-limit"])

	switch verb := in.verb; {
	// A person.
	case verb == "checks":
		p.checks = nil
		for _, name := range in.words {
			p.checks = append(p.checks, schemas.Check{Name: name})
		}
		p.commit(decide.Events{decide.On(schemas.WorkID{}, schemas.ConfigChanged{Config: schemas.ProjectConfig{Checks: p.checks}})})
	case verb == "task":
		p.current = id.TaskID
		p.ask(decide.CreateTask(s, id.TaskID, schemas.TaskCreated{
			Spec: "spec", Planner: "ann", Reviewer: "ann", Implementer: schemas.AgentID(cmp.Or(in.options["agent"], "bob")),
			Checkout: "/repo", Isolated: in.has("worktree"), TimeLimit: limit,
		}))
	case verb == "graph":
		p.current = "task-g"
		p.ask(decide.CreateGraph(s, graphOf(in)))
	case verb == "goal":
		p.current = "task-g"
		p.ask(decide.SetGoal(s, graphOf(in), termsOf(in), p.time()))
	case verb == "amend":
		amended := graphOf(in)
		p.ask(decide.Amend(s, s.Graph(p.current), amended.Graph, amended.IntentMap))
	case verb == "dispatch":
		p.dispatch(id, !in.has("no-launch"))
	case verb == "run":
		p.ask(decide.StartRun(s, g, decide.Terms(g, termsOf(in), p.time()), termsOf(in).Excuse...), nil)
	case verb == "accept":
		p.ask(decide.AcceptPlan(g))
	case verb == "reject":
		p.ask(decide.RejectPlan(s, g, in.options["feedback"]))
	case verb == "review" && task != nil:
		p.ask(decide.ReviewTask(s, task, schemas.TaskReviewed{Decision: review.Decision, Feedback: review.Feedback, Commit: schemas.Commit(in.options["commit"])}))
	case verb == "review":
		review.AggregateCommit = cmp.Or(g.Integration, &schemas.Integration{}).AggregateCommit
		p.ask(decide.ReviewGraph(s, g, review))
	case verb == "stop" && task != nil:
		p.ask(decide.StopTask(s, task, ""))
	case verb == "stop":
		p.ask(decide.StopGraph(s, g, id.SubtaskID, ""))
	case verb == "resume" && task != nil:
		events, err := decide.ResumeTask(s, task)
		p.ask(decide.Resuming(api.ResumeOptions{TimeLimit: limit}, events), err)
	case verb == "resume":
		p.ask(decide.ResumeGraph(g, id.SubtaskID))
	case verb == "cleanup":
		p.ask(decide.RequestRemoval(s, id, "saved", decide.Removal{}), nil)
	case verb == "recheck":
		p.ask(decide.Recheck(s, id, p.checks))
	case verb == "integrate":
		p.integrate(g)
	case verb == "resolve":
		target, err := decide.ConflictTarget(g, id.SubtaskID)
		if err != nil {
			p.ask(nil, err)
			break
		}
		found := schemas.Conflict{SubtaskID: target}
		if target == schemas.IntegrationID {
			found = *g.Integration.Conflict
		}
		p.ask(decide.Resolve(g, target, "bob", found))
	case verb == "authorize":
		p.ask(decide.AuthorizeRelease(s, id.TaskID, in.options["confirm-tests"]))
	case verb == "land":
		approval, _ := decide.FindApproval(s, id.TaskID)
		landing := schemas.Landing{Branch: "main", From: "base", To: approval.Commit}
		if in.has("merge") {
			landing.To, landing.Merged = p.newCommit(), true
		}
		p.ask(decide.StartLanding(s, id.TaskID, landing, p.checks))

	// An agent.
	case verb == "report":
		p.ask(decide.Complete(s, id, assignment, decide.Confirmed{Commit: p.newCommit(), Checks: p.checks, Written: strings.Fields(in.options["wrote"])}), nil)
	case verb == "plan":
		planner, plan := s.Work(p.workID("planner")), graphOf(in)
		p.ask(decide.Propose(s, planner.ID, planner.Attempt.Sequence, schemas.PlanProposed{Graph: plan.Graph, IntentMap: plan.IntentMap}))
	case verb == "verdict":
		reviewer := s.Work(p.workID("reviewer"))
		p.ask(decide.Verdict(s, reviewer.ID, reviewer.Attempt.Sequence, review))
	case verb == "end-turn":
		p.observe(w, schemas.SessionStateChanged{State: schemas.SessionIdle, TurnEnded: true, AtPrompt: !in.has("no-prompt")})
	case verb == "question":
		p.observe(w, schemas.SessionStateChanged{State: schemas.SessionIdle, NeedsInput: true, Question: "May I?"})
	case verb == "exit":
		ended := schemas.SessionEnded{State: schemas.SessionExited, ExitCode: new(in.number("code"))}
		p.ask(decide.EndSession(s, w.Record.SessionID, decide.Ending{SessionEnded: ended, Lost: in.has("lost")}), nil)

	// Git, the checks, the clock and the daemon.
	case verb == "pass", verb == "fail":
		p.runChecks(id, verb == "pass", in)
	case verb == "merged":
		p.ask(decide.Integrated(g, schemas.Applied{}, p.newCommit(), schemas.ProjectConfig{Checks: p.checks}.CheckNames()), nil)
	case verb == "conflict":
		failure := schemas.Errorf(schemas.CodeIntegrationConflict, "conflict")
		if assignment != 0 {
			p.ask(decide.Fail(s, id, assignment, failure, schemas.WorkLeft{}), nil)
			break
		}
		conflict := &schemas.Conflict{SubtaskID: id.SubtaskID, Paths: []string{"file"}, Commit: w.Record.ImplementationCommit, Onto: "base"}
		p.ask(decide.Events{decide.On(g.WorkID(""), schemas.IntegrationFailed{Conflict: conflict, Error: failure})}, nil)
	case verb == "landed":
		p.ask(decide.EndLanding(s, id.TaskID, nil), nil)
	case verb == "wait":
		p.wait(in.word(0))
	case verb == "restart":
		p.restart(!in.has("no-settle"))
	case verb == "pending":
		p.pending()

	// The bus.
	case verb == "send":
		letter := schemas.Letter{From: "ann", To: schemas.AgentID(in.word(0)), Type: "NOTE", Subject: in.word(1)}
		p.ask(decide.Send(s, schemas.MessageID(in.word(1)), letter), nil)
	case verb == "claim":
		p.leases++
		lease := schemas.Lease{Token: fmt.Sprint("lease", p.leases), ClaimedAt: p.time(), ExpiresAt: schemas.TimeLimit("1h").From(p.time())}
		p.ask(decide.Claim(s, schemas.AgentID(in.word(0)), lease), nil)
	case verb == "complete":
		p.ask(decide.CompleteMessage(s.Bus.Messages.Get(schemas.MessageID(in.word(0))), in.options["token"]))
	case verb == "recover":
		p.ask(decide.RecoverMessages(s, "", p.time(), ""), nil)
	case verb == "state":
		p.ask(decide.SetState(s, schemas.AgentID(in.word(0)), schemas.AgentStateSet{State: schemas.BusState(in.word(1))}), nil)

	// Questions, which change nothing.
	case verb == "status":
		p.status(id.TaskID)
	case verb == "bus":
		for _, id := range slices.Backward(slices.Collect(s.Bus.Messages.IDs())) {
			m := s.Bus.Messages.Get(id)
			p.print("%s -> %s: %s (%s)", m.Record.From, m.Record.To, m.Record.Subject, m.Record.Stage)
		}
	default:
		p.t.Fatalf("there is no command %q", verb)
	}
}

// graphOf reads subtasks as NAME[:DEPENDENCY,...][@WRITE-INTENT], in the order of their names.
func graphOf(in input) schemas.TaskGraphCreated {
	spec := schemas.GraphSpec{
		ParentTask:     schemas.ParentTask{ID: "task-g", Planner: "ann", Reviewer: "ann"},
		MaxConcurrency: cmp.Or(in.number("slots"), 4), BaseMode: schemas.BaseDependencies,
	}
	intents := &schemas.IntentMap{ScopePolicy: schemas.ScopePolicy(cmp.Or(in.options["scope"], "warn"))}
	for _, word := range in.words {
		word, pattern, hasIntent := strings.Cut(word, "@")
		name, dependencies, _ := strings.Cut(word, ":")
		subtask := schemas.SubtaskSpec{ID: schemas.SubtaskID(name), Implementer: "bob", Spec: "spec", DependsOn: subtaskIDs(dependencies)}
		if in.options["new-spec"] == name {
			subtask.Spec = "new spec"
		}
		if in.options["fixer"] == name {
			subtask.Fixes = []string{"test"}
		}
		spec.Subtasks = append(spec.Subtasks, subtask)
		if hasIntent {
			intents.Subtasks = append(intents.Subtasks, schemas.SubtaskIntent{ID: subtask.ID, WriteIntent: []string{pattern}})
		}
	}
	if intents.Subtasks == nil {
		intents = nil
	}
	return schemas.TaskGraphCreated{Graph: spec, IntentMap: intents, BaseCommit: "base", Checkout: "/repo"}
}

func subtaskIDs(list string) (ids []schemas.SubtaskID) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		ids = append(ids, schemas.SubtaskID(name))
	}
	return ids
}

func termsOf(in input) api.RunInput {
	asked := api.RunInput{Yes: in.has("yes"), Review: in.options["review"], MaxTime: schemas.TimeLimit(in.options["max-time"])}
	if in.has("max-rounds") {
		asked.MaxRounds = new(in.number("max-rounds"))
	}
	asked.Excuse = strings.Fields(in.options["excuse"])
	if in.has("no-remind") {
		asked.Remind = new(false)
	}
	return asked
}

// carryRun takes the steps of an active run, until it has to wait or comes to rest.
func (p *player) carryRun() {
	p.prefix = "run: "
	defer func() { p.prefix = "" }()
	for g := p.s.Graph(p.current); g != nil && g.RunActive(); {
		before := p.s.Sequence
		switch step := decide.NextStep(p.s, g); {
		case step.Waits():
			return
		case step.Events != nil:
			p.commit(step.Events)
		case step.Remind != nil:
			p.commit(decide.Remind(p.s, *step.Remind, p.s.Work(*step.Remind).Attempt.Sequence, 1))
			p.observe(p.s.Work(*step.Remind), schemas.SessionStateChanged{State: schemas.SessionRunning})
		case step.Dispatch != nil:
			p.dispatch(g.WorkID(step.Dispatch[0]), true)
		case step.Integrate:
			p.integrate(g)
		default:
			p.commit(decide.EndRun(p.s, g))
		}
		if p.s.Sequence == before {
			p.t.Fatalf("the run makes no progress after:\n%s", &p.out)
		}
	}
}

// dispatch opens an assignment and, with launch, gets it to its agent. The agent "bus" has no session.
func (p *player) dispatch(id schemas.WorkID, launch bool) {
	w := p.s.Work(id)
	order := decide.Order{Work: id, Agent: schemas.AgentRef{ID: w.Record.Implementer}, Directory: "/repo"}
	if order.Agent.ID != "bus" {
		order.NewSession = schemas.SessionID(fmt.Sprintf("session_%032d", p.s.Sessions.Len+1))
	}
	if !p.s.InCheckout(id) {
		order.Directory = "/worktrees/" + id.String()
		if w.Worktree.State != projections.WorktreePresent {
			order.NewWorktree = id.String()
		}
	}
	events, refusals := decide.Dispatch(p.s, []decide.Order{order})
	p.ask(events, refusals[id])
	if events == nil || !launch {
		return
	}
	if order.NewWorktree != "" {
		p.commit(decide.Events{decide.On(id, schemas.WorktreeCreated{})})
	}
	handover := decide.Handover{Prepared: schemas.WorkPrepared{StartCommit: "base", BaseCommit: "base"}}
	if w.Record.Dispatch.ReusedSession {
		handover.Input = &schemas.SessionInputQueued{ID: decide.PromptID(w.Attempt.Sequence), Prompt: true}
	} else if w.Attempt.Venue != projections.OnBus {
		handover.Session = &schemas.SessionRequested{Cwd: order.Directory}
	}
	p.commit(decide.HandOver(p.s, id, w.Attempt.Sequence, handover))
	if w.Attempt.Venue != projections.OnBus {
		p.observe(w, schemas.SessionStateChanged{State: schemas.SessionRunning})
	}
}

// observe gives the word of the host of w's session, which has typed all that was queued.
func (p *player) observe(w *projections.Work, state schemas.SessionStateChanged) {
	seen := decide.Observation{SessionStateChanged: state}
	for _, queued := range p.s.Session(w.Record.SessionID).Queued {
		seen.Deliveries = append(seen.Deliveries, schemas.Delivery{ID: queued.ID, State: schemas.DeliveryDelivered})
	}
	p.commit(decide.Observe(p.s, w.Record.SessionID, seen))
}

func (p *player) integrate(g *projections.Graph) {
	_, fingerprint := g.Sources()
	p.ask(decide.StartIntegration(g, fingerprint, false, schemas.HandMade{}))
}

func (p *player) runChecks(id schemas.WorkID, pass bool, in input) {
	run := p.s.Checks(id)
	if !run.Open() {
		p.print("no checks are due")
		return
	}
	checked := decide.Checked{Suspects: subtaskIDs(in.options["suspect"])}
	p.commit(decide.StartChecks(p.s, id, run.Sequence, "/checks"))
	if in.has("to-start") {
		checked.Fault = schemas.Errorf(schemas.CodeExecutableNotFound, "the check is not installed")
	} else {
		for _, name := range run.Names {
			result := schemas.CheckResult{Name: name, Passed: pass, ExitCode: new(map[bool]int{false: 1}[pass]), Flaky: in.has("flaky")}
			if in.has("with") {
				g := p.s.Graph(id.TaskID)
				result.Symptoms = schemas.SymptomsOf(strings.Split(in.options["with"], ","))
				result.Excused = g.FailsOnBase(result) && g.Excuses(id.SubtaskID, name)
			}
			p.commit(decide.FinishCheck(p.s, id, run.Sequence, result))
		}
	}
	if in.has("declared") {
		change := &schemas.TestChange{ID: in.options["declared"], Paths: []string{"a_test.go"}, Reasons: []string{"a rename"}}
		p.commit(decide.FinishCheck(p.s, id, run.Sequence, schemas.CheckResult{Name: schemas.BaseTestsName, Passed: true, TestChange: change}))
	}
	p.commit(decide.EndChecks(p.s, "/checks", checked))
}

// wait moves the clock, and tells the rules of each time limit and deadline that has come.
func (p *player) wait(text string) {
	duration, err := time.ParseDuration(text)
	p.must(err)
	p.now = p.now.Add(duration)
	for _, due := range decide.Pending(p.s, p.daemon) {
		if due.Kind.Is(decide.EndAttempt, decide.EndRunInTime) && due.At <= p.time() {
			p.commit(decide.Conclude(p.s, due.Effect, p.time()))
		}
	}
}

// restart has a new daemon find the state and, with settle, conclude what needs no facts from outside.
func (p *player) restart(settle bool) {
	p.daemon = decide.Daemon{Opened: p.s.Sequence}
	var events decide.Events
	for _, due := range decide.Pending(p.s, p.daemon) {
		if settle && due.Kind.Settles() {
			events = append(events, decide.Conclude(p.s, due.Effect, p.time())...)
		}
	}
	p.ask(events, nil)
}

func (p *player) pending() {
	pending := decide.Pending(p.s, p.daemon)
	if len(pending) == 0 {
		p.print("nothing")
	}
	for _, due := range pending {
		line := strings.TrimSpace(strings.Replace(due.String(), "session_"+strings.Repeat("0", 31), "session_", 1))
		if due.At != "" {
			line += " in " + due.At.Std().Sub(p.now).String()
		}
		if due.Blocked {
			line += " (blocked)"
		}
		p.print("%s", line)
	}
}

func (p *player) status(id schemas.TaskID) {
	var next schemas.UserAction
	if task := p.s.Task(id); task != nil {
		p.print("%s, round %d", p.s.Status(task), task.Record.Round)
		next = p.s.NextForTask(task)
	} else {
		g := p.s.Graph(id)
		standing := g.Standing()
		line := fmt.Sprintf("%s (%s)", standing.State, standing.Reason)
		for _, subtask := range g.Subtasks {
			line += fmt.Sprintf(" %s=%s", subtask.ID.SubtaskID, standing.Schedule.States[subtask.ID.SubtaskID])
		}
		p.print("%s", line)
		next = standing.Next
	}
	if p.s.Releasable(id) {
		next = p.s.NextForRelease(id)
	}
	for _, caveat := range view.Caveats(p.s, id) {
		p.print("caveat: %s", caveat)
	}
	p.print("next: %s", cmp.Or(wording.Command(next), "nothing"))
	for _, item := range view.AttentionOf(p.s, id) {
		p.print("attention: %s", item.Message)
	}
}

// ask shows a decision: its events, its refusal, or that it has neither.
func (p *player) ask(events decide.Events, err error) {
	switch {
	case err != nil:
		p.print("refused %s: %s", schemas.AsError(err).Code, schemas.AsError(err).Message)
	case len(events) == 0:
		p.print("no change")
	default:
		p.commit(events)
	}
}

// routine matches the events that every launch and check has, which transcripts leave out.
var routine = regexp.MustCompile(`^(CONFIG_|WORKTREE_|WORK_PREPARED|SESSION_(REQUESTED|START|STATE|INPUT)|CHECKS_STARTED|CHECK_FINISHED)`)

// shownFields are those of an event's data that transcripts show.
var shownFields = regexp.MustCompile(`"(round|commit|aggregateCommit|merge|reused|decision|code|stage|state|roundsNeeded|checks|names|suspects|subtaskIds|` +
	`added|changed|dropped|drift|automatic|excused|testChange|review|maxRounds|maxTime|timeLimit|token)":(\[[^\]]+\]|"[^"]+"|\d+|true)`)

// sourceRefs matches what an integration repeats of its subtasks' reports.
var sourceRefs = regexp.MustCompile(`"sourceRefs":\[.*?\]`)

func (p *player) commit(events decide.Events) {
	for _, e := range events {
		decide.Stamp(&e, p.s.Sequence+1, fmt.Sprint(p.s.Sequence+1), p.time())
		p.must(p.s.Apply(e))
		if routine.MatchString(e.Type) {
			continue
		}
		words := []string{p.prefix + e.Type, strings.Trim(string(e.SubtaskID), "_")}
		if m := p.s.Bus.Messages.Get(e.MessageID); m != nil {
			words = append(words, m.Record.Subject)
		}
		data, err := schemas.Marshal(e.Data)
		p.must(err)
		data = sourceRefs.ReplaceAll(data, nil)
		for _, field := range shownFields.FindAllStringSubmatch(string(data), -1) {
			words = append(words, field[1]+"="+strings.NewReplacer(`["`, "", `"]`, "", `","`, ",", `"`, "").Replace(field[2]))
		}
		p.print("%s", strings.Join(words, " "))
	}
}

func (p *player) print(format string, args ...any) {
	line := strings.NewReplacer("coordinate-agents ", "", strings.Repeat("0", 31), "").Replace(fmt.Sprintf(format, args...))
	fmt.Fprintln(&p.out, " ", strings.Join(strings.Fields(line), " "))
}

func (p *player) newCommit() schemas.Commit {
	p.commits++
	return schemas.Commit(fmt.Sprint("c", p.commits))
}

func (p *player) time() schemas.Time { return schemas.TimeOf(p.now) }

func (p *player) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v, after:\n%s", err, &p.out)
	}
}
