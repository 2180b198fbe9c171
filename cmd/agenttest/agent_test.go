//go:build agents && unix

package agenttest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// pollInterval paces questions to the daemon, each of which starts a process.
const pollInterval = 150 * time.Millisecond

// agent is a pinned CLI that is configured in a repository, on a scripted model of its own.
type agent struct {
	*apptest.Repo
	t     *testing.T
	cli   *cli
	model *model
	// answers are the IDs of the inputs that a person typed.
	answers []string
}

// join configures the CLI in r, beside any others. The repository is not trusted yet.
func (c *cli) join(t *testing.T, r *apptest.Repo, scenes ...scene) *agent {
	t.Helper()
	program := c.pin.path(t)
	if !r.Exists(filepath.Join(r.Bin, "node")) {
		r.Need("node", "bash")
	}
	a := &agent{Repo: r, t: t, cli: c, model: startModel(t, c.dialect, scenes...)}
	r.Env = slices.Concat(r.Env, a.model.confinement())
	c.home(a)
	configure := []string{"setup", "configure", "--agent", c.name, "--command", program}
	if c.args != nil {
		args, err := schemas.Marshal(c.args)
		r.Must(err)
		configure = append(configure, "--args", string(args))
	}
	r.Do(configure...)
	t.Cleanup(a.explainFailure)
	return a
}

// trusted makes the CLI trust the repository, and returns a.
func (a *agent) trusted() *agent {
	if a.cli.trust != nil {
		a.cli.trust(a)
	}
	return a
}

// inHome makes a path absolute, from HOME.
func (a *agent) inHome(name string) string { return filepath.Join(a.Home, name) }

// sessions lists this agent's sessions.
func (a *agent) sessions() []api.Session {
	a.t.Helper()
	all := apptest.Get[api.SessionListResult](a.Repo, "session", "list").Sessions
	return slices.DeleteFunc(all, func(s api.Session) bool { return string(s.Agent) != a.cli.name })
}

func (a *agent) session(id schemas.SessionID) api.Session {
	a.t.Helper()
	return apptest.Get[api.SessionResult](a.Repo, "session", "status", string(id)).Session
}

func (a *agent) explainFailure() {
	if !a.t.Failed() {
		return
	}
	for _, s := range a.model.scenes {
		latest, begun := a.model.played(s.cue)
		a.t.Logf("scene %q began %d times, with the results %.600q", s.cue, begun, latest.results)
	}
	for _, session := range a.sessions() {
		shown := a.Run("session", "read", string(session.ID), "--screen")
		if shown.Code != 0 {
			shown = a.Run("session", "read", string(session.ID))
		}
		lines := strings.Split(shown.Stdout, "\n")
		a.t.Logf("%s is %s, asking %q:\n%s", session.ID, session.State, session.Question, strings.Join(lines[max(0, len(lines)-30):], "\n"))
	}
}

// create makes the task "task-greet" for this agent.
func (a *agent) create(spec string, flags ...string) {
	a.t.Helper()
	a.Do(append([]string{"task", "create", "Greet", "--id", "task-greet", "--implementer", a.cli.name, "--spec=" + spec}, flags...)...)
}

// dispatch hands over the task and returns at once.
func (a *agent) dispatch() api.DispatchSession {
	a.t.Helper()
	return *apptest.Get[api.TaskDispatchResult](a.Repo, "task", "dispatch", "task-greet", "--session-wait-ms", "0").Session
}

func (a *agent) awaitReview() api.Task {
	a.t.Helper()
	task := apptest.Get[api.TaskResult](a.Repo, "task", "wait", "task-greet", "--timeout", "80s").Task
	if task.Status != schemas.TaskStatusReviewing {
		a.t.Fatalf("the task is %s", task.Status)
	}
	return task
}

// awaitSession waits until the session is as described.
func (a *agent) awaitSession(id schemas.SessionID, described string, holds func(api.Session) bool) (session api.Session) {
	a.t.Helper()
	apptest.Eventually(func() bool {
		session = a.session(id)
		if holds(session) || !session.State.Live() {
			return true
		}
		time.Sleep(pollInterval)
		return false
	})
	if !holds(session) {
		a.t.Fatalf("the session is not %s: it is %s, asking %q, and turnEnded is %t", described, session.State, session.Question, session.TurnEnded)
	}
	return session
}

// outlastPauses lets every pause of the typist's and the monitor's pass, as no event
// marks that nothing is typed. The task must stay in work meanwhile.
func (a *agent) outlastPauses() {
	a.t.Helper()
	_ = a.Fails(schemas.CodeWaitTimeout, "task", "wait", "--timeout", "4s")
}

// wantDelivered requires that count queued inputs have been delivered, and no other has ended.
func (a *agent) wantDelivered(count int) {
	a.t.Helper()
	if _, begun := a.model.played(firstRound); a.cli.typedPrompt && begun > 0 {
		count++
	}
	settled := a.Events("--type", schemas.TypeOf(schemas.SessionInputSettled{}))
	settled = slices.DeleteFunc(settled, func(e schemas.Event) bool { return slices.Contains(a.answers, e.Data.(schemas.SessionInputSettled).ID) })
	if len(settled) != count || slices.ContainsFunc(settled, func(e schemas.Event) bool {
		return e.Data.(schemas.SessionInputSettled).State != schemas.DeliveryDelivered
	}) {
		a.t.Fatalf("want %d inputs delivered, got %+v", count, settled)
	}
}

// wantReportsByTool requires that count reports were accepted, through our MCP tools if the CLI has them.
func (a *agent) wantReportsByTool(count int) {
	a.t.Helper()
	reports := a.Events("--type", schemas.TypeOf(schemas.ImplementationDone{}))
	byWrongDoor := func(e schemas.Event) bool {
		toolless := slices.ContainsFunc(clis, func(c *cli) bool { return c.toolless && c.name == string(e.AgentID) })
		return (e.Actor.Door == schemas.DoorMCP) == toolless
	}
	if len(reports) != count || slices.ContainsFunc(reports, byWrongDoor) {
		a.t.Errorf("want %d reports through MCP, got %+v", count, reports)
	}
}

// prompt returns the message that began a scene.
func (a *agent) prompt(cue string) string {
	a.t.Helper()
	a.results(cue, 0)
	latest, _ := a.model.played(cue)
	return latest.prompts[len(latest.prompts)-1]
}

// answer accepts a dialog, as a person does.
func (a *agent) answer(id schemas.SessionID, d dialog) {
	a.t.Helper()
	for _, keys := range d.keys {
		written := apptest.Get[api.SessionWriteResult](a.Repo, "session", "write", string(id), "--answer", "--no-submit", "--input", keys)
		a.answers = append(a.answers, written.Delivery.ID)
	}
}

// results waits for the answers to a scene's first count steps, and requires that it began once.
func (a *agent) results(cue string, count int) []string {
	a.t.Helper()
	apptest.Eventually(func() bool {
		latest, begun := a.model.played(cue)
		return begun > 0 && len(latest.results) >= count
	})
	latest, begun := a.model.played(cue)
	if begun != 1 || len(latest.results) < count {
		a.t.Fatalf("scene %q began %d times, and has %d of %d results", cue, begun, len(latest.results), count)
	}
	return latest.results
}

func (a *agent) wantText(what, got string, parts ...string) {
	a.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			a.t.Errorf("%s lacks %.200q: %.2000s", what, part, got)
		}
	}
}

// wantOwnSettings requires that the adapter was inferred and passed nothing that it
// does not need, so that the user's sandbox, approvals and trust stand.
func (a *agent) wantOwnSettings(session api.Session) {
	a.t.Helper()
	if surplus := a.cli.surplus(a, slices.Clone(session.Args)); len(surplus) > 0 || session.Adapter != a.cli.adapter {
		a.t.Errorf("%s started %s with %q, of which it does not need %q", session.Adapter, a.cli.name, session.Args, surplus)
	}
}

// without removes every run of arguments that matches pattern. A word of pattern
// that ends in "*" matches by prefix.
func without(args []string, pattern ...string) []string {
	matches := func(arg, word string) bool {
		prefix, open := strings.CutSuffix(word, "*")
		return arg == word || open && strings.HasPrefix(arg, prefix)
	}
	for i := 0; i+len(pattern) <= len(args); i++ {
		if slices.EqualFunc(args[i:i+len(pattern)], pattern, matches) {
			return append(args[:i:i], without(args[i+len(pattern):], pattern...)...)
		}
	}
	return args
}

// wantNoProcess requires that nothing outlives the daemon. Codex clears the
// environment of its MCP servers, so any variable that names the test's folder counts.
func (a *agent) wantNoProcess() {
	a.t.Helper()
	a.Do("daemon", "stop")
	var left []string
	if !apptest.Eventually(func() bool {
		left = nil
		paths, _ := filepath.Glob("/proc/[0-9]*")
		for _, path := range paths {
			pid, _ := strconv.Atoi(filepath.Base(path))
			if env, _ := os.ReadFile(path + "/environ"); strings.Contains(string(env), filepath.Dir(a.Home)+"/") && apptest.Alive(pid) {
				line, _ := os.ReadFile(path + "/cmdline")
				left = append(left, fmt.Sprintf("%d %s", pid, line))
			}
		}
		return left == nil
	}) {
		a.t.Errorf("processes are left: %q", left)
	}
}

// waitAt is a slow tool call, which ends when the test opens the gate of that name.
func waitAt(r *apptest.Repo, gate string) step {
	return step{shell: "cat " + filepath.Join(r.Scratch, "gate-"+gate)}
}

func report(round int) step { return reportOf("greeting", round) }

// reportOf commits file in the checkout, and everything in a worktree.
func reportOf(file string, round int) step {
	return step{tool: "done", arguments: fmt.Sprintf(`{"round":%d,"commitAll":true,"paths":[%q],"summary":"Written as asked."}`, round, file)}
}
