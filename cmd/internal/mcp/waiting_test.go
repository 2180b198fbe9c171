package mcp

import (
	"bytes"
	"io"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestEveryWaitIsBoundedByDefault(t *testing.T) {
	t.Parallel()
	waits := 0
	for _, tool := range Tools() {
		if tool.Input.Properties["timeout"] == nil {
			continue
		}
		waits++
		call, _, err := tool.decode([]byte(`{"root":"/repo","taskId":"task-one"}`))
		if err != nil || call.Input.(*api.WaitInput).Timeout != "25s" {
			t.Errorf("%s: %+v, %v", tool.Name, call.Input, err)
		}
	}
	if waits != 2 {
		t.Errorf("%d tools wait", waits)
	}
}

func TestProgressIsRepeatedUntilTheCallEnds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		p := startProgress(t.Context(), newStream(nil, 0, &out, log.New(io.Discard, "", 0)), 7)
		p.report(api.Progress{TaskID: "task-one", Attention: []api.Attention{{Kind: schemas.AttentionNeedsInput}}})
		time.Sleep(2*heartbeat + time.Second)
		p.stop()
		time.Sleep(2 * heartbeat)
		const last = `{"progressToken":7,"progress":3,"message":"task-one: working; needs the user (needs-input)"}}` + "\n"
		if !strings.HasSuffix(out.String(), last) {
			t.Errorf("the client was sent %s", &out)
		}
	})
}
