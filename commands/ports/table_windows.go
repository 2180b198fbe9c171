package ports

import (
	"net/netip"

	"github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"
)

// table keeps each socket's process as its id.
func table() (sockets []socket) {
	rows, _ := net.Connections("tcp")
	for _, row := range rows {
		sockets = append(sockets, socket{address(row.Laddr), address(row.Raddr), row.Status == "LISTEN", uint64(row.Pid)})
	}
	return sockets
}

func address(a net.Addr) netip.AddrPort {
	addr, _ := netip.ParseAddr(a.IP)
	return netip.AddrPortFrom(addr, uint16(a.Port))
}

func owners(sockets []socket) map[socket]int {
	found := map[socket]int{}
	for _, s := range sockets {
		if s.id != 0 {
			found[s] = int(s.id)
		}
	}
	return found
}

func describe(pid int) (dir string, words []string) {
	p := process.Process{Pid: int32(pid)}
	dir, _ = p.Cwd()
	program, _ := p.Exe()
	args, _ := p.CmdlineSlice()
	return dir, append([]string{program}, args...)
}
