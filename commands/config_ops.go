package commands

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
)

// editProject changes the project's file and records the result.
func (c *Call) editProject(edit func(*schemas.ProjectConfig) error) (schemas.ProjectConfig, error) {
	defer c.rt.locks.lock(configLock)()
	p, err := c.readProjectLocked()
	if err := cmp.Or(err, p.distrust, c.rt.journal.Writable()); err != nil {
		return p.ProjectConfig, err
	}
	before, err := schemas.MarshalIndent(p.ProjectConfig)
	if err := cmp.Or(err, edit(&p.ProjectConfig)); err != nil {
		return p.ProjectConfig, err
	}
	after, err := schemas.MarshalIndent(p.ProjectConfig)
	if err != nil {
		return p.ProjectConfig, err
	}
	changed := !slices.Equal(before, after)
	if changed {
		if _, err := validate.ProjectConfig(schemas.Document{Name: "the new " + c.rt.repo.ConfigPath(), Bytes: after}); err != nil {
			return p.ProjectConfig, err
		}
		p.content, p.kept = after, false
		p.digest()
	}
	if err := c.storeProject(p.projectFile, changed || p.missing); err != nil {
		return p.ProjectConfig, err
	}
	c.record(func(s *projections.State) decide.Events { return c.changeEvents(s, p, "command") })
	return p.ProjectConfig, nil
}

func configTrust(c *Call, in api.ConfigTrustInput) (out api.ConfigTrustResult, err error) {
	if err := c.refuseUnderAgent("trust a configuration"); err != nil {
		return out, err
	}
	p, err := c.projectToTrust(in.Digest)
	if err != nil {
		return out, err
	}
	events, err := c.commitOnce(func(s *projections.State) (decide.Events, error) { return c.changeEvents(s, p, "trust"), nil })
	if err != nil {
		return out, err
	}
	p.distrust = nil
	return api.ConfigTrustResult{Path: c.rt.repo.ConfigPath(), Config: c.redactProject(p.ProjectConfig), Changed: events != nil}, c.keepProject(p)
}

func configList(c *Call, _ api.None) (out api.ConfigListResult, err error) {
	out.Path = c.userConfigPath()
	out.Config, err = c.readUser()
	if err != nil || c.rt.repo.Home == "" {
		return out, err
	}
	if settings, _ := c.rt.repo.Journal().Settings(); settings != (schemas.ClusterSettings{}) { // Every other command reports its faults.
		out.Cluster = &settings
	}
	p, err := c.readProject()
	out.ProjectPath, out.Project = c.rt.repo.ConfigPath(), &p.ProjectConfig
	return out, err
}

// The keys of the user's file beside those of agents.
const (
	keyNotifyCommand = "notify.command"
	keyNotifyBell    = "notify.bell"
)

const notifyExample = `for example: '["notify-send", "Agents", "{message}"]'`

// configKey is either a project setting, or a field of the user's file: an agent's, or a whole key.
type configKey struct {
	setting *projectSetting
	agent   schemas.AgentID
	field   string
}

// SettingNames lists the settings, other than those of each agent.
func SettingNames() []string {
	names := []string{keyNotifyCommand, keyNotifyBell}
	for _, setting := range projectSettings() {
		names = append(names, setting.key)
	}
	return append(names, clusterKeys...)
}

func (c *Call) parseKey(key string) (configKey, error) {
	if key == keyNotifyCommand || key == keyNotifyBell {
		return configKey{field: key}, nil
	}
	for _, setting := range projectSettings() {
		if setting.key != key {
			continue
		}
		if c.rt.repo.Home == "" {
			return configKey{}, schemas.Errorf(schemas.CodeNotARepository, "%s is a project setting, and %s is not in a Git repository", key, c.root).
				WithHint("run this inside the repository, or name it with --root")
		}
		return configKey{setting: &setting}, nil
	}
	if parts := strings.Split(key, "."); len(parts) == 3 && parts[0] == "agent" && (parts[2] == "command" || parts[2] == "args") {
		return configKey{agent: schemas.AgentID(parts[1]), field: parts[2]}, checkAgentID(schemas.AgentID(parts[1]))
	}
	if strings.HasPrefix(key, "workflow.") || strings.HasPrefix(key, "agent.") && strings.HasSuffix(key, ".adapter") {
		return configKey{}, invalid("%s is not for \"config\" to get or set", document.Quote(key)).
			WithHint("\"coordinate-agents agent list\" shows roles and adapters, and \"coordinate-agents setup configure\" changes them")
	}
	known := append([]string{"agent.NAME.command", "agent.NAME.args"}, SettingNames()...)
	return configKey{}, invalid("there is no setting %s%s", document.Quote(key), document.DidYouMean(key, known)).WithHint("the settings are: %s", strings.Join(known, ", "))
}

func configGet(c *Call, in api.ConfigGetInput) (api.ConfigValueResult, error) {
	if slices.Contains(clusterKeys, in.Key) {
		return c.clusterValue(in.Key)
	}
	return c.configValue(in.Key, slices.Clone)
}

func (c *Call) configValue(name string, shown func([]string) []string) (out api.ConfigValueResult, err error) {
	key, err := c.parseKey(name)
	if err != nil {
		return out, err
	}
	var value any
	if key.setting != nil {
		p, err := c.readProject()
		if err != nil {
			return out, err
		}
		p.Worktrees.Setup = shown(p.Worktrees.Setup)
		out.Path, value = c.rt.repo.ConfigPath(), key.setting.get(p.ProjectConfig)
	} else {
		config, err := c.readUser()
		if err != nil {
			return out, err
		}
		out.Path = c.userConfigPath()
		switch args := config.Agents[key.agent].Args; {
		case key.field == keyNotifyBell:
			value = c.bellIsOn()
		case key.field == keyNotifyCommand && config.Notify.Command != nil:
			value = shown(config.Notify.Command)
		case key.field == "command":
			value = schemas.Optional(config.Agents[key.agent].Command)
		case args != nil:
			value = shown(args)
		}
	}
	out.Key = name
	out.Value, err = schemas.Marshal(value)
	return out, err
}

func configSet(c *Call, in api.ConfigSetInput) (out api.ConfigValueResult, err error) {
	if slices.Contains(clusterKeys, in.Key) {
		return c.setCluster(in.Key, in.Value)
	}
	key, err := c.parseKey(in.Key)
	if err := cmp.Or(err, c.refuseUnderAgent("change the configuration")); err != nil {
		return out, err
	}
	switch {
	case key.setting != nil:
		_, err = c.editProject(func(p *schemas.ProjectConfig) error { return key.setting.set(p, in.Value) })
	case key.agent == "":
		err = c.setNotify(key.field, in.Value)
	case key.field == "command":
		err = checkCommand(key.agent, in.Value, nil)
		if err == nil {
			err = c.editUser(key.agent, func(a *schemas.AgentCommand) { a.Command = in.Value })
		}
	default:
		var args []string
		if schemas.Unmarshal([]byte(in.Value), &args) != nil || args == nil {
			return out, invalid("%s must be a JSON array of strings", in.Key).WithHint(`for example: '["--model", "large", "{prompt}"]'`)
		}
		args, err = c.unmaskArgs(key.agent, args)
		if err == nil {
			err = checkCommand(key.agent, "unchanged", args)
		}
		if err == nil {
			err = c.editUser(key.agent, func(a *schemas.AgentCommand) { a.Args = args })
		}
	}
	if err != nil {
		return out, err
	}
	return c.configValue(in.Key, c.redactArgs)
}

// configUnset gives a setting its default again.
func configUnset(c *Call, in api.ConfigUnsetInput) (out api.ConfigValueResult, err error) {
	if slices.Contains(clusterKeys, in.Key) {
		return c.setCluster(in.Key, "")
	}
	key, err := c.parseKey(in.Key)
	if err := cmp.Or(err, c.refuseUnderAgent("change the configuration")); err != nil {
		return out, err
	}
	switch {
	case key.setting != nil:
		_, err = c.editProject(key.setting.reset)
	case key.field == keyNotifyCommand:
		err = c.setNotify(key.field, "")
	case key.field == keyNotifyBell:
		err = c.setNotify(key.field, "true")
	case key.field == "command":
		err = c.editUser(key.agent, func(a *schemas.AgentCommand) { a.Command = "" })
	default:
		err = c.editUser(key.agent, func(a *schemas.AgentCommand) { a.Args = nil })
	}
	if err != nil {
		return out, err
	}
	return c.configValue(in.Key, c.redactArgs)
}

func checkAgentID(id schemas.AgentID) error {
	if id.Valid() {
		return nil
	}
	return schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s is no valid agent name", document.Quote(string(id))).
		WithHint("use up to 64 lower-case letters, digits, - and _, starting with a letter, and no Windows device name")
}

func checkCommand(id schemas.AgentID, command string, args []string) error {
	return adapters.Check(api.Agent{AgentRef: schemas.AgentRef{ID: id, Adapter: adapters.GenericID, Command: command}, Args: args})
}
