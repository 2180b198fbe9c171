//go:build unix

package commands

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestOneShotLaunchesAndPolicies(t *testing.T) {
	path, _ := filepath.Abs("../adapters/examples/minimal.mjs")
	registration, err := external.Load(t.Context(), path, os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	c := &Call{ctx: t.Context(), Caller: Caller{env: os.Environ(), root: t.TempDir()}}
	user := schemas.UserConfig{Adapters: []schemas.AdapterRegistration{registration}}
	for _, want := range []struct {
		adapter string
		mode    api.LaunchMode
		args    []string
	}{
		{adapters.GenericID, api.LaunchOneShot, []string{"Read it."}},
		{adapters.AntigravityID, api.LaunchBusSupervised, []string{"--prompt-interactive", "Read it."}},
		{registration.ID, api.LaunchOneShot, []string{"--message", "Do it."}},
	} {
		var p project
		p.Agents = []schemas.AgentConfig{{ID: "mine", Adapter: want.adapter, AgentCommand: schemas.AgentCommand{Command: "sh"}}}
		l, err := c.findLauncherFor(p, user, "mine", true)
		if err != nil {
			t.Fatal(err)
		}
		launch, err := l.launch(t.Context(), adapters.LaunchRequest{Agent: l.agent, Dir: c.root, Prompt: "Do it.", Pointer: "Read it.", OneShot: true})
		if err != nil || !slices.Equal(launch.Args, want.args) || launch.Typed != "" {
			t.Errorf("%s: got %+v, %v", want.adapter, launch, err)
		}
		if policy, err := l.policy(t.Context()); err != nil || policy.Mode != want.mode {
			t.Errorf("%s: got %+v, %v", want.adapter, policy, err)
		}
	}
}
