package land

import (
	"context"
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// move takes the index and files of one of the user's trees from one commit to another.
type move struct {
	git.Tree
	from, to schemas.Commit
	changes  []git.Change
	// hidden are the changed files that are marked as not to be looked at.
	hidden git.HiddenFiles
	// arrived is set if the index and files are already as the move would leave them.
	arrived bool
	// isSubmodule is set for a tree whose HEAD is detached at its new commit, as by
	// "git submodule update". branch is what it was on.
	isSubmodule bool
	branch      string
}

// planMove checks the move of the tree that lies at place in the checkout top,
// and returns it followed by those of its submodules.
func planMove(s *git.Script, top, place string, from, to schemas.Commit) []move {
	m := move{Tree: s.Tree, from: from, to: to, changes: s.RawChanges(from, to), isSubmodule: place != ""}
	m.hidden = s.HiddenFiles(changedPaths(m.changes).Covers)
	status := m.revealedStatus(s)
	m.branch = status.Branch
	if obstacles := m.obstacles(status); obstacles != nil {
		m.arrived = m.hasArrived(s, status)
		if !m.arrived {
			s.Fail(inTheWay(top, place, obstacles))
		}
	}
	moves := []move{m}
	for _, c := range m.changes {
		sub, place := m.Inner(c.Path), filepath.Join(place, c.Path)
		if s.Err() != nil || c.OldMode != git.ModeGitlink || c.NewMode != git.ModeGitlink || !submodule.Populated(sub.Dir) {
			continue
		}
		// Left behind, it would be staged back by the user's next "git commit -a".
		if !submodule.FetchLocally(s.Ctx, sub, c.NewID, top, place) {
			s.Fail(schemas.Errorf(schemas.CodeGitFailed, "the submodule %s moves to commit %s, which your own copy lacks", place, schemas.Commit(c.NewID).Short()).
				Because(schemas.Cause{Kind: schemas.CauseSubmoduleBehind, Path: sub.Dir}))
		}
		head := s.In(sub).Head()
		if string(head) != c.OldID && string(head) != c.NewID {
			s.Fail(inTheWay(top, "", []string{place}))
		}
		moves = append(moves, planMove(s.In(sub), top, place, head, schemas.Commit(c.NewID))...)
	}
	return moves
}

func changedPaths(changes []git.Change) pathset.Set {
	return pathset.New(lists.Map(changes, func(c git.Change) string { return c.Path }))
}

// prepare does all that can be done ahead, and changes nothing of the user's.
func (m move) prepare(ctx context.Context) error {
	h := holdOf(m.Tree)
	if err := h.create(); err != nil {
		return err
	}
	if err := h.write(m.plan()); err != nil || m.arrived || len(m.changes) == 0 {
		return err
	}
	return m.stage(ctx, h)
}

func (m move) plan() plan { return plan{from: m.from, to: m.to, branch: m.branch} }

// apply makes a prepared move. Whatever becomes of that, settleMove must follow.
func (m move) apply(ctx context.Context) error {
	if err := m.switchFiles(ctx); err != nil || !m.isSubmodule || m.from == m.to {
		return err
	}
	if err := m.noteRefLocks(ctx); err != nil {
		return err
	}
	return m.DoAsUser(ctx, "update-ref", "--no-deref", "-m", reflogMessage(m.to), "HEAD", string(m.to), string(m.from))
}

// noteRefLocks is for the moment before Git moves the tree's HEAD or a branch, so that its locks are known if it is killed.
func (m move) noteRefLocks(ctx context.Context) error {
	h := holdOf(m.Tree)
	if disk.Missing(h.dir) {
		if err := m.prepare(ctx); err != nil {
			return err
		}
	}
	return os.WriteFile(h.path(refsMark), nil, 0o600)
}

// switchFiles puts the staged files in place, and then their index. The plan is on disk before each.
func (m move) switchFiles(ctx context.Context) error {
	if m.arrived || len(m.changes) == 0 {
		return nil
	}
	h, p := holdOf(m.Tree), m.plan()
	p.steps = m.steps(h)
	if err := h.write(p); err != nil {
		return err
	}
	if err := h.lockIndex(); err != nil {
		return err
	}
	defer h.unlockIndex()
	// The user may have gone on working while the files were staged.
	s := m.Script(ctx)
	status := m.revealedStatus(s)
	if status.Head != m.from || status.Branch != m.branch {
		s.Fail(schemas.Errorf(schemas.CodeStaleIntegration, "another commit or branch was checked out in %s during the landing", m.Dir).Because(schemas.Cause{Kind: schemas.CauseChangedMeanwhile}))
	}
	if obstacles := m.obstacles(status); obstacles != nil {
		s.Fail(inTheWay(m.Dir, "", obstacles))
	}
	for _, step := range p.steps {
		s.Then(func() error { return h.take(step) })
	}
	m.nextIndex(s, h, p.steps)
	s.Then(func() error { return git.CopyIndex(m.IndexPath(), h.path(oldIndex)) })
	if s.Err() != nil {
		return s.Err()
	}
	_ = os.Chmod(h.path(oldIndex), disk.ModeOf(m.IndexPath())) // some file systems have no modes
	p.index = disk.Fingerprint(h.path(newIndex))
	if err := h.write(p); err != nil {
		return err
	}
	return platform.Rename(h.path(newIndex), m.IndexPath())
}
