package adapters

import (
	"slices"

	"coordinate-agents/schemas/api"
)

// Policy says how the agent is kept running outside a session.
func (a *Adapter) Policy() api.LaunchPolicy {
	if a.ID == AntigravityID {
		return api.LaunchPolicy{Mode: api.LaunchBusSupervised}
	}
	return api.LaunchPolicy{Mode: api.LaunchOneShot}
}

// Plan is Launch for a session and a one-shot launch alike. Nobody types into the
// second, so an adapter that would have its prompt typed gets a place for the pointer.
// Typed is still set where the configured arguments leave none.
func (a *Adapter) Plan(request LaunchRequest) Launch {
	const antigravityFlag = "--prompt-interactive"
	launch := a.Launch(request)
	switch args := request.Agent.Args; {
	case !request.OneShot || launch.Typed == "" || holdsPrompt(args):
		return launch
	case a.ID == AntigravityID && !slices.Contains(args, antigravityFlag):
		request.Agent.Args = slices.Concat(args, []string{antigravityFlag, promptPlaceholder})
	case a.ID == AntigravityID && args[len(args)-1] == antigravityFlag:
		request.Agent.Args = slices.Concat(args, []string{promptPlaceholder})
	case len(args) == 0:
		request.Agent.Args = []string{promptPlaceholder}
	default:
		return launch
	}
	request.Prompt = request.Pointer
	return a.Launch(request)
}

// Passable returns what of the prompt can be an argument of any program: all of
// it, the pointer in its place, or nothing.
func (r LaunchRequest) Passable() string {
	for _, text := range []string{r.Prompt, r.Pointer} {
		if r.Prompt != "" && text != "" && fitsArguments(text, templates(promptPlaceholder)) {
			return text
		}
	}
	return ""
}
