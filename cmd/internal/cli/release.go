package cli

import (
	"context"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// confirmRelease asks a person for the word, if the refusal is for the lack of
// nothing else. Whether what was typed is the word is for the daemon to say.
func (in *invocation) confirmRelease(ctx context.Context, refusal client.Answer, input api.ReleaseApproveInput) client.Answer {
	if refusal.Error == nil || refusal.Error.Stage != schemas.StageConfirmation || input.Confirm != "" || !in.canAsk() {
		return refusal
	}
	inspected := in.followUp(ctx, "task.inspect", &api.ViewInput{TaskRef: api.TaskRef{TaskID: input.TaskID}})
	work, err := client.Result[api.TaskInspectResult](inspected)
	if err != nil {
		return refusal
	}
	var unconfirmed api.ReleaseResult
	_ = schemas.Unmarshal(refusal.Result, &unconfirmed) // An older daemon gives none.
	in.printer.Authorization(work, unconfirmed.Release)
	word, answered := in.ask(ctx, "Type "+schemas.ReleaseWord+" to authorize it:")
	if !answered {
		return refusal
	}
	input.Confirm = word
	return in.followUp(ctx, "release.approve", &input)
}
