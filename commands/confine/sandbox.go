package confine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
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
func (s Sandbox) Level() schemas.Confinement { return cmp.Or(s.level, schemas.Unconfined) }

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

// bubblewrapArgs mounts the machine read-only, and an empty folder or file over what
// is hidden. The command sees only its own processes and terminals.
func bubblewrapArgs(p Policy) []string {
	args := []string{"--unshare-pid", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"}
	var sealed []string
	for _, rule := range p.effective() {
		info, err := os.Lstat(rule.Path)
		switch {
		case err != nil, platform.Inside("/dev", rule.Path) && (rule.Access == Hidden || isCommonDevice(rule.Path)):
		case rule.Access == Write:
			args = append(args, "--dev-bind-try", rule.Path, rule.Path)
		case rule.Access != Hidden:
			args = append(args, "--ro-bind-try", rule.Path, rule.Path)
		case info.IsDir():
			args = append(args, "--tmpfs", rule.Path)
			sealed = append(sealed, "--remount-ro", rule.Path)
		default:
			args = append(args, "--ro-bind", os.DevNull, rule.Path)
		}
	}
	return append(args, sealed...)
}

// seatbeltBase forbids writing, Unix sockets, and the ways to have another program act.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write* signal appleevent-send lsopen job-creation)
(deny network-outbound (remote unix-socket))
(allow signal (target same-sandbox))
(allow file-write* (regex #"^/dev/(ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))
`

// seatbeltArgs writes a profile for macOS, in which a later line overrides an earlier
// one. Paths are passed as parameters, so that they need no quoting.
func seatbeltArgs(p Policy) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	for i, rule := range p.effective() {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, rule.Path))
		place := fmt.Sprintf(`(subpath (param "P%d"))`, i)
		if rule.Access == Hidden {
			fmt.Fprintf(&profile, "(deny file-read-data %s)\n", place)
		} else {
			fmt.Fprintf(&profile, "(allow file-read-data %s)\n", place)
		}
		if rule.Access >= Connect && !p.hidesBelow(rule.Path) {
			fmt.Fprintf(&profile, "(allow network-outbound (remote unix-socket %s))\n", place)
		}
		if rule.Access == Write {
			fmt.Fprintf(&profile, "(allow file-write* %s)\n", place)
		}
	}
	// Tools list every folder on the way to their own.
	profile.WriteString("(allow file-read-data (vnode-type DIRECTORY))\n")
	return append(args, "-p", profile.String())
}
