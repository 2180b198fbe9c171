package commands

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

// ignoredMax bounds the ignored paths that a dispatch records. The shortest are
// kept, since secrets such as .env lie near the top and build output deep down.
const ignoredMax = 1000

// prepareCheckout notes where the user's checkout stands, and which of its
// uncommitted files are the user's rather than an earlier round's.
func (c *Call) prepareCheckout(j job) (ready prepared, err error) {
	tree := c.git().Checkout(j.checkout)
	status, err := tree.Status(c.rt.life)
	if err != nil {
		return ready, err
	}
	ignored, err := tree.Ignored(c.rt.life)
	if err != nil {
		return ready, err
	}
	ready.StartCommit, ready.Branch = status.Head, status.Branch
	if j.Left.Commit == status.Head && j.StartCommit != "" {
		ready.StartCommit = j.StartCommit // the unreported commits count for this round
	}
	ready.BaseCommit = ready.StartCommit
	if j.Record.ImplementationCommit != "" && j.BaseCommit != "" {
		ready.BaseCommit = j.BaseCommit
	}
	ready.UserChanges = stamp(j.checkout, slices.DeleteFunc(slices.Clone(status.Entries), func(e git.Entry) bool {
		return j.Left.Changes.Stamps[schemas.GitPathOf(e.Path)] == stampOf(j.checkout, e.Path)
	}))
	slices.SortFunc(ignored, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	for _, path := range ignored[:min(len(ignored), ignoredMax)] {
		ready.UserChanges.Ignored = append(ready.UserChanges.Ignored, string(schemas.GitPathOf(path)))
	}
	if ready.UserChanges.Stamps != nil && status.Head != "" {
		if err := saving.SaveUsersEdits(c.rt.life, tree, status, usersEditsRef(j)); err != nil {
			return ready, schemas.AsError(err).Because(schemas.Cause{Kind: schemas.CauseEditsNotSaved})
		}
	}
	return ready, nil
}

// usersEditsRef keeps what the user had uncommitted when a round in the checkout began.
func usersEditsRef(j job) string { return fmt.Sprint(savedRefsOf(j.ID), "yours-", j.Record.Round) }

// leaveCheckout ends a round there. The user's edits stay saved only if they are no longer as they were.
func (rt *Runtime) leaveCheckout(j job) {
	tree := rt.callerOf(j.ID.TaskID).git().Checkout(j.checkout)
	var err error
	if session := cmp.Or(j.attempt.Session, j.Record.SessionID); session != "" {
		err = agentgit.End(rt.life, tree, rt.repo.SessionDir(session))
	}
	if j.UserChanges.Stamps != nil {
		if status, failed := tree.Status(rt.life); failed == nil && j.userPathsTouched(status) == nil {
			err = errors.Join(err, saving.DropAutosave(rt.life, tree.Client, usersEditsRef(j)))
		}
	}
	if err != nil {
		rt.options.Log.Printf("leave the checkout after %s: %v", j.ID, err)
	}
}

// usersOwn reports whether an uncommitted file was the user's before the round began.
func (j job) usersOwn(e git.Entry) bool {
	if _, changed := j.UserChanges.Stamps[schemas.GitPathOf(e.Path)]; changed {
		return true
	}
	return (e.Unstaged == '?' || e.Staged == 'A') && j.UserChanges.WasIgnored(e.Path)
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
		changes.Stamps[schemas.GitPathOf(entry.Path)] = stampOf(dir, entry.Path)
	}
	return changes
}

// The stamps of what is no file.
const (
	stampAbsent = "absent"
	stampFolder = "folder"
)

func stampOf(dir, path string) string {
	info, err := os.Lstat(filepath.Join(dir, path))
	switch {
	case err != nil:
		return stampAbsent
	case info.IsDir():
		return stampFolder
	default:
		return fmt.Sprintf("%d %d %o", info.Size(), info.ModTime().UnixNano(), info.Mode())
	}
}

// userPathsTouched lists the user's uncommitted files that have since been
// edited, committed, reverted or deleted.
func (j job) userPathsTouched(now git.Status) []string {
	touched := maps.Clone(j.UserChanges.Stamps)
	for _, e := range now.Entries {
		if touched[schemas.GitPathOf(e.Path)] == stampOf(j.checkout, e.Path) {
			delete(touched, schemas.GitPathOf(e.Path))
		}
	}
	return view.SomePaths(schemas.Changes{Stamps: touched})
}
