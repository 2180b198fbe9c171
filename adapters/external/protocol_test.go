//go:build unix

package external

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	sdkName = `"@hogancv/coordinate-agents/adapter-sdk.mjs"`
	// definition is a correct adapter with no detection, in which "methods" can replace some.
	definition = `{ contractVersion: 1, id: "mine",
		capabilities: { detection: false, configuration: false, oneShotLaunch: true, persistentSession: false },
		create: ({ command }) => ({
			resolveLaunch: ({ root, prompt }) => ({ command, prefix: [], args: [prompt], cwd: root, resolvedCommand: command }),
			launchPolicy: () => ({ mode: "bus-supervised", pollIntervalMs: 250 }),
			...globalThis.methods,
		}) }`
	exported = "\nexport default " + definition
)

// write makes an adapter in a folder of its own, whose name a shell or a URL would spoil.
func write(t *testing.T, name, source string) string {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "a #%20 $x?", name)
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(source), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// use registers an adapter, and asks it for a one-shot plan and its policy.
func use(ctx context.Context, path string) error {
	registration, err := Load(ctx, path, os.Environ())
	if err != nil {
		return err
	}
	agent := Bind(registration, api.Agent{AgentRef: schemas.AgentRef{ID: "agent", Command: "sh"}}, os.Environ(), "/")
	if _, err := agent.Check(ctx, Checks{Trial: Trial("/", true)}); err != nil {
		return err
	}
	policy, err := agent.Policy(ctx)
	if err == nil && (policy.Mode != api.LaunchBusSupervised || *policy.PollIntervalMs != 250) {
		return fmt.Errorf("the policy is %+v", policy)
	}
	return err
}

func TestModulesThatWork(t *testing.T) {
	t.Parallel()
	const checked = `if (sdk.ADAPTER_CONTRACT_VERSION !== 1) throw new Error("no SDK"); `
	for name, source := range map[string]string{
		"imports.mjs":  `import * as sdk from ` + sdkName + "; " + checked + "export default sdk.defineAdapter(" + definition + ")",
		"requires.cjs": `const sdk = require(` + sdkName + "); " + checked + "module.exports = sdk.defineAdapter(" + definition + ")",
		"compiled.js":  `exports.__esModule = true; exports.default = ` + definition,
		"prints.mjs": `import fs from "node:fs"; console.log('{"id":1,"result":{}}'); fs.writeSync(1, "half a line");
			globalThis.methods = { launchPolicy() { process.stdout.write("more"); fs.writeSync(1, "{"); return { mode: "bus-supervised", pollIntervalMs: 250 }; } };` + exported,
		"async.mjs": `await new Promise(setImmediate); setInterval(() => {}, 1000);
			globalThis.methods = { launchPolicy: async () => ({ mode: await "bus-supervised", pollIntervalMs: 250, note: "😀"[0] }) };` + exported,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := use(t.Context(), write(t, name, source)); err != nil {
				t.Errorf("%+v", *schemas.AsError(err))
			}
		})
	}
}

func TestFaultsAreNamed(t *testing.T) {
	t.Parallel()
	method := func(body string) string { return "globalThis.methods = { " + body + " };" + exported }
	changed := func(old, updated string) string { return strings.Replace(exported, old, updated, 1) }
	for _, c := range []struct{ name, source, says string }{
		{"syntax.mjs", "export default {", "cannot be loaded"},
		{"no-default.mjs", "export const id = 1", "default export"},
		{"lacks-import.mjs", `import "not-installed";` + exported, "not-installed"},
		{"version.mjs", changed("contractVersion: 1", "contractVersion: 2"), "contractVersion 2"},
		{"typo.mjs", changed("oneShotLaunch", "oneshotLaunch"), `did you mean "oneShotLaunch"`},
		{"truthy.mjs", changed("detection: false", `detection: "no"`), "wrong type in capabilities/detection"},
		{"partial.mjs", changed("detection: false,", ""), "capability detection as true or false"},
		{"no-method.mjs", changed("detection: false", "detection: true"), "no method detect"},
		{"no-policy.mjs", method("launchPolicy: null"), "no method launchPolicy"},
		{"throws.mjs", method(`resolveLaunch() { throw "a string"; }`), "failed in resolveLaunch: 'a string'"},
		{"rejects.mjs", method(`async resolveLaunch() { throw new Error("no luck"); }`), "no luck"},
		{"exits.mjs", method(`resolveLaunch() { console.log("bye"); process.exit(3); }`), "(exit status 3) without answering resolveLaunch bye"},
		{"never.mjs", method(`resolveLaunch: () => new Promise(() => {})`), "resolveLaunch"},
		{"nothing.mjs", method(`resolveLaunch() {}`), "with an object, not null"},
		{"circular.mjs", method(`resolveLaunch() { const plan = {}; return plan.self = plan; }`), "circular"},
		{"numbers.mjs", method(`resolveLaunch: () => ({ args: [1] })`), "wrong type in args/0"},
		{"interval.mjs", method(`launchPolicy: () => ({ mode: "one-shot", pollIntervalMs: 0 })`), "pollIntervalMs"},
		{"floods", "#!/bin/sh\nexec yes", "more than 4 MiB"},
		{"silent", "#!/bin/sh\necho oops >&2", "without answering describe oops"},
		{"no-shebang", "just text", "could not be started"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			err := schemas.AsError(use(t.Context(), write(t, c.name, c.source)))
			if err == nil || err.Code != schemas.CodeInvalidAdapterConfig || err.Hint == "" || !strings.Contains(err.Message+" "+err.Details, c.says) {
				t.Errorf("want %q, got %#v", c.says, err)
			}
		})
	}
}

func TestNoProcessOutlivesARun(t *testing.T) {
	t.Parallel()
	const child = `import { spawn } from "node:child_process"; import fs from "node:fs";
		fs.appendFileSync(new URL("pids", import.meta.url), process.pid + " " + spawn("sleep", ["600"], { stdio: "inherit" }).pid + " ");`
	for ending, says := range map[string]string{exported: "", "for (;;);": "did not finish within"} {
		path := write(t, "spawns.mjs", child+ending)
		if _, err := Load(t.Context(), path, os.Environ()); (err == nil) != (says == "") || (err != nil && !strings.Contains(err.Error(), says)) {
			t.Errorf("want %q, got %v", says, err)
		}
		pids, err := os.ReadFile(filepath.Join(filepath.Dir(path), "pids"))
		if err != nil {
			t.Fatal(err)
		}
		for field := range strings.FieldsSeq(string(pids)) {
			awaitEnd(t, field)
		}
	}
}

// awaitEnd polls, since nothing announces the end of another parent's child.
func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	number, _ := strconv.Atoi(pid)
	for deadline := time.Now().Add(time.Minute); syscall.Kill(number, 0) == nil; time.Sleep(5 * time.Millisecond) {
		if stat, _ := os.ReadFile("/proc/" + pid + "/stat"); strings.Contains(string(stat), ") Z ") {
			return
		}
		if time.Now().After(deadline) {
			_ = syscall.Kill(number, syscall.SIGKILL)
			t.Fatalf("process %s was left behind", pid)
		}
	}
}

func TestAPromptThatCannotBeAnArgumentIsTyped(t *testing.T) {
	t.Parallel()
	source := strings.NewReplacer("persistentSession: false", "persistentSession: true", "...globalThis.methods", `resolveSessionLaunch: ({ root, initialPrompt }) =>
		({ command, prefix: [], args: [initialPrompt], cwd: root, resolvedCommand: command, initialInputConsumed: true })`).Replace(exported)
	registration, err := Load(t.Context(), write(t, "mine.mjs", source), os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	agent := Bind(registration, api.Agent{AgentRef: schemas.AgentRef{ID: "agent", Command: "sh"}}, os.Environ(), "/")
	found, err := agent.Check(t.Context(), Checks{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ prompt, pointer, arg, typed string }{
		{"--yolo", "", "", "--yolo"},
		{"a\x00b", "see the brief", "see the brief", ""},
		{"not UTF-8: \xff", "", "", "not UTF-8: \xff"},
	} {
		launch, err := agent.Launch(t.Context(), found, adapters.LaunchRequest{Dir: "/", Prompt: c.prompt, Pointer: c.pointer})
		if err != nil || launch.Args[0] != c.arg || launch.Typed != c.typed {
			t.Errorf("%q: got %+v, %v", c.prompt, launch, err)
		}
	}
}
