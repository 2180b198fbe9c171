package ports

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/adapters/platform"
)

// stores hold a project's data, and none of its code, wherever they were started.
const stores = "postgres postmaster mysqld mariadbd redis-server valkey-server mongod memcached nats-server etcd minio cockroach clickhouse docker-proxy ssh coordinate-agents"

// socket is a row of the system's table of TCP sockets.
type socket struct {
	local, remote netip.AddrPort
	listening     bool
	// id tells a socket from an earlier one at the same address, where the system has such a number.
	id uint64
}

// link is a connection within this machine, by its ports, the lower first.
type link [2]uint16

func (s socket) link() (link, bool) {
	ports := link{min(s.local.Port(), s.remote.Port()), max(s.local.Port(), s.remote.Port())}
	remote := s.remote.Addr().Unmap()
	return ports, !s.listening && (remote.IsLoopback() || remote == s.local.Addr().Unmap())
}

// Server is a process that listens on a port.
type Server struct {
	Port, PID int
	Program   string
	// Copy is the copy of the project that it runs from, or empty.
	Copy string
}

// serverOf finds the innermost of copies that holds the process's folder, its program or a path among its arguments.
func serverOf(port uint16, pid int, copies []string) Server {
	server := Server{Port: int(port), PID: pid}
	dir, words := describe(pid)
	if len(words) > 0 {
		server.Program = filepath.Base(words[0])
	}
	if pid == os.Getpid() || slices.Contains(strings.Fields(stores), strings.TrimSuffix(server.Program, platform.ProgramSuffix)) {
		return server
	}
	for _, word := range append(words, dir) {
		place := word[strings.IndexByte(word, '=')+1:]
		if !filepath.IsAbs(place) {
			place = filepath.Join(dir, place)
		}
		place = platform.RealPath(place)
		for _, top := range copies {
			if platform.Inside(top, place) && len(top) > len(server.Copy) {
				server.Copy = top
			}
		}
	}
	return server
}

// Servers lists those that listen now, and whose process this user can see.
func Servers(copies []string) (servers []Server) {
	listeners := slices.DeleteFunc(table(), func(s socket) bool { return !s.listening })
	for listener, pid := range owners(listeners) {
		if server := serverOf(listener.local.Port(), pid, copies); !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	slices.SortFunc(servers, func(a, b Server) int { return a.Port - b.Port })
	return servers
}

// InUse reports whether output tells of a port that was taken, and lists the numbers in the lines that do.
func InUse(output string) (numbers []int, found bool) {
	lines := regexp.MustCompile(`(?im)^.*(EADDRINUSE|AddrInUse|address (already )?in use|(\bport\b|://).* (is|was) (already )?(in use|used|allocated)|Only one usage of each socket).*$`).FindAllString(output, -1)
	number := regexp.MustCompile(`\b\d{4,5}\b`)
	for _, line := range lines {
		for _, word := range number.FindAllString(line, -1) {
			port, _ := strconv.Atoi(word)
			numbers = append(numbers, port)
		}
	}
	return numbers, lines != nil
}

// Only Linux has the files with the next two counts. With none, no server is ever suspected.

// accepted is the number of connections that this machine's servers have got, if that is known.
func accepted() (count uint64, known bool) {
	data, _ := os.ReadFile("/proc/net/snmp")
	// One line names the counts, and the next has their values.
	_, rows, _ := strings.Cut(string(data), "Tcp:")
	names, values, _ := strings.Cut(rows, "Tcp:")
	at, counts := slices.Index(strings.Fields(names), "PassiveOpens"), strings.Fields(values)
	if at < 0 || at >= len(counts) {
		return 0, false
	}
	count, err := strconv.ParseUint(counts[at], 10, 64)
	return count, err == nil
}

// timeRun is how many nanoseconds a process's threads have run for, or 0 if that is unknown.
func timeRun(pid int) (total uint64) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		first, _, _ := strings.Cut(string(data), " ")
		nanoseconds, _ := strconv.ParseUint(first, 10, 64)
		total += nanoseconds
	}
	return total
}
