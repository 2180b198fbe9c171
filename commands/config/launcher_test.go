//go:build unix

package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestOneShotLaunchesAndPolicies(t *testing.T) {
	path, _ := filepath.Abs("../../adapters/examples/minimal.mjs")
	registration, err := external.Load(t.Context(), path, os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	c := &call.Call{Ctx: t.Context(), Caller: call.Caller{Env: os.Environ(), Root: t.TempDir()}}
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
		var p Project
		p.Agents = []schemas.AgentConfig{{ID: "mine", Adapter: want.adapter, AgentCommand: schemas.AgentCommand{Command: "sh"}}}
		l, err := FindLauncherFor(c, p, user, "mine", true)
		if err != nil {
			t.Fatal(err)
		}
		launch, err := l.Launch(t.Context(), adapters.LaunchRequest{Agent: l.Agent, Dir: c.Root, Prompt: "Do it.", Pointer: "Read it.", OneShot: true})
		if err != nil || !slices.Equal(launch.Args, want.args) || launch.Typed != "" {
			t.Errorf("%s: got %+v, %v", want.adapter, launch, err)
		}
		if policy, err := l.Policy(t.Context()); err != nil || policy.Mode != want.mode {
			t.Errorf("%s: got %+v, %v", want.adapter, policy, err)
		}
	}
}
