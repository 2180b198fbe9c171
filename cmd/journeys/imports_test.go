package journeys_test

import (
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

	"skills": {},
	"cmd":    {"schemas", "adapters", "journal", "projections", "sessions", "commands", "skills"},
}

// Pure packages may use only pureImports of the standard library, so no I/O, clock or chance.
var (
	pure        = []string{"projections", "commands/decide"}
	pureImports = []string{"cmp", "crypto/sha256", "encoding/hex", "fmt", "iter", "maps", "reflect", "slices", "strings"}
)

func TestImportsFollowTheLayout(t *testing.T) {
	t.Parallel()
	module, files := os.DirFS("../.."), 0
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files++
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if !allowed(path.Dir(name), imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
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
	case ours == "projections/view" && within(dir, pure...):
		return false // Rules do not depend on what is shown.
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
