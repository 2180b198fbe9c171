package journeys_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mayImport gives, for a folder, the folders of ours that its packages may use
// besides each other. The longest name that fits a package is its rule.
var mayImport = map[string][]string{
	"schemas": {},

	"adapters":          {"schemas"},
	"adapters/platform": {},

	"journal":     {"schemas", "adapters/platform"},
	"projections": {"schemas"},
	"sessions":    {"schemas", "adapters"},

	"commands":        {"schemas", "adapters", "journal", "projections", "sessions"},
	"commands/decide": {"schemas", "projections"},
	"commands/engine": {"commands/decide"},
	"commands/store":  {"schemas", "journal", "projections", "commands/decide"},

	"commands/account":     {"schemas", "projections"},
	"commands/checks":      {"schemas", "adapters", "sessions", "commands/confine", "commands/running"},
	"commands/confine":     {"schemas", "adapters"},
	"commands/git":         {"schemas", "adapters", "journal", "sessions/redact", "commands/repo", "commands/running", "commands/secrets", "commands/sources"},
	"commands/git/disk":    {"adapters/platform", "commands/repo"},
	"commands/git/pathset": {"schemas/lists"},
	"commands/guard":       {"schemas", "commands/git"},
	"commands/ports":       {"adapters/platform", "sessions"},
	"commands/repo":        {"schemas", "adapters/platform", "journal"},
	"commands/roles":       {"schemas", "adapters"},
	"commands/running":     {"adapters/platform", "sessions"},
	"commands/secrets":     {"schemas", "sessions/redact"},
	"commands/sources":     {},

	"skills": {},
	"cmd":    {"schemas", "adapters", "journal", "projections", "sessions", "commands", "skills"},
}

// layers are the packages of commands that hold or change state. Each may import only those before it, and the tools.
var layers = []string{
	"decide", "engine", "store", "call", "config", "storage",
	"work/judge", "work/workdir", "work/integrate", "work/verify", "work/venue", "work/dispatch",
	"release", "bus", "migrate", "cluster", "terminals", "jobs", "launch", "admin",
}

// layerOf gives -1 for a tool.
func layerOf(dir string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return within(dir, "commands/"+layer) })
}

// Pure packages may use only pureImports of the standard library, so no I/O, clock or chance.
var (
	pure        = []string{"projections", "commands/decide"}
	pureImports = []string{"cmp", "crypto/sha256", "encoding/hex", "fmt", "iter", "maps", "reflect", "slices", "strings"}
)

func TestImportsFollowTheLayout(t *testing.T) {
	t.Parallel()
	for name, file := range goFiles(t, token.NewFileSet()) {
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if !strings.HasSuffix(name, "_test.go") && !allowed(path.Dir(name), imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
	}
}

// goFiles parses every Go file of the module, and gives each by its path from the top.
func goFiles(t *testing.T, positions *token.FileSet) map[string]*ast.File {
	files := map[string]*ast.File{}
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(name, ".go") {
			files[name], err = parser.ParseFile(positions, "../../"+name, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("read %d files: %v", len(files), err)
	}
	return files
}

func allowed(dir, imported string) bool {
	rule := dir
	for mayImport[rule] == nil && rule != "." {
		rule = path.Dir(rule)
	}
	ours, isOurs := strings.CutPrefix(imported, "coordinate-agents/")
	switch {
	case rule == ".":
		return false
	case dir == "schemas" && isOurs:
		return false // What is stored does not depend on schemas/api.
	case ours == "projections/view" && within(dir, pure...):
		return false // Rules do not depend on what is shown.
	case strings.HasPrefix(dir, "commands/") && layerOf(ours) > layerOf(dir):
		return false
	case isOurs:
		return within(ours, rule) || within(ours, mayImport[rule]...)
	default:
		return !within(dir, pure...) || slices.Contains(pureImports, imported)
	}
}

// within reports whether dir is one of folders, or lies below one.
func within(dir string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") })
}
