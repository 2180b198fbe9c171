//go:build unix

package adapters_test

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func doctor(r *apptest.Repo, id schemas.AgentID) api.CheckedAgent {
	r.T.Helper()
	_, got := apptest.Decode[api.AgentDoctorResult](r, r.Run("agent", "doctor", "--json"))
	i := slices.IndexFunc(got.Agents, func(a api.CheckedAgent) bool { return a.ID == id })
	if i < 0 {
		r.T.Fatalf("the doctor does not know %s", id)
	}
	return got.Agents[i]
}

func TestListingRunsNoAdapterAndDiscoveryOnlyDetects(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	r.Do("adapter", "register", module(r, "unused", ""))
	adopt(r, "mine", "")
	calls(r)
	for _, command := range [][]string{{"status"}, {"agent", "list"}, {"adapter", "list"}, {"task", "create", "A task", "--implementer", "mine"}} {
		listed := apptest.Get[struct {
			Adapters []api.AdapterInfo `json:"adapters"`
		}](r, command...).Adapters
		if last := listed[len(listed)-1]; last.ID != "mine" || last.ContractVersion != 1 || !last.Capabilities.PersistentSession {
			t.Errorf("%v lists %+v", command, listed)
		}
	}
	apptest.Same(t, "calls while listing", strings.Join(calls(r), ","), "")

	found := apptest.Get[api.DiscoverResult](r, "setup", "discover").Agents
	apptest.Same(t, "calls while discovering", strings.Join(calls(r), ","), "load,detect")
	if mine := found[len(found)-1]; mine.Adapter != "mine" || mine.Status != "available" || mine.Version != "9.9" {
		t.Errorf("discovered %+v", mine)
	}
}

func TestTheAdapterJudgesAConfigurationBeforeItIsStored(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	r.Do("adapter", "register", module(r, "mine", ""))
	before, configure := settings(r), []string{"setup", "configure", "claude", "--adapter", "mine", "--command"}
	r.Fails(schemas.CodeExecutableNotFound, append(configure, "absent")...)
	refusal := r.Fails(schemas.CodeInvalidAdapterConfig, append(configure, "fake-agent", "--args", `["--bad"]`)...)
	contains(t, "the refusal", refusal.Message, "no --bad, please")
	r.Fails(schemas.CodeInvalidAdapterConfig, "agent", "add", "other", "--adapter", "mine", "--args", `["--bad"]`)
	r.Fails(schemas.CodeInvalidAdapterConfig, "setup", "configure", "other", "--adapter", "unknown", "--command", "fake-agent")
	apptest.Same(t, "the settings", settings(r), before)
	contains(t, "the calls", strings.Join(calls(r), ","), "validate true")

	r.Do(append(configure, "fake-agent")...)
	again := apptest.Get[api.SetupConfigureResult](r, "setup", "configure", "claude", "--command", "fake-agent")
	if again.Agent.Adapter != "mine" || again.Agent.Version != "9.9" || !again.Doctor.OK {
		t.Errorf("configured again: %+v", again.Agent)
	}
	r.Do("config", "set", "agent.claude.args", `["--bad"]`)
	contains(t, "the doctor's finding", doctor(r, "claude").Details, "no --bad, please")
	r.Fails(schemas.CodeInvalidAdapterConfig, "session", "open", "claude")
}

func TestABrokenAdapterConcernsOnlyItsOwnAgents(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	r.Must(os.Remove(adopt(r, "gone", "")))
	adopt(r, "throws", `methods.detect = () => { throw new Error("no luck"); };`)
	r.Do("status")
	r.Do("setup", "discover")
	contains(t, "the missing one", doctor(r, "gone").Details, "does not exist", "adapter remove gone")
	contains(t, "its hint", doctor(r, "gone").Hint, "adapter remove gone")
	contains(t, "the broken one", doctor(r, "throws").Details, "failed in detect: no luck")
	r.Fails(schemas.CodeInvalidAdapterConfig, "session", "open", "gone")
	create(r, "task-one", "fake", "report --no-changes")
	finish(r)
}

func TestAnUntrustedProjectGetsNoAdapterRun(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	adopt(r, "mine", "")
	graph := apptest.Graph("task-graph", apptest.Writes("a"))
	graph.Subtasks[0].Implementer = "mine"
	r.Do("graph", "create", "--input", r.File(graph))
	r.Write(".agent-bus/config.json", strings.ReplaceAll(r.Read(".agent-bus/config.json"), "fake-agent", "true"))
	r.Git("add", "--force", ".agent-bus/config.json")
	r.Git("commit", "--quiet", "--message=Track the configuration")
	calls(r)
	r.Do("graph", "plan", "task-graph")
	r.Do("recover", "inspect", "task-graph")
	r.Do("setup", "discover")
	apptest.Same(t, "the doctor's code", doctor(r, "mine").Code, schemas.CodeConfigUntrusted)
	apptest.Same(t, "adapter code that ran", strings.Join(calls(r), ","), "")
}

func TestPagesAndThePastRunNoAdapter(t *testing.T) {
	t.Parallel()
	r := withNode(apptest.New(t))
	adopt(r, "mine", "")
	subtask := apptest.Writes("a")
	subtask.Implementer = "mine"
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-graph", subtask)))
	at, site := strconv.Itoa(len(r.Events())), r.Serve("inspector", "--no-open")
	calls(r)
	apptest.Same(t, "the adapter", apptest.Get[api.GraphPlanResult](r, "graph", "plan", "--at", at).Plan.Eligible[0].Agent.Adapter, "mine")
	for _, path := range []string{"/api/graphs/task-graph/plan", "/api/agents", "/api/status"} {
		apptest.Same(t, path, site.Send(http.MethodGet, path, "").Status, http.StatusOK)
	}
	apptest.Same(t, "calls while looking", strings.Join(calls(r), ","), "")
	r.Do("graph", "plan")
	apptest.Contains(t, "calls for a plan of the present", strings.Join(calls(r), ","), "detect")
}
