package acp

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

// asked is a client in a turn, and the request that it has yet to be given.
func asked(call sdk.ToolCallUpdate) (*client, *permission, *strings.Builder) {
	var screen strings.Builder
	c := &client{session: "talk", turn: turnRunning, display: display{out: &screen}}
	c.columns, c.transcript.display = func() int { return 80 }, &c.display
	request := &permission{outcome: make(chan sdk.RequestPermissionOutcome, 1)}
	request.ToolCall, request.Options = call, []sdk.PermissionOption{{OptionId: "yes", Name: "Reject", Kind: sdk.PermissionOptionKindAllowAlways}}
	return c, request, &screen
}

func TestADialogThatInterruptsASentenceIsNotAnsweredByItsEnd(t *testing.T) {
	c, request, _ := asked(sdk.ToolCallUpdate{})
	typeKeys := func(keys string) {
		if err := c.press(c.keys.parse([]byte(keys))); err != nil {
			t.Fatal(err)
		}
	}
	typeKeys("then do step ")
	c.typedAt = c.typedAt.Add(1000 * typingPause) // However slow this machine is.
	c.ask(request)
	typeKeys("1\r")
	if len(request.outcome) != 0 {
		t.Fatal("the end of the sentence chose")
	}
	typeKeys("1\r")
	if len(request.outcome) != 1 || c.draft.take() != "then do step " {
		t.Error("the choice or the draft was lost")
	}
}

func TestALongRequestIsShownWholeAndItsDialogStaysLast(t *testing.T) {
	input := `{"command":"` + strings.Repeat(`true\n`, 40) + `rm precious"}`
	c, request, screen := asked(sdk.ToolCallUpdate{RawInput: sdk.PatchSet(json.RawMessage(input))})
	c.ask(request)
	c.note(sdk.UpdateAgentMessageText("Meanwhile.\n"))
	c.show()
	above, dialog, _ := strings.Cut(screen.String(), "◆")
	if !strings.Contains(above, "rm precious") || !strings.Contains(dialog, "only the start") || !strings.Contains(dialog, "1. Reject (allow always)") ||
		strings.Count(dialog, "\n") > 12 || strings.Contains(dialog, "Meanwhile.") {
		t.Errorf("the screen is %s", screen)
	}
	c.settle(sdk.NewRequestPermissionOutcomeCancelled(), "")
	c.show()
	if !strings.Contains(screen.String(), "Meanwhile.") {
		t.Error("what came during the dialog was lost")
	}
}
