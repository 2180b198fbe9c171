package platform

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// LimitsVariable carries a caller's Limits in its environment, so that they go
// wherever that goes. ApplyLimits takes it out again.
const LimitsVariable = "COORDINATE_AGENTS_LIMITS"

// LimitsCommand is the hidden command of this program that runs LimitsMain.
const LimitsCommand = "__limits"

// Limits are a process's umask and resource limits: the umask in octal, and then
// SOFT/HARD for each resource. They are empty where they are unknown, as on Windows.
type Limits string

type resourceLimit struct{ soft, hard uint64 }

// LimitsIn returns the Limits that env carries.
func LimitsIn(env []string) Limits { return Limits(Getenv(env, LimitsVariable)) }

// Variable is the entry for an environment.
func (l Limits) Variable() string { return LimitsVariable + "=" + string(l) }

// parse returns no resources for limits that it cannot read.
func (l Limits) parse() (umask fs.FileMode, resources []resourceLimit) {
	first, rest, _ := strings.Cut(string(l), " ")
	if _, err := fmt.Sscanf(first, "%o", &umask); err != nil {
		return 0, nil
	}
	for word := range strings.FieldsSeq(rest) {
		var limit resourceLimit
		if _, err := fmt.Sscanf(word, "%d/%d", &limit.soft, &limit.hard); err != nil {
			return 0, nil
		}
		resources = append(resources, limit)
	}
	return umask, resources
}

// SetMode gives path what the umask leaves of mode, and keeps the group that a folder
// passes on. This process's umask stands in for an unknown one.
func (l Limits) SetMode(path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	umask, resources := l.parse()
	if resources == nil {
		umask = ownUmask
	}
	return os.Chmod(path, mode&^umask|info.Mode()&fs.ModeSetgid)
}

// Exceed reports whether a process under other cannot give l to its children,
// since only root may raise a hard limit.
func (l Limits) Exceed(other Limits) bool {
	_, wanted := l.parse()
	_, bounds := other.parse()
	for i := range min(len(wanted), len(bounds)) {
		if wanted[i].soft > bounds[i].hard {
			return true
		}
	}
	return false
}
