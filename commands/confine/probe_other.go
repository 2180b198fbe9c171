//go:build !linux

package confine

import (
	"runtime"

	"coordinate-agents/schemas"
)

// Probe finds the best sandbox for a caller's environment. self is this program.
func Probe(_ string, _ []string) Sandbox {
	seatbelt := Sandbox{schemas.Seatbelt, "/usr/bin/sandbox-exec"}
	if runtime.GOOS == "darwin" && seatbelt.works() {
		return seatbelt
	}
	return Sandbox{}
}

// Main has a use only with Landlock.
func Main([]string) int { return exitNotStarted }
