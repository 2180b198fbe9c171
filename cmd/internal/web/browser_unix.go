//go:build unix

package web

import (
	"os/exec"
	"runtime"

	"coordinate-agents/adapters"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// findBrowser returns what opens an address, or nil.
func findBrowser(env []string) func(url string) {
	program := wording.Either(runtime.GOOS == "darwin", "open", "xdg-open")
	path, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: program}}, env, "/")
	if err != nil {
		return nil
	}
	return func(url string) {
		opener := exec.Command(path, url)
		opener.Env = env
		if opener.Start() == nil {
			go func() { _ = opener.Wait() }()
		}
	}
}
