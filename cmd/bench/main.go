// Command bench measures a built coordinate-agents. Each figure stands beside a
// baseline from the same run, so that the ratios mean something on any machine.
// It fails if what it timed failed, but not if an aim is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"

	"coordinate-agents/cmd/internal/browser"
	"coordinate-agents/schemas/lists"
)

// measures lists the rows. A new one is a line here and a file of its own.
var measures = []measure{
	{"append", "raw write+fsync", aim{}, measureAppend},
	{"status", "node -e 0", atMost(0.5), measureStatus},
	{"dispatch", "the agent alone", aim{}, measureDispatch},
	{"confinement", "git reset, true", aim{}, measureConfinement},
	{"graph", "the same Git calls", aim{}, measureGraph},
	{"large-graph", "the same Git calls", atMost(2), measureLargeGraph},
	{"run", "the critical path", aim{}, measureUneven(runPrepared)},
	{"advance", "the critical path", aim{}, measureUneven(advancePrepared)},
	{"workers-1", "the sleep alone", aim{}, measureWorkers(1)},
	{"workers-2", "2 × one worker", aim{}, measureWorkers(2)},
	{"workers-4", "4 × one worker", aim{}, measureWorkers(4)},
	{"cluster-append", "raw write+fsync", aim{}, measureClusterAppend},
	{"cluster-read", "embedded", aim{}, measureClusterRead},
	{"cluster-election", "no server lost", aim{}, measureElection},
	{"scale-status", "at 10 tasks", aim{}, measureScale("status")},
	{"scale-list", "at 10 tasks", aim{}, measureScale("task", "list")},
	{"cold-start", "an empty journal", aim{}, measureColdStart(coldStartEvents, 0)},
	{"cold-million", "at 100,000 events", aim{}, measureColdStart(10*coldStartEvents, coldStartEvents)},
	{"pty-lines", "a bare PTY copy", aim{}, measureOutput(logLine)},
	{"pty-repaint", "a bare PTY copy", aim{}, measureOutput(repaint)},
	{"pty-memory", "an eighth as much", atMost(1.1), measureFloodMemory},
	{"idle-memory", "the daemon", upTo(8, " MB"), measureIdleMemory},
	{"idle-cpu", "the hosts' mean", upTo(0.1, "%"), measureIdleCPU},
	{"web-graph", "its GET alone", aim{}, measureGraphPage},
	{"web-tasks", "its GET alone", aim{}, measureTasksPage},
	{"web-diff", "its GET alone", aim{}, measureDiffPage},
	{"web-event", "the stream alone", aim{}, measureEvent},
	{"web-key", "the socket alone", aim{}, measureKey},
}

func main() {
	binary := flag.String("binary", "bin/coordinate-agents", "the program to measure")
	only := flag.String("only", "", "run one measure, or with web all those of the pages: "+names())
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, *binary, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names() string {
	all := lists.Map(measures, func(m measure) string { return m.name })
	return strings.Join(all, ", ")
}

// chosenBy reports whether -only picks m. A measure that takes many minutes has to be named.
func (m measure) chosenBy(only string) bool {
	if only == "" {
		return !strings.HasPrefix(m.name, "large-")
	}
	return m.name == only || strings.HasPrefix(m.name, only+"-")
}

func run(ctx context.Context, out io.Writer, binary, only string) error {
	chosen := slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return !m.chosenBy(only) })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no measure %q; choose one of %s", only, names())
	}
	binary, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	if _, err := os.Stat(binary); err != nil {
		return fmt.Errorf("%w; run \"make build\", or name the program with -binary", err)
	}
	fmt.Fprintf(out, "%s\n\n", describeMachine(ctx))
	fmt.Fprintf(out, rowFormat, "MEASURE", "OURS", "BASELINE", "", "RATIO", "AIM", "MET")
	for _, m := range chosen {
		var got result
		err := withSandbox(ctx, binary, func(s *sandbox) { got = m.take(s) })
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if errors.Is(err, browser.ErrMissing) || errors.Is(err, errNoProc) || errors.Is(err, errNoNode) {
			fmt.Fprintf(out, "%-18s skipped, as there is %v\n", m.name, err)
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		m.print(out, got)
	}
	return nil
}

// describeMachine names what the figures depend on, as far as the system tells.
func describeMachine(ctx context.Context) string {
	ask := func(program string, args ...string) string {
		out, _ := exec.CommandContext(ctx, program, args...).Output()
		return strings.TrimSpace(string(out))
	}
	processor, lastMinute := "unnamed processor", 0.0
	if cores, _ := cpu.InfoWithContext(ctx); len(cores) > 0 {
		processor = cores[0].ModelName
	}
	if averages, err := load.AvgWithContext(ctx); err == nil {
		lastMinute = averages.Load1
	}
	return fmt.Sprintf("%s, %s, %d cores, %s\n%s, %s, files in %s, load %.2f", ask("uname", "-sr"), runtime.GOARCH, runtime.NumCPU(),
		processor, runtime.Version(), ask("git", "--version"), os.TempDir(), lastMinute)
}
