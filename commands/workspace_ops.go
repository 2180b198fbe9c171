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
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// workspaceWatch is how long a start is watched unless told otherwise.
const workspaceWatch = 30 * time.Second

func (rt *Runtime) workspace(id schemas.WorkspaceID) api.Workspace {
	return read(rt, func(s *projections.State) api.Workspace { return view.Workspace(s, s.Workspaces[id]) })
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
		var ids []schemas.WorkspaceID
		ids, out.Total, err = lister[schemas.WorkspaceID, schemas.WorkspaceStatus]{
			from: newestFirst(s.WorkspaceOrder), size: len(s.Workspaces), states: schemas.WorkspaceStatus("").Values(),
			exists: func(id schemas.WorkspaceID) bool { return s.Workspaces[id] != nil },
			stateOf: func(id schemas.WorkspaceID) schemas.WorkspaceStatus {
				return view.Workspace(s, s.Workspaces[id]).Status
			},
			words: func(id schemas.WorkspaceID) string { return s.Workspaces[id].Title },
		}.page(in.Page)
		for _, id := range ids {
			out.Workspaces = append(out.Workspaces, view.Workspace(s, s.Workspaces[id]))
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
	c.root = w.Checkout // It may have been asked for from another working tree.
	opened := schemas.WorkspaceOpened{Title: w.Title, Checkout: w.Checkout, Language: w.Language, Shared: in.ShareCheckout}
	return c.openPair(w.ID, opened, [2]schemas.AgentID{w.Sessions[0].Agent, w.Sessions[1].Agent}, in.Watch)
}

// openPair starts a pair, and watches until it is ready, has failed, or one of its agents asks a question.
func (c *Call) openPair(id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID, watch api.Watch) (out api.WorkspaceResult, err error) {
	ctx, cancel, err := c.watchFor(watch, workspaceWatch)
	if err != nil {
		return out, err
	}
	defer cancel()
	// A repeat starts nothing twice, but a restart that had only closed the old pair goes on.
	if e, _, begun := findEvent[schemas.WorkspaceOpened](c.earlier); begun {
		id = e.WorkspaceID
	} else if c.earlier == nil || read(c.rt, func(s *projections.State) bool { return s.Workspaces[id] == nil || s.Workspaces[id].Closed }) {
		if err := c.startPair(id, opened, agents); err != nil {
			return out, err
		}
	}
	err = c.rt.await(ctx, func(s *projections.State) bool {
		w := s.Workspaces[id]
		asks := slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Sessions[id].Record.NeedsInput })
		closing := slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Sessions[id].Closing })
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

// startPair checks all that can be checked before it closes or starts anything.
func (c *Call) startPair(id schemas.WorkspaceID, opened schemas.WorkspaceOpened, agents [2]schemas.AgentID) error {
	defer c.rt.locks.lock(string(id))()
	if err := read(c.rt, func(s *projections.State) error { return decide.CheckCheckoutFree(s, id, opened.Checkout) }); err != nil && !opened.Shared {
		return err
	}
	if err := c.git().CheckOwn(id, opened.Checkout); err != nil {
		return err
	}
	if err := c.checkAgentsStart(nil, agents[:]...); err != nil {
		return err
	}
	var plans [2]startPlan
	var members [2]decide.Member
	for i := range plans {
		var err error
		if plans[i], err = c.planMember(id, opened, agents, i == 0); err != nil {
			return err
		}
		members[i] = decide.Member{Session: plans[i].id, Agent: agents[i], Requested: plans[i].requested, PromptBytes: len(plans[i].spec.FirstInput.Text)}
		defer c.rt.locks.lock(string(plans[i].id))()
	}
	if _, err := c.closePairs(func(w *projections.Workspace) bool { return w.ID == id }); err != nil {
		return err
	}
	if _, err := c.commitOnProject(func(s *projections.State, _ project) (decide.Events, error) {
		return decide.OpenWorkspace(s, id, opened, members)
	}); err != nil {
		return err
	}
	inParallel(plans[:], func(_ int, plan startPlan) { _ = c.startHost(plan) }) // which records any failure
	c.rt.settleWorkspace(id)
	return nil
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

// settleWorkspace ends a WorkspaceOpened, as soon as the facts allow, whoever is watching.
func (rt *Runtime) settleWorkspace(id schemas.WorkspaceID) {
	starts := rt.workspace(id).Starts
	rt.watchers.Go(func() {
		var casualty schemas.SessionID
		err := rt.await(rt.serving, func(s *projections.State) bool {
			w := s.Workspaces[id]
			if session := decide.Casualty(s, w); session != nil {
				casualty = session.Record.ID
			}
			return w.Starts != starts || !w.Starting() || decide.SettleWorkspace(s, w, "") != nil
		})
		if err != nil {
			return
		}
		var status sessions.Status
		if casualty != "" {
			status, _ = rt.host(casualty).Status(rt.serving) // without it, the reason lacks only the last output
		}
		c := rt.own("daemon.observe")
		c.closeLater(c.record(func(s *projections.State) decide.Events {
			if w := s.Workspaces[id]; w.Starts == starts {
				return decide.SettleWorkspace(s, w, status.LastOutput)
			}
			return nil
		}))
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
	_, err = c.commit(func(s *projections.State) (events decide.Events, _ error) {
		for _, id := range s.WorkspaceOrder {
			if w := s.Workspaces[id]; matches(w) {
				ids, events = append(ids, id), append(events, decide.CloseWorkspace(s, w)...)
			}
		}
		return events, nil
	})
	if err != nil {
		return nil, err
	}
	return ids, c.closeHosts(c.rt.closing(func(session *projections.Session) bool { return slices.Contains(ids, session.Record.WorkspaceID) }), closeTimeoutDefault)
}
