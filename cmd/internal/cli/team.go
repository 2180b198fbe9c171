package cli

import (
	"context"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// onceTeamIsDecided has the person decide on the team's checks and instructions, while those are why a call is refused,
// and then makes the call again. It returns the last answer.
func (in *invocation) onceTeamIsDecided(ctx context.Context, call client.Call, answer client.Answer) client.Answer {
	for answer.Error != nil && in.attended() {
		word := in.askAboutTeam(ctx, answer.Error)
		if word != "trust" && word != "keep" {
			break
		}
		decision := in.followUp(ctx, "config.trust", &api.ConfigTrustInput{Digest: answer.Error.Cause.Digest, KeepOwn: word == "keep"})
		if decision.Error != nil || call.Operation.Name == "config.trust" {
			return decision
		}
		answer = in.watch(ctx, call)
	}
	return answer
}

// askAboutTeam shows a refusal over the team's files, and returns the person's answer. For any other refusal it returns "".
func (in *invocation) askAboutTeam(ctx context.Context, refusal *schemas.Error) string {
	leave := render.Answer{Word: "leave", Effect: "decide later"}
	switch refusal.Cause.Kind {
	case schemas.CauseTeamChecksUntrusted:
		in.printer.Lines(refusal.Message)
		return in.choose(ctx, "Trust these commands? (Enter leaves it)",
			render.Answer{Word: "trust", Effect: "run them on the agents' work, confined"},
			render.Answer{Word: "keep", Effect: "go on with the checks that you have"}, leave)
	case schemas.CauseTeamInstructionsUntrusted:
		in.printer.Lines(refusal.Message)
		return in.choose(ctx, "Trust these instructions? (Enter leaves it)", render.Answer{Word: "trust", Effect: "give them to the agents"}, leave)
	default:
		return ""
	}
}
