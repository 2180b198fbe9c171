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
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"coordinate-agents/cmd/internal/browser"
)

// measures lists the rows. A new one is a line here and a file of its own.
func measures() []measure {
	onWorkers := measureWorkers()
	return []measure{
		{"append", "raw write+fsync", atLeast(0.6), measureAppend},
		{"status", "--version", atMost(1.3), measureStatus(versionStart)},
		{"status-node", "node -e 0", atMost(0.5), measureStatus(nodeStart)},
		{"mcp-status", "MCP ping", atMost(3), measureMCP},
		{"dispatch", "the agent alone", atMost(3), measureDispatch},
		{"confinement", "git reset, true", adds(50 * time.Millisecond), measureConfinement},
		{"handoff", "worktree add, start", atMost(1.5), measureHandoff(false)},
		{"handoff-all", "worktree add, start", aim{}, measureHandoff(true)},
		{"graph", "the same Git calls", atMost(1.5), measureGraph},
		{"large-graph", "the same Git calls", atMost(1.5), measureLargeGraph},
		{"run", "the critical path", atMost(1.1), measureUneven(runPrepared)},
		{"advance", "the critical path", aim{}, measureUneven(advancePrepared)},
		{"workers-1", "the sleep alone", aim{}, onWorkers(1)},
		{"workers-2", "2 × one worker", atLeast(0.85), onWorkers(2)},
		{"workers-4", "4 × one worker", atLeast(0.85), onWorkers(4)},
		{"cluster-append", "raw write+fsync", aim{}, onCluster(measureClusterAppend)},
		{"cluster-read", "embedded", aim{}, onCluster(measureClusterRead)},
		{"cluster-election", "no server lost", aim{}, onCluster(measureElection)},
		{"scale-status-10k", "at 10 tasks", atMost(1.2), measureScale(10_000, "status")},
		{"scale-status-100k", "at 10 tasks", atMost(1.2), measureScale(100_000, "status")},
		{"scale-list-10k", "at 10 tasks", atMost(1.2), measureScale(10_000, "task", "list")},
		{"scale-list-100k", "at 10 tasks", atMost(1.2), measureScale(100_000, "task", "list")},
		{"scale-ten-100k", "at 10 tasks", atMost(1.2), measureScale(100_000, "task", "list", "--limit", "10")},
		{"cold-start", "an empty journal", atMost(5), measureColdStart(coldStartEvents, 0)},
		{"cold-million", "at 100,000 events", atMost(10), measureColdStart(10*coldStartEvents, coldStartEvents)},
		{"replay", "read and decode", atLeast(0.7), measureReplay},
		{"pty-lines", "a bare PTY copy", atLeast(0.7), measureOutput(logLine)},
		{"pty-repaint", "a bare PTY copy", atLeast(0.1), measureOutput(repaint)},
		{"pty-memory", "an eighth as much", atMost(1.1), measureFloodMemory},
		{"idle-memory", "the daemon", upTo(8, " MB"), measureIdleMemory},
		{"idle-cpu", "the hosts' mean", upTo(0.1, "%"), measureIdleCPU},
		{"web-graph", "its GET alone", within(time.Second), onWeb(measureGraphPage)},
		{"web-tasks", "its GET alone", within(time.Second), onWeb(measureTasksPage)},
		{"web-diff", "its GET alone", within(time.Second), onWeb(measureDiffPage)},
		{"web-event", "the stream alone", within(100 * time.Millisecond), onWeb(measureEvent)},
		{"web-key", "the socket alone", within(30 * time.Millisecond), onWeb(measureKey)},
	}
}

func main() {
	binary := flag.String("binary", "bin/coordinate-agents", "the program to measure")
	only := flag.String("only", "", "run one measure, or with web all those of the pages: "+names(measures()))
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, *binary, *only)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func names(list []measure) string {
	var all []string
	for _, m := range list {
		all = append(all, m.name)
	}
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
	chosen := slices.DeleteFunc(measures(), func(m measure) bool { return !m.chosenBy(only) })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no measure %q; choose one of %s", only, names(measures()))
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
		err := withSandbox(ctx, binary, func(s *sandbox) (err error) {
			got, err = m.take(ctx, s)
			return err
		})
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
