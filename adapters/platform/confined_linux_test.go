package platform

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAConfinedPeerIsKnown(t *testing.T) {
	const variable = "PEER_SOCKET"
	if socket := os.Getenv(variable); socket != "" {
		actAsPeer(t, socket)
		return
	}
	for name, confined := range map[string]bool{"plain": false, "marked": true} {
		listener, err := net.Listen("unix", filepath.Join(t.TempDir(), name))
		if err != nil {
			t.Fatal(err)
		}
		peer := exec.Command(os.Args[0], "-test.run", t.Name())
		peer.Env = []string{variable + "=" + listener.Addr().String()}
		if err := peer.Start(); err != nil {
			t.Fatal(err)
		}
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		if FromConfined(conn) != confined {
			t.Errorf("the %s peer is taken for the other", name)
		}
		_, _ = conn.Close(), listener.Close()
		if err := peer.Wait(); err != nil {
			t.Error(err)
		}
	}
}

func actAsPeer(t *testing.T, socket string) {
	if strings.HasSuffix(socket, "marked") {
		if err := MarkConfined(); err != nil {
			t.Fatal(err)
		}
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, conn)
}
