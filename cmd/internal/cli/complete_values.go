package cli

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/commands/admin"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/roles"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// values gives what a parameter can be: by its name where that says more than its type.
func (l *partialLine) values(p parameter) []candidate {
	group, _, _ := strings.Cut(l.command.words(), " ")
	switch l.command.words() + " --" + p.name {
	case "task create --id", "agent add --agent", "check add --name", "adapter conformance --adapter":
		l.wantsFile = p.name == "adapter"
		return nil
	case "setup configure --agent":
		return append(l.agents(), lists.Map(adapters.Candidates(), func(a api.Agent) candidate { return candidate{word: string(a.ID)} })...)
	case "session attach --id":
		return slices.Concat(l.sessions(), l.graphs(), l.tasks())
	case "check remove --name":
		found := lookUp[api.ChecksResult](l, "check.list", &api.None{})
		return lists.Map(found.Checks, func(c schemas.Check) candidate { return candidate{c.Name, strings.Join(c.Command, " ")} })
	case "journal tail --type":
		return lists.Map(schemas.Payloads(), func(p schemas.Payload) candidate { return candidate{word: schemas.TypeOf(p)} })
	case "bus state --state":
		return plain(schemas.BusState("").Values()...)
	case "config get --key", "config set --key", "config unset --key":
		return l.settings()
	}
	switch p.name {
	case "status":
		return states(group)
	case "decision":
		return plain(schemas.Decision("").Values()...)
	case "role":
		return plain(schemas.Implementer, schemas.Planner, schemas.Reviewer, "all", "none")
	case "template":
		return plain(roles.Templates()...)
	case "lang", "language":
		return plain(roles.English, roles.Chinese)
	case "shell":
		return plain(shells()...)
	case "adapter":
		return l.adapters()
	}
	return l.valuesOfType(indirect(p.field.Type), group)
}

func (l *partialLine) valuesOfType(t reflect.Type, group string) []candidate {
	switch reflect.Zero(t).Interface().(type) {
	case schemas.Document, schemas.Path:
		l.wantsFile = true
	case schemas.TaskID:
		switch group {
		case "task":
			return l.tasks()
		case "graph", "run":
			return l.graphs()
		}
		return append(l.graphs(), l.tasks()...)
	case schemas.SubtaskID, []schemas.SubtaskID:
		graph := &api.ViewInput{TaskRef: api.TaskRef{TaskID: schemas.TaskID(l.given["id"])}}
		found := lookUp[api.GraphStatusResult](l, "task.graph-status", graph)
		return lists.Map(found.Graph.Subtasks, func(s api.Subtask) candidate { return entry(s.ID, s.State, s.Title) })
	case schemas.SessionID:
		return l.sessions()
	case schemas.WorkspaceID:
		found := lookUp[api.WorkspaceListResult](l, "workspace.list", l.page())
		return lists.Map(found.Workspaces, func(w api.Workspace) candidate { return entry(w.ID, w.Status, w.Title) })
	case schemas.MessageID:
		claimed := &api.BusListInput{Page: api.Page{Status: "processing"}}
		found := lookUp[api.BusListResult](l, "bus.list", claimed)
		return lists.Map(found.Messages, func(m api.Message) candidate { return entry(m.ID, m.Type, m.Subject) })
	case schemas.AgentID:
		return l.agents()
	}
	return nil
}

func states(group string) []candidate {
	return map[string][]candidate{
		"task":      plain(schemas.TaskStatus("").Values()...),
		"graph":     plain(schemas.GraphState("").Values()...),
		"session":   plain(schemas.SessionState("").Values()...),
		"workspace": plain(schemas.WorkspaceStatus("").Values()...),
		"bus":       plain(schemas.MessageStage("").Values()...),
	}[group]
}

// page searches for what is typed, and so reaches entries past the first page.
func (l *partialLine) page() *api.ListInput {
	return &api.ListInput{Page: api.Page{Search: l.current}}
}

func (l *partialLine) tasks() []candidate {
	found := lookUp[api.TaskListResult](l, "task.list", l.page())
	return lists.Map(found.Tasks, func(t api.Task) candidate { return entry(t.ID, t.Status, t.Title) })
}

func (l *partialLine) graphs() []candidate {
	found := lookUp[api.GraphListResult](l, "task.graph-list", l.page())
	return lists.Map(found.Graphs, func(g api.Graph) candidate { return entry(g.ID, g.State, g.ParentTask.Title) })
}

func (l *partialLine) sessions() []candidate {
	listed := lookUp[api.SessionListResult](l, "session.list", l.page()).Sessions
	if l.command.changes || l.command.name == "session.attach" {
		listed = slices.DeleteFunc(listed, func(s api.Session) bool { return !s.State.Live() })
	}
	return lists.Map(listed, func(s api.Session) candidate { return entry(s.ID, s.State, string(s.Agent)) })
}

func (l *partialLine) agents() []candidate {
	found := lookUp[api.AgentListResult](l, "agent.list", &api.None{})
	return lists.Map(found.Agents, func(a api.Agent) candidate { return candidate{string(a.ID), a.Adapter} })
}

func (l *partialLine) adapters() []candidate {
	registered := lookUp[api.AdapterListResult](l, "adapter.list", &api.None{}).Adapters
	builtIn := lists.Map(adapters.Infos(), func(a api.AdapterInfo) string { return a.ID })
	return plain(append(builtIn, lists.Map(registered, func(a api.ListedAdapter) string { return a.ID })...)...)
}

func (l *partialLine) settings() (offered []candidate) {
	offered = plain(admin.SettingNames()...)
	for _, agent := range l.agents() {
		offered = append(offered, plain("agent."+agent.word+".command", "agent."+agent.word+".args", "agent."+agent.word+".goodFor")...)
	}
	return offered
}

// lookUp makes a query, and gives a zero result if that fails. It may wake the
// daemon, as the finished command would: most IDs are wanted long after an idle one
// has exited. It never makes a journal where there is none, or replaces a daemon.
func lookUp[Result any](l *partialLine, name string, input any) (result Result) {
	op := commands.Find(name)
	if r, err := repo.Find(l.root()); op.Place(input) != commands.Anywhere && (err != nil || disk.Missing(r.StateDir())) {
		return result
	}
	asker := client.Client{Door: schemas.DoorCLI, Env: l.env, KeepsDaemon: true}
	result, _ = client.Result[Result](asker.Do(l.ctx, client.Call{Operation: op, Input: input, Root: l.root()}))
	return result
}

func entry[ID, State ~string](id ID, state State, title string) candidate {
	return candidate{string(id), string(state) + ": " + cmp.Or(title, string(id))}
}
