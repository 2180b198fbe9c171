package sessions

import (
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestTheAgentInheritsNoDescriptorAndNoIgnoredSignal(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	hostile := []string{"/bin/sh", "-c", `trap '' HUP INT QUIT TERM PIPE TSTP TTIN TTOU USR1; exec "$0" host 9</dev/null`, self()}
	status, err := f.Start(f.ctx, hostile, f.complete(Spec{Command: "/bin/cat"}))
	must(t, err)
	f.send("up", "up")
	f.delivered("up")
	if fds, _ := os.ReadDir(procPath(status.PID, "fd")); len(fds) != 3 {
		t.Errorf("descriptors: %v", fds)
	}
	facts, err := os.ReadFile(procPath(status.PID, "status"))
	must(t, err)
	// Signals 32 and 33 are the C library's own. It ignores them in what it spawns,
	// as for make, and takes them back in any program that needs them.
	if !regexp.MustCompile(`SigBlk:\s0+\nSigIgn:\s0{7}[01][08]0{7}\n`).Match(facts) {
		t.Errorf("signals:\n%s", facts)
	}
}

func peakKiB(t *testing.T, pid int) int {
	t.Helper()
	facts, err := os.ReadFile(procPath(pid, "status"))
	must(t, err)
	_, rest, _ := strings.Cut(string(facts), "VmHWM:")
	peak, err := strconv.Atoi(strings.Fields(rest)[0])
	must(t, err)
	return peak
}

func TestAFloodStaysUnderItsCaps(t *testing.T) {
	t.Parallel()
	f := start(t, scripted("flood", strings.Repeat("0123456789 ", 40)+"\n"))
	stalled, err := (&net.Dialer{}).DialContext(f.ctx, "unix", f.Handle.Socket)
	must(t, err)
	defer stalled.Close()
	must(t, writeMessage(stalled, request{Identity: f.identity(), Operation: opWatch}))
	before := peakKiB(t, f.started.HostPID)
	f.wantFile("flooded", "yes")
	if growth := peakKiB(t, f.started.HostPID) - before; growth > 64<<10 {
		t.Errorf("the host grew by %d KiB", growth)
	}
	if final, err := f.Close(f.ctx, true, patience); err != nil || !final.Closed || len(final.LastOutput) > lastOutputBytesMax {
		t.Fatalf("%v, %+v", err, final)
	}
	page, err := f.Read(ReadOptions{Cursor: new(int64(0))})
	must(t, err)
	if page.BufferedBytes > 2*segmentBytesMax || page.Gap+page.BufferedBytes < floodMiB()<<20 || !page.Truncated {
		t.Errorf("buffered %d after a gap of %d", page.BufferedBytes, page.Gap)
	}
}
