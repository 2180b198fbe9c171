//go:build unix

package display_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands"
)

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "Tea\x1b[2J\x1b]0;owned\x07\u009b31m\u202e\rtime\ntask-forged  APPROVED"
	r := apptest.New(t).With("NO_COLOR=1")
	r.Do("task", "create", "--title", hostile, "--spec", hostile, "--id", "task-text", "--implementer", "fake")
	r.Do("task", "stop", "task-text", "--reason", hostile)
	graph := apptest.Graph("task-graph", apptest.Sub("only", `printf 'Tea\033[2J\342\200\256\nmore\n'; exit 1`))
	graph.ParentTask.Title, graph.Subtasks[0].Title = hostile, hostile
	shown := map[string]string{}
	run := r.Run("run", "--input", r.File(graph))
	shown["run"] = run.Stdout + run.Stderr
	for _, command := range []string{"status", "task list", "task inspect task-text", "graph list", "graph inspect", "journal tail"} {
		_, raw := onTerminal(r, 120, 24, strings.Fields(command)...).end(0)
		shown[command+" on a terminal"] = strings.ReplaceAll(raw, "\r\n", "\n")
		shown[command] = r.Run(strings.Fields(command)...).Stdout
	}
	for command, text := range shown {
		if strings.ContainsAny(text, "\x1b\x07\r\u009b\u202e") || strings.Contains(text, "\ntask-forged") || !strings.Contains(text, `Tea\x1b[2J`) {
			t.Errorf("%s: %q", command, text)
		}
	}
}

func TestBadUsageExitsWithTwoAndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "folder")
	for command, want := range map[string]string{
		"stauts":                   `did you mean "status"`,
		"graph":                    "graph needs a command",
		"graph plna":               `did you mean "plan"`,
		"list":                     `did you mean "task list" or "graph list"?`,
		"land":                     `did you mean "release land"?`,
		"task list --limti 3":      `did you mean "--limit"?`,
		"run --max-round=2":        `did you mean "--max-rounds"?`,
		"completion zhs":           `did you mean "zsh"?`,
		"task list --nope":         "--nope",
		"task list --limit many":   "whole number",
		"task create":              "TITLE is needed",
		"session read":             "ID is needed",
		"graph validate plan.json": `did you mean --input "plan.json"?`,
		"run --yes --goal":         "--goal needs a value",
		"journal export --output":  "--output needs a value",
		"status --root":            "--root needs a value",
		"task status task-a extra": "unexpected argument",
		"demo --keep=perhaps":      "--keep",
		"--\x1b[2J":                `\x1b[2J`,
	} {
		result := r.Run(strings.Fields(command)...)
		if result.Code != 2 || result.Stdout != "" || strings.Contains(result.Stderr, "\x1b") {
			t.Errorf("%q: %+v", command, result)
		}
		wantAll(t, result.Stderr, want, "Error: ", "INVALID_ARGUMENT", "\nHint: ")
	}
	if result := r.Run("task", "list"); result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, "NOT_A_REPOSITORY") {
		t.Errorf("outside a repository: %+v", result)
	}
}

func TestAMistypedValueGetsAGuess(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("task", "create", "--title", "Tea", "--id", "task-green-tea", "--planner", "fake", "--implementer", "fake", "--reviewer", "fake")
	for command, want := range map[string]string{
		"task list --status reveiwing":                             "REVIEWING",
		"task review --decision approved":                          "REVIEW_APPROVED",
		"task status task-geren-tea":                               "task-green-tea",
		"release approve task-green":                               "task-green-tea",
		"bus state fake IDEL":                                      "IDLE",
		"bus wait faek":                                            "fake",
		"quickstart --template featrue":                            "feature",
		"setup configure fake --command fake-agent --role planer":  "planner",
		"agent add other --command fake-agent --adapter genericcl": "generic-cli",
		"config get git.hoks":                                      "git.hooks",
		"journal tail --type TASK_CRAETED":                         "TASK_CREATED",
	} {
		wantAll(t, r.Run(strings.Fields(command)...).Stderr, `did you mean "`+want+`"?`)
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "folder")
	overview := r.Run("help").Stdout
	for _, op := range commands.Operations() {
		wantAll(t, overview, op.Summary)
	}
	wantTimes(t, overview, "scripted-agent", 0)
	_, listing, _ := strings.Cut(overview, "Usage:")
	helped := 0
	for line := range strings.Lines(listing) {
		words, summary, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if !strings.HasPrefix(line, "  ") {
			continue
		}
		result := r.Run(append(strings.Fields(words), "--help")...)
		helped++
		if result.Code != 0 || result.Stderr != "" {
			t.Errorf("%s: %+v", words, result)
		}
		wantAll(t, result.Stdout, "Usage: coordinate-agents "+words, strings.TrimSpace(summary), "--json")
	}
	if helped <= len(commands.Operations()) {
		t.Errorf("only %d commands are listed", helped)
	}
}

func TestAPatchThatIsNotUTF8StaysExactOnAPipe(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("run", "--input", r.File(apptest.Graph("task-latin", apptest.Sub("only", `printf 'caf\351\n' > menu; report; exit`))))
	wantAll(t, r.Run("graph", "diff").Stdout, "\n+caf\xe9\n")
	screen, _ := onTerminal(r, 80, 24, "graph", "diff").end(0)
	wantAll(t, screen, `+caf\xe9`)
}
