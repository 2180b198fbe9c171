//go:build unix

package platform

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitedResources may only grow at its end. It leaves out RLIMIT_LOCKS, by which MarkConfined marks a process.
var limitedResources = []int{
	unix.RLIMIT_NOFILE, unix.RLIMIT_FSIZE, unix.RLIMIT_CPU, unix.RLIMIT_DATA, unix.RLIMIT_AS,
	unix.RLIMIT_STACK, unix.RLIMIT_CORE, unix.RLIMIT_NPROC, unix.RLIMIT_MEMLOCK,
}

// ownUmask can be read only by changing it, which is safe before any goroutine makes files.
var ownUmask = func() fs.FileMode {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	return fs.FileMode(umask)
}()

func getLimit(resource int) (limit unix.Rlimit) {
	_ = unix.Getrlimit(resource, &limit) // it fails only for an unknown resource
	return limit
}

// OwnLimits returns the Limits that this process's children inherit.
func OwnLimits() Limits {
	text := fmt.Appendf(nil, "%03o", uint32(ownUmask))
	for _, resource := range limitedResources {
		limit := getLimit(resource)
		if resource == unix.RLIMIT_NOFILE {
			limit.Cur = min(limit.Cur, openFilesAtStart())
		}
		text = fmt.Appendf(text, " %d/%d", limit.Cur, limit.Max)
	}
	return Limits(text)
}

// LiftSoftLimits raises a server's soft limits on size, time and memory, which one client
// may have lowered and which would fail the work of others. It leaves the limits that are
// normally below their hard limit, so that ApplyLimits usually has nothing to do.
func LiftSoftLimits() {
	for _, resource := range []int{unix.RLIMIT_FSIZE, unix.RLIMIT_CPU, unix.RLIMIT_DATA, unix.RLIMIT_AS} {
		if limit := getLimit(resource); limit.Cur < limit.Max {
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: limit.Max, Max: limit.Max}) // the system may cap it lower
		}
	}
}

// ApplyLimits has cmd start under the Limits in its environment. Go cannot set them for one
// child, so where they are not this process's own, cmd is started through LimitsCommand.
func ApplyLimits(cmd *exec.Cmd) {
	limits := LimitsIn(cmd.Env)
	cmd.Env = slices.DeleteFunc(slices.Clone(cmd.Env), func(entry string) bool { return strings.HasPrefix(entry, LimitsVariable+"=") })
	if limits == "" || limits == OwnLimits() {
		return
	}
	self, err := os.Executable()
	if err != nil {
		cmd.Err = err
	}
	cmd.Path, cmd.Args = self, slices.Concat([]string{self, LimitsCommand, string(limits), cmd.Path}, cmd.Args)
}

// LimitsMain becomes a program. Its arguments are the Limits, the program's path and its command line.
func LimitsMain(args []string) int {
	if len(args) < 3 {
		fmt.Fprintln(os.Stderr, LimitsCommand, "is started by the daemon, not by hand")
		return 2
	}
	umask, resources := Limits(args[0]).parse()
	if resources != nil {
		syscall.Umask(int(umask))
	}
	for i, limit := range resources[:min(len(resources), len(limitedResources))] {
		resource := limitedResources[i]
		if unix.Setrlimit(resource, &unix.Rlimit{Cur: limit.soft, Max: limit.hard}) != nil {
			hard := getLimit(resource).Max
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit.soft, hard), Max: hard}) // as near as this user may come
		}
	}
	fmt.Fprintf(os.Stderr, "%s could not be started: %v\n", args[1], unix.Exec(args[1], args[2:], os.Environ()))
	return 126
}

// openFilesAtStart is the soft limit before Go raised it, which only a child can tell.
var openFilesAtStart = sync.OnceValue(func() uint64 {
	said, _ := exec.Command("/bin/sh", "-c", "ulimit -S -n").Output() // a host may reap the shell first
	if soft, err := strconv.ParseUint(strings.TrimSpace(string(said)), 10, 64); err == nil {
		return soft
	}
	return unix.RLIM_INFINITY
})
