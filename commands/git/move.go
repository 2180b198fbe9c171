package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/schemas"
)

// move takes the index and files of one of the user's trees from one commit to another.
type move struct {
	Tree
	from, to schemas.Commit
	changes  []change
	// hidden are the changed files that are marked as not to be looked at.
	hidden hiddenFiles
	// unedited are the changed files that only Git takes for modified.
	unedited []string
	// arrived is set if the index and files are already as the move would leave them.
	arrived bool
	// submodule is set for a tree whose HEAD is detached at its new commit, as by
	// "git submodule update". branch is what it was on.
	submodule bool
	branch    string
}

// planMove checks the move of the tree that lies at place in the checkout top,
// and returns it followed by those of its submodules.
func (t Tree) planMove(ctx context.Context, top, place string, from, to schemas.Commit) ([]move, error) {
	m := move{Tree: t, from: from, to: to, submodule: place != ""}
	var err error
	if m.changes, err = t.changes(ctx, from, to); err != nil {
		return nil, err
	}
	if m.hidden, err = t.hidden(ctx, m.paths().covers); err != nil {
		return nil, err
	}
	status, err := m.revealedStatus(ctx)
	if err != nil {
		return nil, err
	}
	m.branch, m.unedited = status.Branch, m.paths().within(pathsOf(status.unedited))
	if obstacles := m.obstacles(status); obstacles != nil {
		if m.arrived, err = m.hasArrived(ctx, status); err != nil {
			return nil, err
		} else if !m.arrived {
			return nil, inTheWay(top, place, obstacles)
		}
	}
	moves := []move{m}
	for _, c := range m.changes {
		sub, place := t.Checkout(filepath.Join(t.Dir, c.path)), filepath.Join(place, c.path)
		if c.oldMode != modeGitlink || c.newMode != modeGitlink || !populated(sub.Dir) {
			continue
		}
		// Left behind, it would be staged back by the user's next "git commit -a".
		if !sub.borrow(ctx, c.newID, top, place) {
			return nil, schemas.Errorf(schemas.CodeGitFailed, "the submodule %s moves to commit %s, which your own copy lacks", place, schemas.Commit(c.newID).Short()).
				WithHint("run \"git fetch\" in %s, then run the command again", sub.Dir)
		}
		head, err := sub.Head(ctx)
		if err != nil {
			return nil, err
		}
		if string(head) != c.oldID && string(head) != c.newID {
			return nil, inTheWay(top, "", []string{place})
		}
		inner, err := sub.planMove(ctx, top, place, head, schemas.Commit(c.newID))
		if err != nil {
			return nil, err
		}
		moves = append(moves, inner...)
	}
	return moves, nil
}

func (m move) paths() pathSet {
	paths := make(pathSet, len(m.changes))
	for _, c := range m.changes {
		paths[c.path] = true
	}
	return paths
}

// apply makes the move, or leaves the tree as it was.
func (m move) apply(ctx context.Context) error {
	if err := m.markClean(ctx, m.unedited); err != nil {
		return err
	}
	if err := m.switchFiles(ctx, m.from, m.to); err != nil {
		return err
	}
	if !m.submodule || m.from == m.to {
		return nil
	}
	_, err := m.run(ctx, invocation{args: []string{"update-ref", "--no-deref", "-m", reflogMessage(m.to), "HEAD", string(m.to), string(m.from)}, env: m.identity()})
	if err != nil {
		return withFailedUndo(err, m.switchFiles(ctx, m.to, m.from))
	}
	return nil
}

func (m move) takeBack(ctx context.Context) error {
	err := m.switchFiles(ctx, m.to, m.from)
	switch {
	case err != nil, !m.submodule:
	case m.branch != "":
		_, err = m.git(ctx, "symbolic-ref", "HEAD", "refs/heads/"+m.branch)
	default:
		_, err = m.git(ctx, "update-ref", "--no-deref", "HEAD", string(m.from))
	}
	return err
}

// switchFiles uses the two-way merge of "git checkout", which keeps every other
// entry of the index, and checks once more that it overwrites no edit.
func (m move) switchFiles(ctx context.Context, from, to schemas.Commit) error {
	if m.arrived || len(m.changes) == 0 {
		return nil
	}
	// It takes a file whose time alone has changed for an edit, unless that is refreshed.
	err := m.reveal(ctx, m.hidden)
	if err == nil {
		if _, err = m.git(ctx, "update-index", "--ignore-submodules", "--refresh"); saidNo(err) {
			err = nil
		}
	}
	if err == nil {
		if _, err = m.git(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to)); err != nil {
			err = withFailedUndo(err, m.mend(ctx, from, to))
		}
	}
	// The marks are a convenience, and no reason to fail a move that has been made.
	_ = m.hide(ctx, m.hidden)
	return err
}

// mend puts the files back after Git has stopped partway, as on a failing filter,
// with the index still at from. It removes only files that are exactly as in to.
func (m move) mend(ctx context.Context, from, to schemas.Commit) error {
	changes, err := m.Tree.changes(ctx, from, to)
	if err != nil {
		return err
	}
	var unlike pathSet
	err = m.withSpareIndex(func(spare Tree) error {
		if _, err := spare.git(ctx, "read-tree", "--no-sparse-checkout", string(to)); err != nil {
			return err
		}
		_, _ = spare.git(ctx, "update-index", "-q", "--refresh")
		out, err := spare.git(ctx, "diff-files", "-z", "--name-only")
		unlike = newPathSet(fields(out))
		return err
	})
	if err != nil {
		return err
	}
	for _, c := range changes {
		if c.newMode != modeAbsent && c.newMode != modeGitlink && !unlike[c.path] {
			err = errors.Join(err, unlessGone(os.Remove(filepath.Join(m.Dir, c.path))))
			for _, folder := range slices.Backward(slices.Collect(foldersOf(c.path))) {
				if dir := filepath.Join(m.Dir, folder); isFolder(dir) {
					_ = os.Remove(dir)
				}
			}
		}
	}
	out, listErr := m.git(ctx, "ls-files", "-z", "--deleted")
	return errors.Join(err, listErr, m.feed(ctx, m.paths().within(fields(out)), invocation{args: []string{"checkout-index"}}))
}
