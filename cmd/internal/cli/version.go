package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"golang.org/x/term"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/projections/wording"
)

// origin is what the Go toolchain recorded of this build. One made outside a Git clone has no commit.
type origin struct {
	Version    string `json:"version"`
	Commit     string `json:"commit,omitzero"`
	CommitTime string `json:"commitTime,omitzero"`
	Dirty      bool   `json:"dirty"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
}

func readOrigin() origin {
	vcs := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			vcs[setting.Key] = setting.Value
		}
	}
	return origin{
		Version: wire.Version, Commit: vcs["vcs.revision"], CommitTime: vcs["vcs.time"], Dirty: vcs["vcs.modified"] == "true",
		Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

func (o origin) String() string {
	source := wording.Either(o.Commit == "", "unknown commit", fmt.Sprintf("commit %.12s of %.10s", o.Commit, o.CommitTime))
	return fmt.Sprintf("%s (%s%s; %s %s)", o.Version, source, wording.When(o.Dirty, ", with uncommitted changes"), o.Go, o.Platform)
}

// printVersion gives a pipe the bare number, which scripts compare.
func (in *invocation) printVersion() {
	switch {
	case in.JSON:
		in.print(client.Answered("version", "", readOrigin()), nil)
	case term.IsTerminal(descriptor(in.Stdout)):
		fmt.Fprintln(in.Stdout, readOrigin())
	default:
		fmt.Fprintln(in.Stdout, wire.Version)
	}
}
