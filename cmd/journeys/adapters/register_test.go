//go:build unix

package adapters_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func registered(r *apptest.Repo) []api.ListedAdapter {
	r.T.Helper()
	all := apptest.Get[api.AdapterListResult](r, "adapter", "list").Adapters
	return slices.DeleteFunc(all, func(a api.ListedAdapter) bool { return a.Kind == api.AdapterBuiltin })
}

func TestRegisterListAndRemoveOutsideARepository(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	path := module(r, "mine", "capabilities.oneShotLaunch = false;")
	r.Must(os.Symlink(path, r.Path("link.mjs")))
	first := apptest.Get[api.AdapterRegisterResult](r, "adapter", "register", "link.mjs")
	can := schemas.Capabilities{Detection: true, Configuration: true, PersistentSession: true}
	want := api.ListedAdapter{AdapterInfo: api.AdapterInfo{ID: "mine", ContractVersion: 1, Capabilities: can}, Kind: api.AdapterModule, Path: path}
	apptest.Same(t, "the adapter", first.Adapter, want)
	apptest.Same(t, "changed", first.Changed, true)
	apptest.Same(t, "changed by a repeat", apptest.Get[api.AdapterRegisterResult](r, "adapter", "register", path).Changed, false)
	if got := registered(r); !slices.Equal(got, []api.ListedAdapter{want}) {
		t.Errorf("listed %+v", got)
	}
	apptest.Same(t, "a project was made", r.Exists(".agent-bus"), false)

	r.Do("adapter", "remove", "mine")
	apptest.Same(t, "adapters left", len(registered(r)), 0)
	apptest.Same(t, "the file stays", r.Exists(path), true)
	r.Fails(schemas.CodeInvalidAdapterConfig, "adapter", "remove", "mine")
	contains(t, "the refusal", r.Fails(schemas.CodeInvalidAdapterConfig, "adapter", "remove", "codex-cli").Message, "built in")
}

func TestRemoveTakesAFileThatIsGone(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	r.Write("tools/mine.mjs", r.Read(module(r, "mine", "")))
	tools := r.In("tools")
	tools.Do("adapter", "register", "mine.mjs")
	r.Do("agent", "add", "helper", "--adapter", "mine")
	r.Must(os.Remove(tools.Path("mine.mjs")))
	contains(t, "the problem", registered(r)[0].Problem, "does not exist")

	removed := apptest.Get[api.AdapterRemoveResult](tools, "adapter", "remove", "mine.mjs")
	if removed.Adapter.ID != "mine" || !slices.Equal(removed.UsedBy, []schemas.AgentID{"helper"}) {
		t.Errorf("got %+v", removed)
	}
	apptest.Same(t, "changes in the journal", len(r.Events("--type", "USER_SETTING_CHANGED")), 2)
}

func TestARefusedRegistrationChangesNothing(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	taken := module(r, "taken", "")
	r.Do("adapter", "register", taken)
	r.Must(syscall.Mkfifo(r.Path("pipe.mjs"), 0o600))
	before := settings(r)
	for path, names := range map[string]string{
		"https://example.invalid/adapter.mjs":  "URL",
		"file://" + taken:                      "URL",
		"npm:some-adapter":                     "package",
		"missing.mjs":                          "does not exist",
		r.Scratch:                              "folder",
		"pipe.mjs":                             "not a regular file",
		r.Write("adapter.ts", "export {}"):     "neither a JavaScript module nor",
		r.Write("twin.mjs", r.Read(taken)):     "taken by " + taken,
		module(r, "codex-cli", ""):             "built-in",
		module(r, "Not_Kebab", ""):             "kebab-case",
		module(r, strings.Repeat("a", 65), ""): "64 characters",
	} {
		contains(t, "the refusal of "+path, r.Fails(schemas.CodeInvalidAdapterConfig, "adapter", "register", path).Message, names)
	}
	r.Fails(schemas.CodeUnsupportedCapability, "adapter", "register", module(r, "idle", "capabilities.oneShotLaunch = capabilities.persistentSession = false;"))
	r.Must(os.Remove(filepath.Join(r.Bin, "node")))
	contains(t, "the hint", r.Fails(schemas.CodeUnsupportedCapability, "adapter", "register", module(r, "fine", "")).Hint, "install Node")
	apptest.Same(t, "the settings", settings(r), before)
}

func TestASessionCannotRegisterOrRemove(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	r.Do("adapter", "register", module(r, "kept", ""))
	path, before := module(r, "mine", ""), settings(r)
	calls(r)
	create(r, "task-one", "fake", `for dir in . "$SCRATCH"; do for command in "register `+path+`" "remove kept"; do `+
		`coordinate-agents adapter $command --root "$dir" --json >> "$SCRATCH/answers"; done; done; report --no-changes`)
	finish(r)
	apptest.Same(t, "refusals", strings.Count(r.Read(filepath.Join(r.Scratch, "answers")), `"ROLE_FORBIDDEN"`), 4)
	apptest.Same(t, "the settings", settings(r), before)
	apptest.Same(t, "adapter code that ran", strings.Join(calls(r), ","), "")
}

func TestAHandWrittenRegistrationIsCheckedAndNotRun(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.Empty(t, "here"))
	file := filepath.Join(r.Home, ".coordinate-agents", "config.json")
	r.Write(file, `{"version": 1, "adapters": [{"id": "mine", "path": "mine.mjs"}, {"id": "mine", "path": "/a.mjs"}]}`)
	contains(t, "the faults", r.Fails(schemas.CodeInvalidAgentConfig, "adapter", "list").Message, "not an absolute path", "duplicate adapter ID")
	r.Write(file, `{"version": 1, "adapters": [{"id": "mine", "path": "`+module(r, "mine", "")+`"}]}`)
	contains(t, "the hint", r.Fails(schemas.CodeInvalidAdapterConfig, "adapter", "conformance", "mine").Hint, "adapter register")
	apptest.Same(t, "adapter code that ran", len(calls(r)), 0)
}
