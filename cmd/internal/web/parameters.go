package web

import (
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// parametersOf gives a request's parameters, less the token and any that is empty.
func parametersOf(r *http.Request) (map[string]string, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "the parameters cannot be read: %.200v", err).WithHint("percent-encode their values")
	}
	values.Del("token")
	parameters := map[string]string{}
	for name, given := range values {
		if len(given) > 1 {
			return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s is given %d times", document.Quote(name), len(given)).WithHint("give it once")
		}
		if given[0] != "" {
			parameters[name] = given[0]
		}
	}
	return parameters, nil
}

// fill sets an input's fields from the parameters that have their JSON names.
// The fields that are named as withheld take none.
func fill(input any, parameters map[string]string, withheld ...string) error {
	fields := map[string]reflect.Value{}
	value := reflect.ValueOf(input).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && !slices.Contains(withheld, name) {
			fields[name] = value.FieldByIndex(field.Index)
		}
	}
	for name, text := range parameters {
		var fault string
		switch field := fields[name]; {
		case !field.IsValid():
			fault = "is no parameter of this route"
		case field.Kind() == reflect.String:
			field.SetString(text)
		case text == "null" || schemas.Unmarshal([]byte(text), field.Addr().Interface()) != nil:
			fault = "cannot be " + document.Quote(text)
		}
		if fault != "" {
			return schemas.Errorf(schemas.CodeInvalidArgument, "%s %s", document.Quote(name), fault).
				WithHint("the route takes: %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
	}
	return nil
}
