package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/land"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// planLanding works out the branch's new commit, and refuses a move that could not be made.
func planLanding(c *call.Call, approval decide.Approval, in api.ReleaseLandInput) (landing schemas.Landing, err error) {
	if in.Squash && in.WithBase || in.ByHand && (in.Squash || in.WithBase) {
		return landing, call.Invalid("give only one of --squash, --with-base and --by-hand")
	}
	if landing.Branch, landing.From, err = targetBranch(c, in.Into); err != nil {
		return landing, err
	}
	holds := func(commit schemas.Commit) bool { return c.Git().Holds(c.Life, landing.From, commit) }
	// A landing that moved nothing speaks only for its own branch.
	earlier := func(l schemas.Landing) bool { return (l.From != l.To || l.Branch == landing.Branch) && holds(l.To) }
	if held := holds(approval.Commit) || slices.ContainsFunc(c.ReleaseOf(approval.ID).Landed, earlier); held || in.ByHand {
		landing.To, landing.ByHand = landing.From, !held
		return landing, nil
	}
	if err := checkUnmoved(c, approval); err != nil {
		return landing, err
	}
	landing.WithBase = !in.Squash && !holds(cmp.Or(approval.Base, landing.From))
	if landing.WithBase && !in.WithBase {
		return landing, schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s does not hold commit %s, where the work began, so landing would bring in commits that no review covered", landing.Branch, approval.Base.Short()).
			WithHint("see them with \"git log %s..%s\"; then name another branch with --into, add --with-base to bring them, or, as after a rebase, add --squash to leave them out", landing.From.Short(), approval.Base.Short())
	}
	if err := makeLanding(c, &landing, approval, in.Squash); err != nil || landing.From == landing.To {
		return landing, err
	}
	return landing, land.Check(c.Life, c.Git(), landing.Branch, landing.From, landing.To)
}

// makeLanding finds the commit that a branch is to go to, or makes it.
func makeLanding(c *call.Call, landing *schemas.Landing, approval decide.Approval, squash bool) (err error) {
	ctx, client := c.Life, c.Git()
	message := strings.TrimSpace(git.Printable(strings.Join(strings.Fields(approval.Title), " ") + "\n\n" + approval.Summary))
	var conflicts []string
	byHand := fmt.Sprintf("merge it yourself on that branch: git merge %s", approval.Commit)
	landing.Squashed = squash
	if squash {
		if approval.Base == "" {
			return call.Invalid("it is not known where the work of %s began, so it cannot be squashed", approval.ID).WithHint("land it without --squash")
		}
		landing.To, conflicts, err = merge.Squash(ctx, client, landing.From, approval.Base, approval.Commit, fmt.Sprintf("%s\n\nThe work of %s, approved as %s.", message, approval.ID, approval.Commit))
		byHand = fmt.Sprintf("apply it yourself on that branch, at the top of its checkout: git diff --binary %s %s | git apply --3way; once that is committed, record it: %s --by-hand",
			approval.Base.Short(), approval.Commit.Short(), wording.Command(projections.LandAgain(approval.ID, schemas.Landing{Branch: landing.Branch})))
	} else {
		var forward bool
		forward, err = client.IsAncestor(ctx, landing.From, approval.Commit)
		landing.To, landing.Merged = approval.Commit, !forward
		if err == nil && landing.Merged {
			landing.To, conflicts, err = merge.Commit(ctx, client, landing.From, approval.Commit, fmt.Sprintf("Merge %s: %s", approval.ID, message))
		}
	}
	if conflicts != nil {
		refusal := schemas.Errorf(schemas.CodeIntegrationConflict, "the branch %s has moved, and the work of %s conflicts with it in %s; nothing was changed", landing.Branch, approval.ID, wording.List(conflicts))
		refusal.Paths, err = conflicts, refusal
	}
	if schemas.HasCode(err, schemas.CodeIntegrationConflict) {
		return schemas.AsError(err).WithHint("%s", byHand)
	}
	return err
}

// targetBranch finds the named branch, or the one that the caller has checked out.
func targetBranch(c *call.Call, name string) (branch string, tip schemas.Commit, err error) {
	branch = name
	if branch == "" {
		status, err := c.Git().Checkout(c.Root).Status(c.Life)
		branch = status.Branch
		if err == nil && branch == "" {
			err = call.Invalid("no branch is checked out in %s", c.Root).WithHint("name one with --into")
		}
		if err != nil {
			return "", "", err
		}
	}
	if strings.HasPrefix(branch, repo.BranchPrefix) {
		return "", "", call.Invalid("%s is one of the agents' branches", document.Quote(branch)).WithHint("name one of your own with --into")
	}
	tip, err = c.Git().LocalBranch(c.Life, branch)
	if err == nil && tip == "" {
		err = call.Invalid("there is no local branch %s", document.Quote(branch)).WithHint("make it with \"git branch\", or name another with --into")
	}
	return branch, tip, err
}
