package schemas

import (
	"reflect"
	"testing"
)

// A stored field with a door's tag belongs to an input, whose next flag would change the journal's format.
func TestNothingStoredIsAnInput(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(stored reflect.Type) {
		if seen[stored] {
			return
		}
		seen[stored] = true
		switch stored.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(stored.Elem())
		case reflect.Struct:
			for field := range stored.Fields() {
				for _, tag := range []string{"help", "flag", "cli"} {
					if _, found := field.Tag.Lookup(tag); found {
						t.Errorf("%s.%s is stored, and has a %s tag; give the input a type of its own in package api", stored, field.Name, tag)
					}
				}
				visit(field.Type)
			}
		}
	}
	for _, payload := range Payloads() {
		visit(reflect.TypeOf(payload))
	}
	for _, file := range []any{Event{}, ProjectConfig{}, UserConfig{}, ClusterSettings{}} {
		visit(reflect.TypeOf(file))
	}
	if !seen[reflect.TypeFor[Report]()] {
		t.Error("the walk did not reach the values in events")
	}
}
