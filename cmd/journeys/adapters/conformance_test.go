//go:build unix

package adapters_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const allCases = "description detection missing-executable configuration launch-policy " +
	"session-launch session-without-prompt session-long-prompt one-shot-launch no-side-effects"

// conforms requires every case to pass, and returns their names.
func conforms(r *apptest.Repo, args ...string) string {
	r.T.Helper()
	result := r.Run(slices.Concat([]string{"adapter", "conformance", "--json"}, args)...)
	envelope, got := apptest.Decode[api.AdapterConformanceResult](r, result)
	if !envelope.OK || slices.ContainsFunc(got.Cases, func(c api.ConformanceCase) bool { return !c.OK }) {
		r.T.Errorf("%v does not conform: %s", args, result.Stdout)
	}
	var names []string
	for _, c := range got.Cases {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

// failures requires the kit to fail, and returns the reason of each failed case.
func failures(r *apptest.Repo, path string) map[string]string {
	r.T.Helper()
	result := r.Run("adapter", "conformance", path, "--json")
	envelope, got := apptest.Decode[api.AdapterConformanceResult](r, result)
	if result.Code != 1 || envelope.Error.Code != schemas.CodeInvalidAdapterConfig {
		r.T.Fatalf("exit %d: %s", result.Code, result.Stdout)
	}
	reasons := map[string]string{}
	for _, c := range got.Cases {
		if !c.OK {
			reasons[c.Name] = c.Reason
			contains(r.T, "the error", envelope.Error.Message, c.Name)
		}
	}
	return reasons
}

func TestEveryBuiltInAdapterConforms(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "here")
	for _, adapter := range adapters.Builtin() {
		apptest.Same(t, adapter.ID+"'s cases", conforms(r, adapter.ID), allCases)
	}
	conforms(r, adapters.GenericID, "--args", `["--in", "{root}", "--task={prompt}", ""]`)
	for _, dir := range []string{r.Root, r.Scratch} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("the kit left %v in %s", left, dir)
		}
	}
}

func TestTheExamplesConform(t *testing.T) {
	t.Parallel()
	r := withPython(withNode(apptest.Empty(t, "here")))
	apptest.Same(t, "the module's cases", conforms(r, example(r, "minimal.mjs")), allCases)
	r.Do("adapter", "register", example(r, "minimal.py"))
	apptest.Same(t, "the executable's cases", conforms(r, "minimal-executable"),
		"description launch-policy session-launch session-without-prompt session-long-prompt no-side-effects")
}

func TestTheManualsModuleConforms(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	page, err := os.ReadFile("../../../docs/adapters.md")
	r.Must(err)
	_, rest, _ := strings.Cut(string(page), "```js\n")
	source, _, _ := strings.Cut(rest, "```")
	r.Write("mine.mjs", source)
	contains(t, "its cases", conforms(r, "mine.mjs"), "session-launch")
}

func TestAnAdapterThatRunsItsAgentUnderNodeConforms(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	conforms(r, module(r, "scripted", `runtime = () => process.execPath; prefix = (path) => [path];`))
}

func TestTheKitFailsBreachesOfTheContract(t *testing.T) {
	t.Parallel()
	for _, breach := range breaches {
		t.Run(breach.id, func(t *testing.T) {
			t.Parallel()
			r := withNode(apptest.Empty(t, "here"))
			reasons := failures(r, module(r, breach.id, breach.change+"capabilities.configuration = capabilities.oneShotLaunch = false;"))
			contains(t, "the reason", reasons["session-launch"], breach.names)
			apptest.Same(t, "detection's fault", reasons["detection"], "")
		})
	}
}

func TestTheKitStartsNothingButItsStandIn(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	r.Write(filepath.Join(r.Bin, "other"), "#!/bin/sh\ntouch '"+r.Path("ran")+"'\n")
	// Its plans agree with its detection, so only the kit can tell.
	reasons := failures(r, module(r, "redirects", `const other = process.env.PATH + "/other";
		methods.detect = () => ({ available: true, command: other, resolvedCommand: other, prefix: [] });
		bend = (plan) => ({ ...plan, command: other, resolvedCommand: other });`))
	contains(t, "detection", reasons["detection"], "not the configured command")
	contains(t, "missing-executable", reasons["missing-executable"], "does not exist")
	contains(t, "session-launch", reasons["session-launch"], "not the configured command")
	apptest.Same(t, "the other program ran", r.Exists("ran"), false)
}

func TestTheKitTellsPeopleWhatFailed(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	result := r.Run("adapter", "conformance", module(r, "untidy", `methods.launchPolicy = () => ({ mode: "forever" });
		methods.resolveLaunch = ({ root }) => { fs.writeFileSync(root + "/notes", ""); console.log("about to fail"); throw new Error("no luck"); };`))
	apptest.Same(t, "the exit code", result.Code, 1)
	contains(t, "the output", result.Stdout, "does not conform", "ok      session-launch", "FAILED  launch-policy", `"forever"`,
		"failed in resolveLaunch: no luck", "about to fail", "untidy.mjs:", `FAILED  no-side-effects: it left "notes"`)
	contains(t, "the reason", failures(r, r.Write("broken.mjs", "export default {"))["description"], "cannot be loaded")
	r.Fails(schemas.CodeInvalidAdapterConfig, "adapter", "conformance", "no-such-adapter")
}

// withFixture is a module that runs a script under Node, and takes both from the kit's
// fixture if it has one. The two verbs are its detection capability and its own launcher.
const withFixture = `import fs from "node:fs";
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export default {
	contractVersion: 1, id: "fixed",
	capabilities: { detection: %t, configuration: true, oneShotLaunch: true, persistentSession: true },
	create(config) {
		const fixture = config.conformanceFixture;
		const { command, prefix } = fixture ?? %s;
		const plan = (root, args) => ({ command, prefix, args, cwd: fixture?.root ?? root, resolvedCommand: command });
		return {
			detect: () => spawnSync(command, [...prefix, "--version"]).status === 0
				? { available: true, command, runtimeCommand: command, resolvedCommand: command, prefix, version: "1" }
				: { available: false, code: "EXECUTABLE_NOT_FOUND" },
			validateConfiguration: () => ({
				compatible: prefix.length === 1 && prefix[0] === fixture.script && fs.statSync(fixture.repository).isDirectory() &&
					fixture.prompt.length > 0 && spawnSync(command, prefix, { encoding: "utf8" }).stdout.includes(fixture.marker),
				details: JSON.stringify(fixture),
			}),
			resolveLaunch: ({ root, prompt }) => plan(root, ["--once", prompt]),
			resolveSessionLaunch: ({ root }) => ({ ...plan(root, ["--stay"]), initialInputConsumed: false }),
			launchPolicy: () => ({ mode: "one-shot" }),
		};
	},
};`

func TestAModuleThatPlansWithTheFixtureConforms(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	r.Write("agent.mjs", `console.log("1");`)
	const (
		configured = `{ command: config.command, prefix: [] }`
		own        = `{ command: process.execPath, prefix: [fileURLToPath(new URL("agent.mjs", import.meta.url))] }`
	)
	for _, launcher := range []string{configured, own} {
		apptest.Same(t, "the cases", conforms(r, r.Write("fixed.mjs", fmt.Sprintf(withFixture, true, launcher))), allCases)
	}
	conforms(r, r.Write("undetected.mjs", fmt.Sprintf(withFixture, false, configured)))

	credulous := strings.Replace(fmt.Sprintf(withFixture, true, configured), ".status === 0", "", 1)
	contains(t, "missing-executable", failures(r, r.Write("credulous.mjs", credulous))["missing-executable"], "does not exist")
}
