package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The versions of Landlock that allow a file to move between folders, as every
// build tool needs, and that guard Unix sockets.
const (
	abiRenames = 2
	abiSockets = 9
)

// Probe finds the best sandbox for a caller's environment. self is this program.
func Probe(self string, env []string) Sandbox {
	abi, _ := ll.LandlockGetABIVersion() // an error means that there is none
	if abi >= abiSockets {
		return Sandbox{schemas.Landlock, self}
	}
	program, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: "bwrap"}}, env, "/")
	if bubblewrap := (Sandbox{schemas.Bubblewrap, program}); err == nil && bubblewrap.works() {
		return bubblewrap
	}
	if abi >= abiRenames {
		return Sandbox{schemas.LandlockFiles, self}
	}
	return Sandbox{}
}

// Main becomes a command under Landlock. Its arguments are those of Sandbox.Prefix, and the command line.
func Main(args []string) int {
	err := errors.New("there is no command")
	if end := slices.Index(args, "--"); end >= 0 && end+1 < len(args) {
		var policy Policy
		for _, word := range args[:end] {
			policy = append(policy, Rule{Access(word[0]), word[1:]})
		}
		err = execUnder(policy, args[end+1:])
	}
	fmt.Fprintln(os.Stderr, notStarted+err.Error())
	return exitNotStarted
}

// execUnder restricts only its own thread, which is all that the new program keeps.
func execUnder(p Policy, argv []string) error {
	ruleset, flags, err := landlockConfig().NewRulesetFD(landlockRules(p)...)
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err := platform.MarkConfined(); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := ll.LandlockRestrictSelf(ruleset, flags); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", argv[0], unix.Exec(argv[0], argv, os.Environ()))
}

// landlockConfig guards files, Unix sockets and signals, and leaves the network open.
func landlockConfig() landlock.Config {
	config := landlock.V9.BestEffort()
	config.HandledAccessNet = 0
	return config
}

// landlockRules turns p into grants, since Landlock cannot deny below what it allows.
func landlockRules(p Policy) []landlock.Rule {
	// Tools list every folder on the way to their own.
	rules := []landlock.Rule{landlock.PathAccess(ll.AccessFSReadDir, "/")}
	for _, rule := range append(Policy{{Read, "/"}}, p.effective()...) {
		info, err := os.Lstat(rule.Path)
		if err != nil || rule.Access == Hidden {
			continue
		}
		grant := landlock.ROFiles(p.visible(rule.Path)...)
		switch {
		case rule.Access == Write && info.IsDir():
			grant = landlock.RWDirs(rule.Path).WithRefer().WithIoctlDev()
		case rule.Access == Write:
			grant = landlock.RWFiles(rule.Path).WithIoctlDev()
		}
		if rule.Access >= Connect && !p.hidesBelow(rule.Path) {
			grant = grant.WithResolveUnix()
		}
		rules = append(rules, grant.IgnoreIfMissing())
	}
	// A browser writes there to enter its own sandbox. Root could set up the kernel there.
	if os.Geteuid() != 0 {
		rules = append(rules, landlock.RWFiles("/proc").IgnoreIfMissing())
	}
	return rules
}

// visible lists the fewest paths that cover all of path but what is hidden below it.
func (p Policy) visible(path string) (paths []string) {
	if !p.hidesBelow(path) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		// A link has the access of its target.
		inner := filepath.Join(path, entry.Name())
		if entry.Type()&os.ModeSymlink == 0 && !slices.Contains(p, Rule{Hidden, inner}) && unix.Access(inner, unix.F_OK) == nil {
			paths = append(paths, p.visible(inner)...)
		}
	}
	return paths
}
