package render

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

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
