package checks

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The errors of shells, Node, TypeScript, bundlers and Python for something that is not installed.
const (
	programErrors = `(?m)(?:: (?:line )?\d+|sh): (?:exec: )?([\w.@+/-]+): (?:command )?not found\r?$|spawn ([\w.-]+) ENOENT|([\w.-]+) .*without output \(ENOENT\)|env: ['‘]?([\w.-]+)['’]?: No such file|make.*: ([\w./-]+): No such file|` +
		`[Cc]ommand "([\w./-]+)".* not found|'([\w.-]+)' is not recognized|missing packages.*\["(@?[\w./-]+)`
	moduleErrors = `(?i)(?:cannot find (?:module|package|type definition file for)|failed to resolve (?:import|entry for package)|could not resolve|no module named) ['"]?(@[\w.-]+/[\w.-]+|\w[\w.-]*|/\S*/node_modules/)`
)

// named lists what the groups of pattern match in output.
func named(pattern, output string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}

// MissingProgram returns a program that output says was not found, and that is indeed not there.
func (s Site) MissingProgram(output string, env []string) string {
	for _, name := range named(programErrors, output) {
		_, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: name}}, env, s.Dir)
		if err != nil && !installed(s.Worktree, s.folders(), name) {
			return name
		}
	}
	return ""
}

// MissingDependency returns a package or a program that output says was not found, that the worktree
// lacks, and that the project does depend on: a manifest names it, or the checkout has it installed.
// Anything else that is not found is the work's own mistake.
func (s Site) MissingDependency(output, checkout string) string {
	for _, name := range named(programErrors+"|"+moduleErrors, output) {
		if strings.Contains(name, "node_modules/") || strings.Contains(name, "venv/") {
			if _, err := os.Stat(filepath.Join(s.Dir, strings.TrimPrefix(name, s.Dir))); err != nil {
				return strings.TrimPrefix(name, s.Worktree+"/")
			}
			continue
		}
		folders := append(s.folders(), InstalledFolders(checkout)...)
		declares := func(folder string) bool { return project(filepath.Join(s.Worktree, folder)).declares(name) }
		if !installed(s.Worktree, folders, name) && (installed(checkout, folders, name) || slices.ContainsFunc(folders, declares)) {
			return name
		}
	}
	return ""
}

// folders lists Dir and the folders above it, from the top of the worktree.
func (s Site) folders() (folders []string) {
	place, _ := filepath.Rel(s.Worktree, s.Dir)
	for ; filepath.IsLocal(place) && place != "."; place = filepath.Dir(place) {
		folders = append(folders, place)
	}
	return append(folders, "")
}

// InstalledFolders lists the subfolders of a checkout, two deep at most, in which the user has installed dependencies.
func InstalledFolders(checkout string) (folders []string) {
	for _, found := range globAll(os.DirFS(checkout), "*/node_modules", "*/*/node_modules", "*/.venv", "*/*/.venv") {
		if folder := path.Dir(found); folder[0] != '.' && !strings.Contains(folder, "node_modules") {
			folders = append(folders, folder)
		}
	}
	return folders
}

// installed reports whether one of the folders of a working tree has a package or program of that name among its dependencies.
func installed(top string, folders []string, name string) bool {
	module, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(folders, func(folder string) bool {
		return globAll(os.DirFS(filepath.Join(top, folder)), "node_modules/"+name, "node_modules/.bin/"+name, "node_modules/@types/"+name,
			"*venv/bin/"+name, "*venv/lib/*/site-packages/"+module, "*venv/lib/*/site-packages/"+module+".py") != nil
	})
}

// declares reports whether a manifest or lock file names a package, or it is the project's own below src.
func (p project) declares(name string) bool {
	pkg, _ := readNodePackage(p)
	if pkg.Dependencies[name] != nil || pkg.Development[name] != nil || name == "tsc" && pkg.Development["typescript"] != nil ||
		strings.Contains(p.read("package-lock.json"), `"node_modules/`+name+`"`) || pkg.hasMember(p, name) {
		return true
	}
	requirement := regexp.MustCompile(`(?i)^\s*(py|python.)?` + strings.ReplaceAll(regexp.QuoteMeta(name), "_", "[-_.]") + `($|[\s\[<>=~!;@])`)
	return p.has(filepath.Join("src", name, "__init__.py")) || name == "pytest" && pytestSign(p) != "" ||
		slices.ContainsFunc(pythonRequirements(p), requirement.MatchString)
}

// pythonRequirements lists the lines of the requirement files, and all that pyproject.toml has under a key for dependencies.
func pythonRequirements(p project) (found []string) {
	for _, file := range requirementFiles {
		found = append(found, strings.Split(p.read(file), "\n")...)
	}
	var collect func(value any, wanted bool)
	collect = func(value any, wanted bool) {
		switch value := value.(type) {
		case string:
			if wanted {
				found = append(found, value)
			}
		case []any:
			for _, item := range value {
				collect(item, wanted)
			}
		case map[string]any:
			for key, item := range value {
				// Poetry names a package by its key, with a version as the value.
				if _, isList := item.([]any); !isList {
					collect(key, wanted)
				}
				collect(item, wanted || strings.Contains(key, "dependenc"))
			}
		}
	}
	var manifest map[string]any
	_ = toml.Unmarshal([]byte(p.read("pyproject.toml")), &manifest) // a broken one declares nothing
	collect(manifest, false)
	return found
}

// hasMember reports whether a workspace has a package of that name.
func (pkg nodePackage) hasMember(p project, name string) bool {
	if pkg.Workspaces == nil && !p.has("pnpm-workspace.yaml") {
		return false
	}
	return slices.ContainsFunc(globAll(os.DirFS(string(p)), "*/package.json", "*/*/package.json"), func(manifest string) bool {
		member, _ := readNodePackage(project(filepath.Join(string(p), filepath.Dir(manifest))))
		return member.Name == name
	})
}
