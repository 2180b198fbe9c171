package guard

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// manifests have both a project's dependencies and its settings for tests. Each function gives
// the work's file with the base's settings, or nil if the work has left those alone.
var manifests = map[string]func(base, work string) []byte{
	"package.json": restoring(schemas.UnmarshalLenient, schemas.MarshalIndent,
		"scripts", "config", "jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "xo", "wireit"),
	"pyproject.toml": restoring(toml.Unmarshal, toml.Marshal,
		"tool.pytest", "tool.coverage", "tool.tox", "tool.mypy", "tool.pyright", "tool.ruff", "tool.poe", "tool.pdm.scripts"),
}

type table = map[string]any

// restoring takes from the base the values at keys, whose parts are separated by dots.
func restoring(decode func([]byte, any) error, encode func(any) ([]byte, error), keys ...string) func(base, work string) []byte {
	return func(base, work string) []byte {
		was, now := table{}, table{}
		if decode(withoutMark(base), &was) != nil || decode(withoutMark(work), &now) != nil || now == nil {
			return []byte(base) // What cannot be taken apart goes back whole.
		}
		changed := restoreWorkspaces(was, now)
		for _, key := range keys {
			changed = restoreKey(was, now, key) || changed
		}
		if !changed {
			return nil
		}
		merged, err := encode(now)
		if err != nil {
			return []byte(base)
		}
		return merged
	}
}

func withoutMark(text string) []byte { return []byte(strings.TrimPrefix(text, "\uFEFF")) }

// restoreKey gives now the value that was has at key, and reports whether that differed.
func restoreKey(was, now table, key string) (changed bool) {
	name, rest, nested := strings.Cut(key, ".")
	if nested {
		wasInner, _ := was[name].(table)
		nowInner, isTable := now[name].(table)
		if !isTable {
			nowInner = table{}
		}
		changed = restoreKey(wasInner, nowInner, rest)
		if changed {
			now[name] = nowInner
		}
		return changed
	}
	changed = !reflect.DeepEqual(was[name], now[name])
	now[name] = was[name]
	if was[name] == nil {
		delete(now, name)
	}
	return changed
}

// restoreWorkspaces puts back the packages that now leaves out of a repository's tests, and keeps those that it adds.
func restoreWorkspaces(was, now table) (changed bool) {
	before, _ := was["workspaces"].([]any)
	after, _ := now["workspaces"].([]any)
	lost := lists.Filter(before, func(entry any) bool {
		return !slices.ContainsFunc(after, func(other any) bool { return reflect.DeepEqual(entry, other) })
	})
	if lost != nil {
		now["workspaces"] = append(after, lost...)
	}
	return lost != nil
}

// packageScripts gives the command lines of a package.json.
func packageScripts(text string) string {
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = schemas.UnmarshalLenient(withoutMark(text), &manifest) // A broken one runs nothing.
	return strings.Join(slices.Collect(maps.Values(manifest.Scripts)), "\n")
}
