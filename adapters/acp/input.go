package acp

import (
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// secondPressMax is how soon a second Ctrl-C ends the session.
const secondPressMax = 2 * time.Second

const (
	queuedMax = 16
	askingMax = 256
	// typingPause without a key means that a person is no longer in the middle of a sentence.
	typingPause = time.Second
)

// press handles keys that arrived together. It returns errQuit if they end the session.
func (c *client) press(keys []key) error {
	for _, k := range keys {
		switch interrupts := k.kind == keyEscape || k.kind == keyInterrupt; {
		case interrupts && (len(c.asking) > 0 || c.session != "" && c.busy()):
			c.cancelTurn()
			return nil
		case len(c.asking) > 0:
			if chosen := c.asking[0].press(k); chosen != nil {
				c.settle(sdk.NewRequestPermissionOutcomeSelected(chosen.OptionId), "Chosen: "+label(*chosen))
				// The other keys were typed before the next dialog could be seen.
				return nil
			}
		case c.draft.empty() && (k.kind == keyEnd && !c.busy() || k.kind == keyInterrupt && time.Since(c.interruptedAt) < secondPressMax):
			return errQuit
		case c.draft.empty() && k.kind == keyInterrupt:
			// One press too many, after a turn was cancelled, must not fail the work.
			c.interruptedAt = time.Now()
			c.display.line("Press Ctrl-C again to end the session.")
		case k.kind == keyInterrupt:
			c.draft.take()
		case k.kind == keyEnter:
			c.submit()
		case c.draft.edit(k):
			c.typedAt = time.Now()
		default:
			c.display.line(fmt.Sprintf("A prompt holds at most %d KiB, so that text was left out. Name a file that holds it.", promptBytesMax>>10))
			return nil
		}
	}
	return nil
}

func (c *client) submit() {
	if len(c.queued) >= queuedMax {
		c.display.line("Too many prompts are waiting. Press Enter again later.")
		return
	}
	prompt := c.draft.take()
	if strings.TrimSpace(prompt) == "" {
		return
	}
	c.queued = append(c.queued, prompt)
	if c.busy() {
		c.display.line("The prompt will be sent when this turn ends.")
	}
	c.startTurn()
}

// ask queues a request behind those that are open.
func (c *client) ask(request *permission) {
	if c.turn == turnCancelling || len(c.asking) >= askingMax {
		refuse([]*permission{request})
		return
	}
	c.asking = append(c.asking, request)
	if len(c.asking) > 1 {
		return
	}
	// The end of a sentence that the dialog interrupts is no choice, even if it is a number.
	if !c.draft.empty() && time.Since(c.typedAt) < typingPause {
		request.typed = "…"
	}
	c.showRequest()
}

func (c *client) showRequest() {
	request := c.asking[0]
	call := c.transcript.call(request.ToolCall.ToolCallId)
	call.apply(request.ToolCall)
	c.transcript.flush()
	request.show(&c.display, call)
}

// settle answers the request on the screen, and shows the next.
func (c *client) settle(outcome sdk.RequestPermissionOutcome, note string) {
	c.asking[0].outcome <- outcome
	c.display.print("", note)
	c.printHeld()
	c.asking = c.asking[1:]
	if len(c.asking) > 0 {
		c.showRequest()
	}
}
