// Package roles words the prompts of agents that run in a person's own terminal.
package roles

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"text/template"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

//go:embed *.tmpl
var wordings embed.FS

// The languages.
const (
	English = "en"
	Chinese = "zh-CN"
)

// Templates lists the kinds of work.
func Templates() []string { return []string{"bug", "feature", "refactor"} }

// Language checks the language that was asked for, or else takes the locale's.
func Language(asked string, env []string) (string, error) {
	tag := strings.ToLower(cmp.Or(asked, adapters.Getenv(env, "LC_ALL"), adapters.Getenv(env, "LANG")))
	switch language := tag[:strings.IndexAny(tag+".", "-_.@")]; {
	case language == "zh":
		return Chinese, nil
	case language == English || asked == "":
		return English, nil
	default:
		return "", schemas.Errorf(schemas.CodeInvalidArgument, "there are no prompts in the language %s", document.Quote(asked)).
			WithHint("give --lang %s or --lang %s", English, Chinese)
	}
}

// Of lists the roles that a workflow gives an agent.
func Of(workflow schemas.Workflow, agent schemas.AgentID) (held []schemas.Role) {
	holders := []schemas.AgentID{workflow.Planner, workflow.Implementer, workflow.Reviewer}
	for i, role := range []schemas.Role{schemas.Planner, schemas.Implementer, schemas.Reviewer} {
		if holders[i] == agent {
			held = append(held, role)
		}
	}
	return held
}

// Prompt is what one agent is told. Its texts are inserted as they are.
type Prompt struct {
	Agent schemas.AgentID
	schemas.Workflow
	// Template is one of Templates, or empty for a task that exists.
	Template string
	// Request is the user's wish, which only the planner is given.
	Request string
	// Task, if set, is the one task that the agent is started for.
	Task *Task
	// Restarted is true if mail started the agent, not a person. It then acts only on that mail.
	Restarted bool
}

// Task is what an agent is told of a task.
type Task struct {
	ID                    schemas.TaskID
	Status                schemas.TaskStatus
	Title, Spec, Feedback string
	Round                 int
}

// Holds reports whether the agent has the role.
func (p Prompt) Holds(role schemas.Role) bool { return slices.Contains(Of(p.Workflow, p.Agent), role) }

// startsAs reports whether a person started the agent in that role, for a task with such a status.
func (p Prompt) startsAs(role schemas.Role, statuses ...schemas.TaskStatus) bool {
	return p.Task != nil && !p.Restarted && p.Holds(role) && slices.Contains(statuses, p.Task.Status)
}

func (p Prompt) startsReadyAs(role schemas.Role) bool {
	return p.startsAs(role, schemas.TaskStatusCreated, schemas.TaskStatusPlanning, schemas.TaskStatusSpecReady, schemas.TaskStatusChangesRequested)
}

// Resumes reports whether the agent begins by resuming its task.
func (p Prompt) Resumes() bool {
	return p.startsAs(schemas.Implementer, schemas.TaskStatusError, schemas.TaskStatusStopped)
}

// Dispatches reports whether the agent begins by dispatching its task to itself.
func (p Prompt) Dispatches() bool { return p.Resumes() || p.startsReadyAs(schemas.Implementer) }

// Plans reports whether the agent begins by handing its task to another.
func (p Prompt) Plans() bool { return !p.Dispatches() && p.startsReadyAs(schemas.Planner) }

// Reviews reports whether the agent begins by reviewing its task.
func (p Prompt) Reviews() bool { return p.startsAs(schemas.Reviewer, schemas.TaskStatusReviewing) }

// Text words the prompt in a language that Language gave.
func (p Prompt) Text(language string) (string, error) { return word(language, "prompt", p) }

// RestartNotice goes before the prompt of an agent that is started again.
func RestartNotice(language string) (string, error) { return word(language, "again", nil) }

// PromptFileNotice tells an agent, in its arguments, to read its prompt from the file at path.
func PromptFileNotice(language, path string) (string, error) { return word(language, "pointer", path) }

func word(language, name string, data any) (string, error) {
	wording, err := template.ParseFS(wordings, language+".tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = wording.ExecuteTemplate(&text, name, data)
	return text.String(), err
}
