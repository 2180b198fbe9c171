package jobs

import (
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// GraphIntegrate integrates, and watches the checks of the result.
func GraphIntegrate(c *call.Call, in api.GraphIntegrateInput) (out api.GraphIntegrateResult, err error) {
	ctx, cancel, err := c.WatchFor(in.Watch, c.GraphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	id, err := findGraph(c, in.TaskID)
	if err != nil {
		return out, err
	}
	whole := schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}
	checking := func(s *projections.State) bool { return s.Checks(whole).Open() }
	c.RememberCaller(id)
	if !store.View(c.Store, checking) {
		if err := integrate.Begin(c, id, in.Continue); err != nil {
			return out, err
		}
	}
	if err := c.AwaitEffects(func(e decide.Effect) bool { return e.Work == whole && e.Kind == decide.Integrate }); err != nil {
		return out, err
	}
	if store.View(c.Store, checking) {
		if err := c.Watch(ctx, id, func(s *projections.State) bool { return !checking(s) }); err != nil {
			return out, err
		}
	}
	return store.Query(c.Store, func(s *projections.State) (api.GraphIntegrateResult, error) {
		out = view.IntegrateResult(s, s.Graph(id))
		switch {
		case checking(s):
			return out, call.WithResult(call.StillWorking(s, id, "the time to watch", "wait for its checks: coordinate-agents graph wait "+string(id)))
		case out.Integration.LastError != nil:
			return out, call.WithResult(out.Integration.LastError)
		default:
			return out, nil
		}
	})
}
