package cli

import (
	"coordinate-agents/adapters"
	"coordinate-agents/adapters/acp"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/sessions"
)

// runInternal runs the commands with which the program starts itself, and the one that a Tab runs.
// They parse no flags, and handle signals in their own way.
func runInternal(world World) (code int, ran bool) {
	if len(world.Args) == 0 {
		return 0, false
	}
	switch world.Args[0] {
	case venue.HostCommand:
		return sessions.HostMain(), true
	case confine.Command:
		return confine.Main(world.Args[1:]), true
	case agentgit.Command:
		return agentgit.Main(world.Args[1:], world.Env), true
	case platform.LimitsCommand:
		return platform.LimitsMain(world.Args[1:]), true
	case adapters.ACPCommand:
		return acp.Main(world.Args[1:], wire.Version), true
	case completeCommand:
		return completeMain(world), true
	default:
		return 0, false
	}
}
