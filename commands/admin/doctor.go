package admin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
	"coordinate-agents/sessions"
)

// checkup collects the doctor's findings.
type checkup struct {
	*call.Call
	checks []api.HealthCheck
}

// note records a check, which fails if there is a fault.
func (d *checkup) note(name, details string, fault error) {
	check := api.HealthCheck{Name: name, OK: fault == nil, Details: details}
	if err := d.RedactError(fault); err != nil {
		check.Details, check.Code, check.Hint = err.Message, err.Code, err.Hint
	}
	d.checks = append(d.checks, check)
}

func (d *checkup) warn(name, details, hint string) {
	d.checks = append(d.checks, api.HealthCheck{Name: name, OK: true, Details: details, Hint: hint})
}

// Doctor checks all that work depends on, and fails with the first fault's code.
func Doctor(c *call.Call, in api.DoctorInput) (api.DoctorResult, error) {
	assistants, err := c.CheckAssistants(in.Assistants, c.Env, c.Root)
	if err != nil {
		return api.DoctorResult{}, err
	}
	d := &checkup{Call: c}
	d.installation()
	d.confinement()
	version, err := c.Git().Version(c.Ctx)
	d.note("git", version, err)
	user, err := config.ReadUser(c)
	d.note("user settings", config.UserConfigPath(c), err)
	if err == nil {
		d.notifyCommand(user.Notify.Command)
	}
	if c.Repo.Home == "" {
		d.warn("repository", c.Root+" is not in a Git repository", "run this inside one to check its journal and agents too")
	} else {
		d.repository()
		if err == nil {
			d.project()
		}
	}
	d.checks = append(d.checks, assistants...)
	out := api.DoctorResult{Checks: d.checks}
	failed := slices.DeleteFunc(slices.Clone(d.checks), func(check api.HealthCheck) bool { return check.OK })
	if len(failed) == 0 {
		return out, nil
	}
	faults := lists.Map(failed, func(check api.HealthCheck) string { return check.Name })
	first := failed[0]
	return out, call.WithResult(schemas.Errorf(first.Code, "these checks failed: %s", strings.Join(faults, ", ")).WithHint("%s", first.Hint))
}

func (d *checkup) installation() {
	self, err := os.Executable()
	var installed os.FileInfo
	if err == nil {
		installed, err = os.Stat(self)
	}
	if err != nil {
		d.note("installation", "", schemas.Errorf(schemas.CodeExecutableNotFound, "this program's own file is gone, and sessions are started from it: %v", err).
			WithHint("run \"coordinate-agents daemon stop\"; the next command starts the one that is installed"))
		return
	}
	onPath, err := locate(d.Call, "coordinate-agents", d.Root)
	other, _ := os.Stat(onPath)
	switch {
	case err != nil:
		d.warn("installation", self+" is not on your PATH", "put it there, so that the suggested commands and the plugins find it")
	case !os.SameFile(installed, other):
		d.warn("installation", fmt.Sprintf("this is %s, but your PATH leads to %s", self, onPath), "remove one of the two")
	default:
		d.note("installation", self, nil)
	}
	d.note("terminals", "a pseudo-terminal can be opened", sessions.CheckTerminal())
}

func (d *checkup) confinement() {
	const name, bubblewrap = "confinement", "on Linux, install bubblewrap; elsewhere, run everything in a container or a virtual machine"
	switch level := judge.SandboxOf(d.Call).Level(); level {
	case schemas.Unconfined:
		d.warn(name, "none: checks, the set-up command and hooks run unconfined, and they run the agents' code", bubblewrap)
	case schemas.LandlockFiles:
		d.warn(name, string(level)+": your files are guarded, but not the Unix sockets of other programs, such as Docker's", "install bubblewrap, which guards both")
	default:
		d.note(name, string(level)+": checks, the set-up command and hooks cannot reach your files or logins", nil)
	}
}

func (d *checkup) notifyCommand(command []string) {
	if len(command) == 0 {
		return
	}
	path, err := locateNotify(d.Call, command[0])
	if err != nil {
		err = schemas.AsError(err).WithHint("install it, or name another with \"coordinate-agents config set notify.command\"")
	} else if fault := notifierOf(d.Call).fault.Load(); fault != nil {
		d.warn("notify command", fault.Message, fault.Hint)
		return
	}
	d.note("notify command", path, err)
}

func (d *checkup) repository() {
	_, err := d.Git().Checkout(d.Root).Head(d.Ctx)
	d.note("repository", d.Root, err)
	defer d.disk()
	if d.Unusable != nil {
		d.note("journal", "", d.Unusable)
		return
	}
	head, err := d.Journal.Verify(d.Ctx)
	d.note("journal", fmt.Sprintf("%d events verified, with their safety copy", head.Sequence), cmp.Or(err, d.Journal.Writable()))
	if doubt := schemas.AsError(cmp.Or(d.Journal.Doubt(), cluster.PoolFault(d.Call))); doubt != nil {
		d.warn("cluster", doubt.Message, doubt.Hint)
	} else if d.Journal.Replicated() {
		where := d.Journal.Cluster()
		d.note("cluster", where.Name+" at "+where.URL, nil)
	}
}

func (d *checkup) disk() {
	// Worktrees can hold millions of files.
	const countingMax = 2 * time.Second
	ctx, cancel := context.WithTimeout(d.Ctx, countingMax)
	defer cancel()
	use := storage.DiskUse(ctx, d.Call)
	var parts []string
	for _, part := range use.Parts() {
		if part.Bytes > 0 {
			parts = append(parts, part.Name+" "+schemas.SizeText(part.Bytes))
		}
	}
	details := schemas.SizeText(use.TotalBytes) + ": " + strings.Join(parts, ", ")
	if ctx.Err() != nil {
		d.warn("disk use", "at least "+details, "\"coordinate-agents gc --dry-run\" takes the time to count it all")
		return
	}
	d.note("disk use", details, nil)
}

func (d *checkup) project() {
	p, err := config.ReadProject(d.Call)
	d.note("project settings", d.Repo.ConfigPath(), cmp.Or(err, p.Distrust))
	if err != nil || p.Distrust != nil {
		return
	}
	worktrees := workdir.WorktreesRoot(d.Call, p.ProjectConfig)
	d.worktrees(worktrees)
	if d.Journal == nil {
		d.warn("agents", "not checked, as only the journal knows whether their commands are trusted", "mend the journal, then run this again")
		return
	}
	agents, err := config.ProbeAgents(d.Call, p, true)
	if err != nil {
		d.note("agents", "", err)
	}
	for _, agent := range agents {
		d.agent(agent)
	}
	if slices.ContainsFunc(agents, func(agent api.CheckedAgent) bool { return agent.Adapter == adapters.GeminiID }) {
		d.note("Gemini's trust", geminiTrust(worktrees), nil)
	}
}

func geminiTrust(worktrees string) string {
	return fmt.Sprintf("Gemini CLI asks in every worktree until it trusts %s; to trust it, run once: %s && cd %[3]s && gemini",
		worktrees, schemas.ShellLine("mkdir", "-p", worktrees), schemas.ShellLine(worktrees))
}

// worktrees says where the agents' new worktrees go.
func (d *checkup) worktrees(folder string) {
	if platform.Inside(d.Repo.Home, folder) {
		d.warn("worktrees", folder+" is inside the checkout, where your own tools and \"git clean\" reach the agents' files",
			"run \"coordinate-agents config unset worktrees.dir\"")
		return
	}
	d.note("worktrees", folder, nil)
}

func (d *checkup) agent(agent api.CheckedAgent) {
	name := "agent " + string(agent.ID)
	if !agent.Available && store.View(d.Store, func(s *projections.State) bool { return s.Offered(agent.ID) }) {
		d.note(name, "not installed here; workers offer it", nil)
		return
	}
	configure := fmt.Sprintf("name its executable: coordinate-agents setup configure %s --command PATH", agent.ID)
	_, byDefault := schemas.DefaultProjectConfig().Agent(agent.ID)
	switch {
	case agent.Adapter == schemas.BusAdapter:
		d.note(name, "works from the bus", nil)
	case agent.Available && agent.Warning != "":
		d.warn(name, agent.Warning, "check that "+string(agent.ResolvedCommand)+" runs in a terminal of your own")
	case agent.Available:
		d.note(name, fmt.Sprintf("%s (%s)", agent.ResolvedCommand, agent.Version), nil)
	case byDefault && agent.CommandSource == schemas.SourceAdapter && agent.Code == schemas.CodeExecutableNotFound:
		// Every project has these two, whether or not anybody means to use them.
		d.warn(name, "not installed", "if you want to use it, install it, or "+configure)
	case agent.Hint != "":
		d.note(name, "", schemas.Errorf(agent.Code, "%s", agent.Problem).WithHint("%s", agent.Hint))
	default:
		d.note(name, "", schemas.Errorf(cmp.Or(agent.Code, schemas.CodeInvalidAgentConfig), "%s", agent.Details).WithHint("install it, or %s", configure))
	}
}

// locate finds a program on the caller's PATH, or by its path from dir.
func locate(c *call.Call, program, dir string) (string, error) {
	return adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: program}}, c.Env, dir)
}
