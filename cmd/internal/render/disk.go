package render

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) collection(r api.GCResult) {
	removed := &table{headless: true, margin: indent, columns: []column{{right: true}, {}}}
	for _, kind := range []struct {
		noun string
		api.Removed
	}{{"session log", r.SessionLogs}, {"check log", r.CheckLogs}, {"leftover file", r.Leftovers}} {
		if kind.Count > 0 {
			removed.add(plain(schemas.SizeText(kind.Bytes)), plain(count(kind.Count, kind.noun)))
		}
	}
	var saved int64
	for _, w := range r.Worktrees {
		saved += w.SavedBytes
		if w.Kept == nil {
			removed.add(plain(schemas.SizeText(w.FreedBytes)), plain("the worktree of "+workOf(w)+after("; its edits are in ", w.SavedRef)))
		} else if w.FreedBytes > 0 {
			removed.add(plain(schemas.SizeText(w.FreedBytes)), plain("the installed dependencies of "+workOf(w)))
		}
	}
	if d := r.Dropped; d != nil && (len(d.Refs) > 0 || d.Bytes > 0) {
		removed.add(plain(schemas.SizeText(d.Bytes)), plain("saved work, in "+count(len(d.Refs), "ref")))
	}
	switch {
	case removed.rows == nil:
		p.say(normal, "Nothing to remove%s.", when(r.OlderThan != "0", " that has been finished for "+flat(r.OlderThan)))
	case r.DryRun:
		p.say(normal, "This would free %s:", schemas.SizeText(r.FreedBytes))
	default:
		p.say(good, "Freed %s:", schemas.SizeText(r.FreedBytes))
	}
	p.table(removed)
	if saved > 0 {
		p.say(normal, "Saved edits take %s in the repository, until gc --drop-saved.", schemas.SizeText(saved))
	}
	for _, w := range r.Worktrees {
		if w.Kept != nil {
			p.warn("the worktree of %s stays: %s%s", workOf(w), w.Kept.Message, after("; ", w.Kept.Hint))
		}
	}
	for _, failure := range r.Failures {
		p.warn("%s", failure)
	}
	p.diskUse(r.Disk)
	if r.DryRun && removed.rows != nil {
		p.next(schemas.Optional(program + "gc --older-than " + schemas.ShellLine(flat(r.OlderThan)) + when(r.Dropped != nil, " --drop-saved")))
	}
}

func workOf(w api.CollectedWorktree) string {
	return schemas.WorkID{TaskID: w.TaskID, SubtaskID: w.SubtaskID}.String()
}

func (p *page) diskUse(use api.DiskUse) {
	p.section("On disk")
	t := &table{headless: true, margin: indent, columns: []column{{right: true}, {}}}
	for _, part := range use.Parts() {
		t.add(plain(schemas.SizeText(part.Bytes)), plain(part.Name))
	}
	t.add(span{schemas.SizeText(use.TotalBytes), strong}, span{"in all", strong})
	p.table(t)
}
