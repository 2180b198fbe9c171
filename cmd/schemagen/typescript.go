package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// typeScript declares the results of all operations for the web pages, as JSON gives them.
func typeScript() []byte {
	declared := map[string]string{}
	for _, op := range commands.Operations() {
		typeName(op.Output, declared)
	}
	typeName(reflect.TypeFor[api.LineComment](), declared)
	text := []byte("// Generated from package schemas/api by \"make generate\". Do not edit.\n")
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		text = fmt.Appendf(text, "\nexport type %s = {\n%s};\n", name, declared[name])
	}
	types := lists.Map(schemas.Payloads(), schemas.TypeOf)
	slices.Sort(types)
	return fmt.Appendf(text, "\nexport const eventTypes: string[] = [\n  \"%s\",\n];\n", strings.Join(types, "\",\n  \""))
}

// typeName names t in TypeScript, and adds the structs that it needs to declared.
func typeName(t reflect.Type, declared map[string]string) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[schemas.Raw]() || kind == reflect.Interface:
		return "unknown"
	case kind == reflect.String && t.Implements(reflect.TypeFor[json.Marshaler]()):
		return "string | null"
	case kind == reflect.String || t == reflect.TypeFor[[]byte]():
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Pointer:
		return strings.TrimSuffix(typeName(t.Elem(), declared), " | null") + " | null"
	case kind == reflect.Slice:
		return "Array<" + typeName(t.Elem(), declared) + ">"
	case kind == reflect.Map:
		return "Record<string, " + typeName(t.Elem(), declared) + ">"
	case kind != reflect.Struct:
		return "number"
	}
	// The browser has types of these names.
	name := cmp.Or(map[string]string{"Error": "RuntimeError", "Event": "JournalEvent"}[t.Name()], t.Name())
	if _, known := declared[name]; known {
		return name
	}
	declared[name] = ""
	declared[name] = fieldLines(t, declared)
	return name
}

// fieldLines flattens embedded structs, as JSON does.
func fieldLines(t reflect.Type, declared map[string]string) (lines string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for field := range t.Fields() {
		switch key, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key == "" && field.Anonymous:
			lines += fieldLines(field.Type, declared)
		case key != "" && key != "-":
			if options != "" {
				key += "?"
			}
			lines += fmt.Sprintf("  %s: %s;\n", key, typeName(field.Type, declared))
		}
	}
	return lines
}
