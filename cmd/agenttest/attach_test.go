//go:build agents && unix

package agenttest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// TestAttach shares each CLI's keyboard between a person, on a smaller terminal, and the queue.
func TestAttach(t *testing.T) { forEachCLI(t, sharesItsKeyboard) }

func sharesItsKeyboard(t *testing.T, c *cli) {
	const begun, rest, queued = "A person began", " and ended this.", "This was queued."
	a := c.join(t, apptest.New(t), scene{cue: firstRound}, scene{cue: begun, steps: []step{c.guarded("touch mark")}},
		scene{cue: queued, steps: []step{reportOf("mark", 1)}}).trusted()
	a.create("Wait to be told.")
	id := a.dispatch().ID
	a.awaitSession(id, "at rest", atRest)
	if waiting := apptest.Get[api.StatusResult](a.Repo, "status").Attention; len(waiting) != 1 || !strings.Contains(waiting[0].Details, "That is all.") {
		t.Errorf("status does not quote the agent's last words: %+v", waiting)
	}

	host, err := sessions.Open(a.Path(".git/agent-bus/sessions/" + string(id)))
	a.Must(err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*apptest.Patience)
	defer cancel()
	person, err := host.Attach(ctx, sessions.Size{Columns: 80, Rows: 24}, false)
	a.Must(err)
	types := func(keys, shown string) {
		t.Helper()
		for a.Must(person.Type([]byte(keys))); shown != ""; {
			frame, err := person.Next()
			if frame == nil {
				t.Fatalf("%q never showed: %v", shown, err)
			}
			if frame.Columns == 80 && strings.Contains(frame.Text(), shown) {
				return
			}
		}
	}
	types(begun, begun)
	if written := apptest.Get[api.SessionWriteResult](a.Repo, "session", "write", string(id), queued); written.Delivery.State != schemas.DeliveryQueued {
		t.Fatalf("the message did not wait: %+v", written.Delivery)
	}
	types(rest, begun+rest)
	_ = a.Fails(schemas.CodeWaitTimeout, "task", "wait", "--timeout", "1s") // An Enter right after a burst of keys is taken as part of a paste.
	types("\r", "")
	a.wantHeld(id, c.permissionDialog, 0)
	a.answer(id, c.permissionDialog)
	a.awaitReview()

	latest, _ := a.model.played(queued)
	said := latest.prompts[len(latest.prompts)-2:]
	if !slices.EqualFunc(said, []string{begun + rest, queued}, func(got, want string) bool { return strings.TrimSpace(got) == want }) {
		t.Errorf("the model was told %q", said)
	}
	person.Close()
	a.Do("session", "close", string(id))
	a.wantNoProcess()
}
