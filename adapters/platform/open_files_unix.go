//go:build unix

package platform

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// openFilesAtStart is the soft limit before Go raised it, which only a child can tell.
var openFilesAtStart = sync.OnceValue(func() uint64 {
	said, _ := exec.Command("/bin/sh", "-c", "ulimit -S -n").Output() // a host may reap the shell first
	if soft, err := strconv.ParseUint(strings.TrimSpace(string(said)), 10, 64); err == nil {
		return soft
	}
	return unix.RLIM_INFINITY
})
