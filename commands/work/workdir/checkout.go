package workdir

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

// IgnoredMax bounds the ignored paths that a dispatch records. The shortest are
// kept, since secrets such as .env lie near the top and build output deep down.
const IgnoredMax = 1000

// PrepareCheckout notes where the user's checkout stands, and which of its
// uncommitted files are the user's rather than an earlier round's.
func PrepareCheckout(c *call.Call, w call.Work) (ready Prepared, err error) {
	tree := c.Git().Checkout(w.Checkout)
	s := tree.Script(c.Life)
	status, ignored := s.Status(), s.Ignored()
	if s.Err() != nil {
		return ready, s.Err()
	}
	ready.StartCommit, ready.Branch = status.Head, status.Branch
	if w.Left.Commit == status.Head && w.StartCommit != "" {
		ready.StartCommit = w.StartCommit // the unreported commits count for this round
	}
	ready.BaseCommit = ready.StartCommit
	if w.Record.ImplementationCommit != "" && w.BaseCommit != "" {
		ready.BaseCommit = w.BaseCommit
	}
	ready.UserChanges = stamp(w.Checkout, slices.DeleteFunc(slices.Clone(status.Entries), func(e git.Entry) bool {
		return w.Left.Changes.Stamps[schemas.GitPathOf(e.Path)] == StampOf(w.Checkout, e.Path)
	}))
	slices.SortFunc(ignored, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	for _, path := range ignored[:min(len(ignored), IgnoredMax)] {
		ready.UserChanges.Ignored = append(ready.UserChanges.Ignored, string(schemas.GitPathOf(path)))
	}
	if ready.UserChanges.Stamps != nil && status.Head != "" {
		if err := saving.SaveUsersEdits(c.Life, tree, status, UsersEditsRef(w)); err != nil {
			return ready, schemas.AsError(err).Because(schemas.Cause{Kind: schemas.CauseEditsNotSaved})
		}
	}
	return ready, nil
}

// UsersEditsRef keeps what the user had uncommitted when a round in the checkout began.
func UsersEditsRef(w call.Work) string {
	return fmt.Sprint(call.SavedRefsOf(w.ID), "yours-", w.Record.Round)
}

// LeaveCheckout ends a round there. The user's edits stay saved only if they are no longer as they were.
func LeaveCheckout(c *call.Call, w call.Work) {
	tree := c.CallerOf(w.ID.TaskID).Git().Checkout(w.Checkout)
	var err error
	if session := cmp.Or(w.Attempt.Session, w.Record.SessionID); session != "" {
		err = agentgit.End(c.Life, tree, c.Repo.SessionDir(session))
	}
	if w.UserChanges.Stamps != nil {
		if status, failed := tree.Status(c.Life); failed == nil && UserPathsTouched(w, status) == nil {
			err = errors.Join(err, saving.DropAutosave(c.Life, tree.Client, UsersEditsRef(w)))
		}
	}
	if err != nil {
		c.Log.Printf("leave the checkout after %s: %v", w.ID, err)
	}
}

// UsersOwn reports whether an uncommitted file was the user's before the round began.
func UsersOwn(w call.Work, e git.Entry) bool {
	if _, changed := w.UserChanges.Stamps[schemas.GitPathOf(e.Path)]; changed {
		return true
	}
	return (e.Unstaged == '?' || e.Staged == 'A') && w.UserChanges.WasIgnored(e.Path)
}

// stamp notes the present state of uncommitted files.
func stamp(dir string, entries []git.Entry) schemas.Changes {
	if len(entries) > schemas.PathsMax {
		return schemas.Changes{Overflow: true}
	}
	var changes schemas.Changes
	for _, entry := range entries {
		if changes.Stamps == nil {
			changes.Stamps = map[schemas.GitPath]string{}
		}
		changes.Stamps[schemas.GitPathOf(entry.Path)] = StampOf(dir, entry.Path)
	}
	return changes
}

// The stamps of what is no file.
const (
	StampAbsent = "absent"
	StampFolder = "folder"
)

// StampOf tells the versions of a file apart by size, time and mode.
func StampOf(dir, path string) string {
	info, err := os.Lstat(filepath.Join(dir, path))
	switch {
	case err != nil:
		return StampAbsent
	case info.IsDir():
		return StampFolder
	default:
		return fmt.Sprintf("%d %d %o", info.Size(), info.ModTime().UnixNano(), info.Mode())
	}
}

// UserPathsTouched lists the user's uncommitted files that have since been
// edited, committed, reverted or deleted.
func UserPathsTouched(w call.Work, now git.Status) []string {
	touched := maps.Clone(w.UserChanges.Stamps)
	for _, e := range now.Entries {
		if touched[schemas.GitPathOf(e.Path)] == StampOf(w.Checkout, e.Path) {
			delete(touched, schemas.GitPathOf(e.Path))
		}
	}
	return view.SomePaths(schemas.Changes{Stamps: touched})
}
