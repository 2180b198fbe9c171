package terminals

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// workspaceWatch is how long a start is watched unless told otherwise.
const workspaceWatch = 30 * time.Second

func pairRecord(c *call.Call, id schemas.WorkspaceID) api.Workspace {
	return store.View(c.Store, func(s *projections.State) api.Workspace { return view.Workspace(s, s.Workspace(id)) })
}

// WorkspaceStatus shows a terminal pair.
func WorkspaceStatus(c *call.Call, in api.WorkspaceViewInput) (api.WorkspaceResult, error) {
	return call.QueryAt(c, in.Moment, func(s *projections.State) (out api.WorkspaceResult, err error) {
		w, err := decide.FindWorkspace(s, in.WorkspaceID)
		if err == nil {
			out.Workspace = view.Workspace(s, w)
		}
		return out, err
	})
}

// WorkspaceList pages through the terminal pairs.
func WorkspaceList(c *call.Call, in api.ListInput) (api.WorkspaceListResult, error) {
	return call.QueryAt(c, in.Moment, func(s *projections.State) (out api.WorkspaceListResult, err error) {
		var ids []string
		ids, out.Total, err = call.Listing[schemas.WorkspaceStatus]{
			Rows: s.Workspaces.Rows(), Size: s.Workspaces.Len, States: schemas.WorkspaceStatus("").Values(),
			StateOf: func(id string) schemas.WorkspaceStatus {
				return view.Workspace(s, s.Workspace(schemas.WorkspaceID(id))).Status
			},
		}.Page(in.Page)
		for _, id := range ids {
			out.Workspaces = append(out.Workspaces, view.Workspace(s, s.Workspace(schemas.WorkspaceID(id))))
		}
		return out, err
	})
}

// WorkspaceCreate opens two fresh terminals in the checkout. It creates no task.
func WorkspaceCreate(c *call.Call, in api.WorkspaceCreateInput) (out api.WorkspaceResult, err error) {
	p, err := config.TrustedProject(c)
	if err := cmp.Or(c.RefuseInSession("open a terminal pair"), schemas.CheckText("the title", in.Title, schemas.TitleBytesMax), err); err != nil {
		return out, err
	}
	implementer := cmp.Or(in.Implementer, p.Workflow.Implementer)
	agents := [2]schemas.AgentID{cmp.Or(in.Planner, p.Workflow.Planner, implementer), implementer}
	opened := schemas.WorkspaceOpened{Title: c.Redact(strings.TrimSpace(in.Title)), Checkout: c.Root, Shared: in.ShareCheckout}
	opened.Title = cmp.Or(opened.Title, fmt.Sprintf("%s and %s", agents[0], agents[1]))
	opened.Language, err = pairLanguage(in.Language)
	if err := cmp.Or(err, p.CheckAgent(schemas.Planner, agents[0]), p.CheckAgent(schemas.Implementer, agents[1])); err != nil {
		return out, err
	}
	return openPair(c, schemas.WorkspaceID("workspace-"+strings.ToLower(rand.Text()[:10])), opened, agents, in.Watch)
}

// WorkspaceRestart replaces both terminals with fresh ones.
func WorkspaceRestart(c *call.Call, in api.WorkspaceRestartInput) (out api.WorkspaceResult, err error) {
	out, err = WorkspaceStatus(c, api.WorkspaceViewInput{WorkspaceRef: in.WorkspaceRef})
	if err := cmp.Or(c.RefuseInSession("restart a terminal pair"), err); err != nil {
		return out, err
	}
	w := out.Workspace
	opened := schemas.WorkspaceOpened{Title: w.Title, Checkout: w.Checkout, Language: w.Language, Shared: in.ShareCheckout}
	// The restart may have been asked for from another working tree.
	return openPair(c.In(w.Checkout), w.ID, opened, [2]schemas.AgentID{w.Sessions[0].Agent, w.Sessions[1].Agent}, in.Watch)
}

// openPair starts a pair, and watches until it is ready, has failed, or one of its agents asks a question.
func openPair(c *call.Call, id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID, watch api.Watch) (out api.WorkspaceResult, err error) {
	ctx, cancel := c.WatchFor(watch, workspaceWatch)
	defer cancel()
	events, err := c.Once(func() (decide.Events, error) { return startPair(c, id, opened, agents) })
	if err != nil {
		return out, err
	}
	e, opened, _ := decide.Find[schemas.WorkspaceOpened](events)
	id = e.WorkspaceID
	err = c.Engine.Drain(c.Life, func(e decide.Effect) bool {
		return e.Kind == decide.StartSession && slices.Contains(opened.SessionIDs, e.Session)
	})
	if err != nil {
		return out, err
	}
	err = c.Store.Await(ctx, store.Subject(id), func(s *projections.State) bool {
		w := s.Workspace(id)
		asks := slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Session(id).Record.NeedsInput })
		closing := slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Session(id).Closing })
		return !closing && (!w.Starting() || asks && decide.FailedMember(s, w) == nil)
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return out, err
	}
	out.Workspace = pairRecord(c, id)
	if out.Workspace.Error != nil {
		return out, call.WithResult(out.Workspace.Error)
	}
	return out, nil
}

// startPair checks all that can be checked before it closes the old terminals, or asks for new ones.
func startPair(c *call.Call, id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID) (decide.Events, error) {
	defer c.Locks.Lock(string(id))()
	if err := store.View(c.Store, func(s *projections.State) error { return decide.CheckCheckoutFree(s, id, opened.Checkout) }); err != nil && !opened.Shared {
		return nil, err
	}
	if err := c.Git().CheckOwn(id, opened.Checkout); err != nil {
		return nil, err
	}
	if err := config.CheckAgentsStart(c, nil, agents[:]...); err != nil {
		return nil, err
	}
	var members [2]decide.Member
	var attachments []call.Attachment
	for i := range members {
		plan, err := planMember(c, id, opened, agents, i == 0)
		if err != nil {
			return nil, err
		}
		members[i] = decide.Member{Session: plan.ID, Agent: agents[i], Requested: plan.Requested, PromptBytes: len(plan.Spec.FirstInput.Text)}
		attachments = append(attachments, plan.Attachment)
	}
	// The request counts as done only once the new terminals are asked for.
	if _, err := closePairs(c.Detached(), func(w *projections.Workspace) bool { return w.ID == id }); err != nil {
		return nil, err
	}
	return config.CommitOnProject(c, func(s *projections.State, _ config.Project) (decide.Events, error) {
		return decide.OpenWorkspace(s, id, opened, members)
	}, attachments...)
}

// planMember starts an agent with no prompt, so that its role is typed only once it can take it.
func planMember(c *call.Call, id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID, first bool) (venue.StartPlan, error) {
	p, user, err := config.Read(c)
	if err != nil {
		return venue.StartPlan{}, err
	}
	agent, text := agents[1], prompt.ImplementerRole(opened.Language, agents[0])
	if first {
		agent, text = agents[0], prompt.PlannerRole(opened.Language, id, agents[1])
	}
	l, err := config.FindLauncher(c, p, user, agent)
	if err != nil {
		return venue.StartPlan{}, err
	}
	request := adapters.LaunchRequest{Dir: opened.Checkout, Language: opened.Language, Tools: &adapters.ToolServer{}}
	if first { // Neither has an assignment, so the tools that report on one would mislead.
		request.Tools.Args, request.Tools.Offers = []string{"mcp", "--agent", "--pair"}, venue.PairTools
	}
	plan, err := venue.PlanStart(c, venue.NewSessionID(), l, request, "", false)
	if err != nil {
		return plan, err
	}
	plan.Spec.Secrets = secrets.Entries(workdir.UsersSecrets(c, opened.Checkout))
	plan.Spec.FirstInput = &sessions.Input{ID: decide.RolePromptID, Text: text, Submit: true}
	return plan, platform.WriteFile(venue.BriefPath(c, plan.ID), []byte(text+"\n"), false)
}

// WorkspaceClose closes one pair or all, and returns once their agents are gone.
func WorkspaceClose(c *call.Call, in api.WorkspaceCloseInput) (out api.WorkspaceCloseResult, err error) {
	if in.All == (in.WorkspaceID != "") {
		return out, call.Invalid("name one pair, or give --all").WithHint("\"coordinate-agents workspace list\" shows them")
	}
	if !in.All {
		_, err = WorkspaceStatus(c, api.WorkspaceViewInput{WorkspaceRef: api.WorkspaceRef{WorkspaceID: in.WorkspaceID}})
	}
	if err := cmp.Or(c.RefuseInSession("close a terminal pair"), err); err != nil {
		return out, err
	}
	closed, err := closePairs(c, func(w *projections.Workspace) bool { return in.All && !w.Closed || w.ID == in.WorkspaceID })
	for _, id := range closed {
		out.Workspaces = append(out.Workspaces, pairRecord(c, id))
		if !in.All {
			out.Workspace = &out.Workspaces[0]
		}
	}
	return out, err
}

// closePairs closes the pairs that match, and returns once their agents are gone.
func closePairs(c *call.Call, matches func(*projections.Workspace) bool) (ids []schemas.WorkspaceID, err error) {
	var members []schemas.SessionID
	_, err = c.Commit(func(s *projections.State) (events decide.Events, _ error) {
		for _, id := range slices.Backward(slices.Collect(s.Workspaces.IDs())) {
			if w := s.Workspace(id); matches(w) {
				ids, members = append(ids, id), append(members, w.SessionIDs...)
				events = append(events, decide.CloseWorkspace(s, w)...)
			}
		}
		return events, nil
	})
	if err != nil {
		return nil, err
	}
	return ids, c.AwaitClosed(members...)
}
