package adapters

import (
	"coordinate-agents/schemas/api"
)

// Policy says how the agent is kept running outside a session.
func (a *Adapter) Policy() api.LaunchPolicy {
	if a.ID == AntigravityID {
		return api.LaunchPolicy{Mode: api.LaunchBusSupervised}
	}
	return api.LaunchPolicy{Mode: api.LaunchOneShot}
}

// Plan is Launch for a session and a one-shot launch alike. Nobody types into a one-shot
// launch, so an agent with no arguments gets the pointer as its only one. Typed is
// still set where the configured arguments leave no place for it.
func (a *Adapter) Plan(request LaunchRequest) Launch {
	launch := a.Launch(request)
	if !request.OneShot || launch.Typed == "" || len(request.Agent.Args) > 0 {
		return launch
	}
	request.Agent.Args = []string{promptPlaceholder}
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
