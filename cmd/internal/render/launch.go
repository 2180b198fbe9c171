package render

import (
	"strings"

	prompts "coordinate-agents/commands/roles"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) launchResult(result any) bool {
	switch r := result.(type) {
	case *api.QuickstartResult:
		p.quickstart(*r)
	case *api.LaunchResult:
		// Standard output is the agent's alone.
		if r.Stopped {
			p.aside.say(normal, "%s is STOPPED, after %s.", r.Agent, count(r.Runs, "run"))
		}
	default:
		return false
	}
	return true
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
		var held []string
		for _, role := range agent.Roles {
			held = append(held, string(role))
		}
		p.line()
		p.line(span{indent + "# " + string(agent.Agent) + ": " + names.Replace(strings.Join(held, ", ")), faint})
		if agent.Launch == "" {
			p.line(span{indent + "# " + busOnly + agent.PromptPath, faint})
		} else {
			p.line(plain(indent), span{string(agent.Launch), accent})
		}
	}
}
