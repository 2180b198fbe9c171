//go:build unix

// Package adapters_test uses external adapters from outside: registering them,
// checking them, and giving their agents work.
package adapters_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func withNode(r *apptest.Repo) *apptest.Repo { return r.NeedNode() }

func withPython(r *apptest.Repo) *apptest.Repo { return r.NeedPython() }

func example(r *apptest.Repo, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "..", "adapters", "examples", name))
	r.Must(err)
	return path
}

// moduleSource is a correct adapter that notes its calls in $SCRATCH/calls. A test's
// change can alter "methods" and "capabilities", and wrap the plans with "bend".
const moduleSource = `import fs from "node:fs";
const note = (text) => fs.appendFileSync(process.env.SCRATCH + "/calls", text + "\n");
const capabilities = { detection: true, configuration: true, oneShotLaunch: true, persistentSession: true };
let bend = (plan) => plan, prefix = () => [], runtime = (path) => path;
const methods = {};
%s
note("load");
export default { contractVersion: 1, id: %q, capabilities, create({ command, args }) {
	const path = command.includes("/") ? command : process.env.PATH + "/" + command;
	const plan = (root, prompt) => bend({
		command: runtime(path), prefix: prefix(path), args: prompt ? [...args, prompt] : args, cwd: root, resolvedCommand: path, initialInputConsumed: true,
	}, prompt);
	return {
		detect: () => (note("detect"), { available: fs.existsSync(path), command, runtimeCommand: runtime(path), resolvedCommand: path, prefix: prefix(path), version: "9.9" }),
		validateConfiguration: ({ setup }) => (note("validate " + setup), { compatible: !args.includes("--bad"), details: "no --bad, please" }),
		resolveLaunch: ({ root, prompt }) => plan(root, prompt),
		resolveSessionLaunch: ({ root, initialPrompt }) => (note("resolve"), plan(root, initialPrompt)),
		launchPolicy: () => ({ mode: "one-shot" }),
		...methods,
	};
} };
`

// module writes an adapter outside the repository, and returns its path.
func module(r *apptest.Repo, id, change string) string {
	return r.Write(filepath.Join(r.Scratch, id+".mjs"), fmt.Sprintf(moduleSource, change, id))
}

// adopt registers a module, and adds an agent of the same name that runs the fake agent through it.
func adopt(r *apptest.Repo, id, change string) string {
	r.T.Helper()
	path := module(r, id, change)
	r.Do("adapter", "register", path)
	r.Do("agent", "add", id, "--adapter", id, "--command", "fake-agent")
	return path
}

// calls returns what the modules noted since it was last called.
func calls(r *apptest.Repo) []string {
	path := filepath.Join(r.Scratch, "calls")
	data, _ := os.ReadFile(path)
	r.Must(os.RemoveAll(path))
	return strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' })
}

// settings returns both configuration files.
func settings(r *apptest.Repo) string {
	user, _ := os.ReadFile(filepath.Join(r.Home, ".coordinate-agents", "config.json"))
	project, _ := os.ReadFile(r.Path(".agent-bus/config.json"))
	return string(user) + string(project)
}

func create(r *apptest.Repo, id, agent, script string, flags ...string) {
	r.T.Helper()
	r.Do(slices.Concat([]string{"task", "create", "A task", "--id", id, "--implementer", agent, "--spec", "RUN: " + script}, flags)...)
}

// finish dispatches task-one, and requires it to reach review.
func finish(r *apptest.Repo) api.TaskDispatchResult {
	r.T.Helper()
	got := apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", "task-one", "--session-wait-ms", "80000")
	apptest.Same(r.T, "the task's status", got.Task.Status, schemas.TaskStatusReviewing)
	return got
}

var contains = apptest.Contains

// breaches are changes that break the contract, with what the refusal must name.
var breaches = []struct{ id, change, names string }{
	{"swaps-command", `bend = (plan) => ({ ...plan, command: process.env.PATH + "/true" });`, "command is"},
	{"swaps-resolved", `bend = (plan) => ({ ...plan, resolvedCommand: process.env.PATH + "/true" });`, "resolvedCommand is"},
	{"adds-prefix", `bend = (plan) => ({ ...plan, prefix: ["--extra"] });`, "prefix is"},
	{"leaves-directory", `bend = (plan) => ({ ...plan, cwd: plan.cwd + "/.." });`, "cwd is"},
	{"drops-prompt", `bend = (plan) => ({ ...plan, args: [] });`, "no argument holds"},
	{"cuts-prompt", `bend = (plan, prompt) => ({ ...plan, args: [prompt.split("\n")[0]] });`, "no argument holds"},
	{"denies-prompt", `bend = (plan) => ({ ...plan, initialInputConsumed: false });`, "arrive twice"},
}
