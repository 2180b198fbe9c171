package sessions

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The places of fields in /proc/PID/stat, counted from the one after the name.
const (
	statState   = 0
	statParent  = 1
	statSession = 3
	statThreads = 17
	statStarted = 19
)

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// statOf returns nil for a process that is gone.
func statOf(pid int) []string {
	data, _ := os.ReadFile(procPath(pid, "stat"))
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= statStarted {
		return nil
	}
	return fields
}

func listProcesses() []process {
	entries, _ := os.ReadDir("/proc")
	var all []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process whose first thread has ended looks like a zombie while the others run.
		if stat := statOf(pid); stat != nil && (stat[statState] != "Z" || stat[statThreads] != "1") {
			parent, _ := strconv.Atoi(stat[statParent])
			session, _ := strconv.Atoi(stat[statSession])
			all = append(all, process{pid: pid, parent: parent, session: session})
		}
	}
	return all
}

// BirthOf tells a process from any other that has had its ID. It is empty for one that is gone.
func BirthOf(pid int) string {
	stat := statOf(pid)
	if stat == nil {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(boot)) + "/" + stat[statStarted]
}

// environOf gives the environment with which a process was started, if it may be read.
func environOf(pid int) []string {
	env, _ := os.ReadFile(procPath(pid, "environ"))
	return strings.Split(string(env), "\x00")
}

// adoptOrphans sets whether orphaned descendants become this process's children, and reports success.
func adoptOrphans(adopt bool) bool {
	var flag uintptr
	if adopt {
		flag = 1
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, flag, 0, 0, 0) == nil
}

// startUnmasked starts cmd with no signal blocked, whatever the host inherited.
func startUnmasked(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
	return cmd.Start()
}
