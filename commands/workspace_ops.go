package commands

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
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// workspaceWatch is how long a start is watched unless told otherwise.
const workspaceWatch = 30 * time.Second

func (rt *Runtime) workspace(id schemas.WorkspaceID) api.Workspace {
	return store.View(rt.store, func(s *projections.State) api.Workspace { return view.Workspace(s, s.Workspace(id)) })
}

func workspaceStatus(c *Call, in api.WorkspaceViewInput) (api.WorkspaceResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (out api.WorkspaceResult, err error) {
		w, err := decide.FindWorkspace(s, in.WorkspaceID)
		if err == nil {
			out.Workspace = view.Workspace(s, w)
		}
		return out, err
	})
}

func workspaceList(c *Call, in api.ListInput) (api.WorkspaceListResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (out api.WorkspaceListResult, err error) {
		var ids []string
		ids, out.Total, err = listing[schemas.WorkspaceStatus]{
			rows: s.Workspaces.Rows(), size: s.Workspaces.Len, states: schemas.WorkspaceStatus("").Values(),
			stateOf: func(id string) schemas.WorkspaceStatus {
				return view.Workspace(s, s.Workspace(schemas.WorkspaceID(id))).Status
			},
		}.page(in.Page)
		for _, id := range ids {
			out.Workspaces = append(out.Workspaces, view.Workspace(s, s.Workspace(schemas.WorkspaceID(id))))
		}
		return out, err
	})
}

// workspaceCreate opens two fresh terminals in the checkout. It creates no task.
func workspaceCreate(c *Call, in api.WorkspaceCreateInput) (out api.WorkspaceResult, err error) {
	p, err := c.trustedProject()
	if err := cmp.Or(c.refuseInSession("open a terminal pair"), schemas.CheckText("the title", in.Title, schemas.TitleBytesMax), err); err != nil {
		return out, err
	}
	implementer := cmp.Or(in.Implementer, p.Workflow.Implementer)
	agents := [2]schemas.AgentID{cmp.Or(in.Planner, p.Workflow.Planner, implementer), implementer}
	opened := schemas.WorkspaceOpened{Title: c.redact(strings.TrimSpace(in.Title)), Checkout: c.root, Shared: in.ShareCheckout}
	opened.Title = cmp.Or(opened.Title, fmt.Sprintf("%s and %s", agents[0], agents[1]))
	opened.Language, err = pairLanguage(in.Language)
	if err == nil {
		err = cmp.Or(p.checkAgent(schemas.Planner, agents[0]), p.checkAgent(schemas.Implementer, agents[1]))
	}
	if err != nil {
		return out, err
	}
	return c.openPair(schemas.WorkspaceID("workspace-"+strings.ToLower(rand.Text()[:10])), opened, agents, in.Watch)
}

// workspaceRestart replaces both terminals with fresh ones.
func workspaceRestart(c *Call, in api.WorkspaceRestartInput) (out api.WorkspaceResult, err error) {
	out, err = workspaceStatus(c, api.WorkspaceViewInput{WorkspaceRef: in.WorkspaceRef})
	if err := cmp.Or(c.refuseInSession("restart a terminal pair"), err); err != nil {
		return out, err
	}
	w := out.Workspace
	// The restart may have been asked for from another working tree.
	there := *c
	there.Caller = newCaller(c.actor, w.Checkout, c.env, c.underAgent)
	opened := schemas.WorkspaceOpened{Title: w.Title, Checkout: w.Checkout, Language: w.Language, Shared: in.ShareCheckout}
	return there.openPair(w.ID, opened, [2]schemas.AgentID{w.Sessions[0].Agent, w.Sessions[1].Agent}, in.Watch)
}

// openPair starts a pair, and watches until it is ready, has failed, or one of its agents asks a question.
func (c *Call) openPair(id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID, watch api.Watch) (out api.WorkspaceResult, err error) {
	ctx, cancel, err := c.watchFor(watch, workspaceWatch)
	if err != nil {
		return out, err
	}
	defer cancel()
	events, err := c.once(func() (decide.Events, error) { return c.startPair(id, opened, agents) })
	if err != nil {
		return out, err
	}
	e, opened, _ := decide.Find[schemas.WorkspaceOpened](events)
	id = e.WorkspaceID
	err = c.rt.engine.Drain(c.rt.life, func(e decide.Effect) bool {
		return e.Kind == decide.StartSession && slices.Contains(opened.SessionIDs, e.Session)
	})
	if err != nil {
		return out, err
	}
	err = c.rt.store.Await(ctx, store.Subject(id), func(s *projections.State) bool {
		w := s.Workspace(id)
		asks := slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Session(id).Record.NeedsInput })
		closing := slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Session(id).Closing })
		return !closing && (!w.Starting() || asks && decide.Casualty(s, w) == nil)
	})
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return out, err
	}
	out.Workspace = c.rt.workspace(id)
	if out.Workspace.Error != nil {
		return out, withResult{out.Workspace.Error}
	}
	return out, nil
}

// startPair checks all that can be checked before it closes the old terminals, or asks for new ones.
func (c *Call) startPair(id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID) (decide.Events, error) {
	defer c.rt.locks.lock(string(id))()
	if err := store.View(c.rt.store, func(s *projections.State) error { return decide.CheckCheckoutFree(s, id, opened.Checkout) }); err != nil && !opened.Shared {
		return nil, err
	}
	if err := c.git().CheckOwn(id, opened.Checkout); err != nil {
		return nil, err
	}
	if err := c.checkAgentsStart(nil, agents[:]...); err != nil {
		return nil, err
	}
	var members [2]decide.Member
	var attachments []attachment
	for i := range members {
		plan, err := c.planMember(id, opened, agents, i == 0)
		if err != nil {
			return nil, err
		}
		members[i] = decide.Member{Session: plan.id, Agent: agents[i], Requested: plan.requested, PromptBytes: len(plan.spec.FirstInput.Text)}
		attachments = append(attachments, plan.attachment)
	}
	// The request counts as done only once the new terminals are asked for.
	if _, err := c.detached().closePairs(func(w *projections.Workspace) bool { return w.ID == id }); err != nil {
		return nil, err
	}
	return c.commitOnProject(func(s *projections.State, _ project) (decide.Events, error) {
		return decide.OpenWorkspace(s, id, opened, members)
	}, attachments...)
}

// planMember starts an agent with no prompt, so that its role is typed only once it can take it.
func (c *Call) planMember(id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID, first bool) (startPlan, error) {
	p, projectErr := c.readProject()
	user, err := c.readUser()
	if err := cmp.Or(projectErr, err); err != nil {
		return startPlan{}, err
	}
	agent, prompt := agents[1], implementerRole(opened.Language, agents[0])
	if first {
		agent, prompt = agents[0], plannerRole(opened.Language, id, agents[1])
	}
	l, err := c.findLauncher(p, user, agent)
	if err != nil {
		return startPlan{}, err
	}
	request := adapters.LaunchRequest{Dir: opened.Checkout, Language: opened.Language, Tools: &adapters.ToolServer{}}
	if first { // Neither has an assignment, so the tools that report on one would mislead.
		request.Tools.Args, request.Tools.Offers = []string{"mcp", "--agent", "--pair"}, pairTools
	}
	plan, err := c.planStart(newSessionID(), l, request, "", false)
	if err != nil {
		return plan, err
	}
	plan.spec.Secrets = secrets.Entries(c.usersSecrets(opened.Checkout))
	plan.spec.FirstInput = &sessions.Input{ID: decide.RolePromptID, Text: prompt, Submit: true}
	return plan, repo.WriteFile(c.rt.briefPath(plan.id), []byte(prompt+"\n"), false)
}

// settlePair ends the WorkspaceOpened with the given sequence: both agents have their roles, or one has failed.
func (c *Call) settlePair(id schemas.WorkspaceID, opened uint64) {
	failed := store.View(c.rt.store, func(s *projections.State) schemas.SessionID {
		return cmp.Or(decide.Casualty(s, s.Workspace(id)), &projections.Session{}).Record.ID
	})
	var status sessions.Status
	if failed != "" {
		status, _ = c.rt.host(failed).Status(c.rt.life) // Without it, the reason lacks only the last output.
	}
	c.record(func(s *projections.State) decide.Events {
		if w := s.Workspace(id); w.Opened == opened {
			return decide.SettleWorkspace(s, w, status.LastOutput)
		}
		return nil
	})
}

func workspaceClose(c *Call, in api.WorkspaceCloseInput) (out api.WorkspaceCloseResult, err error) {
	if in.All == (in.WorkspaceID != "") {
		return out, invalid("name one pair, or give --all").WithHint("\"coordinate-agents workspace list\" shows them")
	}
	if !in.All {
		_, err = workspaceStatus(c, api.WorkspaceViewInput{WorkspaceRef: api.WorkspaceRef{WorkspaceID: in.WorkspaceID}})
	}
	if err := cmp.Or(c.refuseInSession("close a terminal pair"), err); err != nil {
		return out, err
	}
	closed, err := c.closePairs(func(w *projections.Workspace) bool { return in.All && !w.Closed || w.ID == in.WorkspaceID })
	for _, id := range closed {
		out.Workspaces = append(out.Workspaces, c.rt.workspace(id))
		if !in.All {
			out.Workspace = &out.Workspaces[0]
		}
	}
	return out, err
}

// closePairs closes the pairs that match, and returns once their agents are gone.
func (c *Call) closePairs(matches func(*projections.Workspace) bool) (ids []schemas.WorkspaceID, err error) {
	var members []schemas.SessionID
	_, err = c.commit(func(s *projections.State) (events decide.Events, _ error) {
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
	return ids, c.rt.awaitEffects(func(e decide.Effect) bool {
		return e.Kind == decide.CloseSession && slices.Contains(members, e.Session)
	})
}
