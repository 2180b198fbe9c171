//go:build unix

package ports

import (
	"net/netip"
	"strconv"
	"strings"
)

// parseNetstat reads rows such as "tcp4 0 0 127.0.0.1.3000 127.0.0.1.51234 TIME_WAIT".
func parseNetstat(out string) (sockets []socket) {
	for row := range strings.Lines(out) {
		if words := strings.Fields(row); len(words) >= 6 && strings.HasPrefix(words[0], "tcp") {
			sockets = append(sockets, socket{local: splitAt(words[3], "."), remote: splitAt(words[4], "."), listening: words[5] == "LISTEN"})
		}
	}
	return sockets
}

// splitAt reads an address whose port follows the last separator. A star gives the zero value.
func splitAt(text, separator string) netip.AddrPort {
	at := strings.LastIndex(text, separator)
	addr, _ := netip.ParseAddr(text[:max(at, 0)])
	port, _ := strconv.ParseUint(text[at+1:], 10, 16)
	return netip.AddrPortFrom(addr, uint16(port))
}

// parseLsof finds the owners of sockets in lines such as "p123" and "n127.0.0.1:51234->127.0.0.1:3000".
func parseLsof(out string, sockets []socket) map[socket]int {
	found, pid := map[socket]int{}, 0
	for line := range strings.FieldsSeq(out) {
		if line[0] == 'p' {
			pid, _ = strconv.Atoi(line[1:])
		}
		local, remote, _ := strings.Cut(line[1:], "->")
		for _, s := range sockets {
			if line[0] == 'n' && found[s] == 0 && s.local.Port() == splitAt(local, ":").Port() && s.remote.Port() == splitAt(remote, ":").Port() {
				found[s] = pid
			}
		}
	}
	return found
}
