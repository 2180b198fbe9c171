// Package shape derives JSON Schemas from the Go types of package schemas, as
// schemas.Marshal writes them. Every call builds a new schema, which the caller
// owns; nothing is built until it is asked for.
//
// What the program reads is closed, so that a misspelt field is refused. What it
// writes is open, so that a later release can add fields.
package shape

import (
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"coordinate-agents/schemas"
)

// Schema is a JSON Schema of draft 2020-12.
type Schema = jsonschema.Schema

// Input describes the arguments of an operation. The fields of all the given
// structs lie side by side, so that a door can add arguments of its own.
func Input(structs ...reflect.Type) *Schema {
	b := newBuilder(true)
	return b.finish(b.object(structs...))
}

// Record describes a struct that the program writes.
func Record(t reflect.Type) *Schema {
	b := newBuilder(false)
	return b.finish(b.object(t))
}

// envelope is what every answer has beside its result.
type envelope struct {
	OK      bool           `json:"ok" help:"Whether the operation succeeded."`
	Command string         `json:"command" help:"The operation's name."`
	Root    string         `json:"root,omitzero" help:"The working tree that it ran in."`
	Error   *schemas.Error `json:"error,omitzero" help:"Why it failed, and the next step."`
	Notice  string         `json:"notice,omitzero" help:"Something about the repository to tell the user."`
}

// Envelope describes the answers of an operation with the given result. A success
// has the whole result; a failure has an error, and may have the result too.
func Envelope(result reflect.Type) *Schema {
	b := newBuilder(false)
	return b.finish(b.envelope(result))
}

func (b *builder) envelope(result reflect.Type) *Schema {
	s := b.object(reflect.TypeFor[envelope](), result)
	s.Properties["error"].AnyOf, s.Properties["error"].Ref = nil, b.of(reflect.TypeFor[schemas.Error]()).Ref
	s.If = having("ok", true)
	s.Then = &Schema{Required: s.Required, Not: &Schema{Required: []string{"error"}}}
	s.Else = &Schema{Required: []string{"error"}}
	s.Required = []string{"ok", "command"}
	return s
}

// Checker tests JSON texts against one schema. It is safe for concurrent use.
type Checker struct{ resolved *jsonschema.Resolved }

// NewChecker prepares s, which must not change afterwards.
func NewChecker(s *Schema) (Checker, error) {
	resolved, err := s.Resolve(nil)
	return Checker{resolved}, err
}

// Check returns the first way in which data departs from the schema.
func (c Checker) Check(data []byte) error {
	var value any
	if err := schemas.Unmarshal(data, &value); err != nil {
		return err
	}
	return c.resolved.Validate(value)
}

// having matches an object whose property, if present, has the given value.
func having(property string, value any) *Schema {
	return &Schema{Properties: map[string]*Schema{property: {Const: &value}}}
}

// Outline is Envelope in a small part of its size, for a list of tools that a
// model may have to read. It has the type of each field and, of the records
// among them, the plain fields that are always there. It holds no reference or
// condition, and accepts whatever Envelope accepts.
func Outline(result reflect.Type) *Schema {
	b := newBuilder(false)
	whole := b.object(reflect.TypeFor[envelope](), result)
	s := &Schema{Type: "object", Properties: map[string]*Schema{}, PropertyOrder: whole.PropertyOrder, Required: []string{"ok", "command"}}
	for name, property := range whole.Properties {
		s.Properties[name] = b.outline(property)
	}
	return s
}

func (b *builder) outline(s *Schema) *Schema {
	if s.AnyOf != nil {
		return nullable(b.outline(s.AnyOf[0]))
	}
	if s.Ref == "" {
		return &Schema{Type: s.Type, Types: s.Types}
	}
	record := b.defs[strings.TrimPrefix(s.Ref, "#/$defs/")]
	short := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, name := range record.Required {
		if p := record.Properties[name]; slices.Contains([]string{"string", "integer", "boolean"}, p.Type) {
			short.Properties[name], short.PropertyOrder = &Schema{Type: p.Type}, append(short.PropertyOrder, name)
		}
	}
	return short
}
