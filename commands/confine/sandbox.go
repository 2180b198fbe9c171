package confine

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"coordinate-agents/schemas"
)

// Command is the hidden command of this program that runs Main.
const Command = "__confine"

const (
	// exitNotStarted and notStarted are how Main ends when it has run nothing.
	exitNotStarted = 126
	notStarted     = "coordinate-agents could not start the confined command: "
	trialTimeMax   = 10 * time.Second
)

// Sandbox is a mechanism that works on this machine. Its zero value confines nothing.
type Sandbox struct {
	level schemas.Confinement
	// program starts the confined command.
	program string
}

// Level names the mechanism.
func (s Sandbox) Level() schemas.Confinement {
	if s.level == "" {
		return schemas.Unconfined
	}
	return s.level
}

// Prefix gives the words to put before a command line to run it under p.
func (s Sandbox) Prefix(p Policy) []string {
	var args []string
	switch s.level {
	case schemas.Landlock, schemas.LandlockFiles:
		args = []string{Command}
		for _, rule := range p.sorted() {
			args = append(args, string(rule.Access)+rule.Path)
		}
	case schemas.Bubblewrap:
		args = bubblewrapArgs(p)
	case schemas.Seatbelt:
		args = seatbeltArgs(p)
	default:
		return nil
	}
	return slices.Concat([]string{s.program}, args, []string{"--"})
}

// NotStarted returns why Main ran nothing, given how a confined command ended.
func NotStarted(exitCode *int, output string) (reason string, found bool) {
	reason, found = strings.CutPrefix(strings.TrimSpace(output), notStarted)
	return reason, found && exitCode != nil && *exitCode == exitNotStarted
}

// trials holds, for each Sandbox that was tried, whether it works.
var trials sync.Map

// works tries an outside program once, since a machine can have it and still refuse it.
func (s Sandbox) works() bool {
	trial, _ := trials.LoadOrStore(s, sync.OnceValue(func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), trialTimeMax)
		defer cancel()
		argv := append(s.Prefix(BasePolicy(nil)), "/bin/sh", "-c", ":")
		return exec.CommandContext(ctx, argv[0], argv[1:]...).Run() == nil
	}))
	return trial.(func() bool)()
}
