package sessions

import (
	"bytes"
	"fmt"
	"os/exec"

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

// birthOf tells a process from any other that has had its ID.
func birthOf(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano())
}

// hasVariable reports whether a process was started with the given KEY=value entry.
func hasVariable(pid int, entry string) bool {
	start, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(start, []byte("\x00"+entry+"\x00"))
}

// adoptOrphans fails: this system has no subreapers, so the marker finds orphans.
func adoptOrphans(bool) bool { return false }

func startUnmasked(cmd *exec.Cmd) error { return cmd.Start() }
