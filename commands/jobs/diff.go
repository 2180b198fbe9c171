package jobs

import (
	"cmp"
	"unicode/utf8"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// exact keeps the bytes of a patch that JSON text cannot carry.
func exact(diff api.DiffResult, err error) (api.DiffResult, error) {
	if !utf8.ValidString(diff.Patch) {
		diff.PatchBase64 = []byte(diff.Patch)
	}
	return diff, err
}

// differ shows changes, as they are or as they were.
type differ struct {
	*call.Call
	api.DiffView
	bytesMax int
}

func newDiffer(c *call.Call, in api.DiffView) (differ, error) {
	d := differ{c, in, *cmp.Or(in.MaxBytes, new(schemas.PatchBytesMax))}
	if d.bytesMax < 1 || d.bytesMax > schemas.PatchBytesCeiling {
		return d, call.Invalid("--max-bytes must be from 1 to %d, not %d", schemas.PatchBytesCeiling, d.bytesMax)
	}
	return d, nil
}

func (d differ) between(from, to schemas.Commit) (api.DiffResult, error) {
	return d.Git().Diff(d.Ctx, from, to, d.Path, d.bytesMax)
}

// TaskDiff shows what a task has changed, or the integration of a graph.
func TaskDiff(c *call.Call, in api.TaskDiffInput) (api.DiffResult, error) {
	d, inputErr := newDiffer(c, in.DiffView)
	found, err := TaskStatus(c, api.ViewInput{TaskRef: in.TaskRef, Moment: in.Moment})
	if err := cmp.Or(inputErr, err); err != nil {
		return api.DiffResult{}, err
	}
	if found.GraphStatusResult != nil {
		return d.integrationDiff(found.Graph)
	}
	if found.Task.Status == schemas.TaskStatusReviewing {
		c.NoteShown(call.DiffSubject(found.Task.ID), string(found.Task.ImplementationCommit))
	}
	return d.workDiff(schemas.WorkID{TaskID: found.Task.ID}, found.Task.Next)
}

// GraphDiff shows what one subtask has changed, or else the integration.
func GraphDiff(c *call.Call, in api.GraphDiffInput) (api.DiffResult, error) {
	d, inputErr := newDiffer(c, in.DiffView)
	graph, err := queryGraph(c, in.TaskID, in.Moment, func(s *projections.State, g *projections.Graph) (api.Graph, error) {
		_, err := decide.Select(g, in.SubtaskID)
		return view.Graph(s, g), err
	})
	switch err := cmp.Or(inputErr, err); {
	case err != nil:
		return api.DiffResult{}, err
	case in.SubtaskID == "":
		return d.integrationDiff(graph)
	default:
		return d.workDiff(schemas.WorkID{TaskID: graph.ID, SubtaskID: in.SubtaskID}, graph.Next)
	}
}

func (d differ) integrationDiff(graph api.Graph) (api.DiffResult, error) {
	if i := graph.Integration; i != nil && (i.State == schemas.IntegrationStateSucceeded || i.Checks != nil) && !i.Stale {
		d.NoteShown(call.DiffSubject(graph.ID), string(i.AggregateCommit))
		return exact(d.between(graph.BaseCommit, i.AggregateCommit))
	}
	return api.DiffResult{}, schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no integrated commit: %s", graph.ID, graph.Reason).
		WithHint("name a subtask to see its own work; next: %s", graph.Next).About(schemas.WorkID{TaskID: graph.ID})
}

// workDiff shows all rounds of a task or subtask: up to the accepted commit, or
// without one, up to whatever its agent has committed. Of the past, only the journal tells.
func (d differ) workDiff(id schemas.WorkID, next schemas.Optional) (diff api.DiffResult, err error) {
	work, err := call.QueryAt(d.Call, d.Moment, func(s *projections.State) (call.Work, error) {
		if w := s.Work(id); w != nil {
			return call.CopyOf(s, w), nil
		}
		return call.Work{}, schemas.Errorf(schemas.CodeTaskNotFound, "%s was dropped", id).WithNext("%s", next)
	})
	switch {
	case err != nil:
		return diff, err
	case work.BaseCommit == "" && len(work.Record.Evidence) > 0:
		return diff, call.BadEvidence("the imported reports on %s name no commit that this repository has", id).WithHint("look for their work with git log").About(id)
	case work.BaseCommit == "":
		return diff, schemas.Errorf(schemas.CodeTaskStateConflict, "no agent has started on %s, so it has no changes", id).WithNext("%s", next).About(id)
	}
	if d.At == nil {
		defer func() { diff.UncommittedPaths, diff.WorktreePath, diff.SavedRef = uncommittedIn(d.Call, work) }()
	}
	if work.InCheckout {
		return exact(d.checkoutDiff(work))
	}
	tip := cmp.Or(work.Left.Commit, work.Record.ImplementationCommit)
	if work.Phase != projections.Succeeded && d.At == nil {
		if tip, err = d.Git().Ref(d.Ctx, "refs/heads/"+work.Worktree.Branch); err != nil {
			return diff, err
		}
	}
	return exact(d.between(work.BaseCommit, cmp.Or(tip, work.BaseCommit)))
}

// uncommittedIn says where the agent has work that no commit holds.
func uncommittedIn(c *call.Call, w call.Work) (paths []string, dir, savedRef string) {
	if w.Worktree.Restore {
		return nil, "", w.Worktree.SavedRef
	}
	if w.InCheckout && !w.Attempt.Prepared {
		paths = view.SomePaths(w.Left.Changes)
	} else if tree, err := w.Tree(c.Git()); err == nil {
		status, _ := tree.Status(c.Ctx) // a worktree that cannot be read has nothing to show
		paths = git.Paths(status.Entries, func(e git.Entry) bool { return !workdir.UsersOwn(w, e) })
	}
	if len(paths) == 0 {
		return nil, "", ""
	}
	return paths[:min(len(paths), schemas.PathsMax)], w.Directory, ""
}

// checkoutDiff leaves out what others committed to the checkout between the
// task's rounds. Where they did, the patch is one part for each run of rounds.
func (d differ) checkoutDiff(w call.Work) (diff api.DiffResult, err error) {
	var runs [][2]schemas.Commit
	extend := func(from, to schemas.Commit) {
		if n := len(runs); n > 0 && runs[n-1][1] == from {
			runs[n-1][1] = to
		} else {
			runs = append(runs, [2]schemas.Commit{from, to})
		}
	}
	for _, round := range w.Record.Evidence {
		if round.StartCommit != "" { // An imported round may have no commit here.
			extend(round.StartCommit, round.RelatedCommit)
		}
	}
	tip := w.Left.Commit
	if w.Attempt.Prepared && d.At == nil {
		if tip, err = d.Git().Checkout(w.Checkout).Head(d.Ctx); err != nil {
			return diff, err
		}
	}
	if w.StartCommit != "" {
		extend(w.StartCommit, cmp.Or(tip, w.StartCommit))
	}
	for _, run := range runs {
		part, err := d.between(run[0], run[1])
		if err != nil {
			return diff, err
		}
		diff.From, diff.To = cmp.Or(diff.From, part.From), part.To
		earlier := map[string]int{}
		for i, file := range diff.Files {
			earlier[file.Path] = i
		}
		for _, file := range part.Files {
			if i, again := earlier[file.Path]; again {
				diff.Files[i].Additions += file.Additions
				diff.Files[i].Deletions += file.Deletions
			} else {
				diff.Files = append(diff.Files, file)
			}
		}
		fits := len(diff.Patch)+len(part.Patch) <= d.bytesMax
		diff.Truncated = diff.Truncated || part.Truncated || !fits
		if fits {
			diff.Patch += part.Patch
		}
	}
	return diff, nil
}
