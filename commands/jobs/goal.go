package jobs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/roles"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

const (
	goalTitleRunesMax = 72
	goalSlugBytesMax  = 40
)

// setGoal records a goal at HEAD with the run that carries it, once its agents are known to be there.
func setGoal(c *call.Call, in api.RunInput) (decide.Events, error) {
	goal := strings.TrimSpace(*in.Goal)
	p, err := config.TrustedProject(c)
	if err := cmp.Or(checkGoal(goal), err); err != nil {
		return nil, err
	}
	cast, err := p.Cast(schemas.Workflow{Planner: in.Planner, Implementer: in.Implementer, Reviewer: in.Reviewer})
	if err != nil {
		return nil, err
	}
	title := titleOf(c.Redact(goal))
	parent := schemas.ParentTask{Title: title, Spec: goal, Planner: cast.Planner, Implementer: cast.Implementer, Reviewer: cast.Reviewer}
	duties := []schemas.AgentID{parent.Planner}
	if in.Review != schemas.ReviewByHuman {
		duties = append(duties, parent.Reviewer)
	}
	created := schemas.TaskGraphCreated{Checkout: c.Root}
	if created.BaseCommit, err = graphBase(c); err != nil {
		return nil, err
	}
	if err := config.CheckAgentsStart(c, []schemas.AgentID{cast.Implementer}, duties...); err != nil {
		return nil, withRoleHint(err, cast)
	}
	// Two goals at once get two IDs.
	defer c.Locks.Lock("goal")()
	if parent.ID, err = goalID(c, in.TaskID, title); err != nil {
		return nil, err
	}
	created.Graph = schemas.GraphSpec{SchemaVersion: 1, ParentTask: parent, MaxConcurrency: 1, BaseMode: schemas.BaseDependencies}
	c.RememberCaller(parent.ID)
	return config.CommitOnProject(c, func(s *projections.State, _ config.Project) (decide.Events, error) {
		return decide.SetGoal(s, created, in, schemas.TimeOf(time.Now()))
	})
}

// withRoleHint says why a missing agent is wanted: it may hold its role by a default that nobody chose.
func withRoleHint(err error, cast schemas.Workflow) error {
	missing := schemas.AsError(err)
	held := roles.Of(cast, missing.Agent)
	if missing.Code != schemas.CodeExecutableNotFound || held == nil {
		return err
	}
	missing.Message += fmt.Sprintf("; it is the goal's %s", wording.List(held))
	return missing.WithHint("%s; or give the roles to another agent with `coordinate-agents setup configure AGENT --role all`", missing.Hint)
}

// checkGoal also catches a file's name, which would set a planner to work on nonsense.
func checkGoal(goal string) error {
	switch {
	case goal == "":
		return call.Invalid("the goal is blank").WithHint(`say what you want done, as in: coordinate-agents run "add CSV export"`)
	case !strings.ContainsAny(goal, " \n") && slices.Contains([]string{".json", ".yaml", ".yml", ".md", ".txt"}, filepath.Ext(goal)):
		return call.Invalid("%s looks like the name of a file, and not like a goal", document.Quote(goal)).
			WithHint("to run a graph from a file: coordinate-agents run --input FILE; to read the goal from one: coordinate-agents run --goal-file FILE")
	default:
		return schemas.CheckText("the goal", goal, schemas.TextBytesMax)
	}
}

// titleOf is a text's first line that is more than an opening bracket, cut short.
func titleOf(text string) string {
	line, rest, _ := strings.Cut(strings.TrimLeft(text, "# \t\r\n"), "\n")
	if strings.Trim(line, "{[ \t\r") == "" {
		line, _, _ = strings.Cut(strings.TrimLeft(rest, "{[ \t\r\n"), "\n")
	}
	title := []rune(cmp.Or(strings.Join(strings.Fields(line), " "), "A goal"))
	if len(title) > goalTitleRunesMax {
		return string(title[:goalTitleRunesMax-1]) + "…"
	}
	return string(title)
}

// goalID checks the ID that was asked for, or makes a free one from the title.
func goalID(c *call.Call, asked schemas.TaskID, title string) (schemas.TaskID, error) {
	taken := func(id schemas.TaskID) error {
		return cmp.Or(store.View(c.Store, func(s *projections.State) error { return decide.CheckNewID(s, id) }), checkBranchesFree(c, id))
	}
	if asked != "" {
		if err := call.CheckTaskID(asked); err != nil {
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
	for word := range strings.FieldsFuncSeq(unaccented, func(r rune) bool { return !strings.ContainsRune(call.Alphanumeric, r) }) {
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

func implementersOf(spec schemas.GraphSpec) []schemas.AgentID {
	return lists.Map(spec.Subtasks, func(subtask schemas.SubtaskSpec) schemas.AgentID { return subtask.Implementer })
}

// GraphAccept accepts the plan that waits for a person.
func GraphAccept(c *call.Call, in api.GraphAcceptInput) (api.GraphResult, error) {
	return decideOnPlan(c, in.TaskRef, in.PlanRef, func(_ *projections.State, g *projections.Graph) (decide.Events, error) { return decide.AcceptPlan(g) })
}

// GraphReject sends the plan that waits back to its planner, with feedback.
func GraphReject(c *call.Call, in api.GraphRejectInput) (api.GraphResult, error) {
	if err := schemas.CheckText("the feedback", in.Feedback, schemas.TextBytesMax); err != nil {
		return api.GraphResult{}, err
	}
	return decideOnPlan(c, in.TaskRef, in.PlanRef, func(s *projections.State, g *projections.Graph) (decide.Events, error) {
		return decide.RejectPlan(s, g, strings.TrimSpace(in.Feedback))
	})
}

func decideOnPlan(c *call.Call, ref api.TaskRef, plan api.PlanRef, choose func(*projections.State, *projections.Graph) (decide.Events, error)) (api.GraphResult, error) {
	return changeGraph(c, ref.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		if err := c.RefuseOwnAgents(id, "decide on the plan of its own graph"); err != nil {
			return nil, err
		}
		return c.Commit(func(s *projections.State) (decide.Events, error) {
			g := s.Graph(id)
			if err := decide.CheckPlan(g, c.PlanMeant(g, plan)); err != nil {
				return nil, err
			}
			return choose(s, g)
		})
	})
}
