package shape

import (
	"reflect"
	"strings"
	"testing"

	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func checkerOf(t *testing.T, s *Schema) Checker {
	t.Helper()
	checker, err := NewChecker(s)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

func wantVerdicts(t *testing.T, s *Schema, verdicts map[string]bool) {
	t.Helper()
	checker := checkerOf(t, s)
	for text, valid := range verdicts {
		if err := checker.Check([]byte(text)); (err == nil) != valid {
			t.Errorf("%s: valid is %t, but the check gives %v", text, valid, err)
		}
	}
}

func TestEveryOperationHasSchemas(t *testing.T) {
	t.Parallel()
	for _, op := range commands.Operations() {
		checkerOf(t, Input(op.Input))
		checkerOf(t, Envelope(op.Output))
		seen := map[string]bool{}
		for _, f := range fieldsOf([]reflect.Type{reflect.TypeFor[envelope](), op.Output}) {
			if seen[f.name] {
				t.Errorf("the envelope of %s has %q twice", op.Name, f.name)
			}
			seen[f.name] = true
		}
	}
}

func TestInputsAreClosed(t *testing.T) {
	t.Parallel()
	s := Input(reflect.TypeFor[api.SessionWriteInput]())
	wantVerdicts(t, s, map[string]bool{
		`{"sessionId":"s","input":"x"}`: true, `{"sessionId":"s","input":"x","submit":null,"answer":true}`: true,
		`{"input":"x"}`: false, `{"sessionId":null,"input":"x"}`: false, `{"sessionId":"s","input":1}`: false,
		`{"sessionId":"s","input":"x","more":1}`: false,
	})
	if got := s.Properties["sessionId"].Description; got != "Session ID, or the ID of a single task for its session." {
		t.Errorf("the description is %q", got)
	}
}

func TestRecordsFollowTheirEncoding(t *testing.T) {
	t.Parallel()
	type Extra struct {
		Count uint64 `json:"count"`
	}
	type record struct {
		*Extra
		Commit schemas.Commit     `json:"commit"`
		Status schemas.TaskStatus `json:"status,omitzero"`
		Fault  *schemas.Fault     `json:"fault,omitzero"`
		Any    schemas.Raw        `json:"any,omitzero"`
		Hidden int                `json:"-"`
	}
	wantVerdicts(t, Record(reflect.TypeFor[record]()), map[string]bool{
		`{"commit":null}`: true, `{"commit":"c","count":1,"fault":null,"any":[{}],"added":1}`: true,
		`{"commit":null,"status":"IMPLEMENTING"}`: true, `{"commit":null,"status":"RUNNING"}`: true,
		`{}`: false, `{"commit":null,"status":"LATE"}`: false, `{"commit":null,"count":-1}`: false, `{"commit":null,"fault":{}}`: false,
	})
}

func TestAnEnvelopeHasItsResultOrAnError(t *testing.T) {
	t.Parallel()
	const failure = `"error":{"code":"C","message":"m","recoverable":true,"hint":"h"}`
	wantVerdicts(t, Envelope(reflect.TypeFor[api.GraphListResult]()), map[string]bool{
		`{"ok":true,"command":"c","graphs":[],"total":0}`: true, `{"ok":false,"command":"c",` + failure + `}`: true,
		`{"ok":false,"command":"c","total":0,` + failure + `}`: true, `{"ok":true,"command":"c","graphs":[],"total":0,` + failure + `}`: false,
		`{"ok":true,"command":"c","total":0}`: false, `{"ok":false,"command":"c"}`: false, `{"ok":false,"command":"c","error":null}`: false,
	})
}

func TestAnEventsDataGoesWithItsType(t *testing.T) {
	t.Parallel()
	payload := schemas.SessionStarted{PID: 7}
	data, err := schemas.Marshal(schemas.Event{EventHeader: schemas.EventHeader{Type: schemas.TypeOf(payload)}, Data: payload})
	if err != nil {
		t.Fatal(err)
	}
	as := func(kind string) string { return strings.Replace(string(data), schemas.TypeOf(payload), kind, 1) }
	wantVerdicts(t, Record(reflect.TypeFor[schemas.Event]()), map[string]bool{
		string(data): true, as(schemas.TypeOf(schemas.TaskCreated{})): false, as("UNKNOWN"): false,
	})
}
