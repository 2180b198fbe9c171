//go:build unix

package ports

import (
	"fmt"
	"net"
	"os"
	"slices"
	"testing"
)

func TestClashesInRealErrors(t *testing.T) {
	for output, want := range map[string]string{
		"Error: listen EADDRINUSE: address already in use :::3000":            "[3000] true",
		"listen tcp 127.0.0.1:8080: bind: address already in use":             "[8080] true",
		"OSError: [Errno 98] Address already in use":                          "[] true",
		"Port 5173 is in use, trying another one...":                          "[5173] true",
		"Error: http://localhost:3000 is already used, make sure that":        "[3000] true",
		`called unwrap() on Os { code: 98, kind: AddrInUse }`:                 "[] true",
		"FAIL: the name is already in use\nthe import is used in 2000 places": "[] false",
	} {
		if numbers, found := InUse(output); fmt.Sprint(numbers, found) != want {
			t.Errorf("%q gives %v %v", output, numbers, found)
		}
	}
}

func TestServersAreFoundWithTheirProcess(t *testing.T) {
	listener, err := net.Listen("tcp", ":0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	if servers := Servers(nil); !slices.ContainsFunc(servers, func(s Server) bool { return s.Port == port && s.PID == os.Getpid() }) {
		t.Errorf("port %d is not among %v", port, servers)
	}
}

func TestTheTablesOfMacOS(t *testing.T) {
	sockets := parseNetstat(`Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp6       0      0  ::1.51234              ::1.3000               ESTABLISHED
tcp4       0      0  127.0.0.1.3000         127.0.0.1.51200        TIME_WAIT
tcp4       0      0  192.0.2.5.51300        192.0.2.9.443          ESTABLISHED
`)
	owned := parseLsof("p41\nf20\nn*:3000\np42\nf7\nn[::1]:51234->[::1]:3000\n", sockets)
	var got []string
	for _, s := range sockets {
		ports, local := s.link()
		got = append(got, fmt.Sprint(ports, local, owned[s]))
	}
	if want := []string{"[0 3000] false 41", "[3000 51234] true 42", "[3000 51200] true 0", "[443 51300] false 0"}; !slices.Equal(got, want) {
		t.Errorf("the sockets are %q", got)
	}
}
