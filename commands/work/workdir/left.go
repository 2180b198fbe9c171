package workdir

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// NoteLeft records what an agent on the bus has left in a round that was cut off. For others, that is done when their session ends.
func NoteLeft(c *call.Call, id schemas.WorkID) {
	j, _ := c.WorkCopy(id)
	left := LeftBehind(c, j)
	c.Record(func(s *projections.State) decide.Events {
		if w := s.Work(id); w != nil && w.CutOff != 0 {
			return decide.Events{decide.On(id, left)}
		}
		return nil
	})
}

// LeftBehind looks at what an agent left in a round that it did not complete.
// Whatever cannot be seen stays as it was known.
func LeftBehind(c *call.Call, j call.Work) schemas.WorkLeft {
	if j.StartCommit == "" {
		return j.Left
	}
	takeBackUnreported(c, j)
	client := c.CallerOf(j.ID.TaskID).Git()
	var left schemas.WorkLeft
	var err error
	if j.InCheckout {
		LeaveCheckout(c, j)
		var status git.Status
		status, err = client.Checkout(j.Checkout).Status(c.Life)
		left.Commit, left.Changes = status.Head, stamp(j.Checkout, slices.DeleteFunc(status.Entries, func(e git.Entry) bool { return UsersOwn(j, e) }))
	} else {
		left.Commit, err = client.Ref(c.Life, "refs/heads/"+j.Worktree.Branch)
	}
	if err != nil {
		return j.Left
	}
	if left.Commit == j.StartCommit {
		left.Commit = ""
	}
	return left
}

// TakeBack takes the commits that leak off the branch that tree has checked out. In the checkout
// the user may have committed too, so there it leaves any that could be about something else.
func TakeBack(c *call.Call, j call.Work, tree git.Tree, found leakscan.Findings) (taken bool, err error) {
	usersEdit := func(path string) bool { return j.UserChanges.Stamps[schemas.GitPathOf(path)] != "" }
	if j.InCheckout && (j.UserChanges.Overflow || !found.OnlyAboutLeaks(usersEdit) || leakscan.Published(c.Life, tree, found)) {
		return false, nil
	}
	if err := leakscan.TakeBack(c.Life, tree, j.Branch, found); err != nil {
		return false, err
	}
	if !j.InCheckout {
		autosaveWork(c, j.ID) // The last save builds on those commits.
	}
	return true, nil
}

// takeBackUnreported takes the user's secrets out of the commits that an agent has left without a report.
func takeBackUnreported(c *call.Call, j call.Work) {
	c = c.CallerOf(j.ID.TaskID)
	if err := takeBackSince(c, j, j.StartCommit); err != nil && c.Life.Err() == nil {
		c.Log.Printf("look for secrets in what was left of %s: %v", j.ID, c.RedactError(err))
	}
}

// TakeBackAfterReport is takeBackUnreported for what an agent has committed in its worktree after its round.
func TakeBackAfterReport(c *call.Call, id schemas.WorkID) {
	if j, found := c.WorkCopy(id); found && !j.InCheckout && j.StartCommit != "" && j.Phase != projections.Running {
		if j.Phase == projections.Succeeded {
			j.StartCommit = cmp.Or(j.Record.ImplementationCommit, j.StartCommit)
		}
		takeBackUnreported(c, j)
	}
}

func takeBackSince(c *call.Call, j call.Work, start schemas.Commit) error {
	ctx := c.Life
	tip, err := c.Git().Ref(ctx, "refs/heads/"+j.Branch)
	if j.Branch == "" && j.InCheckout {
		tip, err = c.Git().Checkout(j.Checkout).Head(ctx)
	}
	if err != nil || tip == "" || tip == start {
		return err
	}
	known := SecretsOf(c, j).Known
	found, err := SearchWork(c, j, known, start, tip)
	if err != nil || len(found.Leaks) == 0 {
		return err
	}
	var status git.Status
	tree, err := j.Tree(c.Git())
	if err == nil {
		status, err = tree.Status(ctx)
	}
	switch {
	case err == nil && status.Branch == j.Branch:
		_, err = TakeBack(c, j, tree, found)
	case !j.InCheckout:
		err = leakscan.MaskBranch(ctx, c.Git(), j.Branch, known, found)
	}
	return err
}
