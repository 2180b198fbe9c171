package checks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

// The errors of shells, Node, TypeScript, bundlers and Python for something that is not installed.
const (
	programErrors = `(?m)([\w.@+/-]+): (?:command )?not found\r?$|spawn ([\w.-]+) ENOENT|env: ['‘]?([\w.-]+)['’]?: No such file|make.*: ([\w./-]+): No such file|` +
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
		_, err := adapters.Locate(schemas.Agent{AgentRef: schemas.AgentRef{Command: name}}, env, s.Dir)
		if err != nil && !s.installed(s.Worktree, name) {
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
		if !s.installed(s.Worktree, name) && (s.installed(checkout, name) || s.declares(name)) {
			return name
		}
	}
	return ""
}

// folders lists Dir and the folders above it, as they are in the working tree at top.
func (s Site) folders(top string) (folders []string) {
	place, _ := filepath.Rel(s.Worktree, s.Dir)
	for ; filepath.IsLocal(place) && place != "."; place = filepath.Dir(place) {
		folders = append(folders, filepath.Join(top, place))
	}
	return append(folders, top)
}

// installed reports whether the working tree at top has a package or program of that name among its dependencies.
func (s Site) installed(top, name string) bool {
	module, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(s.folders(top), func(dir string) bool {
		return globAll(os.DirFS(dir), "node_modules/"+name, "node_modules/.bin/"+name, "node_modules/@types/"+name, "*venv/bin/"+name,
			"*venv/lib/*/site-packages/"+module, "*venv/lib/*/site-packages/"+module+".py") != nil
	})
}

// declares reports whether a manifest or lock file names a package, or it is the project's own below src.
func (s Site) declares(name string) bool {
	python := regexp.MustCompile(`(?im)(^|["'\s])(py|python.)?` + strings.ReplaceAll(regexp.QuoteMeta(name), "_", "[-_.]") + `($|["'\s\[<>=~!;])`)
	return slices.ContainsFunc(s.folders(s.Worktree), func(dir string) bool {
		p := project(dir)
		pkg, _ := readNodePackage(p)
		locked := p.read("package-lock.json")
		return pkg.Dependencies[name] != nil || pkg.Development[name] != nil || name == "tsc" && pkg.Development["typescript"] != nil ||
			strings.Contains(locked, `"node_modules/`+name+`"`) || pkg.hasMember(p, name) ||
			p.has(filepath.Join("src", name, "__init__.py")) || name == "pytest" && pytestSign(p) != "" ||
			slices.ContainsFunc(append([]string{"pyproject.toml", "setup.py", "setup.cfg"}, requirementFiles...), func(file string) bool { return python.MatchString(p.read(file)) })
	})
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
