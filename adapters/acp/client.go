package acp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"
	sdk "github.com/coder/acp-go-sdk"

	"coordinate-agents/adapters"
)

// escapeDelay tells the Esc key from the start of a sequence.
const escapeDelay = 50 * time.Millisecond

// client is the state of the conversation. Only the goroutine of serve touches it.
type client struct {
	sessionDir string
	// columns gives the terminal's width.
	columns    func() int
	agent      *process
	link       *link
	display    display
	transcript transcript

	// session is empty until the conversation is open.
	session sdk.SessionId
	opened  chan opening
	// queued are the prompts that wait for the turn's end.
	queued []string
	turn   turnState
	ended  chan turnEnd
	// asking are the open requests. The first is on the screen.
	asking []*permission
	// held are the updates that came while a request was on the screen.
	held []sdk.SessionUpdate

	keys  keyParser
	draft draft
	// typedAt is when the draft was last edited.
	typedAt       time.Time
	interruptedAt time.Time
}

// run serves one agent until it or the terminal ends, and returns the exit code.
// Its goroutines end with the process.
func (c *client) run(command []string, plan adapters.ACPPlan, version string) int {
	if plan.Prompt != "" {
		c.queued = []string{plan.Prompt}
	}
	fmt.Print(ansi.SetModeBracketedPaste)
	defer fmt.Print(ansi.ResetModeBracketedPaste)
	c.display.print("", fmt.Sprintf("Starting %s. Enter sends a prompt, Esc cancels a turn, and Ctrl-D ends the session.", filepath.Base(command[0])))
	c.show()

	var err error
	if c.agent, err = startProcess(command, plan.Dir); err != nil {
		c.display.print("", fmt.Sprintf("The agent cannot be started: %v.", err))
		c.display.show("", stateWorking)
		return 1
	}
	c.link = connect(c.agent)
	go func() { c.opened <- c.link.open(plan, version) }()
	cause := c.serve(readKeyboard())
	return c.finish(cause)
}

// serve handles one event at a time, and returns why it stopped.
func (c *client) serve(keyboard <-chan []byte) (err error) {
	var escaped, overdue <-chan time.Time
	exited, closed := c.agent.ended, c.link.closed
	for err == nil {
		var withdrawn <-chan struct{}
		if len(c.asking) > 0 {
			withdrawn = c.asking[0].withdrawn
		}
		select {
		case data, open := <-keyboard:
			if !open {
				return errQuit
			}
			err = c.press(c.keys.parse(data))
			escaped = nil
			if c.keys.holdsEscape() {
				escaped = time.After(escapeDelay)
			}
		case <-escaped:
			err = c.press(c.keys.pause())
		case opened := <-c.opened:
			err = c.begin(opened)
		case update := <-c.link.updates:
			c.note(update)
		case request := <-c.link.requests:
			c.ask(request)
		case <-withdrawn:
			c.settle(sdk.NewRequestPermissionOutcomeCancelled(), "The agent withdrew its request.")
		case end := <-c.ended:
			err = c.endTurn(end)
		case <-closed:
			if c.link.fault != nil {
				return fmt.Errorf("sent what cannot be read (%w)", c.link.fault)
			}
			// An answer that the agent gave as it ended is still on its way here.
			closed, overdue = nil, time.After(pipeGrace)
		case <-c.link.deaf:
			overdue = time.After(pipeGrace)
		case <-exited:
			exited, overdue = nil, time.After(pipeGrace)
		case <-overdue:
			return errGone
		}
		c.show()
	}
	return err
}

func (c *client) begin(opened opening) error {
	if opened.err != nil {
		return opened.err
	}
	c.session = opened.id
	c.display.print("", opened.note)
	var kept []byte
	if opened.resumable {
		kept = []byte(opened.id)
	}
	if err := os.WriteFile(filepath.Join(c.sessionDir, adapters.ACPSessionFile), kept, 0o600); err != nil {
		c.display.print("", fmt.Sprintf("This conversation cannot be resumed later: %v.", err))
	}
	c.startTurn()
	return nil
}

// note prints an update. It holds those that would push a dialog off the screen.
func (c *client) note(update sdk.SessionUpdate) {
	const heldMax = 4096
	switch {
	case c.session == "": // This is the history of a conversation that is being loaded.
	case len(c.asking) == 0:
		c.transcript.add(update)
	case len(c.held) < heldMax:
		c.held = append(c.held, update)
	default:
		c.printHeld()
		c.transcript.add(update)
		c.showRequest()
	}
}

func (c *client) printHeld() {
	for _, update := range c.held {
		c.transcript.add(update)
	}
	c.held = nil
}

func (c *client) show() {
	switch {
	case len(c.asking) > 0:
		c.display.show("Choice: "+safe(c.asking[0].typed), stateBlocked)
	case c.busy() && c.draft.empty():
		c.display.show("", stateWorking)
	case c.busy():
		c.display.show(c.draft.row(c.columns()), stateWorking)
	case c.turn == turnFailed:
		c.display.show(c.draft.row(c.columns()), stateError)
	default:
		c.display.show(c.draft.row(c.columns()), stateIdle)
	}
}

// finish ends the agent, and prints the cause as the last line.
func (c *client) finish(cause error) int {
	c.takeRequests()
	c.display.show("", stateWorking)
	byItself := c.agent.stop()
	c.drain()
	c.transcript.flush()
	c.display.show("", stateWorking)
	if errors.Is(cause, errQuit) {
		return 0
	}
	code, how := c.agent.outcome()
	last := cause.Error()
	switch gone := errors.Is(cause, errGone); {
	case !byItself:
		code = 1
	case gone && c.session == "":
		code = max(code, 1)
		last = how + " before it opened a conversation" + protocolHint
	case gone:
		last = how
	case code != 0:
		last += "; it " + how
	default:
		code = 1
	}
	if words := c.agent.lastWords(); words != "" {
		c.display.line("The agent's last output:")
		c.display.print(indent, ansi.Strip(words))
	}
	c.display.print("", "The agent "+last+".")
	c.display.show("", stateWorking)
	return code
}

// drain prints what an agent that has ended left unread.
func (c *client) drain() {
	const drainMax = 3 * time.Second
	overdue := time.After(drainMax)
	for {
		select {
		case update := <-c.link.updates:
			c.note(update)
		case <-c.link.closed:
			return
		case <-overdue:
			return
		}
	}
}

// readKeyboard yields what is typed, and closes when the terminal does.
func readKeyboard() <-chan []byte {
	typed := make(chan []byte)
	go func() {
		defer close(typed)
		buffer := make([]byte, 32<<10)
		for {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			typed <- slices.Clone(buffer[:n])
		}
	}()
	return typed
}
