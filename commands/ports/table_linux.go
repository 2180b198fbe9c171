package ports

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The columns of /proc/net/tcp, and its code for a listener.
const (
	columnLocal, columnRemote, columnState, columnInode = 1, 2, 3, 9
	stateListen                                         = "0A"
)

// table lists the sockets of both versions of IP.
func table() []socket { return append(readTable("/proc/net/tcp"), readTable("/proc/net/tcp6")...) }

func readTable(file string) (sockets []socket) {
	data, _ := os.ReadFile(file) // a machine may have no IPv6
	_, rows, _ := strings.Cut(string(data), "\n")
	for row := range strings.Lines(rows) {
		if words := strings.Fields(row); len(words) > columnInode {
			inode, _ := strconv.ParseUint(words[columnInode], 10, 64)
			sockets = append(sockets, socket{address(words[columnLocal]), address(words[columnRemote]), words[columnState] == stateListen, inode})
		}
	}
	return sockets
}

// address reads HOST:PORT in hexadecimal, where the host is in words of the machine's byte order.
func address(text string) netip.AddrPort {
	host, port, _ := strings.Cut(text, ":")
	var octets []byte
	for digits := range slices.Chunk([]byte(host), 8) {
		word, _ := strconv.ParseUint(string(digits), 16, 32)
		octets = binary.NativeEndian.AppendUint32(octets, uint32(word))
	}
	addr, _ := netip.AddrFromSlice(octets)
	number, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(addr, uint16(number))
}

// owners finds, for each of sockets that is open, the lowest process that has it.
func owners(sockets []socket) map[socket]int {
	wanted, found := map[string]socket{}, map[socket]int{}
	for _, s := range sockets {
		if s.id != 0 {
			wanted[fmt.Sprintf("socket:[%d]", s.id)] = s
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, path := range descriptors {
		target, _ := os.Readlink(path)
		if s, isWanted := wanted[target]; isWanted {
			pid, _ := strconv.Atoi(strings.Split(path, "/")[2])
			if found[s] == 0 || pid < found[s] {
				found[s] = pid
			}
		}
	}
	return found
}

// describe gives a process's working folder, and its program followed by its arguments.
func describe(pid int) (dir string, words []string) {
	link := func(name string) string {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
		return strings.TrimSuffix(target, " (deleted)")
	}
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return link("cwd"), append([]string{link("exe")}, strings.Split(string(line), "\x00")[1:]...)
}
