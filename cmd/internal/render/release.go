package render

import (
	"cmp"
	"fmt"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// release prints the answer to "release approve" or "release land". A failed
// landing leaves its reason and its next step to the error that comes with it.
func (p *page) release(command string, result api.ReleaseResult) {
	r := result.Release
	if r.State == schemas.ReleaseStateUnconfirmed {
		p.caveats("", r.Caveats)
		p.credentials(r.Credentials)
		p.sharedChanges(r.TaskID, result.SharedChanges)
		return
	}
	p.heading(string(r.TaskID), state(r.State), "")
	p.caveats("", r.Caveats)
	p.fields(append([]field{fact("Commit", r.Commit)}, p.releaseFacts(&r)...)...)
	p.credentials(r.Credentials)
	if command == "release.land" {
		p.checks(r.Checks)
	}
	p.sharedChanges(r.TaskID, result.SharedChanges)
	p.gap()
	switch {
	case command == "release.land" && r.LastError != nil:
		if !p.terminal {
			p.trim()
		}
	case len(r.Landed) > 0:
		p.landed(r)
	default:
		p.say(good, "The release is authorized. No branch has moved.")
		p.next(r.Next)
	}
}

// credentials warns of the tokens and keys that work adds.
func (p *page) credentials(added []schemas.Credential) {
	if len(added) > 0 {
		p.gap()
	}
	for _, c := range added {
		p.warn("the work adds a credential: %s", c)
	}
}

func (p *page) releaseFacts(r *api.Release) []field {
	if r == nil {
		return nil
	}
	facts := []field{fact("Authorized", join(", ", after("by ", r.AuthorizedBy), p.moment(r.AuthorizedAt)))}
	for _, l := range r.Landed {
		facts = append(facts, fact("Landed", move(l)))
	}
	if r.State == schemas.ReleaseStateLanding && r.Landing != nil {
		facts = append(facts, fact("Landing", move(*r.Landing)))
	}
	return facts
}

func move(l schemas.Landing) string {
	if l.ByHand {
		return fmt.Sprintf("on %s, by hand", l.Branch)
	}
	if l.From == l.To {
		return fmt.Sprintf("on %s, which held the work already", l.Branch)
	}
	how := cmp.Or(when(l.Squashed, "squashed"), when(l.Merged, "a merge"), "fast-forward")
	return fmt.Sprintf("on %s, from %s to %s (%s)", l.Branch, l.From.Short(), l.To.Short(), how)
}

func (p *page) landed(r api.Release) {
	p.say(good, "Commit %s has landed on %s. Nothing was pushed or tagged.", r.Commit.Short(), r.Landed[len(r.Landed)-1].Branch)
}

// approval is approved work, as the page that ends with it needs it.
type approval struct {
	// group is "task" or "graph".
	group, branch string
	id            schemas.TaskID
	commit        schemas.Commit
	release       *api.Release
	hasWorktree   bool
	// base is the commit that the work began from.
	base schemas.Commit
}

// approved ends a page with what is left between an approval and a landed branch.
func (p *page) approved(a approval) {
	step := func(purpose, words string) Step { return Step{purpose, program + words + " " + string(a.id)} }
	steps := []Step{step("see the diff", a.group+" diff"), step("read the report", "report")}
	if r := a.release; r != nil {
		p.failure("The last landing failed", r.LastError, r.Checks, nil)
	} else {
		p.unchanged(a.base, a.commit)
	}
	p.gap()
	switch {
	case a.release == nil:
		p.say(good, "Commit %s is approved. Nothing was released: it is on the branch %s until you land it.", a.commit.Short(), a.branch)
		steps = append(steps, step("authorize it", "release approve"), step("then land it", "release land"))
	case len(a.release.Landed) > 0:
		p.landed(*a.release)
		steps = steps[1:]
		if a.hasWorktree {
			steps = append(steps, step("clean up", a.group+" cleanup"))
		}
	case a.release.State == schemas.ReleaseStateLanding:
		p.say(normal, "Commit %s is being landed%s.", a.commit.Short(), when(a.release.Checks.Open(), ", once the checks have passed"))
	default:
		p.say(good, "Commit %s is approved, and its release is authorized. No branch has moved.", a.commit.Short())
		steps = append(steps, step("land it", "release land"))
	}
	p.choices(steps...)
}

// unchanged warns of a result that is the commit which the work began from.
func (p *page) unchanged(base, result schemas.Commit) {
	if result != "" && result == base {
		p.warnApart("the work changes nothing: it ends at the commit that it began from")
	}
}

// Authorization shows, where the question will be asked, what a person is about to authorize.
func (p *Printer) Authorization(r api.TaskInspectResult, release api.Release) {
	p.print(p.err, func(pg *page) {
		t := r.Task
		branch, checks, approver := string(t.Branch), latestChecks(t.Work), pg.approver(r.History)
		if g := r.GraphStatusResult; g != nil && g.Graph.Integration != nil {
			branch, checks = g.Graph.Integration.Branch, g.Graph.Integration.Checks
			if review := g.Graph.Review; review != nil && review.Reviewer != "" {
				approver = fmt.Sprintf("by the agent %s, %s", review.Reviewer, pg.moment(review.DecidedAt))
			}
		}
		tested := prose("Checks", checkSummary(checks))
		if checks == nil {
			tested.value = span{"none were run", caution}
		}
		pg.heading(string(t.ID), state(t.Status), t.Title)
		pg.caveats("", release.Caveats)
		pg.fields(fact("Commit", t.ImplementationCommit), fact("Branch", branch), tested, fact("Approved", approver))
		if r.GraphStatusResult != nil {
			pg.lostByHand(r.Graph.Integration)
		}
		pg.sharedChanges(t.ID, r.SharedChanges)
		pg.credentials(release.Credentials)
		pg.gap()
		pg.say(normal, "This authorizes the release of exactly that commit. It moves no branch.")
	})
}

// approver says who made the last decision in a history, and when.
func (p *page) approver(h api.History) (by string) {
	for _, e := range h.Events {
		switch e.Data.(type) {
		case schemas.TaskReviewed, schemas.TaskGraphReviewed:
			by = fmt.Sprintf("by %s, %s", join(" through ", e.Actor.User, string(e.Actor.Door)), p.moment(e.Timestamp))
		}
	}
	return by
}

// sharedChangesMax keeps a fetch of many tags from hiding the rest of a page.
const sharedChangesMax = 30

// sharedChanges shows what of the user's Git state is not as it was when the work began.
func (p *page) sharedChanges(id schemas.TaskID, changes api.SharedChanges) {
	if changes.Shared == nil {
		return
	}
	p.section("Changed in your repository since the work began, by you or an agent")
	p.sharedLines(changes.Shared)
	p.hint(span{indent, normal}, "To put back all of it, or with --only NAME a part: "+program+"release restore "+string(id))
}

func (p *page) sharedLines(changes []api.SharedChange) {
	shown := map[api.SharedKind]int{}
	for _, change := range changes {
		shown[change.Kind]++
		if shown[change.Kind] == sharedChangesMax+1 {
			p.line(span{indent + "… and more of that kind, which --json lists", faint})
		}
		if shown[change.Kind] > sharedChangesMax {
			continue
		}
		p.line(plain(indent + flat(change.String())))
		for _, commit := range change.Commits {
			p.line(span{indent + indent + flat(commit), faint})
		}
	}
}

func (p *page) restored(r api.ReleaseRestoreResult) {
	if r.Restored == nil {
		p.say(normal, "Nothing was put back.")
		return
	}
	p.say(good, "These changes are undone:")
	p.sharedLines(r.Restored)
	p.gap()
	p.fields(fact("Replaced commits", after("the parents of ", r.SavedRef)), fact("Replaced files", r.SavedFiles))
}
