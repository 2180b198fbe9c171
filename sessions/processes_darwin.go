package sessions

import (
	"encoding/binary"
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

func listProcesses() []process {
	const zombie = 5
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for _, info := range infos {
		if pid := int(info.Proc.P_pid); pid > 0 && info.Proc.P_stat != zombie {
			session, _ := unix.Getsid(pid)
			all = append(all, process{pid: pid, parent: int(info.Eproc.Ppid), session: session})
		}
	}
	return all
}

// BirthOf tells a process from any other that has had its ID. It is empty for one that is gone.
func BirthOf(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano())
}

// environOf gives the environment with which a process was started, if it may be read.
// Before it stand the count of arguments, the program's path, padding, and the arguments.
func environOf(pid int) []string {
	const countBytes = 4
	start, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(start) < countBytes {
		return nil
	}
	_, rest, _ := strings.Cut(string(start[countBytes:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[min(int(binary.NativeEndian.Uint32(start)), len(words)):]
}

// adoptOrphans fails: this system has no subreapers, so the marker finds orphans.
func adoptOrphans(bool) bool { return false }

func startUnmasked(cmd *exec.Cmd) error { return cmd.Start() }
