package launch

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

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/roles"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// Quickstart stores the roles, and writes a prompt for each agent that has one.
func Quickstart(c *call.Call, in api.QuickstartInput) (out api.QuickstartResult, err error) {
	out.Template = cmp.Or(in.Template, "feature")
	if !slices.Contains(roles.Templates(), out.Template) {
		return out, call.Invalid("there is no template %s%s", document.Quote(in.Template), document.DidYouMean(in.Template, roles.Templates())).WithHint("the templates are: %s", prompt.Joined(roles.Templates()))
	}
	out.Lang, err = roles.Language(in.Lang, c.Env)
	if err := cmp.Or(c.RefuseInSession("change the configuration"), err, schemas.CheckText("the task", in.Task, schemas.TextBytesMax)); err != nil {
		return out, err
	}
	p, err := config.ProjectWith(c, slices.Concat(config.IfNamed(in.Planner), config.IfNamed(in.Implementer), config.IfNamed(in.Reviewer))...)
	if err := cmp.Or(err, p.Distrust); err != nil {
		return out, err
	}
	config, err := config.EditProject(c, func(config *schemas.ProjectConfig) error {
		w := &config.Workflow
		w.Planner, w.Implementer = cmp.Or(in.Planner, w.Planner), cmp.Or(in.Implementer, w.Implementer)
		w.Reviewer = cmp.Or(in.Reviewer, w.Reviewer)
		if slices.Contains(holders(*w), "") {
			return schemas.Errorf(schemas.CodeInvalidAgentConfig, "the workflow leaves a role without an agent").WithHint("give --planner, --implementer and --reviewer")
		}
		return checkPromptPaths(c, holders(*w)...)
	})
	if err != nil {
		return out, err
	}
	defer c.Locks.Lock(promptPath(c, ""))()
	out.Workflow = config.Workflow
	for _, id := range holders(config.Workflow) {
		written := api.RolePrompt{Agent: id, Roles: roles.Of(config.Workflow, id), PromptPath: promptPath(c, id)}
		if agent, _ := config.Agent(id); agent.Adapter != schemas.BusAdapter {
			written.Launch = launchLine(id, c.Root, out.Lang)
		}
		text, err := roles.Prompt{Agent: id, Workflow: config.Workflow, Template: out.Template, Request: in.Task}.Text(out.Lang)
		if err == nil {
			err = backUpPrompt(c, &out, id, text)
		}
		if err == nil {
			err = writePrompt(c, id, text)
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
		if err := backUpPrompt(c, &out, former, ""); err != nil {
			return out, err
		}
		_ = os.Remove(promptPath(c, former)) // It would have its agent play a role that is now another's.
	}
	return out, nil
}

// writePrompt also keeps a copy, by which an edit is known.
func writePrompt(c *call.Call, agent schemas.AgentID, text string) error {
	for _, path := range []string{promptPath(c, agent), promptCopyPath(c, agent)} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := platform.WriteFile(path, []byte(text), true); err != nil {
			return err
		}
	}
	return nil
}

func promptCopyPath(c *call.Call, agent schemas.AgentID) string {
	return filepath.Join(c.Repo.StateDir(), "prompts", string(agent)+".txt")
}

// backUpPrompt keeps a prompt that is to become next, unless it is known to be as quickstart wrote it.
func backUpPrompt(c *call.Call, out *api.QuickstartResult, agent schemas.AgentID, next string) error {
	path := promptPath(c, agent)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	found, err := os.ReadFile(path)
	if written, _ := os.ReadFile(promptCopyPath(c, agent)); err != nil || string(found) == string(written) || string(found) == next {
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

func promptPath(c *call.Call, agent schemas.AgentID) string {
	return filepath.Join(c.Repo.BusDir(), "launch", string(agent)+".txt")
}

// checkPromptPaths refuses prompts that lie behind a link or came with the
// repository. A link in place of .agent-bus itself is a matter of the configuration's trust.
func checkPromptPaths(c *call.Call, agents ...schemas.AgentID) error {
	dir := filepath.Dir(promptPath(c, ""))
	paths := []string{dir}
	for _, agent := range agents {
		paths = append(paths, promptPath(c, agent))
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
	if c.Repo.Home == c.Repo.Common {
		return nil
	}
	name := filepath.Base(c.Repo.BusDir()) + "/" + filepath.Base(dir)
	tracked, err := c.Git().Checkout(c.Repo.Home).Tracks(c.Life, name)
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
	} else if strings.Trim(root, call.Alphanumeric+"/._-") != "" {
		place = "--root '" + root + "'"
	}
	return schemas.Optional("coordinate-agents launch --agent " + string(agent) + " --lang " + language + " " + place)
}
