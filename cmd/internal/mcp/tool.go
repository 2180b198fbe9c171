package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
)

// Tool is an operation as a server offers it. Nobody may change it.
type Tool struct {
	Name, Description string
	Operation         *commands.Operation
	Input, Output     *shape.Schema
	Hints

	// bounded is true if a long result is cut.
	bounded bool
	// documents names the arguments that are objects here, and files on the command line.
	documents []string
	// offer is zero for an agent-side tool.
	offer   offer
	checker func() (shape.Checker, error)
}

// Hints tell a host how careful to be with a tool.
type Hints struct {
	ReadOnly bool
	// Destructive is true if it may end, replace or remove something, or have an agent do so.
	Destructive bool
	// Idempotent is true if a repeat changes nothing more, even without a request ID.
	Idempotent bool
	// OpenWorld is true if it sets an agent going, which reaches its model's service.
	OpenWorld bool
}

// The arguments that a tool may have beside its operation's.
type (
	rooted struct {
		Root string `json:"root" help:"The repository's absolute path."`
	}
	repeatable struct {
		RequestID string `json:"requestId,omitzero" help:"Unique key; a repeat with it returns the first result and does nothing."`
	}
	sized struct {
		MaxResultBytes int `json:"maxResultBytes,omitzero" help:"Cut the result beyond this (default 49152)."`
	}
	patchPaged struct {
		PatchOffset int `json:"patchOffset,omitzero" help:"Give the patch from this byte on."`
	}
	options struct {
		rooted
		repeatable
		sized
		patchPaged
	}
)

func argumentsOf(op *commands.Operation) []reflect.Type {
	if op.Changes {
		return []reflect.Type{op.Input, reflect.TypeFor[repeatable]()}
	}
	return []reflect.Type{op.Input}
}

// takeAsObject makes an object of an argument that is a file on the command line.
func (t *Tool) takeAsObject(name string, argument *shape.Schema) {
	if argument.AnyOf != nil {
		argument.AnyOf, argument.Type = nil, "object"
		t.documents = append(t.documents, name)
	}
}

func (t *Tool) ready() *Tool {
	t.checker = sync.OnceValues(func() (shape.Checker, error) { return shape.NewChecker(t.Input) })
	return t
}

// describe gives the tool's entry in the list.
func (t *Tool) describe() (protocol.Tool, error) {
	input, inputErr := schemas.Marshal(t.Input)
	output, outputErr := schemas.Marshal(t.Output)
	return protocol.Tool{
		Name: t.Name, Description: t.Description, RawInputSchema: input, RawOutputSchema: output,
		Annotations: protocol.ToolAnnotation{
			ReadOnlyHint: new(t.ReadOnly), IdempotentHint: new(t.Idempotent), DestructiveHint: new(t.Destructive), OpenWorldHint: new(t.OpenWorld),
		},
	}, errors.Join(inputErr, outputErr)
}

// decode turns arguments into a call, if they fit the tool's schema.
func (t *Tool) decode(arguments []byte) (call client.Call, extra options, err error) {
	checker, err := t.checker()
	if err == nil {
		arguments, err = t.complete(arguments, checker)
	}
	input := t.Operation.NewInput()
	if err == nil {
		err = errors.Join(schemas.Unmarshal(arguments, input), schemas.Unmarshal(arguments, &extra))
	}
	return client.Call{Operation: t.Operation, Input: input, Root: extra.Root, RequestID: extra.RequestID}, extra, err
}

// complete checks the arguments, less those that are null, which is how many clients leave one out.
// It adds the defaults, and makes a file of each document, so that it is judged as a file is.
func (t *Tool) complete(arguments []byte, checker shape.Checker) ([]byte, error) {
	var byName map[string]schemas.Raw
	if err := schemas.Unmarshal(arguments, &byName); err != nil && len(arguments) > 0 {
		return nil, cmp.Or(checker.Check(arguments), err)
	}
	maps.DeleteFunc(byName, func(name string, value schemas.Raw) bool {
		return string(value) == "null" && t.Input.Properties[name] != nil
	})
	given, _ := schemas.Marshal(byName) // it was just read from JSON
	if err := checker.Check(given); err != nil {
		return nil, err
	}
	if needed := t.offer.needsOne; needed != nil && !slices.ContainsFunc(needed, func(name string) bool { return byName[name] != nil }) {
		return nil, fmt.Errorf("give one of %s", strings.Join(needed, ", "))
	}
	for name, value := range t.offer.defaults {
		if byName[name] == nil || string(byName[name]) == `""` {
			byName[name], _ = schemas.Marshal(value)
		}
	}
	for _, name := range t.documents {
		if object := byName[name]; object != nil {
			byName[name], _ = schemas.Marshal(schemas.Document{Name: name, Bytes: object})
		}
	}
	return schemas.Marshal(byName)
}

// badArguments is the protocol's "invalid params". It quotes a bounded part of its cause.
type badArguments struct {
	tool  *Tool
	cause error
}

func (b badArguments) Error() string {
	return fmt.Sprintf("bad arguments for %s, which takes %q: %.500s", b.tool.Name, b.tool.Input.PropertyOrder, b.cause.Error())
}

func (b badArguments) JSONRPCError() protocol.JSONRPCError {
	return protocol.JSONRPCError{Error: protocol.NewJSONRPCErrorDetails(protocol.INVALID_PARAMS, b.Error(), nil)}
}
