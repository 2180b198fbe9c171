package mcp

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
)

// tool is an operation under the name that a server gives it.
type tool struct {
	name    string
	op      *commands.Operation
	input   *shape.Schema
	checker func() (shape.Checker, error)
}

// repeatable holds the argument that every changing tool has beside its operation's.
type repeatable struct {
	RequestID string `json:"requestId,omitzero" help:"A unique key for this call; a repeat with the same key returns the first result and does nothing."`
}

func newTool(name string, op *commands.Operation) tool {
	arguments := []reflect.Type{op.Input}
	if op.Changes {
		arguments = append(arguments, reflect.TypeFor[repeatable]())
	}
	input := shape.Input(arguments...)
	return tool{name: name, op: op, input: input, checker: sync.OnceValues(func() (shape.Checker, error) { return shape.NewChecker(input) })}
}

// describe gives the tool's entry in the list.
func (t tool) describe() (protocol.Tool, error) {
	input, inputErr := schemas.Marshal(t.input)
	output, outputErr := schemas.Marshal(shape.Envelope(t.op.Output))
	return protocol.Tool{
		Name: t.name, Description: t.op.Summary, RawInputSchema: input, RawOutputSchema: output,
		Annotations: protocol.ToolAnnotation{
			ReadOnlyHint: new(!t.op.Changes), IdempotentHint: new(!t.op.Changes),
			// An agent's report only adds a commit and events. Other changes may end or start agents.
			DestructiveHint: new(t.op.Changes && !t.op.AgentSide), OpenWorldHint: new(t.op.Changes && !t.op.AgentSide),
		},
	}, errors.Join(inputErr, outputErr)
}

// decode turns arguments into a call, if they fit the tool's schema.
func (t tool) decode(arguments []byte) (client.Call, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	checker, err := t.checker()
	if err == nil {
		err = checker.Check(arguments)
	}
	input, extra := t.op.NewInput(), repeatable{}
	if err == nil {
		err = errors.Join(schemas.Unmarshal(arguments, input), schemas.Unmarshal(arguments, &extra))
	}
	return client.Call{Operation: t.op, Input: input, RequestID: extra.RequestID}, err
}

// badArguments is the protocol's "invalid params". It quotes a bounded part of its cause.
type badArguments struct {
	tool  tool
	cause error
}

func (b badArguments) Error() string {
	return fmt.Sprintf("bad arguments for %s, which takes %q: %.500s", b.tool.name, b.tool.input.PropertyOrder, b.cause.Error())
}

func (b badArguments) JSONRPCError() protocol.JSONRPCError {
	return protocol.JSONRPCError{Error: protocol.NewJSONRPCErrorDetails(protocol.INVALID_PARAMS, b.Error(), nil)}
}

// resultOf gives the envelope twice: as text for a model, and as structure for a program.
func resultOf(answer client.Answer) *protocol.CallToolResult {
	envelope := answer.Envelope()
	return &protocol.CallToolResult{
		Content:              []protocol.Content{protocol.NewTextContent(string(envelope))},
		RawStructuredContent: envelope, IsError: answer.Error != nil,
	}
}
