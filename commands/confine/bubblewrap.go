package confine

import (
	"os"

	"coordinate-agents/adapters/platform"
)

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
