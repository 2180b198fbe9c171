package mcp

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

const (
	// ToolPrefix begins the name of each of Tools.
	ToolPrefix = "coordinate_agents_"
	// waitDefault ends a wait before a host gives up on the call.
	waitDefault = "25s"
)

// Tools returns what Serve offers, in the order of a workflow.
var Tools = sync.OnceValue(func() []*Tool { return lists.Map(catalog(), offer.tool) })

// offer says how an operation becomes a tool.
type offer struct {
	operation   string
	hints       Hints
	description string
	// name replaces the one made from the operation's.
	name string
	// without are arguments of the operation that the tool refuses.
	without []string
	// needs are arguments that only the tool requires.
	needs []string
	// needsOne are arguments of which the tool requires at least one, where the command line would guess.
	needsOne []string
	// defaults replace the operation's own, for text arguments that are left out or empty.
	defaults map[string]string
	// help replaces the descriptions of arguments.
	help map[string]string
}

func (o offer) tool() *Tool {
	op := commands.Find(o.operation)
	t := &Tool{
		Name:        ToolPrefix + cmp.Or(o.name, strings.NewReplacer(".", "_", "-", "_").Replace(op.Name)),
		Description: o.description, Operation: op, Hints: o.hints, offer: o,
		// A page of output is bounded by its own arguments, and its cursor counts on all of it.
		bounded: op.Name != "session.read" && op.Name != "session.inspect",
	}
	arguments := append([]reflect.Type{reflect.TypeFor[rooted]()}, argumentsOf(op)...)
	if t.bounded && t.ReadOnly {
		arguments = append(arguments, reflect.TypeFor[sized]())
	}
	if op.Output == reflect.TypeFor[api.DiffResult]() {
		arguments = append(arguments, reflect.TypeFor[patchPaged]())
	}
	t.Input, t.Output = shape.Input(arguments...), shape.Outline(op.Output)
	if t.bounded {
		t.Output.Properties["omitted"] = &shape.Schema{Type: "object"}
	}
	o.narrow(t)
	return t.ready()
}

// narrow fits the operation's arguments to a model. The schema ends up flat, with
// one type for each argument, which every host's model accepts.
func (o offer) narrow(t *Tool) {
	in, refused := t.Input, append(commandLineOnly(t.Operation), o.without...)
	for _, s := range in.Properties {
		if s.Items != nil && s.Items.Ref != "" {
			s.Items = in.Defs[path.Base(s.Items.Ref)]
		}
	}
	in.Defs, in.Required = nil, append(in.Required, o.needs...)
	in.PropertyOrder = slices.DeleteFunc(in.PropertyOrder, func(name string) bool { return slices.Contains(refused, name) })
	for _, name := range refused {
		delete(in.Properties, name)
	}
	for _, name := range in.PropertyOrder {
		s := in.Properties[name]
		if s.Types != nil {
			s.Type, s.Types = s.Types[0], nil
		}
		t.takeAsObject(name, s)
		narrowArgument(name, s)
		s.Description = cmp.Or(o.help[name], s.Description)
	}
	// The command line's default, the latest open task, is no safe guess for a model.
	if _, has := in.Properties["taskId"]; has && o.help["taskId"] == "" {
		in.Required = append(in.Required, "taskId")
	}
}

// commandLineOnly names the arguments that no tool offers, whenever an operation
// gains them: the names of files, and hidden flags.
func commandLineOnly(op *commands.Operation) (names []string) {
	for _, field := range reflect.VisibleFields(op.Input) {
		if field.Type == reflect.TypeFor[schemas.Path]() || field.Type == reflect.TypeFor[api.IDOrPath]() || strings.Contains(field.Tag.Get("cli"), "hidden") {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

func narrowArgument(name string, s *shape.Schema) {
	switch name {
	case "root", "sessionId":
		s.MinLength = new(1)
	case "taskId":
		s.MinLength, s.Description = new(1), "The task's or graph's ID."
	case "decision":
		s.Enum, s.Description = []any{string(schemas.ReviewApproved), string(schemas.ChangesRequested)}, "The verdict."
	case "evidence":
		s.Type = "object"
	case "graph":
		s.Description = "Task Graph v1, as task_graph_validate describes it."
	case "intentMap":
		s.Description = "Intent Map v1, as task_graph_validate describes it."
	case "timeout":
		s.Description = "Stop waiting after this long (default " + waitDefault + "); keep it below your host's time-out."
	case "sessionWaitMs":
		s.Description = "Milliseconds to watch (default 25000); the work goes on."
	case "at":
		s.Description = "As it was after this event sequence."
	case "maxResultBytes":
		s.Minimum, s.Maximum = new(float64(resultBytesMin)), new(float64(resultBytesMax))
	case "patchOffset":
		s.Minimum = new(0.0)
	}
}
