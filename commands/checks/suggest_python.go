package checks

import (
	"strings"

	"github.com/pelletier/go-toml/v2"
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

func pythonSetup(p project) string {
	_, install := pythonManager(p)
	return install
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
	for _, file := range []string{"setup.cfg", "tox.ini", "requirements-dev.txt", "requirements-test.txt", "requirements.txt"} {
		if strings.Contains(p.read(file), "pytest") {
			return file + " names pytest"
		}
	}
	return ""
}
