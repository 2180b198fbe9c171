//go:build unix

package sessions

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"coordinate-agents/adapters/platform"
)

// runAgent plays a scripted agent. Each records what it got in its working directory.
func runAgent(name string, args []string) {
	switch name {
	case "composer":
		runComposer(args)
	case "flood":
		block := []byte(strings.Repeat(args[0], 1<<20/len(args[0])+1))
		for range floodMiB() {
			_, _ = os.Stdout.Write(block)
		}
		record("flooded", "yes")
		for {
			_, _ = os.Stdout.Write(block)
		}
	case "query":
		_, _ = term.MakeRaw(0)
		fmt.Print("\x1b]0;✳ title\a\x1b[5;9H\x1b[6n")
		reply, _ := bufio.NewReader(os.Stdin).ReadString('R')
		record("reply", reply)
	case "menus":
		// A digit answers at once, unless it is echoed, and Enter picks the first option.
		_, _ = term.MakeRaw(0)
		for _, command := range args[1:] {
			fmt.Print("\x1b[H\x1b[2JDo you want to run " + command + "?\r\n❯ 1. Yes\r\n  2. No\r\nYour choice: ")
			key := make([]byte, 1)
			_, _ = os.Stdin.Read(key)
			if args[0] == "echoes" {
				fmt.Print(string(key))
				_, _ = os.Stdin.Read(make([]byte, 1))
			}
			record("answers", fmt.Sprintf("%s %q\n", command, key))
		}
	case "polling":
		for ready := 0; ready <= 0; {
			ready, _ = unix.Poll([]unix.PollFd{{Fd: 0, Events: unix.POLLIN}}, -1)
		}
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		record("got", line)
	case "own-session":
		_, _ = unix.Setsid()
		path, _ := exec.LookPath(args[0])
		_ = unix.Exec(path, args, os.Environ())
	case "daemon-starter":
		daemon := exec.Command("/bin/sleep", "600")
		daemon.SysProcAttr = platform.Detached()
		_ = daemon.Start()
		record(args[0], strconv.Itoa(daemon.Process.Pid)+"\n")
	}
}

// floodMiB is smaller under the race detector, which slows the host twentyfold.
func floodMiB() int64 {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 16
	}
	return 200
}

func record(name, text string) {
	file, _ := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	_, _ = file.WriteString(text)
	_ = file.Close()
}

// composer is a full-screen agent with an input box. It records submitted text in
// "submitted", and every byte that reaches a dialog in "dialog".
type composer struct {
	keys    *bufio.Reader
	draft   string
	deaf    time.Duration
	reports bool
}

const (
	trustDialog = "╭───────╮\r\n│ Do you trust the files in this folder? │\r\n│ ● 1. Trust folder │\r\n│   2. Don't trust │\r\n╰───────╯\r\n~/work  no sandbox"
	runDialog   = "Would you like to run the following command?\r\n\r\n  $ rm -r build\r\n\r\n› 1. Yes, proceed (y)\r\n  2. No (esc)\r\n\r\nPress enter to confirm or esc to cancel"
)

// runComposer takes how long Enter is ignored after a paste, and then any of "trust", "reports" and "edits".
func runComposer(args []string) {
	_, _ = term.MakeRaw(0)
	options := strings.Join(args, " ")
	c := composer{keys: bufio.NewReader(os.Stdin), reports: strings.Contains(options, "reports")}
	c.deaf, _ = time.ParseDuration(args[0])
	fmt.Print("\x1b[?2004h\x1b[?1049h\x1b[?25l")
	c.report("idle")
	c.paint()
	if strings.Contains(options, "trust") {
		time.Sleep(400 * time.Millisecond) // The input box shows first, as in real agents.
		c.ask(trustDialog)
	}
	if strings.Contains(options, "puzzles") {
		c.ask("Shall I\r\n\r\nAye   Nay")
	}
	var pastedAt time.Time
	for {
		switch key, err := c.keys.ReadByte(); {
		case err != nil || key == 0x03:
			return
		case key == escape:
			_, _ = c.keys.Discard(len("[200~"))
			for !strings.HasSuffix(c.draft, "\x1b[201~") {
				key, _ = c.keys.ReadByte()
				c.draft += string([]byte{key})
			}
			c.draft, pastedAt = strings.TrimSuffix(c.draft, "\x1b[201~"), time.Now()
			c.paint()
			if strings.Contains(c.draft, "interrupt me") {
				c.ask(runDialog)
			}
		case key == 0x7f:
			c.draft = c.draft[:max(0, len(c.draft)-1)]
			c.paint()
		case key == 0x15 || key == 0x0b: // The host does not know that Ctrl-K clears the box.
			c.draft = ""
			c.paint()
		case key != '\r' && strings.Contains(options, "edits"):
			c.draft += string([]byte{key})
			c.paint()
		case key != '\r':
			record("submitted", fmt.Sprintf("stray %q\n", key))
		case time.Since(pastedAt) >= c.deaf:
			c.turn()
		}
	}
}

func (c *composer) turn() {
	record("submitted", c.draft+"\n--\n")
	task := c.draft
	c.draft = ""
	c.report("working")
	c.paint()
	for _, err := os.Stat("finish"); task == "work" && err != nil; _, err = os.Stat("finish") {
		time.Sleep(10 * time.Millisecond)
	}
	if task == "ask" {
		c.report("blocked:kind=permission")
		c.ask(runDialog)
	}
	c.report("done")
}

func (c *composer) ask(dialog string) {
	fmt.Print("\x1b[H\x1b[2J" + dialog)
	keys, _ := c.keys.ReadString('\r')
	record("dialog", keys)
	c.paint()
}

func (c *composer) paint() {
	fmt.Print("\x1b[H\x1b[2JI asked: Do you want to proceed?\r\n\r\n› " + strings.ReplaceAll(tail(c.draft, 400), "\n", "\r\n  ") + "\r\n\r\n? for shortcuts")
}

func (c *composer) report(state string) {
	if c.reports {
		fmt.Printf("\x1b]7501;state=%s:app=scripted\x1b\\", state)
	}
}

func shell(script string) Spec { return Spec{Command: "/bin/sh", Args: []string{"-c", script}} }
