package commands

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/roles"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	goalTitleRunesMax = 72
	goalSlugBytesMax  = 40
)

// setGoal records a goal at HEAD with the run that carries it, once its agents are known to be there.
func (c *Call) setGoal(in api.RunInput) (decide.Events, error) {
	goal := strings.TrimSpace(*in.Goal)
	p, err := c.trustedProject()
	if err := cmp.Or(c.checkGoal(goal), err); err != nil {
		return nil, err
	}
	title := titleOf(c.redact(goal))
	parent := schemas.ParentTask{ID: in.TaskID, Title: title, Spec: goal, Implementer: cmp.Or(in.Implementer, p.Workflow.Implementer)}
	parent.Planner, parent.Reviewer = cmp.Or(in.Planner, p.Workflow.Planner, parent.Implementer), cmp.Or(in.Reviewer, p.Workflow.Reviewer, parent.Implementer)
	if err := cmp.Or(p.checkAgent(schemas.Implementer, parent.Implementer), p.checkAgent(schemas.Planner, parent.Planner), p.checkAgent(schemas.Reviewer, parent.Reviewer)); err != nil {
		return nil, err
	}
	duties := []schemas.AgentID{parent.Planner}
	if in.Review != schemas.ReviewByHuman {
		duties = append(duties, parent.Reviewer)
	}
	created := schemas.TaskGraphCreated{Checkout: c.root}
	created.BaseCommit, err = c.graphBase()
	if err == nil {
		err = withRoleHint(c.checkAgentsStart([]schemas.AgentID{parent.Implementer}, duties...), parent)
	}
	if err != nil {
		return nil, err
	}
	// Two goals at once get two IDs.
	defer c.rt.locks.lock("goal")()
	if parent.ID, err = c.goalID(in.TaskID, title); err != nil {
		return nil, err
	}
	created.Graph = schemas.GraphSpec{SchemaVersion: 1, ParentTask: parent, MaxConcurrency: 1, BaseMode: schemas.BaseDependencies}
	c.rememberCaller(parent.ID)
	return c.commitOnProject(func(s *projections.State, _ project) (decide.Events, error) {
		return decide.SetGoal(s, created, in, schemas.TimeOf(time.Now()))
	})
}

// withRoleHint says why a missing agent is wanted: it may hold its role by a default that nobody chose.
func withRoleHint(err error, parent schemas.ParentTask) error {
	if !schemas.HasCode(err, schemas.CodeExecutableNotFound) {
		return err
	}
	missing := *schemas.AsError(err)
	held := roles.Of(schemas.Workflow{Planner: parent.Planner, Implementer: parent.Implementer, Reviewer: parent.Reviewer}, missing.Agent)
	if held == nil {
		return err
	}
	missing.Message += fmt.Sprintf("; it is the goal's %s", wording.List(held))
	return missing.WithHint("%s; or give the roles to another agent with `coordinate-agents setup configure AGENT --role all`", missing.Hint)
}

// checkGoal also catches a file's name, which would set a planner to work on nonsense.
func (c *Call) checkGoal(goal string) error {
	switch {
	case goal == "":
		return invalid("the goal is blank").WithHint(`say what you want done, as in: coordinate-agents run "add CSV export"`)
	case !strings.ContainsAny(goal, " \n") && slices.Contains([]string{".json", ".yaml", ".yml", ".md", ".txt"}, filepath.Ext(goal)):
		return invalid("%s looks like the name of a file, and not like a goal", document.Quote(goal)).
			WithHint("to run a graph from a file: coordinate-agents run --input FILE; to read the goal from one: coordinate-agents run --goal-file FILE")
	default:
		return schemas.CheckText("the goal", goal, schemas.TextBytesMax)
	}
}

// titleOf is a goal's first line, cut short.
func titleOf(goal string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(goal, "# \t\r\n"), "\n")
	title := []rune(cmp.Or(strings.Join(strings.Fields(line), " "), "A goal"))
	if len(title) > goalTitleRunesMax {
		return string(title[:goalTitleRunesMax-1]) + "…"
	}
	return string(title)
}

// goalID checks the ID that was asked for, or makes a free one from the title.
func (c *Call) goalID(asked schemas.TaskID, title string) (schemas.TaskID, error) {
	taken := func(id schemas.TaskID) error {
		return cmp.Or(store.View(c.rt.store, func(s *projections.State) error { return decide.CheckNewID(s, id) }), c.checkBranchesFree(id))
	}
	if asked != "" {
		if err := checkTaskID(asked); err != nil {
			return "", err
		}
		return asked, taken(asked)
	}
	stem := "task"
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(strings.ReplaceAll(strings.ToLower(title), "ß", "ss")))
	for word := range strings.FieldsFuncSeq(unaccented, func(r rune) bool { return !strings.ContainsRune(alphanumeric, r) }) {
		if len(stem)+len(word) < goalSlugBytesMax {
			stem += "-" + word
		} else if stem != "task" {
			break
		}
	}
	if !schemas.TaskID(stem).Valid() {
		stem = "task-goal"
	}
	for id, n := schemas.TaskID(stem), 2; ; id, n = schemas.TaskID(fmt.Sprintf("%s-%d", stem, n)), n+1 {
		// A fault that outlasts a hundred names in Git is not that they are taken.
		if err := taken(id); !schemas.HasCode(err, schemas.CodeTaskStateConflict) && (!schemas.HasCode(err, schemas.CodeWorktreeConflict) || n > 100) {
			return id, err
		}
	}
}

// propose takes a planner's graph, if it could be run as it is.
func propose(c *Call, in api.GraphFiles) (out api.ProposeResult, err error) {
	events, err := c.answer(schemas.Planner, 0, func(j job) (decide.Events, error) {
		// Agents are looked for as the person who set the goal would, not as the planner would.
		user := c.rt.callerOf(j.ID.TaskID)
		p, err := user.readProject()
		var plan schemas.PlanProposed
		if err == nil {
			plan.Graph, plan.IntentMap, err = readGraph(p, in, schemas.BaseDependencies)
		}
		if err == nil {
			err = user.checkImplementers(plan.Graph, j.brief.Planning.ParentTask.Implementer)
		}
		if err != nil {
			return nil, err
		}
		user.redactTitles(&plan.Graph)
		c.secretsOf(j).maskSpecs(&plan.Graph)
		return c.commit(func(s *projections.State) (decide.Events, error) {
			return decide.Propose(s, j.ID, j.attempt.Sequence, plan)
		})
	})
	if fault := schemas.AsError(err); fault != nil && fault.Code == schemas.CodeTaskGraphInvalid {
		return out, fault.WithHint("mend what is listed, and propose again")
	}
	e, plan, _ := decide.Find[schemas.PlanProposed](events)
	_, done, _ := decide.Find[schemas.DutyDone](events)
	return api.ProposeResult{TaskID: e.TaskID, Round: done.Round, SubtaskCount: len(plan.Graph.Subtasks)}, err
}

// checkImplementers refuses a plan that names an agent which cannot be started.
// The usual one was looked for when the goal was set.
func (c *Call) checkImplementers(spec schemas.GraphSpec, usual schemas.AgentID) error {
	others := slices.DeleteFunc(implementersOf(spec), func(id schemas.AgentID) bool { return id == usual })
	if fault := schemas.AsError(c.checkAgentsStart(others)); fault != nil {
		return schemas.Errorf(schemas.CodeTaskGraphInvalid, "the plan names an agent that cannot be started (%s); %s can be", fault.Message, usual).At(schemas.StageGraphValidation)
	}
	return nil
}

func implementersOf(spec schemas.GraphSpec) (ids []schemas.AgentID) {
	for _, subtask := range spec.Subtasks {
		ids = append(ids, subtask.Implementer)
	}
	return ids
}

func graphAccept(c *Call, in api.GraphAcceptInput) (api.GraphResult, error) {
	return c.decideOnPlan(in.TaskRef, in.PlanRef, func(_ *projections.State, g *projections.Graph) (decide.Events, error) { return decide.AcceptPlan(g) })
}

func graphReject(c *Call, in api.GraphRejectInput) (api.GraphResult, error) {
	if err := schemas.CheckText("the feedback", in.Feedback, schemas.TextBytesMax); err != nil {
		return api.GraphResult{}, err
	}
	return c.decideOnPlan(in.TaskRef, in.PlanRef, func(s *projections.State, g *projections.Graph) (decide.Events, error) {
		return decide.RejectPlan(s, g, strings.TrimSpace(in.Feedback))
	})
}

func (c *Call) decideOnPlan(ref api.TaskRef, plan api.PlanRef, choose func(*projections.State, *projections.Graph) (decide.Events, error)) (out api.GraphResult, err error) {
	id, _, err := c.onceOnGraph(ref.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		if err := c.refuseOwnAgents(id, "decide on the plan of its own graph"); err != nil {
			return nil, err
		}
		return c.commit(func(s *projections.State) (decide.Events, error) {
			g := s.Graph(id)
			if err := decide.CheckPlan(g, c.planMeant(g, plan)); err != nil {
				return nil, err
			}
			return choose(s, g)
		})
	})
	if err != nil {
		return out, err
	}
	return c.rt.graph(id), nil
}
