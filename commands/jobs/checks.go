package jobs

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// CheckRun is for a check that failed by chance, or whose cause lay outside the work.
func CheckRun(c *call.Call, in api.CheckRunInput) (out api.TaskResult, err error) {
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
	defer cancel()
	find := func() (schemas.TaskID, error) {
		found, err := jobStatus(c, in.TaskID)
		return found.Task.ID, err
	}
	id, events, err := c.OnceOnJob(find, func(id schemas.TaskID) (decide.Events, error) {
		c.RememberCaller(id)
		return config.CommitOnProject(c, func(s *projections.State, p config.Project) (decide.Events, error) {
			return decide.Recheck(s, schemas.WorkID{TaskID: id, SubtaskID: in.SubtaskID}, p.Checks)
		})
	})
	if err != nil {
		return out, err
	}
	c.RememberCaller(id)
	var failure error
	err = c.Watch(ctx, id, func(s *projections.State) bool {
		failure = nil
		for _, e := range events {
			if run := s.Checks(e.Work()); run.Open() {
				failure = call.StillWorking(s, id, "the time to watch", "wait for it: coordinate-agents task wait "+string(id))
				return false
			} else if run != nil && run.State == schemas.ChecksFailed {
				failure = cmp.Or(failure, checksError(s, e.Work()))
			}
		}
		return true
	})
	if err != nil {
		return out, err
	}
	out, err = jobStatus(c, id)
	if err == nil && failure != nil {
		return out, call.WithResult(failure)
	}
	return out, err
}

// checksError is the error that work, or an integration, keeps for its failed checks.
func checksError(s *projections.State, id schemas.WorkID) error {
	if w := s.Work(id); w != nil && w.Record.LastError != nil {
		return w.Record.LastError
	}
	if g := s.Graph(id.TaskID); id.Kind() == schemas.KindIntegrate && g.Integration.LastError != nil {
		return g.Integration.LastError
	}
	return schemas.Errorf(schemas.CodeCheckFailed, "%s", wording.FailureSummary(s.Checks(id))).WithHint("the work has been sent back to its agent").About(id)
}
