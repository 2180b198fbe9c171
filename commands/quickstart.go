package commands

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/roles"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// quickstart stores the roles, and writes a prompt for each agent that has one.
func quickstart(c *Call, in api.QuickstartInput) (out api.QuickstartResult, err error) {
	out.Template = cmp.Or(in.Template, "feature")
	if !slices.Contains(roles.Templates(), out.Template) {
		return out, invalid("there is no template %s%s", document.Quote(in.Template), document.DidYouMean(in.Template, roles.Templates())).WithHint("the templates are: %s", joined(roles.Templates()))
	}
	out.Lang, err = roles.Language(in.Lang, c.env)
	if err := cmp.Or(c.refuseInSession("change the configuration"), err, schemas.CheckText("the task", in.Task, schemas.TextBytesMax)); err != nil {
		return out, err
	}
	p, err := c.busProject(slices.Concat(ifNamed(in.Planner), ifNamed(in.Implementer), ifNamed(in.Reviewer))...)
	if err := cmp.Or(err, p.distrust); err != nil {
		return out, err
	}
	config, err := c.editProject(func(config *schemas.ProjectConfig) error {
		w := &config.Workflow
		w.Planner, w.Implementer = cmp.Or(in.Planner, w.Planner), cmp.Or(in.Implementer, w.Implementer)
		w.Reviewer = cmp.Or(in.Reviewer, w.Reviewer)
		if slices.Contains(holders(*w), "") {
			return schemas.Errorf(schemas.CodeInvalidAgentConfig, "the workflow leaves a role without an agent").WithHint("give --planner, --implementer and --reviewer")
		}
		return c.checkPromptPaths(holders(*w)...)
	})
	if err != nil {
		return out, err
	}
	defer c.rt.locks.lock(c.rt.promptPath(""))()
	out.Workflow = config.Workflow
	for _, id := range holders(config.Workflow) {
		written := api.RolePrompt{Agent: id, Roles: roles.Of(config.Workflow, id), PromptPath: c.rt.promptPath(id)}
		if agent, _ := config.Agent(id); agent.Adapter != schemas.BusAdapter {
			written.Launch = launchLine(id, c.root, out.Lang)
		}
		text, err := roles.Prompt{Agent: id, Workflow: config.Workflow, Template: out.Template, Request: in.Task}.Text(out.Lang)
		if err == nil {
			err = c.rt.backUpPrompt(&out, id, text)
		}
		if err == nil {
			err = c.rt.writePrompt(id, text)
		}
		if err != nil {
			return out, err
		}
		out.Agents = append(out.Agents, written)
	}
	for _, former := range holders(p.Workflow) {
		if former == "" || roles.Of(config.Workflow, former) != nil {
			continue
		}
		if err := c.rt.backUpPrompt(&out, former, ""); err != nil {
			return out, err
		}
		_ = os.Remove(c.rt.promptPath(former)) // It would have its agent play a role that is now another's.
	}
	return out, nil
}

// writePrompt also keeps a copy, by which an edit is known.
func (rt *Runtime) writePrompt(agent schemas.AgentID, text string) error {
	for _, path := range []string{rt.promptPath(agent), rt.promptCopyPath(agent)} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := repo.WriteFile(path, []byte(text), true); err != nil {
			return err
		}
	}
	return nil
}

func (rt *Runtime) promptCopyPath(agent schemas.AgentID) string {
	return filepath.Join(rt.repo.StateDir(), "prompts", string(agent)+".txt")
}

// backUpPrompt keeps a prompt that is to become next, unless it is known to be as quickstart wrote it.
func (rt *Runtime) backUpPrompt(out *api.QuickstartResult, agent schemas.AgentID, next string) error {
	path := rt.promptPath(agent)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	found, err := os.ReadFile(path)
	if written, _ := os.ReadFile(rt.promptCopyPath(agent)); err != nil || string(found) == string(written) || string(found) == next {
		return err
	}
	backup, err := repo.BackUp(path, found)
	out.Backups = append(out.Backups, backup)
	return err
}

// holders lists a workflow's agents in the order in which to start them: the
// planner last, so that its first dispatch finds the implementer there.
func holders(w schemas.Workflow) []schemas.AgentID {
	others := slices.DeleteFunc([]schemas.AgentID{w.Implementer, w.Reviewer}, func(id schemas.AgentID) bool { return id == w.Planner })
	return append(slices.Compact(others), w.Planner)
}

func (rt *Runtime) promptPath(agent schemas.AgentID) string {
	return filepath.Join(rt.repo.BusDir(), "launch", string(agent)+".txt")
}

// checkPromptPaths refuses prompts that lie behind a link or came with the
// repository. A link in place of .agent-bus itself is a matter of the configuration's trust.
func (c *Call) checkPromptPaths(agents ...schemas.AgentID) error {
	dir := filepath.Dir(c.rt.promptPath(""))
	paths := []string{dir}
	for _, agent := range agents {
		paths = append(paths, c.rt.promptPath(agent))
	}
	for _, path := range paths {
		switch info, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			return schemas.Errorf(schemas.CodeConfigUntrusted, "%s is a symbolic link; no prompt is read or written through one", path).WithHint("remove the link")
		case info.IsDir() != (path == dir):
			return schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s is in the way of the role prompts", path).WithHint("move it away")
		}
	}
	if c.rt.repo.Home == c.rt.repo.Common {
		return nil
	}
	name := filepath.Base(c.rt.repo.BusDir()) + "/" + filepath.Base(dir)
	tracked, err := c.git().Checkout(c.rt.repo.Home).Tracks(c.rt.life, name)
	if tracked {
		return schemas.Errorf(schemas.CodeConfigUntrusted, "%s is tracked by Git, so its prompts may be somebody else's", dir).
			WithHint("stop tracking it (git rm -r --cached %s), then run \"coordinate-agents quickstart\"", name)
	}
	return err
}

// launchLine is a command for any shell. A folder whose name shells would quote
// differently, or a terminal would not show, goes as base64.
func launchLine(agent schemas.AgentID, root, language string) schemas.Optional {
	place := "--root " + root
	awkward := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(`'\!`, r) }
	if strings.ContainsFunc(root, awkward) {
		place = "--root-base64 " + base64.RawURLEncoding.EncodeToString([]byte(root))
	} else if strings.Trim(root, alphanumeric+"/._-") != "" {
		place = "--root '" + root + "'"
	}
	return schemas.Optional("coordinate-agents launch --agent " + string(agent) + " --lang " + language + " " + place)
}
