package commands

import (
	"coordinate-agents/commands/git/pin"
	"coordinate-agents/schemas"
)

// checkStash refuses commits that have taken in an entry of the user's stash. It returns the files in which the report allows that.
func (v *verifier) checkStash() ([]string, error) {
	if v.job.duty.Conflict != nil || v.job.onWorker() {
		return nil, nil // the edits are those of accepted work, or were made far from the stash
	}
	pins, _ := v.rt.readPins(v.job.ID.TaskID)
	taken, err := pin.StashTaken(v.rt.life, v.tree, pins.Stash, v.job.StartCommit, v.status.Head)
	switch {
	case err != nil || taken == nil:
		return nil, err
	case v.report.AllowStash:
		return taken.Paths, nil
	default:
		return nil, badFiles(taken.Paths, "your commits hold the user's stashed edits of %s").
			WithHint("take them out of every commit (git reset %s, undo those edits, and commit the rest), and report again; the entry is safe as %s. If you made them yourself, report with --allow-stash",
				v.job.StartCommit.Short(), schemas.Commit(taken.Commit).Short())
	}
}
