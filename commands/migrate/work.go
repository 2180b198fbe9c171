package migrate

import (
	"cmp"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/bus"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/legacy"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Imported tasks and graphs are squared here with Git, and with the other records.

// movedOn reports whether the Node program has gone on with a task or graph after its import.
func movedOn(c *call.Call, reader legacy.Reader, file legacy.File) bool {
	switch file.Kind {
	case legacy.Task:
		id, now, err := reader.Task(file)
		return err == nil && store.View(c.Store, func(s *projections.State) bool {
			return s.Task(id) != nil && s.Task(id).Imported != nil && s.Task(id).Imported.Status != now.Status
		})
	case legacy.Graph:
		now, err := reader.Graph(file)
		return err == nil && store.View(c.Store, func(s *projections.State) bool {
			g := s.Graph(now.Graph.Graph.ParentTask.ID)
			return g != nil && g.Imported != nil && g.Imported.Status != now.Status
		})
	default:
		return false
	}
}

// takeReports ends the tasks whose report lay unread: the Node program took one only when it was asked for the status.
func takeReports(c *call.Call, arrivals []arrival) {
	waiting := map[schemas.TaskID]*arrival{}
	for i, a := range arrivals {
		if task, ok := a.event.Data.(schemas.TaskImported); ok && legacy.Interrupts(task.Status) {
			waiting[a.event.TaskID] = &arrivals[i]
		}
	}
	for _, a := range arrivals {
		d, ok := a.event.Data.(schemas.MessageImported)
		if !ok || d.Message.Type != schemas.MessageDone {
			continue
		}
		m := d.Message
		named, report, err := bus.ReadReport(api.BusSendInput{Body: m.Body, DedupeKey: m.DedupeKey, RelatedCommit: m.RelatedCommit})
		if err != nil || waiting[named.TaskID] == nil {
			continue
		}
		task, _ := waiting[named.TaskID].event.Data.(schemas.TaskImported)
		w := &task.Work.Record
		commit := findCommit(c, schemas.Commit(report.Commit), "")
		taken := slices.ContainsFunc(w.Evidence, func(e schemas.Evidence) bool { return e.RelatedCommit == commit })
		if commit == "" || taken || m.From != w.Implementer || cmp.Or(report.Round, 1) != w.Round {
			continue
		}
		task.Work.Status, w.LastError, w.ImplementationCommit, w.FinishedAt = string(schemas.TaskStatusReviewing), nil, commit, m.CreatedAt
		w.Evidence = append(w.Evidence, schemas.Evidence{
			Type: m.Type, RelatedCommit: commit, Details: call.LastBytes(report.Summary, schemas.DetailsBytesMax), CreatedAt: m.CreatedAt, Round: w.Round, Imported: true,
		})
		locateRounds(c, &task.Work)
		waiting[named.TaskID].event.Data = task
		delete(waiting, named.TaskID)
	}
}

// locateRounds lets a task's diff be shown. The Node program did not note where a
// round began, so each is taken to be its one commit. One that Git lacks stays as it was claimed.
func locateRounds(c *call.Call, w *schemas.ImportedWork) {
	for i := range w.Record.Evidence {
		round := &w.Record.Evidence[i]
		round.RelatedCommit, round.StartCommit = expand(c, round.RelatedCommit), findCommit(c, round.RelatedCommit, "^")
		w.BaseCommit = cmp.Or(w.BaseCommit, round.StartCommit)
	}
	w.Record.ImplementationCommit = expand(c, w.Record.ImplementationCommit)
}

func findCommit(c *call.Call, claimed schemas.Commit, suffix string) (found schemas.Commit) {
	if claimed != "" {
		found, _ = c.Git().Checkout(c.Repo.Home).Resolve(c.Life, string(claimed)+suffix)
	}
	return found
}

// expand gives a commit's full name, if Git has it.
func expand(c *call.Call, claimed schemas.Commit) schemas.Commit {
	return cmp.Or(findCommit(c, claimed, ""), claimed)
}

// takeOverGraph makes ours the branches and worktrees that are exactly where this
// program would have made them. The paths in a record are never believed.
func takeOverGraph(c *call.Call, g *schemas.TaskGraphImported) (err error) {
	id, ctx := g.Graph.Graph.ParentTask.ID, c.Life
	if store.View(c.Store, func(s *projections.State) bool { return s.Exists(id) }) {
		return nil
	}
	if g.Graph.BaseCommit == "" {
		if g.Graph.BaseCommit, err = c.Git().Checkout(c.Repo.Home).Head(ctx); err != nil {
			return err
		}
	}
	g.Graph.BaseCommit = expand(c, g.Graph.BaseCommit)
	takeOver := func(subtask schemas.SubtaskID) (found schemas.ImportedWorktree) {
		branch := call.BranchOf(schemas.WorkID{TaskID: id, SubtaskID: subtask})
		if tip, _ := c.Git().Ref(ctx, "refs/heads/"+branch); tip != "" {
			found.Branch, found.Path = branch, filepath.Join(c.Repo.BusDir(), "worktrees", string(id), string(subtask))
			found.Present = worktrees.Adopt(c.Git(), found.Path, branch) == nil
		}
		return found
	}
	for subtask, w := range g.Subtasks {
		w.ImportedWorktree = takeOver(subtask)
		if w.Branch != "" || w.Record.ImplementationCommit != "" {
			w.BaseCommit = g.Graph.BaseCommit
		}
		w.Record.ImplementationCommit = expand(c, w.Record.ImplementationCommit)
		for i, round := range w.Record.Evidence {
			w.Record.Evidence[i].RelatedCommit = expand(c, round.RelatedCommit)
		}
		if w.Status == string(schemas.SubtaskSucceeded) {
			// Integration says how to bring back a branch that is gone.
			w.Branch = call.BranchOf(schemas.WorkID{TaskID: id, SubtaskID: subtask})
		}
		g.Subtasks[subtask] = w
	}
	if g.Integration != nil {
		g.Integration.AggregateCommit = expand(c, g.Integration.AggregateCommit)
	}
	if g.Review != nil {
		g.Review.AggregateCommit = expand(c, g.Review.AggregateCommit)
	}
	g.IntegrationWorktree = takeOver(schemas.IntegrationID)
	return nil
}
