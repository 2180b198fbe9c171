package legacy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
)

type graph struct {
	SchemaVersion  int                `json:"schemaVersion"`
	ID             schemas.TaskID     `json:"id"`
	ParentTaskID   schemas.TaskID     `json:"parentTaskId"`
	ParentTask     schemas.ParentTask `json:"parentTask"`
	State          string             `json:"state"`
	Status         string             `json:"status"`
	MaxConcurrency int                `json:"maxConcurrency"`
	BaseMode       schemas.BaseMode   `json:"baseMode"`
	BaseCommit     string             `json:"baseCommit"`
	IntentMap      *schemas.IntentMap `json:"intentMap"`
	CreatedAt      string             `json:"createdAt"`
	UpdatedAt      string             `json:"updatedAt"`
	// Subtasks are a list, or an object by ID.
	Subtasks      schemas.Raw  `json:"subtasks"`
	Integration   *integration `json:"integration"`
	Review        *review      `json:"review"`
	ReviewHistory []review     `json:"reviewHistory"`
}

type subtask struct {
	ID        schemas.SubtaskID   `json:"id"`
	SubtaskID schemas.SubtaskID   `json:"subtaskId"`
	Title     string              `json:"title"`
	DependsOn []schemas.SubtaskID `json:"dependsOn"`
	work
}

type integration struct {
	State           string `json:"state"`
	AggregateCommit string `json:"aggregateCommit"`
}

func (g graph) subtasks() (list []subtask, err error) {
	if !bytes.HasPrefix(g.Subtasks, []byte("{")) {
		err = schemas.UnmarshalLenient(g.Subtasks, &list)
		return list, err
	}
	var byID map[schemas.SubtaskID]subtask
	err = schemas.UnmarshalLenient(g.Subtasks, &byID)
	for id, s := range byID {
		s.ID = cmp.Or(s.ID, id)
		list = append(list, s)
	}
	return list, err
}

// Graph reads a graph's record. Its base commit is empty if it had none yet.
func (r Reader) Graph(file File) (out schemas.TaskGraphImported, err error) {
	g, err := readJSON[graph](file.Path)
	if err != nil {
		return out, err
	}
	subtasks, err := g.subtasks()
	if err != nil {
		return out, fmt.Errorf("its subtasks cannot be read: %w", err)
	}
	if out.Graph, err = r.definition(g, subtasks); err != nil {
		return out, err
	}
	out.Imported = schemas.Imported{Origin: schemas.Origin{Source: file.Source}, Status: cmp.Or(g.State, g.Status)}
	out.CreatedAt, out.UpdatedAt = r.time(g.CreatedAt), r.time(g.UpdatedAt)
	out.Subtasks = map[schemas.SubtaskID]schemas.ImportedWork{}
	succeeded := true
	for _, s := range subtasks {
		id := schemas.WorkID{TaskID: out.Graph.Graph.ParentTask.ID, SubtaskID: cmp.Or(s.ID, s.SubtaskID)}
		s.CreatedAt, s.UpdatedAt = cmp.Or(s.CreatedAt, g.CreatedAt), cmp.Or(s.UpdatedAt, g.UpdatedAt)
		state := schemas.SubtaskState(cmp.Or(s.Status, s.State, "PENDING"))
		w, err := r.work(id, s.work)
		switch {
		case err != nil:
			return out, err
		case !slices.Contains(state.Values(), state) && state != "PENDING":
			return out, fmt.Errorf("the state of %s, %s, is no subtask's", id, document.Quote(string(state)))
		case state == schemas.SubtaskSucceeded && w.Record.ImplementationCommit == "":
			return out, fmt.Errorf("%s is said to have succeeded, and has no commit", id)
		}
		out.Subtasks[id.SubtaskID] = w
		succeeded = succeeded && state == schemas.SubtaskSucceeded
	}
	r.outcome(&out, g, succeeded)
	if out.Status == string(schemas.GraphApproved) && (out.Review == nil || out.Review.Decision != schemas.ReviewApproved) {
		return out, errors.New("it is said to be approved, and has no integrated commit")
	}
	return out, nil
}

// definition is checked like a new graph's, except that its agents need not be configured any more.
func (r Reader) definition(g graph, subtasks []subtask) (out schemas.TaskGraphCreated, err error) {
	spec := schemas.GraphSpec{
		SchemaVersion: cmp.Or(g.SchemaVersion, 1), ParentTask: g.ParentTask, MaxConcurrency: cmp.Or(g.MaxConcurrency, 1), BaseMode: cmp.Or(g.BaseMode, schemas.BaseGraph),
	}
	parent := &spec.ParentTask
	parent.ID = cmp.Or(parent.ID, g.ParentTaskID, g.ID)
	parent.Title = r.Redact(parent.Title)
	agents := []schemas.AgentID{parent.Planner, parent.Implementer, parent.Reviewer}
	for _, s := range subtasks {
		spec.Subtasks = append(spec.Subtasks, schemas.SubtaskSpec{ID: cmp.Or(s.ID, s.SubtaskID), Title: r.Redact(s.Title), Implementer: s.Implementer, Spec: s.Spec, DependsOn: s.DependsOn})
		agents = append(agents, s.Implementer)
	}
	out = schemas.TaskGraphCreated{BaseCommit: commit(g.BaseCommit), Checkout: r.Checkout}
	out.Graph, err = validate.GraphSpec(spec, slices.DeleteFunc(agents, func(id schemas.AgentID) bool { return !id.Valid() }))
	if err != nil || g.IntentMap == nil {
		return out, err
	}
	intents, err := validate.IntentMapValue(*g.IntentMap, out.Graph)
	out.IntentMap = &intents
	return out, err
}

// outcome keeps an integration that succeeded, and the decisions. Any other integration is made anew.
func (r Reader) outcome(out *schemas.TaskGraphImported, g graph, succeeded bool) {
	decided := func(d review) schemas.GraphReview {
		return schemas.GraphReview{Decision: d.Decision, Feedback: d.Feedback, AggregateCommit: commit(d.AggregateCommit), DecidedAt: r.time(d.DecidedAt)}
	}
	for _, d := range g.ReviewHistory {
		if d.known() {
			out.Reviews = append(out.Reviews, decided(d))
		}
	}
	if !succeeded || g.Integration == nil || g.Integration.State != string(schemas.IntegrationStateSucceeded) || commit(g.Integration.AggregateCommit) == "" {
		return
	}
	out.Integration = &schemas.ImportedIntegration{Integration: schemas.Integration{
		State: schemas.IntegrationStateSucceeded, BaseCommit: out.Graph.BaseCommit, AggregateCommit: commit(g.Integration.AggregateCommit),
		StartedAt: out.UpdatedAt, FinishedAt: out.UpdatedAt,
	}}
	for _, s := range out.Graph.Graph.Subtasks {
		out.Integration.AppliedSubtasks = append(out.Integration.AppliedSubtasks, s.ID)
	}
	if g.Review == nil && out.Status == string(schemas.GraphApproved) {
		g.Review = &review{Decision: schemas.ReviewApproved, DecidedAt: g.UpdatedAt}
	}
	if g.Review != nil && g.Review.known() {
		out.Review = new(decided(*g.Review))
		out.Review.AggregateCommit = out.Integration.AggregateCommit
		if out.Reviews == nil {
			out.Reviews = []schemas.GraphReview{*out.Review}
		}
	}
}
