package admin

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// ConfigTrust records the project's file as the user's own, if it is still the one that they were asked to read.
func ConfigTrust(c *call.Call, in api.ConfigTrustInput) (out api.ConfigTrustResult, err error) {
	if err := c.RefuseUnderAgent("trust a configuration"); err != nil {
		return out, err
	}
	p, err := config.ProjectToTrust(c, in.Digest)
	if err != nil {
		return out, err
	}
	if p.TeamUndecided() {
		decided, err := config.DecideOnTeam(c, in.Digest, in.KeepOwn)
		return api.ConfigTrustResult{Path: c.Repo.ConfigPath(), Config: config.RedactProject(c, decided), Changed: true}, err
	}
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) { return config.ChangeEvents(c, s, p, "trust"), nil })
	if err != nil {
		return out, err
	}
	p.Distrust = nil
	return api.ConfigTrustResult{Path: c.Repo.ConfigPath(), Config: config.RedactProject(c, p.ProjectConfig), Changed: events != nil}, config.KeepProject(c, p)
}

// ConfigList shows the user's, the cluster's and the project's settings.
func ConfigList(c *call.Call, _ api.None) (out api.ConfigListResult, err error) {
	out.Path = config.UserConfigPath(c)
	out.Config, err = config.ReadUser(c)
	if err != nil || c.Repo.Home == "" {
		return out, err
	}
	if settings, _ := c.Repo.Journal().Settings(); settings != (schemas.ClusterSettings{}) { // Every other command reports its faults.
		out.Cluster = &settings
	}
	p, err := config.ReadProject(c)
	out.ProjectPath, out.Project = c.Repo.ConfigPath(), &p.ProjectConfig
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
	for _, setting := range projectSettings {
		names = append(names, setting.key)
	}
	return append(names, cluster.Keys...)
}

func parseKey(c *call.Call, key string) (configKey, error) {
	if key == keyNotifyCommand || key == keyNotifyBell {
		return configKey{field: key}, nil
	}
	for _, setting := range projectSettings {
		if setting.key != key {
			continue
		}
		if c.Repo.Home == "" {
			return configKey{}, schemas.Errorf(schemas.CodeNotARepository, "%s is a project setting, and %s is not in a Git repository", key, c.Root).
				WithHint("run this inside the repository, or name it with --root")
		}
		return configKey{setting: &setting}, nil
	}
	if parts := strings.Split(key, "."); len(parts) == 3 && parts[0] == "agent" && slices.Contains([]string{"command", "args", "goodFor"}, parts[2]) {
		return configKey{agent: schemas.AgentID(parts[1]), field: parts[2]}, call.CheckAgentID(schemas.AgentID(parts[1]))
	}
	if strings.HasPrefix(key, "workflow.") || strings.HasPrefix(key, "agent.") && strings.HasSuffix(key, ".adapter") {
		return configKey{}, call.Invalid("%s is not for \"config\" to get or set", document.Quote(key)).
			WithHint("\"coordinate-agents agent list\" shows roles and adapters, and \"coordinate-agents setup configure\" changes them")
	}
	known := append([]string{"agent.NAME.command", "agent.NAME.args", "agent.NAME.goodFor"}, SettingNames()...)
	return configKey{}, call.Invalid("there is no setting %s%s", document.Quote(key), document.DidYouMean(key, known)).WithHint("the settings are: %s", strings.Join(known, ", "))
}

// ConfigGet shows one setting, unmasked.
func ConfigGet(c *call.Call, in api.ConfigGetInput) (api.ConfigValueResult, error) {
	if slices.Contains(cluster.Keys, in.Key) {
		return cluster.Value(c, in.Key)
	}
	return configValue(c, in.Key, slices.Clone)
}

func configValue(c *call.Call, name string, shown func([]string) []string) (out api.ConfigValueResult, err error) {
	key, err := parseKey(c, name)
	if err != nil {
		return out, err
	}
	var value any
	if key.setting != nil {
		p, err := config.ReadProject(c)
		if err != nil {
			return out, err
		}
		p.Worktrees.Setup = shown(p.Worktrees.Setup)
		out.Path, value = c.Repo.ConfigPath(), key.setting.get(p.ProjectConfig)
	} else {
		cfg, err := config.ReadUser(c)
		if err != nil {
			return out, err
		}
		out.Path = config.UserConfigPath(c)
		switch args := cfg.Agents[key.agent].Args; {
		case key.field == keyNotifyBell:
			value = config.BellIsOn(c)
		case key.field == keyNotifyCommand && cfg.Notify.Command != nil:
			value = shown(cfg.Notify.Command)
		case key.field == "command":
			value = schemas.Optional(cfg.Agents[key.agent].Command)
		case key.field == "goodFor":
			value = schemas.Optional(cfg.Agents[key.agent].GoodFor)
		case args != nil:
			value = shown(args)
		}
	}
	out.Key = name
	out.Value, err = schemas.Marshal(value)
	return out, err
}

// ConfigSet changes one setting, in the file that it belongs to.
func ConfigSet(c *call.Call, in api.ConfigSetInput) (api.ConfigValueResult, error) {
	return changeSetting(c, in.Key, in.Value, func(key configKey) error {
		switch {
		case key.setting != nil:
			_, err := config.EditProject(c, func(p *schemas.ProjectConfig) error { return key.setting.set(p, in.Value) })
			return err
		case key.agent == "":
			return setNotify(c, key.field, in.Value)
		case key.field == "args":
			return setArgs(c, key.agent, in)
		case key.field == "goodFor":
			return config.EditUser(c, key.agent, func(a *schemas.AgentCommand) { a.GoodFor = strings.TrimSpace(in.Value) })
		}
		if err := config.CheckCommand(key.agent, in.Value, nil); err != nil {
			return err
		}
		return config.EditUser(c, key.agent, func(a *schemas.AgentCommand) { a.Command = in.Value })
	})
}

func setArgs(c *call.Call, agent schemas.AgentID, in api.ConfigSetInput) error {
	var args []string
	if schemas.Unmarshal([]byte(in.Value), &args) != nil || args == nil {
		return call.Invalid("%s must be a JSON array of strings", in.Key).WithHint(`for example: '["--model", "large", "{prompt}"]'`)
	}
	args, err := config.UnmaskArgs(c, agent, args)
	if err := cmp.Or(err, config.CheckCommand(agent, "unchanged", args)); err != nil {
		return err
	}
	return config.EditUser(c, agent, func(a *schemas.AgentCommand) { a.Args = args })
}

// ConfigUnset gives a setting its default again.
func ConfigUnset(c *call.Call, in api.ConfigUnsetInput) (api.ConfigValueResult, error) {
	return changeSetting(c, in.Key, "", func(key configKey) error {
		switch {
		case key.setting != nil:
			_, err := config.EditProject(c, key.setting.reset)
			return err
		case key.field == keyNotifyCommand:
			return setNotify(c, key.field, "")
		case key.field == keyNotifyBell:
			return setNotify(c, key.field, "true")
		case key.field == "command":
			return config.EditUser(c, key.agent, func(a *schemas.AgentCommand) { a.Command = "" })
		case key.field == "goodFor":
			return config.EditUser(c, key.agent, func(a *schemas.AgentCommand) { a.GoodFor = "" })
		default:
			return config.EditUser(c, key.agent, func(a *schemas.AgentCommand) { a.Args = nil })
		}
	})
}

// changeSetting gives a cluster's setting the value, has change deal with any other, and shows the result.
func changeSetting(c *call.Call, name, value string, change func(configKey) error) (out api.ConfigValueResult, err error) {
	if slices.Contains(cluster.Keys, name) {
		return cluster.Set(c, name, value)
	}
	key, err := parseKey(c, name)
	if err := cmp.Or(err, c.RefuseUnderAgent("change the configuration")); err != nil {
		return out, err
	}
	if err := change(key); err != nil {
		return out, err
	}
	return configValue(c, name, c.RedactArgs)
}
