package ports

import (
	"os/exec"
	"strconv"
	"strings"
)

func output(program string, args ...string) string {
	out, _ := exec.Command(program, args...).Output() // lsof fails where it finds nothing
	return string(out)
}

// table asks netstat, since lsof does not list closed connections.
func table() []socket { return parseNetstat(output("/usr/sbin/netstat", "-anl", "-p", "tcp")) }

func owners(sockets []socket) map[socket]int {
	return parseLsof(output("/usr/sbin/lsof", "-nP", "-iTCP", "-Fpn"), sockets)
}

func describe(pid int) (dir string, words []string) {
	id := strconv.Itoa(pid)
	_, dir, _ = strings.Cut(output("/usr/sbin/lsof", "-a", "-p", id, "-d", "cwd", "-Fn"), "\nn")
	program := strings.TrimSpace(output("/bin/ps", "-o", "comm=", "-p", id))
	return strings.TrimSuffix(dir, "\n"), append([]string{program}, strings.Fields(output("/bin/ps", "-ww", "-o", "args=", "-p", id))...)
}
