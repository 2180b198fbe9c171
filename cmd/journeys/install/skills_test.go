//go:build unix

package install_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/bmatcuk/doublestar/v4"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/cli"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/skills"
)

// A page writes a tool as NAME(ARGUMENT, OPTIONAL?), and a command from the program's name on.
var (
	toolCall   = regexp.MustCompile(`(coordinate_agents_\w+)(?:\(([^)]*)\))?`)
	commandRun = regexp.MustCompile("(?m)(?:`|^)(?:\\S*/)?coordinate-agents ([^`#\n]+)")
	flagName   = regexp.MustCompile(`--[a-z][a-z0-9-]*`)
	quotedName = regexp.MustCompile("`([a-z]+[A-Z]\\w*|[A-Z]+_[A-Z_]+)`")
	example    = regexp.MustCompile("(?s)```json\n(.*?)```")
)

// inventions lists what text names that does not exist. known holds every field and code.
func inventions(text, known string) (found []string) {
	for _, call := range toolCall.FindAllStringSubmatch(text, -1) {
		found = append(found, toolFaults(call[1], call[2])...)
	}
	for _, run := range commandRun.FindAllStringSubmatch(text, -1) {
		found = append(found, commandFaults(run[1])...)
	}
	for _, name := range quotedName.FindAllStringSubmatch(text, -1) {
		if !strings.Contains(known, `"`+name[1]+`"`) && !strings.Contains(known, `"`+name[1]+`,`) {
			found = append(found, "no field or code "+name[1])
		}
	}
	for _, flag := range flagName.FindAllString(commandRun.ReplaceAllString(text, ""), -1) {
		found = append(found, commandFaults("install "+flag)...)
	}
	return found
}

func toolFaults(name, arguments string) (faults []string) {
	at := slices.IndexFunc(mcp.Tools(), func(tool *mcp.Tool) bool { return tool.Name == name })
	if at < 0 {
		return []string{"no tool " + name}
	}
	input, given := mcp.Tools()[at].Input, strings.Fields(strings.ReplaceAll(arguments, ",", " "))
	for _, argument := range given {
		if input.Properties[strings.TrimSuffix(argument, "?")] == nil {
			faults = append(faults, "no argument "+argument)
		}
	}
	for _, needed := range input.Required {
		if len(given) > 0 && !slices.Contains(given, needed) {
			faults = append(faults, name+" needs "+needed)
		}
	}
	return faults
}

// commandFaults asks the program for the command's help, which runs nothing.
func commandFaults(line string) (faults []string) {
	if line == "--version" {
		return nil
	}
	words := strings.Fields(line)
	if end := slices.IndexFunc(words, func(word string) bool { return word[0] < 'a' || word[0] > 'z' }); end >= 0 {
		words = words[:end]
	}
	var help bytes.Buffer
	cli.Main(cli.World{Args: append(slices.Clone(words), "--help"), Stdout: &help, Stderr: &help})
	if !strings.HasPrefix(help.String(), "Usage: coordinate-agents "+strings.Join(words, " ")+" ") {
		return []string{"no command " + strings.Join(words, " ")}
	}
	for _, flag := range flagName.FindAllString(line, -1) {
		if !strings.Contains(help.String(), "  "+flag+" ") {
			faults = append(faults, "no flag "+flag)
		}
	}
	return faults
}

func knownNames(r *apptest.Repo) string {
	known := r.Read(project("skills/serve.sh"))
	known = strings.ReplaceAll(known, " ", `"`)
	for _, tool := range mcp.Tools() {
		known += fmt.Sprintf("%q", tool.Input.PropertyOrder)
	}
	files, err := doublestar.FilepathGlob(project("schemas/{,api/}*.go"))
	r.Must(err)
	for _, file := range files {
		known += r.Read(file)
	}
	return known
}

func TestPagesNameOnlyWhatExists(t *testing.T) {
	r := atHome(t)
	known, pages := knownNames(r), skills.All()
	pages["the assistants' page"] = r.Read(project("docs/install-for-assistants.md"))
	for name, text := range pages {
		same(r, name, inventions(text, known), nil)
		if !toolCall.MatchString(text) && !commandRun.MatchString(text) {
			t.Errorf("nothing was checked in %s", name)
		}
	}
}

func TestAMadeUpNameIsCaught(t *testing.T) {
	r := atHome(t)
	known := knownNames(r)
	for text, want := range map[string]string{
		"`coordinate_agents_task_release(root)`":               "no tool coordinate_agents_task_release",
		"`coordinate_agents_task_diff(root, taskId, colour?)`": "no argument colour?",
		"`coordinate_agents_task_create(root, spec)`":          "coordinate_agents_task_create needs title",
		"`coordinate-agents task publish ID`":                  "no command task publish",
		"`coordinate-agents status all`":                       "no command status all",
		"```sh\ncoordinate-agents doctor --fix\n```":           "no flag --fix",
		"Add `--yes`.":         "no flag --yes",
		"Set `autoRetry`.":     "no field or code autoRetry",
		"On `AGENT_IS_SLEEPY`": "no field or code AGENT_IS_SLEEPY",
	} {
		same(r, text, inventions(text, known), []string{want})
	}
}

func TestSkillsDescribeThemselves(t *testing.T) {
	r := atHome(t)
	same(r, "skills", len(skills.All()), 5)
	for name, text := range skills.All() {
		var head struct{ Name, Description string }
		r.Must(yaml.Unmarshal([]byte(strings.Split(text, "---\n")[1]), &head))
		if head.Name != name || !strings.Contains(head.Description, "Use ") || len(head.Description) > 1024 {
			t.Errorf("%s begins %+v", name, head)
		}
		contains(r, r.Read(project("skills/.codex-plugin/plugin.json")), `"./`+name+`"`)
	}
}

// A skill's examples are a graph, and then its intent map.
func TestExampleGraphsAreValid(t *testing.T) {
	r, checked := atHome(t), 0
	for name, text := range skills.All() {
		for pair := range slices.Chunk(example.FindAllStringSubmatch(text, -1), 2) {
			args := []string{"graph", "validate"}
			for i, block := range pair {
				args = append(args, []string{"--input", "--intent-map"}[i], r.Write(fmt.Sprint(name, i), block[1]))
			}
			r.Do(args...)
			checked++
		}
	}
	if checked == 0 {
		t.Error("no skill has an example")
	}
}
