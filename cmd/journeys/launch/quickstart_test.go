//go:build unix

package launch_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands/roles"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const awkward = "- $(touch pwned) `id` $& {root} {prompt} {{.Agent}} 'q' \"d\" \\ \x1b[31m 甲\nsecond line"

func TestThePrintedCommandGivesTheAgentItsPromptUnchanged(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"甲 $(app)", "it's\x1b[1m"} {
		r := apptest.Named(t, folder).With("LC_ALL=", "LANG=zh_CN.UTF-8", "CLAUDECODE=1", "MINE=kept")
		addAgent(r, "solo", `printf '%s' "$PROMPT" > "$SCRATCH/prompt"; echo "[$CLAUDECODE] $MINE $PWD"`)
		made := apptest.Get[api.QuickstartResult](r, "quickstart", "--task", awkward, "--planner", "solo", "--implementer", "solo", "--reviewer", "solo")
		if len(made.Agents) != 1 || len(made.Agents[0].Roles) != 3 || made.Lang != "zh-CN" || made.Template != "feature" || runs(r, "solo") != 0 {
			t.Fatalf("%+v", made)
		}
		line := string(made.Agents[0].Launch)
		wantAll(t, r.Run("quickstart", "--task", awkward).Stdout, line+"\n", "规划者")
		shell := r.Command("sh", "-c", line)
		shell.Dir = r.Scratch
		apptest.Same(t, "the launch", r.Launch(shell).Wait(), apptest.Result{Stdout: "[] kept " + r.Root + "\n"})
		apptest.Same(t, "the prompt", r.Read(r.Scratch+"/prompt"), r.Read(".agent-bus/launch/solo.txt"))
		wantAll(t, r.Read(r.Scratch+"/prompt"), awkward, "这是新功能")
		apptest.Same(t, "Git's status", r.Git("status", "--porcelain"), "")
		apptest.Same(t, "the language under LC_ALL", apptest.Get[api.QuickstartResult](r.With("LC_ALL=C"), "quickstart").Lang, "en")
	}
}

func TestPromptsNameOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	r, helps := apptest.Empty(t, "folder"), map[string]string{}
	command := regexp.MustCompile("`coordinate-agents ([^`]+)`")
	named := func(p roles.Prompt, language string) (lines []string) {
		text, err := p.Text(language)
		r.Must(err)
		for _, match := range command.FindAllStringSubmatch(text, -1) {
			lines = append(lines, match[1])
		}
		apptest.Same(t, "the number of commands", len(lines), strings.Count(text, "coordinate-agents"))
		return lines
	}
	holder := []schemas.AgentID{"other", "me"}
	for held := range 8 {
		for _, template := range append(roles.Templates(), "CREATED", "ERROR", "REVIEWING") {
			p := roles.Prompt{Agent: "me", Template: template, Workflow: schemas.Workflow{Planner: holder[held&1], Implementer: holder[held>>1&1], Reviewer: holder[held>>2]}}
			if !slices.Contains(roles.Templates(), template) {
				p.Template, p.Task = "", &roles.Task{ID: "task-one", Status: schemas.TaskStatus(template)}
			}
			lines := named(p, roles.English)
			if chinese := named(p, roles.Chinese); !slices.Equal(lines, chinese) || len(lines) < 3 {
				t.Errorf("the languages differ:\n%q\n%q", lines, chinese)
			}
			for _, line := range lines {
				words := strings.Fields(line)
				name := words[0] + " " + words[1]
				if helps[name] == "" {
					helps[name] = r.Run(words[0], words[1], "--help").Stdout
				}
				wantAll(t, helps[name], "Usage: coordinate-agents "+name)
				for _, word := range words {
					if strings.HasPrefix(word, "--") && !regexp.MustCompile(word+`[\s=,]`).MatchString(helps[name]) {
						t.Errorf("%s has no flag %s", name, word)
					}
				}
			}
		}
	}
}

func TestBadRequestsWriteAndRunNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	addAgent(r, "impl", "")
	r.Do("agent", "add", "desk", "--bus-only")
	before := r.Read(".agent-bus/config.json")
	r.Fails(schemas.CodeInvalidArgument, "quickstart", "--template", "epic")
	r.Fails(schemas.CodeInvalidArgument, "quickstart", "--lang", "fr")
	r.Fails(schemas.CodeInvalidAgentConfig, "quickstart", "--reviewer", "nobody")
	wantAll(t, r.Fails(schemas.CodeInvalidAgentConfig, "launch", "impl").Hint, "quickstart")
	r.Fails(schemas.CodeInvalidAgentConfig, "launch", "../impl")
	r.Fails(schemas.CodeUnsupportedCapability, "launch", "desk")
	r.Fails(schemas.CodeTaskNotFound, "launch", "impl", "--id", "task-none")
	r.Fails(schemas.CodeInvalidArgument, "launch", "impl", "--timeout", "0")
	apptest.Same(t, "the exit code without an agent", r.Run("launch").Code, 2)
	apptest.Same(t, "the exit code of a misused bus wait", r.Run("bus", "wait").Code, 1)

	r.Write(r.Scratch+"/elsewhere/impl.txt", "mine")
	r.Must(os.Symlink(r.Scratch+"/elsewhere", r.Path(".agent-bus/launch")))
	r.Fails(schemas.CodeConfigUntrusted, "quickstart", "--implementer", "impl")
	r.Fails(schemas.CodeConfigUntrusted, "launch", "impl")
	apptest.Same(t, "the file behind the link", r.Read(r.Scratch+"/elsewhere/impl.txt"), "mine")
	apptest.Same(t, "the configuration", r.Read(".agent-bus/config.json"), before)
	r.Must(os.Remove(r.Path(".agent-bus/launch")))

	r.Do("quickstart", "--implementer", "impl")
	made := apptest.Get[api.QuickstartResult](r, "quickstart", "--implementer", "desk")
	apptest.Same(t, "a bus-only agent's command", made.Agents[0].Launch, "")
	apptest.Same(t, "whether a former role's prompt stays", r.Exists(".agent-bus/launch/impl.txt"), false)

	r.Write(".agent-bus/launch/impl.txt", "Run node scripts/agent-bus.mjs wait --agent impl")
	wantAll(t, r.Fails(schemas.CodeInvalidAgentConfig, "launch", "impl").Message, "bus script")
	r.Write(".agent-bus/launch/impl.txt", "somebody else's")
	r.Git("add", "-f", ".agent-bus/launch/impl.txt")
	wantAll(t, r.Fails(schemas.CodeConfigUntrusted, "launch", "impl").Message, "prompts may be")
	r.Write(".agent-bus/config.json", before+"\n")
	r.Git("add", "-f", ".agent-bus/config.json")
	wantAll(t, r.Fails(schemas.CodeConfigUntrusted, "launch", "impl").Hint, "config trust")
	wantAll(t, r.Fails(schemas.CodeConfigUntrusted, "quickstart").Hint, "config trust")
	apptest.Same(t, "the runs", runs(r, "impl"), 0)
	apptest.Same(t, "the state", implState(r).State, "")
}

// follower plays any role with the commands that its prompt, or its assignment, gives it.
const follower = `set -e
say() { eval "$(printf '%s\n' "$PROMPT" | tr '\140' '\n' | grep -e "^coordinate-agents .*$1" | head -n 1 | sed "s/TASK/$TASK/; s/MESSAGE/$ID/")"; }
field() { printf '%s\n' "$MAIL" | sed -n "s/^$1: //p" | head -n 1 | tr -d '"'; }
case $PROMPT in *"task create"*)
	TASK=$(echo "Write the round." | say "task create" | grep -o 'task-[0-9a-f-]*' | head -n 1); say dispatch;;
*) gate "${0##*/}"
esac
while MAIL=$(say "bus wait"); do
	ID=$(field id); say "bus complete"
	case $(field type) in
	IMPLEMENT) field Round > round.txt; eval "$(printf '%s\n' "$MAIL" | sed -n 's/--path FILE/--path round.txt/; /^coordinate-agents bus send/,/^END/p')";;
	IMPLEMENTATION_DONE) say REVIEW_REQUEST;;
	REVIEW_REQUEST)
		TASK=$(field subject)
		if say "task diff" | grep -q '^+2'; then say REVIEW_APPROVED; say REVIEW_RESULT; exit; fi
		echo Again. | say CHANGES_REQUESTED; say REVIEW_RESULT;;
	REVIEW_RESULT) say "task status" | head -n 1 | grep -q APPROVED && exit; say dispatch;;
	REVIEW_APPROVED) exit
	esac
done
exit 1`

func TestThreeLaunchedAgentsFollowTheirPromptsToVerifiedWork(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for _, name := range []string{"plan", "impl", "review"} {
		addAgent(r, name, follower)
	}
	var launches []*apptest.Process
	for _, agent := range apptest.Get[api.QuickstartResult](r, "quickstart", "--template", "bug", "--planner", "plan", "--implementer", "impl", "--reviewer", "review").Agents {
		gate := r.Gate(string(agent.Agent))
		launches = append(launches, r.Launch(r.Command("sh", "-c", "exec "+string(agent.Launch))))
		if agent.Agent != "plan" {
			gate.Open()
		}
	}
	for _, launch := range slices.Backward(launches) {
		if result := launch.Wait(); result.Code != 0 {
			t.Fatalf("%+v", result)
		}
	}
	done := apptest.Get[api.TaskResult](r, "task", "status").Task
	if done.Status != "APPROVED" || done.Round != 2 || string(done.ImplementationCommit) != r.Git("rev-parse", "HEAD") || done.SessionID != "" {
		t.Errorf("%+v", done)
	}
	apptest.Same(t, "the work", r.Git("show", "HEAD:round.txt"), "2")
	wantAll(t, r.Read(".agent-bus/launch/plan.txt"), "a report on any task but yours")
	apptest.Same(t, "the implementer's runs", runs(r, "impl"), 1)
}

func TestQuickstartKeepsEveryEdit(t *testing.T) {
	t.Parallel()
	const prompt = ".agent-bus/launch/impl.txt"
	r := apptest.New(t)
	addAgent(r, "impl", "")
	backups := func(args ...string) (kept []string) {
		for _, path := range apptest.Get[api.QuickstartResult](r, append([]string{"quickstart"}, args...)...).Backups {
			kept = append(kept, r.Read(path))
		}
		return kept
	}
	apptest.Same(t, "backups of nothing", len(backups("--implementer", "impl")), 0)
	apptest.Same(t, "backups of untouched prompts", len(backups("--template", "bug", "--lang", "zh-CN")), 0)
	r.Write(prompt, "first edit")
	wantAll(t, r.Run("quickstart").Stdout, prompt+".bak")
	r.Write(prompt, "second edit")
	apptest.Same(t, "the backup of a former role's prompt", strings.Join(backups("--implementer", "fake"), ""), "second edit")
	apptest.Same(t, "the earlier backup", r.Read(prompt+".bak"), "first edit")

	for _, comment := range []string{"// one\n", "// two\n"} {
		r.Write(".agent-bus/config.json", comment+r.Read(".agent-bus/config.json"))
		r.Do("config", "set", "tasks.timeLimit", map[string]string{"// one\n": "1h", "// two\n": "2h"}[comment])
	}
	wantAll(t, r.Read(".agent-bus/config.json.bak")+r.Read(".agent-bus/config.json.bak.2"), "// one", "// two")
}
