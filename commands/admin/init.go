package admin

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Init proposes roles, checks and a set-up command. With Yes it tries the commands on HEAD, and saves the roles and what has passed.
func Init(c *call.Call, in api.InitInput) (out api.InitResult, err error) {
	if err := c.RefusePersonsOnly("set a repository up"); err != nil {
		return out, err
	}
	p, user, err := config.ReadTrusted(c)
	if err != nil {
		return out, err
	}
	out = api.InitResult{TeamPath: config.TeamPath(c), UserConfigPath: config.UserConfigPath(c), ProjectConfigPath: c.Repo.ConfigPath()}
	if _, err := c.Git().Version(c.Life); err != nil {
		return out, err
	}
	out.Commit, err = c.Git().Checkout(c.Root).Head(c.Life)
	if err != nil {
		return out, err
	}
	out.Agents, out.Workflow, err = proposeRoles(c, p, user, in)
	if err != nil {
		return out, err
	}
	out.Checks, err = proposeChecks(c, p.ProjectConfig, out.Commit, in.Skip)
	if err != nil {
		return out, err
	}
	if len(p.Checks) > 0 {
		out.Suggested, out.SuggestedSetup = suggestions(c, p.ProjectConfig)
	}
	out.Instructions = config.TeamInstructions(c)
	out.Warnings = agentWarnings(c, p, out)
	if in.Yes {
		err = tryAndSave(c, in, user, &out)
	}
	for i := range out.Checks {
		out.Checks[i].Command = c.RedactArgs(out.Checks[i].Command)
	}
	out.Shared = platform.Exists(out.TeamPath)
	return out, err
}

func tryAndSave(c *call.Call, in api.InitInput, user schemas.UserConfig, out *api.InitResult) error {
	if *cmp.Or(in.Try, new(true)) && len(out.Checks) > 0 {
		if err := tryChecks(c, out.Commit, out.Checks); err != nil {
			return err
		}
	}
	saved, err := config.EditProject(c, func(p *schemas.ProjectConfig) error {
		config.SetRoles(p, user, out.Workflow)
		adoptChecks(p, out.Checks)
		return nil
	})
	if err != nil {
		return err
	}
	out.Saved = true
	if err := rememberRoles(c, in, saved, out); err != nil {
		return call.WithResult(err)
	}
	if !in.Share {
		return nil
	}
	if len(saved.Checks) == 0 {
		return call.WithResult(call.Invalid("there are no checks to share").WithHint("add one first: coordinate-agents check add NAME -- COMMAND"))
	}
	if err := config.ShareChecks(c); err != nil {
		return call.WithResult(err)
	}
	return nil
}

// rememberRoles gives the user's other repositories the roles, unless the user has chosen before, or an agent is this project's alone.
func rememberRoles(c *call.Call, in api.InitInput, project schemas.ProjectConfig, out *api.InitResult) error {
	user, err := config.ReadUser(c)
	if err != nil || user.Workflow != (schemas.Workflow{}) && !in.Remember {
		return err
	}
	for _, id := range out.Workflow.Agents() {
		if registered, _ := project.Agent(id); registered.Command != "" || registered.Adapter != config.UsersAgent(user, id).Adapter {
			if in.Remember {
				out.Warnings = append(out.Warnings, fmt.Sprintf("the roles were not remembered, since only this project knows how to start %s", id))
			}
			return nil
		}
	}
	err = config.EditUserFile(c, func(user *schemas.UserConfig) (schemas.Payload, error) {
		user.Workflow = out.Workflow
		return config.SettingChanged("workflow", out.Workflow)
	})
	out.Remembered = err == nil
	return err
}

// agentWarnings says what would keep an agent that has a role from its work, and names a reviewer from another vendor that goes unused.
func agentWarnings(c *call.Call, p config.Project, out api.InitResult) (warnings []string) {
	for _, agent := range out.Agents {
		switch {
		case !slices.Contains(out.Workflow.Agents(), agent.ID):
		case !agent.Available:
			warnings = append(warnings, fmt.Sprintf("%s keeps its role, but cannot be started: %s; name another with --planner, --implementer or --reviewer", agent.ID, agent.Details))
		case agent.Warning != "":
			warnings = append(warnings, fmt.Sprintf("%s: %s", agent.ID, agent.Warning))
		case agent.Adapter == adapters.GeminiID:
			warnings = append(warnings, geminiTrust(workdir.WorktreesRoot(c, p.ProjectConfig)))
		}
	}
	pool, implementer := agentPool(out.Agents), out.Workflow.Implementer
	other := pool.counterpart(implementer)
	if pool.vendor(out.Workflow.Reviewer) == pool.vendor(implementer) && pool.vendor(other) != pool.vendor(implementer) {
		warnings = append(warnings, fmt.Sprintf("one vendor both implements and reviews; for a second opinion: coordinate-agents init --reviewer %s", other))
	}
	return warnings
}
