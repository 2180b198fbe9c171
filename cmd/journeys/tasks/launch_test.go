//go:build unix

package tasks_test

import (
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// notesArguments is the start of a stand-in that keeps its arguments for arguments to read.
const notesArguments = `printf '%s\0' "$@" > "$SCRATCH/args"; `

const notesTypedLine = `echo ready; read -r line; echo "$line" > "$SCRATCH/line"; `

const reportsNothing = "coordinate-agents done --no-changes"

func arguments(r *apptest.Repo) []string {
	r.T.Helper()
	return strings.Split(strings.TrimSuffix(noted(r, "args"), "\x00"), "\x00")
}

func assign(r *apptest.Repo, agent, spec string) answer {
	r.T.Helper()
	id := ask(r, "task", "create", "T", "--implementer", agent, "--spec-file", r.Write(r.Scratch+"/spec", spec)).text("task.id")
	return finish(r, id)
}

func TestCodexIsPointedAtItsBrief(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	script(r, "codex", notesArguments+reportsNothing)
	r.Do("config", "set", "agent.codex.args", `["--model","large"]`)
	assign(r, "codex", "Add search.").has("agent.adapter=codex-cli", "agent.commandSource=adapter-default")

	args := arguments(r)
	options := strings.Join(args[:len(args)-1], " ")
	contains(t, "the options", "^"+options+"$", "^--model large ", " -C "+r.Root+" ", `["mcp","--agent"]`, " --$")
	contains(t, "the prompt", args[len(args)-1], "New assignment: ", "coordinate-agents brief")
	apptest.Same(t, "the spec is an argument", strings.Contains(strings.Join(args, " "), "Add search."), false)
	for _, widening := range []string{"--sandbox", "dangerously", "--yolo", "--full-auto", "trust_level"} {
		apptest.Same(t, widening, strings.Contains(options, widening), false)
	}
}

func TestAntigravityIsTypedItsFirstInstruction(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	script(r, "agy", notesArguments+notesTypedLine+reportsNothing)
	r.Do("config", "set", "agent.antigravity.args", `["--model","large"]`)
	assign(r, "antigravity", "Add search.").has("agent.adapter=antigravity-cli", "agent.command=agy")
	apptest.Same(t, "the arguments", strings.Join(arguments(r), "|"), "--model|large|--prompt-interactive|")
	contains(t, "the typed line", noted(r, "line"), "COORDINATE_AGENTS_BRIEF")
}

func TestAntigravityIsTypedNothingWhenItsArgumentsPlaceThePrompt(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	script(r, "agy-proxy", notesArguments+reportsNothing)
	r.Do("setup", "configure", "--agent", "agy-proxy", "--command", "agy-proxy", "--args", `["--prompt-interactive","{prompt}"]`)
	assign(r, "antigravity", "Add search.").has("agent.adapter=antigravity-cli", "agent.command=agy-proxy")
	args := arguments(r)
	apptest.Same(t, "the options", strings.Join(args[:len(args)-1], "|"), "--prompt-interactive")
	contains(t, "the prompt", args[len(args)-1], "Add search.")
	apptest.Same(t, "typed inputs", len(r.Events("--type", schemas.TypeOf(schemas.SessionInputQueued{}))), 0)
}

func TestWithoutAPlaceholderOneShortLineIsTyped(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	script(r, "plain", `echo $# > "$SCRATCH/count"; `+notesTypedLine+reportsNothing)
	r.Do("agent", "add", "plain")
	assign(r, "plain", "Unmistakable\nwords.")
	apptest.Same(t, "arguments", noted(r, "count"), "0\n")
	if line := noted(r, "line"); len(line) > 300 || strings.Contains(line, "Unmistakable") || !strings.Contains(line, "COORDINATE_AGENTS_BRIEF") {
		t.Errorf("typed: %q", line)
	}
}

func TestPlaceholdersExpandOnce(t *testing.T) {
	t.Parallel()
	r := apptest.Named(t, "{agent} $& {prompt}")
	script(r, "plain", notesArguments+"echo ready")
	r.Do("agent", "add", "plain", "--args", `["--in={root}","{agent}/{lang}","--say={prompt}","{other}"]`)
	for prompt, said := range map[string]string{"": "", "{root} {lang} $1": "--say={root} {lang} $1|"} {
		awaitEnd(r, ask(r, "session", "open", "plain", "--language", "zh-CN", "--initial-prompt", prompt).text("session.id"))
		apptest.Same(t, "the arguments", strings.Join(arguments(r), "|"), "--in="+r.Root+"|plain/zh-CN|"+said+"{other}")
	}
}

func TestAnAgentHasItsClientsEnvironment(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("daemon", "stop")
	create(r.With("OF_THE_DAEMON=1", "SHARED=daemon"), "task-one", `env > "$SCRATCH/env"; `+works)
	markers := []string{"CLAUDECODE=1", "CLAUDE_CODE_ENTRYPOINT=cli", "CODEX_SANDBOX=seatbelt", "CODEX_THREAD_ID=7", "GEMINI_CLI=1", "GIT_INDEX_FILE=/nowhere/index"}
	kept := []string{"SHARED=client", "CODEX_HOME=/elsewhere", "EMPTY=", "ODD=a=b 甲"}
	finish(r.With(slices.Concat(markers, kept)...), "task-one")

	env := strings.Split(noted(r, "env"), "\n")
	for _, entry := range slices.Concat(kept, markers, []string{"OF_THE_DAEMON=1"}) {
		apptest.Same(t, entry, slices.Contains(env, entry), slices.Contains(kept, entry))
	}
}
