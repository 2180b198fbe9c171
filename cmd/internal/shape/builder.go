package shape

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// builder makes one schema, in which each struct type is defined once.
type builder struct {
	// reading is true for what the program reads, and false for what it writes.
	reading bool
	defs    map[string]*Schema
}

func newBuilder(reading bool) *builder { return &builder{reading: reading, defs: map[string]*Schema{}} }

func (b *builder) finish(root *Schema) *Schema {
	if len(b.defs) > 0 {
		root.Defs = b.defs
	}
	return root
}

// of panics on a kind of type that package schemas does not use. A test builds
// the schemas of every operation.
func (b *builder) of(t reflect.Type) *Schema {
	switch t {
	case reflect.TypeFor[schemas.Raw]():
		return &Schema{Description: "Any JSON value."}
	case reflect.TypeFor[schemas.Payload]():
		return &Schema{Type: "object"}
	case reflect.TypeFor[[]byte]():
		return &Schema{Type: "string", ContentEncoding: "base64"}
	}
	switch t.Kind() {
	case reflect.String:
		return b.text(t)
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return &Schema{Type: "integer"}
	case reflect.Uint, reflect.Uint32, reflect.Uint64:
		return &Schema{Type: "integer", Minimum: new(0.0)}
	case reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.Pointer:
		return nullable(b.of(t.Elem()))
	case reflect.Slice:
		return &Schema{Type: "array", Items: b.of(t.Elem())}
	case reflect.Map:
		return &Schema{Type: "object", AdditionalProperties: b.of(t.Elem())}
	case reflect.Struct:
		if _, known := b.defs[t.Name()]; !known {
			b.defs[t.Name()] = nil // A type may hold itself.
			b.defs[t.Name()] = b.object(t)
		}
		return &Schema{Ref: "#/$defs/" + t.Name()}
	default:
		panic("shape: no schema for " + t.String())
	}
}

func (b *builder) text(t reflect.Type) *Schema {
	s := &Schema{Type: "string", Enum: valuesOf(t)}
	switch t {
	case reflect.TypeFor[schemas.Optional](), reflect.TypeFor[schemas.Commit](), reflect.TypeFor[schemas.SessionID]():
		if !b.reading {
			return nullable(s)
		}
	}
	return s
}

// valuesOf lists what a type's Values method gives, or nothing.
func valuesOf(t reflect.Type) (values []any) {
	// A constant name lets the linker go on dropping unused methods.
	method := reflect.Zero(t).MethodByName("Values")
	if !method.IsValid() {
		return nil
	}
	if t == reflect.TypeFor[schemas.TaskStatus]() {
		// A graph that is summed up as a task keeps its own state.
		values = valuesOf(reflect.TypeFor[schemas.GraphState]())
	}
	for _, value := range method.Call(nil)[0].Seq2() {
		if !slices.Contains(values, any(value.String())) {
			values = append(values, value.String())
		}
	}
	return values
}

func nullable(s *Schema) *Schema {
	switch {
	case s.Ref != "":
		return &Schema{AnyOf: []*Schema{s, {Type: "null"}}}
	case s.Type != "":
		s.Type, s.Types = "", []string{s.Type, "null"}
		if s.Enum != nil {
			s.Enum = append(s.Enum, nil)
		}
	}
	return s
}

// object describes the fields of the given structs as those of one object.
func (b *builder) object(structs ...reflect.Type) *Schema {
	s := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, f := range fieldsOf(structs) {
		property := b.of(f.Type)
		if help := f.Tag.Get("help"); help != "" {
			property.Description = help
		}
		s.Properties[f.name], s.PropertyOrder = property, append(s.PropertyOrder, f.name)
		if !f.optional {
			s.Required = append(s.Required, f.name)
		}
	}
	if b.reading {
		s.AdditionalProperties = &Schema{Not: &Schema{}}
	}
	if slices.Contains(structs, reflect.TypeFor[schemas.Event]()) {
		b.addPayloads(s)
	}
	return s
}

// addPayloads ties an event's data to its type.
func (b *builder) addPayloads(event *Schema) {
	kind := event.Properties["type"]
	for _, payload := range schemas.Payloads() {
		kind.Enum = append(kind.Enum, schemas.TypeOf(payload))
		event.AllOf = append(event.AllOf, &Schema{
			If:   having("type", schemas.TypeOf(payload)),
			Then: &Schema{Properties: map[string]*Schema{"data": b.of(reflect.TypeOf(payload))}},
		})
	}
}

// field is a struct's field as JSON has it.
type field struct {
	reflect.StructField
	name     string
	optional bool
	// depth counts the embedded structs around it.
	depth int
}

// fieldsOf lists fields in order. Of two with one name in JSON, the less deep stays.
func fieldsOf(structs []reflect.Type) (all []field) {
	for _, t := range structs {
		all = appendFields(all, t, 0, false)
	}
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool {
		return slices.ContainsFunc(all, func(other field) bool { return other.name == f.name && other.depth < f.depth })
	})
}

func appendFields(all []field, t reflect.Type, depth int, optional bool) []field {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch embedded := f.Anonymous && name == ""; {
		case embedded && f.Type.Kind() == reflect.Pointer:
			all = appendFields(all, f.Type.Elem(), depth+1, true)
		case embedded:
			all = appendFields(all, f.Type, depth+1, optional)
		case f.IsExported() && name != "-":
			omitted := strings.Contains(options, "omitzero") || strings.Contains(options, "omitempty")
			all = append(all, field{StructField: f, name: cmp.Or(name, f.Name), optional: optional || omitted, depth: depth})
		}
	}
	return all
}
