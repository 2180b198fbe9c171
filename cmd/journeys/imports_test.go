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

// mayImport gives, for each top-level folder, the others that it may use.
var mayImport = map[string][]string{
	"schemas":     {},
	"journal":     {"platform", "schemas"},
	"projections": {"schemas"},
	"adapters":    {"platform", "schemas"},
	"sessions":    {"platform", "schemas", "adapters"},
	"commands":    {"platform", "schemas", "journal", "projections", "adapters", "sessions"},
	"cmd":         {"platform", "schemas", "journal", "projections", "adapters", "sessions", "commands", "skills"},
	"platform":    {},
	"skills":      {},
}

// pure packages may use only these of the standard library, so no I/O, clock or chance.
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
	top, _, _ := strings.Cut(dir, "/")
	others, known := mayImport[top]
	ours, isOurs := strings.CutPrefix(imported, "coordinate-agents/")
	target, _, _ := strings.Cut(ours, "/")
	switch {
	case !known:
		return false
	case slices.Contains(pure, dir):
		return slices.Contains(pureImports, imported) || (isOurs && (target == "schemas" || target == "projections"))
	default:
		return !isOurs || target == top || slices.Contains(others, target)
	}
}
