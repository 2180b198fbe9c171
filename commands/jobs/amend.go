package jobs

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/validate"
)

// GraphAmend changes what a graph is to do. The result is validated like a new graph.
func GraphAmend(c *call.Call, in api.GraphAmendInput) (out api.GraphResult, err error) {
	if err := cmp.Or(checkAmendFlags(in), call.CheckSpec(in.Spec), call.CheckTimeLimit(in.TimeLimit)); err != nil {
		return out, err
	}
	return changeGraph(c, in.TaskID, func(id schemas.TaskID) (decide.Events, error) { return commitAmendment(c, id, in) })
}

func commitAmendment(c *call.Call, id schemas.TaskID, in api.GraphAmendInput) (decide.Events, error) {
	p, err := config.ReadProject(c)
	if err := cmp.Or(c.RefuseUnattended(id, "change the plan of its own graph"), err); err != nil {
		return nil, err
	}
	return c.Commit(func(s *projections.State) (decide.Events, error) {
		if err := decide.CheckPlanToAmend(s.Graph(id), c.PlanMeant(s.Graph(id), in.PlanRef)); err != nil {
			return nil, err
		}
		spec, intents, err := amended(p, s.Graph(id), in)
		if fault := schemas.AsError(err); fault != nil && fault.Code == schemas.CodeTaskGraphInvalid && in.Graph == nil && in.IntentMap == nil {
			return nil, fault.WithHint("an added subtask needs --implementer and --spec (and --write-intent under an intent map); " +
				"before dropping one, change the --depends-on of those that depend on it")
		} else if err != nil {
			return nil, err
		}
		redactTitles(c, &spec)
		return decide.Amend(s, s.Graph(id), spec, intents)
	})
}

func checkAmendFlags(in api.GraphAmendInput) error {
	edits := in.Implementer != "" || in.Title != "" || in.Spec != "" || in.DependsOn != nil || in.WriteIntent != nil || in.TimeLimit != "" ||
		in.Fixes != nil || in.ChangesTests != nil
	switch ofSubtask := edits || in.Add || in.Drop; {
	case ofSubtask && in.Graph != nil:
		return call.Invalid("give either --input or the flags that change one subtask, not both")
	case ofSubtask && in.SubtaskID == "":
		return call.Invalid("name the subtask to change").WithHint("for example: coordinate-agents graph amend ID SUBTASK --implementer AGENT")
	case in.Drop && (edits || in.Add):
		return call.Invalid("--drop goes with no other change to the subtask")
	case !ofSubtask && in.Graph == nil && in.IntentMap == nil && in.MaxConcurrency == nil:
		return call.Invalid("nothing to amend was given").WithHint("use --implementer, --spec, --depends-on, --add, --drop or --input; --help describes each")
	default:
		return nil
	}
}

// amended returns the graph's definition with the input applied, validated.
func amended(p config.Project, g *projections.Graph, in api.GraphAmendInput) (spec schemas.GraphSpec, intents *schemas.IntentMap, err error) {
	spec = g.Spec()
	if g.IntentMap != nil {
		intents = new(*g.IntentMap)
		intents.Subtasks = slices.Clone(intents.Subtasks)
	}
	if in.Graph != nil {
		spec, _, err = readGraph(p, api.GraphFiles{Graph: in.Graph}, g.BaseMode)
	} else if in.SubtaskID != "" {
		err = editSubtask(g, &spec, intents, in)
	}
	spec.MaxConcurrency = *cmp.Or(in.MaxConcurrency, &spec.MaxConcurrency)
	if err == nil {
		spec, err = validate.GraphSpec(spec, p.AgentIDs())
	}
	if err == nil && in.Fixes != nil {
		err = validate.CheckNames(spec, p.CheckNames())
	}
	if err != nil || (intents == nil && in.IntentMap == nil) {
		return spec, nil, err
	}
	var checked schemas.IntentMap
	if in.IntentMap != nil {
		checked, err = validate.IntentMap(*in.IntentMap, spec)
	} else {
		intents.Subtasks = slices.DeleteFunc(intents.Subtasks, func(entry schemas.SubtaskIntent) bool {
			return !slices.ContainsFunc(spec.Subtasks, func(s schemas.SubtaskSpec) bool { return s.ID == entry.ID })
		})
		checked, err = validate.IntentMapValue(*intents, spec)
	}
	return spec, &checked, err
}

func editSubtask(g *projections.Graph, spec *schemas.GraphSpec, intents *schemas.IntentMap, in api.GraphAmendInput) error {
	i := slices.IndexFunc(spec.Subtasks, func(s schemas.SubtaskSpec) bool { return s.ID == in.SubtaskID })
	if in.Add {
		// An ID that is taken is then refused as a duplicate, as in a new graph.
		i, spec.Subtasks = len(spec.Subtasks), append(spec.Subtasks, schemas.SubtaskSpec{ID: in.SubtaskID, Implementer: spec.ParentTask.Implementer})
	} else if i < 0 {
		_, err := decide.FindSubtask(g, in.SubtaskID)
		return err
	}
	if in.Drop {
		spec.Subtasks = slices.Delete(spec.Subtasks, i, i+1)
		return nil
	}
	s := &spec.Subtasks[i]
	s.Implementer, s.Title, s.Spec = cmp.Or(in.Implementer, s.Implementer), cmp.Or(in.Title, s.Title), cmp.Or(in.Spec, s.Spec)
	s.DependsOn, s.TimeLimit = *cmp.Or(in.DependsOn, &s.DependsOn), cmp.Or(in.TimeLimit, s.TimeLimit)
	s.Fixes, s.ChangesTests = *cmp.Or(in.Fixes, &s.Fixes), *cmp.Or(in.ChangesTests, &s.ChangesTests)
	if in.WriteIntent == nil {
		return nil
	}
	if intents == nil {
		return call.Invalid("%s has no intent map, so one subtask cannot have a write intent", g.ID()).WithHint("give the whole map with --intent-map")
	}
	intents.Subtasks = slices.DeleteFunc(intents.Subtasks, func(entry schemas.SubtaskIntent) bool { return entry.ID == in.SubtaskID })
	intents.Subtasks = append(intents.Subtasks, schemas.SubtaskIntent{ID: in.SubtaskID, WriteIntent: *in.WriteIntent})
	return nil
}
