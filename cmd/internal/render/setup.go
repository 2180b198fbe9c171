package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	prompts "coordinate-agents/commands/roles"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func commandOf(c schemas.AgentCommand) string {
	return join(" ", either(c.Command != "", schemas.ShellLine(c.Command), "(default)"), schemas.ShellLine(c.Args...))
}

func roles(w schemas.Workflow, id schemas.AgentID) string {
	return join(", ", when(w.Planner == id, "planner"), when(w.Implementer == id, "implementer"), when(w.Reviewer == id, "reviewer"))
}

func (p *page) discovery(r api.DiscoverResult) {
	t := &table{columns: []column{{title: "COMMAND"}, {title: "STATUS"}, {title: "AGENT"}, {title: "VERSION", spare: 1}, {title: "PATH"}}}
	var steps []Step
	for _, a := range r.Agents {
		status := span{"ready", good}
		switch {
		case !a.Available && a.Code != schemas.CodeExecutableNotFound:
			status = span{"cannot run", bad}
		case !a.Available:
			status = span{"not found", faint}
		case !a.Configured:
			status = span{"not configured", caution}
			steps = append(steps, Step{"use " + a.Command, program + schemas.ShellLine("setup", "configure", a.Command, "--role", "all")})
		}
		t.add(plain(a.Command), status, plain(a.ConfiguredAgent), plain(excerpt(a.Version)), plain(a.ResolvedCommand))
	}
	p.table(t)
	for _, a := range r.Agents {
		p.probeWarning(a.Command, a.Detection)
		if a.Hint != "" && a.Code != schemas.CodeExecutableNotFound {
			p.gap()
			p.hint(span{a.Command + ": ", caution}, flat(a.Details))
		}
	}
	p.gap()
	p.fields(fact("Your settings", r.UserConfigPath), fact("The project's", r.ProjectConfigPath))
	p.suggestions(r.SuggestedChecks, r.SuggestedSetup)
	switch {
	case len(r.AvailableCommands) == 0:
		p.sayApart(normal, "No agent CLI that is known by name is on your PATH. Install one, or name any command.")
		p.next(program + "setup configure NAME --command PATH --role all")
	case steps != nil:
		p.choices(steps...)
	default:
		p.next(runGoal)
	}
}

func (p *page) probeWarning(name string, d api.Detection) {
	if d.Warning != "" {
		p.warnApart("%s: %s", name, d.Warning)
	}
}

func (p *page) configured(r api.SetupConfigureResult) {
	a := r.Agent
	p.heading(string(a.ID), span{"configured", good}, "")
	p.fields(
		fact("Default for", roles(r.Workflow, a.ID)), fact("Adapter", a.Adapter),
		fact("Command", commandOf(schemas.AgentCommand{Command: cmp.Or(string(a.ResolvedCommand), a.Command), Args: a.Args})),
		prose("Version", a.Version), fact("Your settings", r.UserConfigPath), fact("The project's", r.Project.ConfigPath),
	)
	p.probeWarning(string(a.ID), a.Detection)
	for _, check := range r.Doctor.Checks {
		if !check.Available || !check.Compatible {
			p.warnApart("%s cannot be started%s", check.Name, after(": ", check.Details))
		}
	}
	p.choices(Step{"run a goal", runGoal}, Step{"run a graph", program + "run --input graph.json"},
		Step{"create a task", program + "task create TITLE --spec TEXT"})
}

func (p *page) noAgents() {
	p.say(normal, "The project has no agents.")
	p.next(program + "setup discover")
}

func (p *page) agents(r api.AgentListResult) {
	if len(r.Agents) == 0 {
		p.noAgents()
	}
	t := &table{columns: []column{{title: "AGENT"}, {title: "ADAPTER", spare: 2}, {title: "DEFAULT FOR"}, {title: "SOURCE"}, {title: "COMMAND"}}}
	for _, a := range r.Agents {
		t.add(plain(a.ID), plain(a.Adapter), plain(roles(r.Workflow, a.ID)), plain(a.CommandSource),
			plain(commandOf(schemas.AgentCommand{Command: a.Command, Args: a.Args})))
	}
	p.table(t)
}

func (p *page) doctor(agents []api.CheckedAgent) {
	if len(agents) == 0 {
		p.noAgents()
	}
	t := &table{columns: []column{{title: "AGENT"}, {title: "STATUS"}, {title: "SOURCE", spare: 2}, {title: "VERSION", spare: 1}, {title: "FOUND"}}}
	for _, a := range agents {
		status, found := span{"ready", good}, string(a.ResolvedCommand)
		if !a.Available {
			status, found = span{"cannot start", bad}, fmt.Sprintf("%s [%s]", flat(a.Details), a.Code)
		}
		t.add(plain(a.ID), status, plain(a.CommandSource), plain(excerpt(a.Version)), plain(found))
	}
	p.table(t)
	for _, a := range agents {
		p.probeWarning(string(a.ID), a.Detection)
	}
	if slices.ContainsFunc(agents, func(a api.CheckedAgent) bool { return !a.Available }) {
		p.choices(Step{"name an agent's executable", program + "setup configure AGENT --command PATH"})
	}
}

func array(words []string) string {
	data, _ := schemas.Marshal(words)
	return when(words != nil, string(data))
}

// commandSettings are an agent's settings, under the keys that "config get" takes.
func commandSettings(id schemas.AgentID, c schemas.AgentCommand) []field {
	key := "agent." + string(id)
	return []field{fact(key+".command", c.Command), fact(key+".args", array(c.Args)), fact(key+".versionArgs", array(c.VersionArgs)), fact(key+".goodFor", flat(c.GoodFor))}
}

func (p *page) userConfig(path string, c schemas.UserConfig) {
	p.line(span{"Your settings  ", strong}, plain(path))
	var settings []field
	for _, id := range slices.Sorted(maps.Keys(c.Agents)) {
		settings = append(settings, commandSettings(id, c.Agents[id])...)
	}
	if c.Notify.Command != nil {
		settings = append(settings, fact("notify.command", array(c.Notify.Command)))
	}
	if c.Notify.Bell != nil {
		settings = append(settings, fact("notify.bell", strconv.FormatBool(*c.Notify.Bell)))
	}
	for _, id := range c.Workflow.Agents() {
		settings = append(settings, fact("roles of "+string(id), roles(c.Workflow, id)))
	}
	for _, adapter := range c.Adapters {
		settings = append(settings, fact("adapter."+adapter.ID, adapter.Path))
	}
	p.fields(settings...)
	if settings == nil {
		p.line(span{indent + "nothing is set", faint})
	}
}

func (p *page) projectConfig(path string, c schemas.ProjectConfig) {
	p.gap()
	p.line(span{"The project's  ", strong}, plain(path))
	var settings []field
	for _, a := range c.Agents {
		settings = append(append(settings, fact("agent."+string(a.ID)+".adapter", a.Adapter)), commandSettings(a.ID, a.AgentCommand)...)
	}
	number := func(n int) string { return when(n != 0, strconv.Itoa(n)) }
	settings = append(settings,
		fact("workflow.planner", c.Workflow.Planner), fact("workflow.implementer", c.Workflow.Implementer), fact("workflow.reviewer", c.Workflow.Reviewer),
		fact("tasks.timeLimit", c.Tasks.TimeLimit), fact("worktrees.dir", c.Worktrees.Dir),
		fact("git.hooks", when(c.Git.Hooks != nil, strconv.FormatBool(c.Git.HooksOnCommits()))),
		fact("worktrees.allow", when(len(c.Worktrees.Allow) > 0, array(c.Worktrees.Allow))),
		fact("tests.paths", when(len(c.Tests.Paths) > 0, array(c.Tests.Paths))),
		fact("git.commitTimeoutSeconds", number(c.Git.CommitTimeoutSeconds)),
		fact("worktrees.setup", when(len(c.Worktrees.Setup) > 0, array(c.Worktrees.Setup))),
		fact("worktrees.setupTimeLimit", c.Worktrees.SetupTimeLimit),
		fact("tasks.checkConcurrency", number(c.Tasks.CheckConcurrency)), fact("logs.megabytes", number(c.Logs.Megabytes)))
	for _, check := range c.Checks {
		settings = append(settings, fact("check "+check.Name, schemas.ShellLine(check.Command...)))
	}
	p.fields(append(settings, fact("sessions.keep", optional(c.Sessions.Keep)))...)
}

// setting prints the bare value for "config get", so that a script can take it.
func (p *page) setting(command string, r api.ConfigValueResult) {
	value := string(r.Value)
	if r.Value.Kind() == '"' {
		_ = schemas.Unmarshal(r.Value, &value)
	}
	switch unset := len(r.Value) == 0 || r.Value.Kind() == 'n'; {
	case command != "config.get":
		p.line(span{r.Key, strong}, plain(either(unset, " is not set", " = "+value)), span{" in " + r.Path, faint})
		p.next(schemas.Optional(r.Next))
	case unset:
		p.aside.say(faint, "%s is not set.", r.Key)
	default:
		p.exact(value + "\n")
	}
}

func (p *page) installation(command string, r api.InstallResult) {
	if len(r.Assistants) == 0 {
		p.say(normal, "Nothing is installed.")
		p.next(schemas.Optional(when(command == "update", program+"install")))
		return
	}
	var items []api.InstallItem
	t := &table{columns: []column{{title: "ASSISTANT"}, {title: "ACTION"}, {title: "WHAT"}}}
	for _, assistant := range r.Assistants {
		for _, item := range assistant.Items {
			t.add(plain(assistant.Name), plain(item.Action), plain(when(item.Kind == "mcp", "MCP entry in ")+item.Path))
		}
		items = append(items, assistant.Items...)
	}
	p.table(t)
	for _, item := range items {
		if item.Backup != "" {
			p.warn("%s; the backup is %s", item.Reason, item.Backup)
		} else if item.Action == api.InstallKept {
			p.warn("%s, and is left as it is; --force goes ahead, and keeps a backup", item.Reason)
		}
	}
	if slices.ContainsFunc(items, func(i api.InstallItem) bool {
		return i.Action != api.InstallUnchanged && i.Action != api.InstallKept
	}) {
		p.sayApart(normal, "An assistant that is running sees this once it is restarted.")
	}
	p.next(schemas.Optional(when(command != "uninstall", program+"doctor")))
}

func (p *page) quickstart(r api.QuickstartResult) {
	done := "The role prompts are written (template: %s)."
	start := "Run each command in a terminal of its own, in this order:"
	busOnly := "bus-only; give it the prompt in "
	kept := "Your edited prompt is kept as %s."
	names := strings.NewReplacer()
	if r.Lang == prompts.Chinese {
		done = "角色提示词已生成（模板：%s）。"
		start = "请按顺序在各自的终端中运行以下命令："
		busOnly = "仅通过总线工作，请把这份提示词交给它："
		kept = "你修改过的提示词已备份为 %s。"
		names = strings.NewReplacer(string(schemas.Planner), "规划者", string(schemas.Implementer), "实现者", string(schemas.Reviewer), "审查者", ", ", "、")
	}
	p.say(good, done, r.Template)
	for _, backup := range r.Backups {
		p.say(caution, kept, backup)
	}
	p.line(plain(start))
	for _, agent := range r.Agents {
		p.line()
		p.line(span{indent + "# " + string(agent.Agent) + ": " + names.Replace(wording.All(agent.Roles)), faint})
		if agent.Launch == "" {
			p.line(span{indent + "# " + busOnly + agent.PromptPath, faint})
		} else {
			p.line(plain(indent), span{string(agent.Launch), accent})
		}
	}
}
