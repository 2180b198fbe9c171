package acp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

type turnState int

const (
	turnOver turnState = iota
	turnFailed
	turnRunning
	turnCancelling
)

// turnEnd is the agent's answer to a prompt.
type turnEnd struct {
	reason sdk.StopReason
	err    error
}

func (c *client) busy() bool {
	return c.session == "" || c.turn == turnRunning || c.turn == turnCancelling
}

// startTurn sends the next prompt, if there is one and the agent is free.
func (c *client) startTurn() {
	if c.busy() || len(c.queued) == 0 {
		return
	}
	request := sdk.PromptRequest{SessionId: c.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(c.queued[0])}}
	c.transcript.flush()
	c.display.line("")
	c.display.print(promptSign, c.queued[0])
	c.display.line("")
	c.queued = c.queued[1:]
	c.turn = turnRunning
	go func() {
		response, err := sdk.SendRequest[sdk.PromptResponse](c.link.Connection, context.Background(), sdk.AgentMethodSessionPrompt, request)
		c.ended <- turnEnd{response.StopReason, err}
	}()
}

// endTurn returns an error if no later turn could go better.
func (c *client) endTurn(end turnEnd) error {
	refuse(c.takeRequests())
	c.transcript.flush()
	cancelled := c.turn == turnCancelling
	c.turn = turnOver
	switch {
	case needsLogin(end.err):
		return failureOf("", end.err)
	case end.reason == sdk.StopReasonCancelled || cancelled && end.err != nil:
		c.display.line("The turn was cancelled.")
	case end.err != nil:
		c.turn = turnFailed
		c.display.print("", "The turn failed: "+describe(end.err))
	case end.reason != sdk.StopReasonEndTurn:
		c.display.print("", fmt.Sprintf("The turn stopped early: %s.", flat(strings.ReplaceAll(string(end.reason), "_", " "))))
	}
	c.startTurn()
	return nil
}

// cancelTurn asks the agent to stop. The turn lasts until the agent says that it has.
func (c *client) cancelTurn() {
	dropped := c.takeRequests()
	if c.turn == turnRunning {
		c.transcript.flush()
		c.display.line("Cancelling the turn…")
		c.turn = turnCancelling
	}
	notification := sdk.CancelNotification{SessionId: c.session}
	cancelling := c.turn == turnCancelling
	go func() { // An agent that does not read must not hold up the keys.
		if cancelling {
			_ = c.link.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, notification)
		}
		refuse(dropped)
	}()
}

// takeRequests closes the dialog, and leaves the open requests for the caller to answer.
func (c *client) takeRequests() []*permission {
	requests := c.asking
	c.asking = nil
	c.printHeld()
	return requests
}

func refuse(requests []*permission) {
	for _, request := range requests {
		request.outcome <- sdk.NewRequestPermissionOutcomeCancelled()
	}
}
