package checks

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// nodeManagers are in the order in which their lock files decide. A stray one is most often npm's.
var nodeManagers = []nodeManager{
	{"pnpm", "pnpm install --frozen-lockfile", []string{"pnpm-lock.yaml"}},
	{"yarn", "yarn install --frozen-lockfile", []string{"yarn.lock"}},
	{"bun", "bun install --frozen-lockfile", []string{"bun.lock", "bun.lockb"}},
	{"npm", "npm ci", []string{"package-lock.json", "npm-shrinkwrap.json"}},
}

type nodeManager struct {
	name, install string
	locks         []string
}

type nodePackage struct {
	Name string `json:"name"`
	// Scripts holds comments too, which need not be strings.
	Scripts        map[string]any `json:"scripts"`
	PackageManager string         `json:"packageManager"`
	Dependencies   map[string]any `json:"dependencies"`
	Development    map[string]any `json:"devDependencies"`
	Workspaces     any            `json:"workspaces"`
}

func readNodePackage(p project) (pkg nodePackage, ok bool) {
	err := schemas.Unmarshal([]byte(p.read("package.json")), &pkg)
	return pkg, err == nil
}

// manager gives the one that the package names, or else the one whose lock file is there, or else npm.
func (pkg nodePackage) manager(p project) nodeManager {
	named, _, _ := strings.Cut(pkg.PackageManager, "@")
	at := slices.IndexFunc(nodeManagers, func(m nodeManager) bool { return m.name == named })
	if at < 0 {
		at = slices.IndexFunc(nodeManagers, func(m nodeManager) bool { return p.has(m.locks...) })
	}
	if at < 0 {
		at = len(nodeManagers) - 1
	}
	return nodeManagers[at]
}

func nodeChecks(p project) (found []Suggestion) {
	pkg, ok := readNodePackage(p)
	if !ok {
		return nil
	}
	for _, spellings := range [][]string{{"test"}, {"lint"}, {"typecheck", "type-check", "check-types"}} {
		for _, name := range spellings {
			if script, _ := pkg.Scripts[name].(string); strings.TrimSpace(script) != "" && !strings.Contains(script, "no test specified") {
				found = append(found, Suggestion{spellings[0], []string{pkg.manager(p).name, "run", name}, "package.json has the script " + name})
				break
			}
		}
	}
	return found
}

func nodeSetup(p project) string {
	pkg, ok := readNodePackage(p)
	manager := pkg.manager(p)
	locked := p.has(manager.locks...)
	laterYarn := p.has(".yarnrc.yml") || strings.HasPrefix(pkg.PackageManager, "yarn@")
	switch {
	case !ok:
		return ""
	case locked && manager.name == "yarn" && laterYarn && !strings.HasPrefix(pkg.PackageManager, "yarn@1."):
		return "yarn install --immutable"
	case locked:
		return manager.install
	case manager.name == "npm" && (len(pkg.Dependencies)+len(pkg.Development) > 0 || pkg.Workspaces != nil):
		return "npm install --no-package-lock"
	default:
		return ""
	}
}
