package acp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// unfinishedBytesMax bounds a line of the agent's that waits for its end.
	unfinishedBytesMax = 16 << 10
	callsMax           = 256
	titleBytesMax      = 200
	resultLinesMax     = 8
	resultLineBytesMax = 400
)

// transcript prints what the agent says and does.
type transcript struct {
	display *display
	// unfinished is the line being streamed, and prefix tells speech from thought.
	unfinished, prefix string
	// calls are the tool calls under way.
	calls map[sdk.ToolCallId]*toolCall
}

func (t *transcript) add(update sdk.SessionUpdate) {
	switch {
	case update.AgentMessageChunk != nil:
		t.stream(indent, textOf(update.AgentMessageChunk.Content))
	case update.AgentThoughtChunk != nil:
		t.stream(indent+"(thinking) ", textOf(update.AgentThoughtChunk.Content))
	case update.ToolCall != nil:
		start := update.ToolCall
		call := t.call(start.ToolCallId)
		call.title, call.kind, call.input = start.Title, start.Kind, start.RawInput
		call.content, call.locations = start.Content, start.Locations
		t.progress(start.ToolCallId, start.Status)
	case update.ToolCallUpdate != nil:
		change := update.ToolCallUpdate
		t.call(change.ToolCallId).apply(sdk.ToolCallUpdate{
			Title: change.Title, Kind: change.Kind, RawInput: change.RawInput, Content: change.Content, Locations: change.Locations,
		})
		status, _ := change.Status.Value()
		t.progress(change.ToolCallId, status)
	case update.Plan != nil:
		t.flush()
		t.display.line("Plan:")
		for _, entry := range update.Plan.Entries {
			t.display.print(indent, fmt.Sprintf("[%s] %s", entry.Status, flat(entry.Content)))
		}
	}
}

func (t *transcript) stream(prefix, text string) {
	if prefix != t.prefix {
		t.flush()
	}
	t.prefix = prefix
	for piece := range strings.Lines(text) {
		t.unfinished += piece
		switch {
		case t.unfinished == "\n":
			t.display.line("")
			t.unfinished = ""
		case strings.HasSuffix(piece, "\n"):
			t.flush()
		case len(t.unfinished) > unfinishedBytesMax:
			end := cmp.Or(strings.LastIndexByte(t.unfinished, ' ')+1, len(t.unfinished))
			t.display.print(t.prefix, t.unfinished[:end])
			t.unfinished = t.unfinished[end:]
		}
	}
}

// flush ends the line being streamed.
func (t *transcript) flush() {
	t.display.print(t.prefix, t.unfinished)
	t.unfinished = ""
}

// call returns what is known of a tool call, which may be nothing yet.
func (t *transcript) call(id sdk.ToolCallId) *toolCall {
	if t.calls[id] == nil {
		if t.calls == nil || len(t.calls) >= callsMax {
			t.calls = map[sdk.ToolCallId]*toolCall{}
		}
		t.calls[id] = &toolCall{}
	}
	return t.calls[id]
}

// progress prints a call once when it runs, and once when it is over.
func (t *transcript) progress(id sdk.ToolCallId, status sdk.ToolCallStatus) {
	call := t.call(id)
	t.flush()
	switch status {
	case sdk.ToolCallStatusInProgress:
		if !call.announced {
			t.display.print("• ", call.name())
		}
		call.announced = true
	case sdk.ToolCallStatusCompleted:
		t.result("✓ ", call)
		delete(t.calls, id)
	case sdk.ToolCallStatusFailed:
		t.result("✗ ", call)
		delete(t.calls, id)
	}
}

func (t *transcript) result(mark string, call *toolCall) {
	t.display.print(mark, call.name())
	lines := call.contentLines()
	for _, line := range lines[:min(len(lines), resultLinesMax)] {
		t.display.print(indent+indent, clip(line, resultLineBytesMax))
	}
	if more := len(lines) - resultLinesMax; more > 0 {
		t.display.print(indent+indent, fmt.Sprintf("… and %d more", more))
	}
}

func textOf(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	default:
		return "[not text]"
	}
}
