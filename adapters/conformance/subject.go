package conformance

import (
	"context"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/external"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// subject is an adapter with an agent, called as the commands call it.
type subject interface {
	// detect gives the resolved command, and then the prefix.
	detect(context.Context) ([]string, error)
	Validate(context.Context) error
	policy(context.Context) error
	// plan gives a launch with its Command, and the variables to add for it.
	plan(context.Context, adapters.LaunchRequest) (adapters.Launch, []string, error)
}

type builtin struct {
	adapter *adapters.Adapter
	agent   api.Agent
	env     []string
	root    string
}

func (b builtin) detect(ctx context.Context) ([]string, error) {
	found := adapters.Detect(ctx, b.agent, b.env, b.root)
	if !found.Available {
		return nil, schemas.Errorf(found.Code, "%s", found.Details)
	}
	return []string{string(found.ResolvedCommand)}, nil
}

func (b builtin) Validate(context.Context) error { return adapters.Check(b.agent) }

// policy has nothing to try, since a built-in adapter's is a constant.
func (builtin) policy(context.Context) error { return nil }

func (b builtin) plan(_ context.Context, request adapters.LaunchRequest) (launch adapters.Launch, env []string, err error) {
	request.Agent = b.agent
	launch = b.adapter.Plan(request)
	launch.Command, err = adapters.Locate(b.agent, b.env, b.root)
	if err == nil {
		env, err = b.adapter.Prepare(request)
	}
	return launch, env, err
}

type outside struct{ *external.Agent }

func (o outside) detect(ctx context.Context) ([]string, error) {
	found, err := o.Check(ctx, external.Checks{Version: true})
	return append([]string{found.ResolvedCommand}, found.Prefix...), err
}

func (o outside) policy(ctx context.Context) error {
	_, err := o.Policy(ctx)
	return err
}

func (o outside) plan(ctx context.Context, request adapters.LaunchRequest) (adapters.Launch, []string, error) {
	found, err := o.Check(ctx, external.Checks{Trial: &request})
	return found.Trial, nil, err
}
