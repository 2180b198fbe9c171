//go:build agents && unix

package agenttest

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var (
	// firstPointer is the line in a session's arguments, and launchPointer that of "launch".
	firstPointer    = regexp.MustCompile(`(?s)^New assignment: .* and follow it\.( A copy is attached: |\s+\(Conversation |$)`)
	launchPointer   = regexp.MustCompile(`^Read your instructions in the file (\S+) and follow them\.(?: Use exactly this shell command: (.*))?`)
	assignmentStart = regexp.MustCompile(`You are the (\w+ of this assignment|agent ")`)
)

// pointed is what a pointer has led to. steps counts those that the model took for it.
type pointed struct {
	text  string
	steps int
}

// follow does as a real model does with a pointer that cues no scene: unless the CLI has attached
// the assignment, it returns the step that fetches it. In asked, the text then takes the pointer's place.
func (m *model) follow(asked *turn) (fetch step) {
	last := asked.prompts[len(asked.prompts)-1]
	file := launchPointer.FindStringSubmatch(last)
	if _, known := m.followed[last]; !known && m.sceneFor(last) < 0 && (file != nil || firstPointer.MatchString(last)) {
		switch text := attachedAssignment(*asked); {
		case text != "":
			m.followed[last] = pointed{text: text}
		case len(asked.results) == 0 && file != nil:
			return step{shell: cmp.Or(file[2], "cat "+file[1]), fetches: true}
		case len(asked.results) == 0:
			return step{tool: "brief", arguments: "{}", fetches: true}
		case file != nil:
			m.followed[last] = pointed{asked.results[0], 1}
		default:
			m.followed[last] = pointed{m.assignmentIn(asked.results[0]), 1}
		}
	}
	// The same pointer again, as after a resume, is followed afresh.
	if steps := m.followed[last].steps; len(asked.results) < steps {
		delete(m.followed, last)
		return m.follow(asked)
	}
	asked.results = asked.results[m.followed[last].steps:]
	for i, prompt := range asked.prompts {
		if led, known := m.followed[prompt]; known {
			asked.prompts[i] = led.text
		}
	}
	return step{}
}

// attachedAssignment joins the last text that starts one to those after it.
func attachedAssignment(asked turn) string {
	for i, text := range slices.Backward(asked.attached) {
		if assignmentStart.MatchString(text) {
			return strings.Join(asked.attached[i:], "")
		}
	}
	return ""
}

// assignmentIn words the answer of the brief tool, which has to say how to report too.
func (m *model) assignmentIn(answer string) string {
	var result api.BriefResult
	err := schemas.Unmarshal([]byte(answer[max(0, strings.IndexByte(answer, '{')):]), &result)
	if err != nil || !strings.Contains(result.Instructions, "## How to report") {
		m.t.Errorf("the brief tool gave %.400q: %v", answer, err)
	}
	return prompt.Text(result.Brief)
}

// TestALongAssignment is longer than a CLI attaches of a file, or shows of a tool's answer, by default.
func TestALongAssignment(t *testing.T) {
	for _, c := range []*cli{codex, claude} {
		t.Run(c.name, func(t *testing.T) {
			takeTurn(t)
			a := c.join(t, apptest.New(t), greeting()).trusted()
			spec := strings.Repeat("One more line of a long specification, in plain words.\n", 2000) + "The end of the spec."
			a.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", c.name, "--worktree", "--spec-file", a.Write(a.Scratch+"/spec", spec))
			a.dispatch()
			a.wantText("the prompt", a.prompt(firstRound), spec)
			a.awaitReview()
		})
	}
}

// wantInNoArguments requires that the process list shows text in none of the test's processes.
func (a *agent) wantInNoArguments(text string) {
	a.t.Helper()
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		env, _ := os.ReadFile(path + "/environ")
		if line, _ := os.ReadFile(path + "/cmdline"); strings.Contains(string(env), a.Home) && strings.Contains(string(line), text) {
			a.t.Errorf("the process list shows %q in %.300q", text, line)
		}
	}
}
