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
	work, _ := c.WorkCopy(id)
	left := LeftBehind(c, work)
	c.Record(func(s *projections.State) decide.Events {
		if w := s.Work(id); w != nil && w.CutOff != 0 {
			return decide.Events{decide.On(id, left)}
		}
		return nil
	})
}

// LeftBehind looks at what an agent left in a round that it did not complete.
// Whatever cannot be seen stays as it was known.
func LeftBehind(c *call.Call, w call.Work) schemas.WorkLeft {
	if w.StartCommit == "" {
		return w.Left
	}
	takeBackUnreported(c, w)
	client := c.CallerOf(w.ID.TaskID).Git()
	var left schemas.WorkLeft
	var err error
	if w.InCheckout {
		LeaveCheckout(c, w)
		var status git.Status
		status, err = client.Checkout(w.Checkout).Status(c.Life)
		left.Commit, left.Changes = status.Head, stamp(w.Checkout, slices.DeleteFunc(status.Entries, func(e git.Entry) bool { return UsersOwn(w, e) }))
	} else {
		left.Commit, err = client.Ref(c.Life, "refs/heads/"+w.Worktree.Branch)
	}
	if err != nil {
		return w.Left
	}
	if left.Commit == w.StartCommit {
		left.Commit = ""
	}
	return left
}

// TakeBack takes the commits that leak off the branch that tree has checked out. In the checkout
// the user may have committed too, so there it leaves any that could be about something else.
func TakeBack(c *call.Call, w call.Work, tree git.Tree, found leakscan.Findings) (taken bool, err error) {
	usersEdit := func(path string) bool { return w.UserChanges.Stamps[schemas.GitPathOf(path)] != "" }
	if w.InCheckout && (w.UserChanges.Overflow || !found.OnlyAboutLeaks(usersEdit) || leakscan.Published(c.Life, tree, found)) {
		return false, nil
	}
	if err := leakscan.TakeBack(c.Life, tree, w.Branch, found); err != nil {
		return false, err
	}
	if !w.InCheckout {
		autosaveWork(c, w.ID) // The last save builds on those commits.
	}
	return true, nil
}

// takeBackUnreported takes the user's secrets out of the commits that an agent has left without a report.
func takeBackUnreported(c *call.Call, w call.Work) {
	c = c.CallerOf(w.ID.TaskID)
	if err := takeBackSinceStart(c, w); err != nil && c.Life.Err() == nil {
		c.Log.Printf("look for secrets in what was left of %s: %v", w.ID, c.RedactError(err))
	}
}

// TakeBackAfterReport is takeBackUnreported for what an agent has committed in its worktree after its round.
func TakeBackAfterReport(c *call.Call, id schemas.WorkID) {
	if w, found := c.WorkCopy(id); found && !w.InCheckout && w.StartCommit != "" && w.Phase != projections.Running {
		if w.Phase == projections.Succeeded {
			w.StartCommit = cmp.Or(w.Record.ImplementationCommit, w.StartCommit)
		}
		takeBackUnreported(c, w)
	}
}

func takeBackSinceStart(c *call.Call, w call.Work) error {
	ctx := c.Life
	tip, err := c.Git().Ref(ctx, "refs/heads/"+w.Branch)
	if w.Branch == "" && w.InCheckout {
		tip, err = c.Git().Checkout(w.Checkout).Head(ctx)
	}
	if err != nil || tip == "" || tip == w.StartCommit {
		return err
	}
	known := SecretsOf(c, w).Known
	found, err := SearchWork(c, w, known, w.StartCommit, tip)
	if err != nil || len(found.Leaks) == 0 {
		return err
	}
	var status git.Status
	tree, err := w.Tree(c.Git())
	if err == nil {
		status, err = tree.Status(ctx)
	}
	switch {
	case err == nil && status.Branch == w.Branch:
		_, err = TakeBack(c, w, tree, found)
	case !w.InCheckout:
		err = leakscan.MaskBranch(ctx, c.Git(), w.Branch, known, found)
	}
	return err
}
