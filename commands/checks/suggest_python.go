package checks

import (
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"coordinate-agents/schemas"
)

// pyproject gives the text of pyproject.toml, unless it is broken.
func pyproject(p project) string {
	text := p.read("pyproject.toml")
	if toml.Unmarshal([]byte(text), &struct{}{}) != nil {
		return ""
	}
	return text
}

// pythonManager gives the words that run a program in the project's environment,
// and the command that makes that environment from a lock file.
func pythonManager(p project) (run, install string) {
	switch text := pyproject(p); {
	case text == "":
	case p.has("uv.lock"):
		return "uv run", "uv sync --locked"
	case p.has("poetry.lock"):
		return "poetry run", "poetry install --no-interaction"
	case p.has("pdm.lock"):
		return "pdm run", "pdm sync"
	case strings.Contains(text, "[tool.poetry"):
		return "poetry run", ""
	}
	return "python3 -m", ""
}

// requirementFiles are where a project without a lock file lists what pip installs.
var requirementFiles = []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt", "test-requirements.txt"}

// pythonSetup uses the project's manager, or else has pip fill a .venv, which checks then find.
func pythonSetup(p project) string {
	if run, install := pythonManager(p); run != "python3 -m" {
		return install
	}
	wanted := pipArguments(p)
	if wanted == nil {
		return ""
	}
	// The line in .gitignore keeps the environment out of commits.
	install := `python3 -m venv .venv && echo "*" > .venv/.gitignore && .venv/bin/pip install `
	if runtime.GOOS == "windows" {
		install = `python -m venv .venv && echo *> .venv\.gitignore && .venv\Scripts\pip install `
	}
	return install + strings.Join(wanted, " ")
}

func pipArguments(p project) (args []string) {
	var manifest struct {
		Project *struct {
			Name   string
			Extras map[string]any `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
	}
	_ = toml.Unmarshal([]byte(pyproject(p)), &manifest) // what does not fit is left out
	var extras, grouped []string
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if manifest.Project != nil && manifest.Project.Extras[name] != nil {
			extras = append(extras, name)
		}
		for _, entry := range manifest.Groups[name] {
			if requirement, isText := entry.(string); isText {
				grouped = append(grouped, schemas.ShellLine(requirement))
			}
		}
	}
	switch {
	case extras != nil:
		args = []string{"-e", `".[` + strings.Join(extras, ",") + `]"`}
	case manifest.Project != nil && manifest.Project.Name != "", p.has("setup.py"):
		args = []string{"-e", "."}
	}
	for _, file := range requirementFiles {
		if p.has(file) {
			args = append(args, "-r", file)
		}
	}
	args = append(args, grouped...)
	if pytestSign(p) != "" {
		args = append(args, "pytest")
	}
	return args
}

func pythonChecks(p project) []Suggestion {
	because := pytestSign(p)
	if because == "" {
		return nil
	}
	run, _ := pythonManager(p)
	return []Suggestion{{"test", strings.Fields(run + " pytest"), because}}
}

// pytestSign says what shows that the project uses pytest, or is empty.
func pytestSign(p project) string {
	if file := p.first("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"); file != "" {
		return "there is a " + file
	}
	if strings.Contains(pyproject(p), "pytest") {
		return "pyproject.toml names pytest"
	}
	for _, file := range append([]string{"setup.cfg", "tox.ini"}, requirementFiles...) {
		if strings.Contains(p.read(file), "pytest") {
			return file + " names pytest"
		}
	}
	if tests, _ := fs.Glob(os.DirFS(string(p)), "test_*.py"); tests != nil {
		return "there is a " + tests[0]
	}
	return ""
}
