package launch

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/roles"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const launchTimeoutMsMax = 365 * 24 * 60 * 60 * 1000

// Plan works out one run of a launched agent, and records nothing. An error
// refuses the request; a fault of the agent's own comes as the plan's Failure.
func Plan(c *call.Call, in api.LaunchPlanInput) (out api.LaunchPlan, err error) {
	if ms := in.TimeoutMs; ms != nil && (*ms < 1 || *ms > launchTimeoutMsMax) {
		return out, call.Invalid("--timeout-ms must be from 1 to a year, not %d", *ms)
	}
	language, languageErr := roles.Language(in.Lang, c.Env)
	p, projectErr := config.ProjectWith(c, in.Agent)
	user, err := config.ReadUser(c)
	if err := cmp.Or(c.RefuseInSession("launch an agent"), languageErr, projectErr, p.Distrust, err); err != nil {
		return out, err
	}
	// From here on, a file that differs from this copy may be the agent's doing.
	if err := config.KeepExistingProject(c, p); err != nil {
		return out, err
	}
	if agent, _ := p.Agent(in.Agent); agent.Adapter == schemas.BusAdapter {
		return out, schemas.Errorf(schemas.CodeUnsupportedCapability, "%s works from the bus, and has no command to launch", in.Agent).
			WithHint("start its program yourself, and have it run: coordinate-agents bus wait %s", in.Agent)
	}
	request := adapters.LaunchRequest{Dir: c.Root, Language: language, OneShot: true}
	if request.Prompt, err = launchPrompt(c, in, language); err != nil {
		return out, err
	}
	l, err := config.FindLauncherFor(c, p, user, in.Agent, true)
	out.Result = api.LaunchResult{Agent: in.Agent, Adapter: l.Agent.Adapter, Executable: l.Agent.Command, ResolvedCommand: l.Resolved}
	if err == nil {
		// The agent itself may have edited the configuration, and must not choose what runs next.
		out.Launcher = l.Digest()
		if cmp.Or(in.Launcher, out.Launcher) != out.Launcher {
			return out, schemas.Errorf(schemas.CodeConfigUntrusted, "the command of %s has changed since it was launched", in.Agent).
				WithHint("check it with \"coordinate-agents agent list\", then launch again")
		}
		err = planRun(c, &out, l, request)
	}
	out.Result.Supervised = out.Result.Supervised && !in.Once
	if err != nil {
		_ = os.RemoveAll(out.Scratch)
		return api.LaunchPlan{Result: out.Result, Failure: c.RedactError(err)}, nil
	}
	return out, nil
}

// planRun fills in the command line, and writes the files that the agent is pointed at.
func planRun(c *call.Call, plan *api.LaunchPlan, l config.Launcher, request adapters.LaunchRequest) error {
	policy, err := l.Policy(c.Ctx)
	if err != nil {
		return err
	}
	if err := venue.LinkExecutable(c); err != nil {
		return err
	}
	if err := os.MkdirAll(call.LaunchDir(c.Repo), 0o700); err != nil {
		return err
	}
	plan.Result.Supervised, plan.Program = policy.Mode == api.LaunchBusSupervised, c.Executable
	if plan.Scratch, err = os.MkdirTemp(call.LaunchDir(c.Repo), "run-"); err != nil {
		return err
	}
	brief := filepath.Join(plan.Scratch, "prompt.md")
	request.PromptFile = brief
	if request.Pointer, err = roles.PromptFileNotice(request.Language, brief); err != nil {
		return err
	}
	if err := platform.WriteFile(brief, []byte(request.Prompt), false); err != nil {
		return err
	}
	own := call.LastOfEach([]string{
		call.EnvRoot + "=" + c.Root, call.EnvBrief + "=" + brief, "PWD=" + c.Root,
		"PATH=" + venue.BinDir(c) + string(os.PathListSeparator) + adapters.Getenv(c.Env, "PATH"),
	})
	request.Agent, request.SessionDir, request.Env = l.Agent, plan.Scratch, call.LastOfEach(append(call.WithoutSession(c.Env), own...))
	launch, err := l.Launch(c.Ctx, request)
	if err != nil {
		return err
	}
	added, err := l.Adapter.Prepare(request)
	plan.Secrets = secrets.Entries(workdir.UsersSecrets(c, c.Root))
	plan.Env, plan.Unprompted = slices.Concat(own, added), launch.Typed != ""
	plan.Argv = append([]string{cmp.Or(launch.Command, l.Resolved)}, launch.Args...)
	if launch.Wrapper != nil {
		plan.Argv = slices.Concat([]string{plan.Program}, launch.Wrapper, plan.Argv)
	}
	return err
}

func launchPrompt(c *call.Call, in api.LaunchPlanInput, language string) (text string, err error) {
	if in.TaskID == "" {
		text, err = readRolePrompt(c, in.Agent)
	} else {
		text, err = store.Query(c.Store, func(s *projections.State) (string, error) { return taskPrompt(s, in, language) })
	}
	if err != nil || in.Launcher == "" {
		return text, err
	}
	again, err := roles.RestartNotice(language)
	return again + text, err
}

func taskPrompt(s *projections.State, in api.LaunchPlanInput, language string) (string, error) {
	t, err := decide.FindTask(s, in.TaskID)
	if err == nil {
		err = decide.CheckLaunch(t, in.Agent)
	}
	if err != nil {
		return "", err
	}
	return roles.Prompt{
		Agent: in.Agent, Workflow: schemas.Workflow{Planner: t.Planner, Implementer: t.Record.Implementer, Reviewer: t.Reviewer},
		Task:      &roles.Task{ID: in.TaskID, Title: t.Title, Status: s.Status(t), Spec: t.Record.Spec, Feedback: t.Feedback, Round: t.Record.Round},
		Restarted: in.Launcher != "",
	}.Text(language)
}

func readRolePrompt(c *call.Call, agent schemas.AgentID) (string, error) {
	if err := checkPromptPaths(c, agent); err != nil {
		return "", err
	}
	data, err := config.ReadConfigFile(promptPath(c, agent))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return "", schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s has no role prompt in %s", agent, promptPath(c, agent)).
			WithHint("give it a role, as with \"coordinate-agents quickstart --implementer %s\", or a task with --id", agent)
	} else if err != nil {
		return "", err
	}
	// Such an agent would run a script that is gone, or write mail that nobody reads.
	if bytes.Contains(data, []byte("agent-bus.mjs")) && !bytes.Contains(data, []byte("coordinate-agents bus ")) {
		return "", schemas.Errorf(schemas.CodeInvalidAgentConfig, "%s tells %s to use the Node program's bus script", promptPath(c, agent), agent).
			WithHint("replace it with \"coordinate-agents quickstart\", which keeps a backup")
	}
	return document.Text(data)
}
