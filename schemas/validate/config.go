package validate

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

const (
	agentsPath document.Path = "agents"

	commitTimeoutSecondsMax = 24 * 60 * 60
)

func configFormat(optional document.Path) document.Format {
	return document.Format{Optional: []document.Path{optional}, Synonyms: map[string]string{
		"name": "id", "cmd": "command", "executable": "command", "arguments": "args", "roles": "workflow",
	}}
}

// ProjectConfig reads and checks a project's configuration. Agents keep the
// order of the file.
func ProjectConfig(doc schemas.Document) (schemas.ProjectConfig, error) {
	config, report := document.Decode[schemas.ProjectConfig](doc, configFormat("workflow"))
	c := checker{report}
	if c.configVersion(config.Version) {
		c.projectAgents(config.Agents)
		c.workflow(config)
		c.settings(config)
		c.checks(config)
	}
	if err := c.configFailure("project configuration", config.Version); err != nil {
		return schemas.ProjectConfig{}, err
	}
	if len(config.Worktrees.Setup) == 0 {
		config.Worktrees.Setup = nil
	}
	return config, nil
}

// UserConfig reads and checks a user's configuration. Agents is never nil.
func UserConfig(doc schemas.Document) (schemas.UserConfig, error) {
	config, report := document.Decode[schemas.UserConfig](doc, configFormat(agentsPath))
	c := checker{report}
	if c.configVersion(config.Version) {
		for _, id := range slices.Sorted(maps.Keys(config.Agents)) {
			at := agentsPath.Field(string(id))
			c.agentID(at, id)
			c.command(at, config.Agents[id])
		}
		for _, id := range config.Workflow.Agents() {
			c.agentID("workflow", id)
		}
		c.commandLine("notify.command", "the notify command", config.Notify.Command)
		c.adapters(config.Adapters)
	}
	if err := c.configFailure("user configuration", config.Version); err != nil {
		return schemas.UserConfig{}, err
	}
	if config.Agents == nil {
		config.Agents = map[schemas.AgentID]schemas.AgentCommand{}
	}
	return config, nil
}

// configVersion is false for a newer file, whose other contents are not ours to
// call faults.
func (c checker) configVersion(version int) (known bool) {
	if version > formatVersion {
		c.Forget()
	}
	c.version("version", version)
	return version <= formatVersion
}

func (c checker) configFailure(what string, version int) error {
	hint := "mend what is listed, or move the file away and run `coordinate-agents setup configure`"
	if version > formatVersion {
		hint = "upgrade coordinate-agents"
	}
	return c.failure(schemas.CodeInvalidAgentConfig, what, "", hint)
}

func (c checker) agentID(at document.Path, id schemas.AgentID) {
	if fault := nameFault(string(id)); fault != "" {
		c.Addf(at, "the agent ID %s %s", quote(id), fault)
	}
}

func (c checker) projectAgents(agents []schemas.AgentConfig) {
	positions := map[schemas.AgentID]int{}
	for i, agent := range agents {
		at := agentsPath.Index(i)
		if first, repeated := positions[agent.ID]; repeated && agent.ID != "" {
			c.Addf(at.Field("id"), "duplicate agent ID %s: %s has it too", quote(agent.ID), agentsPath.Index(first))
		} else {
			positions[agent.ID] = i
			c.agentID(at.Field("id"), agent.ID)
		}
		if blank(agent.Adapter) {
			c.Addf(at.Field("adapter"), `the adapter of agent %s is empty; "generic-cli" runs any program`, quote(agent.ID))
		}
		c.command(at, agent.AgentCommand)
	}
}

func (c checker) command(at document.Path, command schemas.AgentCommand) {
	c.fileName(at.Field("command"), command.Command)
	c.arguments(at.Field("args"), command.Args)
	c.arguments(at.Field("versionArgs"), command.VersionArgs)
	c.CheckSize(at.Field("goodFor"), "what an agent is good for", len(command.GoodFor), schemas.TitleBytesMax)
}

// fileName catches what would be hard to see in a "not found" later, such as a
// Windows path whose \t or \n was read as an escape.
func (c checker) fileName(at document.Path, name string) {
	switch {
	case name == "":
	case blank(name):
		c.Addf(at, "%s is blank; give a name, or remove the field", quote(name))
	case strings.ContainsFunc(name, unicode.IsControl):
		c.Addf(at, `%s holds a control character; remove it or, if a backslash was meant, write \\`, quote(name))
	case strings.TrimSpace(name) != name:
		c.Addf(at, "%s starts or ends with a space; did you mean %s?", quote(name), quote(strings.TrimSpace(name)))
	}
}

func (c checker) arguments(at document.Path, args []string) {
	for i, arg := range args {
		if strings.ContainsRune(arg, 0) {
			c.Addf(at.Index(i), "%s holds a NUL character, which no program can be given", quote(arg))
		}
	}
}

func (c checker) workflow(config schemas.ProjectConfig) {
	if !c.Readable(agentsPath) {
		return
	}
	const at document.Path = "workflow"
	agents := config.AgentIDs()
	check := func(role schemas.Role, id schemas.AgentID) {
		if id != "" {
			c.agent(at.Field(string(role)), "the "+string(role), id, agents)
		}
	}
	check(schemas.Planner, config.Workflow.Planner)
	check(schemas.Implementer, config.Workflow.Implementer)
	check(schemas.Reviewer, config.Workflow.Reviewer)
}

func (c checker) settings(config schemas.ProjectConfig) {
	c.fileName("worktrees.dir", config.Worktrees.Dir)
	if seconds := config.Git.CommitTimeoutSeconds; seconds < 0 || seconds > commitTimeoutSecondsMax {
		c.Addf("git.commitTimeoutSeconds", "the time-out must be from 1 to %d seconds, or 0 for the default, not %d", commitTimeoutSecondsMax, seconds)
	}
	c.timeLimit("tasks.timeLimit", config.Tasks.TimeLimit)
	const logsMegabytesMax = 1 << 20
	if megabytes := config.Logs.Megabytes; megabytes < 0 || megabytes > logsMegabytesMax {
		c.Addf("logs.megabytes", "the room for logs must be from 1 to %d megabytes, or 0 for the default, not %d", logsMegabytesMax, megabytes)
	}
	if keep := config.Sessions.Keep; keep != nil && *keep < 0 {
		c.Addf("sessions.keep", "the number of sessions to keep must be 0 or more, not %d", *keep)
	}
}

func (c checker) commandLine(at document.Path, what string, words []string) {
	if len(words) > 0 && words[0] == "" {
		c.Addf(at.Index(0), "%s's executable is empty; give a name, or remove the field", what)
	} else if len(words) > 0 {
		c.fileName(at.Index(0), words[0])
	}
	c.arguments(at, words)
}

const adapterIDLengthMax = 64

// AdapterIDFault says why id cannot name an adapter, or is empty.
func AdapterIDFault(id string) string {
	foreign := func(char rune) bool { return (char < 'a' || char > 'z') && (char < '0' || char > '9') && char != '-' }
	switch {
	case len(id) > adapterIDLengthMax:
		return "is longer than 64 characters"
	case strings.ContainsFunc(id, foreign) || slices.Contains(strings.Split(id, "-"), "") || id[0] < 'a':
		return "is not kebab-case: it must start with a letter, and be lower-case letters and digits joined by single hyphens"
	default:
		return ""
	}
}

// adapters checks the form of the registrations. Whether a file is there concerns
// only the commands that use it.
func (c checker) adapters(registrations []schemas.AdapterRegistration) {
	const list document.Path = "adapters"
	for i, registration := range registrations {
		at := list.Index(i)
		first := slices.IndexFunc(registrations, func(r schemas.AdapterRegistration) bool { return r.ID == registration.ID })
		if fault := AdapterIDFault(registration.ID); fault != "" {
			c.Addf(at.Field("id"), "the adapter ID %s %s", quote(registration.ID), fault)
		} else if first < i {
			c.Addf(at.Field("id"), "duplicate adapter ID %s: %s has it too", quote(registration.ID), list.Index(first))
		}
		if !path.IsAbs(registration.Path) {
			c.Addf(at.Field("path"), "%s is not an absolute path; `coordinate-agents adapter register FILE` writes this entry", quote(registration.Path))
		}
	}
}
