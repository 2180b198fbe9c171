package sessions

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

func runAgent(name string, args []string) {
	switch name {
	case "lines":
		fmt.Println("listening")
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println("heard:" + lines.Text()) {
			if lines.Text() == "quit" {
				os.Exit(7)
			}
		}
	case "asks":
		fmt.Print("Proceed? [y/n] ")
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		_ = os.WriteFile("answer", []byte(strings.TrimSpace(line)), 0o600)
	case "size":
		for ; ; time.Sleep(20 * time.Millisecond) {
			columns, rows, _ := term.GetSize(int(os.Stdout.Fd()))
			_ = os.WriteFile(fmt.Sprintf("%dx%d", columns, rows), []byte("seen"), 0o600)
		}
	case "args":
		_ = os.WriteFile("args", fmt.Appendf(nil, "%q", args), 0o600)
	case "family":
		// Its child ends at once, and leaves an orphan with no console and no marker.
		_ = exec.Command(self(), "agent", "parent").Run()
		signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
		for _, err := os.Stat("leave"); err != nil; _, err = os.Stat("leave") {
			time.Sleep(20 * time.Millisecond)
		}
	case "parent":
		orphan := sleeper()
		if orphan.Start() == nil {
			_ = os.WriteFile("orphan", fmt.Appendf(nil, "%d\n", orphan.Process.Pid), 0o600)
		}
	case "sleeps":
		time.Sleep(2 * patience)
	}
}

func sleeper() *exec.Cmd {
	cmd := exec.Command(self(), "agent", "sleeps")
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	return cmd
}

func TestAConsoleTakesLinesAndGivesItsOutputAndExitCode(t *testing.T) {
	f := start(t, scripted("lines"))
	f.printed("listening")
	f.send("first", "hello")
	f.delivered("first")
	f.printed("heard:hello")
	f.send("last", "quit")
	if final := f.ended(); final.ExitCode == nil || *final.ExitCode != 7 || final.State != schemas.SessionFailed || !strings.Contains(final.LastOutput, "heard:hello") {
		t.Errorf("%+v", final)
	}
}

func TestAQuestionOnAConsoleIsSeenAndAnswered(t *testing.T) {
	f := start(t, scripted("asks"))
	f.asking("Proceed?")
	f.answer("y\r")
	f.wantFile("answer", "y")
}

func TestAConsoleTakesItsViewersSize(t *testing.T) {
	f := start(t, scripted("size"))
	f.wantFile(fmt.Sprintf("%dx%d", columnsDefault, rowsDefault), "seen")
	viewer, err := f.Attach(f.ctx, Size{Columns: 101, Rows: 33}, false)
	must(t, err)
	defer viewer.Close()
	f.wantFile("101x33", "seen")
	must(t, viewer.Resize(Size{Columns: 90, Rows: 25}))
	f.wantFile("90x25", "seen")
}

func TestEveryEndOfASessionTakesItsDescendantsAndNoOther(t *testing.T) {
	stranger := sleeper()
	must(t, stranger.Start())
	t.Cleanup(func() { _, _ = stranger.Process.Kill(), stranger.Wait() })
	closes := func(f *fixture) bool {
		final, err := f.Close(f.ctx, true, time.Second)
		return err == nil && final.Closed
	}
	for name, ends := range map[string]func(*fixture) bool{
		"closed":          closes,
		"the agent exits": func(f *fixture) bool { f.touch("leave"); return f.ended().State == schemas.SessionExited },
		"the host dies":   func(f *fixture) bool { signalAll([]int{f.started.HostPID}, killSignal); return f.ended().Lost },
		"the host hangs": func(f *fixture) bool {
			signalAll([]int{f.started.HostPID}, stopSignal)
			final, err := f.closeByForce(f.ctx)
			return err == nil && final.Closed
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, scripted("family"))
			f.eventually("the orphan", func() bool { return strings.HasSuffix(f.file("orphan"), "\n") })
			orphan, _ := strconv.Atoi(strings.TrimSpace(f.file("orphan")))
			if !alive(orphan) || f.hostPID() != f.started.HostPID || !isLocked(filepath.Join(f.Dir, lockFile)) {
				t.Fatalf("the orphan %d or the host of %+v is not found", orphan, f.started)
			}
			if !ends(f) {
				t.Errorf("it ended as %+v", f.recorded())
			}
			f.eventually("all gone", func() bool { return !slices.ContainsFunc([]int{orphan, f.started.PID, f.started.HostPID}, alive) })
			if !alive(stranger.Process.Pid) {
				t.Error("a stranger was ended")
			}
		})
	}
}

func TestAPromptStaysTextBehindAShim(t *testing.T) {
	dir := t.TempDir()
	shim := filepath.Join(dir, "agent.cmd")
	must(t, platform.LinkProgram(self(), filepath.Join(dir, "real.exe")))
	must(t, os.WriteFile(shim, []byte(`@"%~dp0\real.exe" agent args %*`+"\r\n"), 0o600))
	args := []string{"a \"b\" & echo c > d\n%PATH% ^ 甲 \\", ""}
	f := start(t, Spec{Command: shim, Args: args})
	f.wantFile("args", fmt.Sprintf("%q", args))
	f.ended()

	must(t, os.WriteFile(shim, []byte("@echo more\r\n"+`@"%~dp0\real.exe" agent args %*`+"\r\n"), 0o600))
	f = prepare(t)
	if _, err := f.Start(f.ctx, []string{self(), "host"}, f.complete(Spec{Command: shim, Args: args})); !schemas.HasCode(err, schemas.CodeSpawnFailed) {
		t.Errorf("a batch file was given a prompt: %v", err)
	}
	f = start(t, Spec{Command: shim, Args: []string{"run", "a b"}})
	f.wantFile("args", `["run" "a b"]`)
	f.ended()
}

func TestAForegroundAgentRunsOnPipes(t *testing.T) {
	var stdout, stderr bytes.Buffer
	agent := Foreground{Argv: []string{self(), "agent", "lines"}, Cwd: t.TempDir(), Timeout: patience}
	ending, err := agent.Run(t.Context(), []string{self(), "keeper"}, strings.NewReader("one\nquit\n"), &stdout, &stderr)
	must(t, err)
	if ending.ExitCode == nil || *ending.ExitCode != 7 || stdout.String() != "listening\nheard:one\n" || !strings.Contains(ending.LastOutput, "heard:one") {
		t.Errorf("%+v, output %q and %q", ending, &stdout, &stderr)
	}
}

func TestACommandKnowsThatItIsInsideASession(t *testing.T) {
	start(t, Spec{Command: self(), Args: []string{"inside"}}).printed("true")
}
