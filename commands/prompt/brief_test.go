package prompt

import (
	"reflect"
	"strings"
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// fill sets every field that a value has, so that a template shows all of its sections.
func fill(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String:
		v.SetString("text")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	}
}

// A template names fields that no compiler checks, and a wrong name would panic in the daemon.
func TestEveryTemplateWordsAFullBriefAndAnEmptyOne(t *testing.T) {
	var full api.Brief
	fill(reflect.ValueOf(&full).Elem())
	full.Planning.LastPlan, full.Conflict = &schemas.GraphSpec{}, nil
	empty := api.Brief{Planning: &api.PlanningBrief{}, Review: &api.ReviewBrief{}}
	for _, planner := range []api.Brief{full, empty} {
		reviewer := planner
		reviewer.Planning = nil
		implementer := reviewer
		implementer.Review = nil
		for _, text := range []string{Text(planner), Text(reviewer), Text(implementer), TextOnBus(api.Message{Brief: &implementer}), SpecForWorker(implementer)} {
			t.Log(text)
			if !strings.Contains(text, "## Rules") || strings.Contains(text, "<no value>") || strings.Contains(text, "<nil>") {
				t.Error("the brief above is not whole")
			}
		}
	}
}
