package schemas_test

import (
	"testing"

	"coordinate-agents/schemas"
)

func TestChangesFindNamesThatAreNotUTF8InEveryStoredForm(t *testing.T) {
	for _, stored := range []string{
		`{"stamps":{"甲\\xe9":"1"},"ignored":["out\\xff/"]}`,
		`{"stamps":{"/\"\\u7532\\xe9\"":"1"},"ignored":["out?/"]}`,
	} {
		var changes schemas.Changes
		if err := schemas.Unmarshal([]byte(stored), &changes); err != nil {
			t.Fatal(err)
		}
		if changes.Stamps[schemas.GitPathOf("甲\xe9")] != "1" || changes.Stamps[schemas.GitPathOf("甲\xe8")] != "" {
			t.Errorf("%s gives the stamps %q", stored, changes.Stamps)
		}
		if !changes.WasIgnored("out\xff/a") || changes.WasIgnored("out/a") {
			t.Errorf("%s gives the ignored paths %q", stored, changes.Ignored)
		}
	}
}
