package render

import (
	"cmp"
	"strings"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas/api"
)

// diff prints the files, then the patch. "git apply" skips the indented list.
func (p *page) diff(d api.DiffResult) {
	defer func() {
		if n := len(d.UncommittedPaths); n > 0 {
			p.aside.warn("%s not shown, in %s: %s", count(n, "uncommitted file"), d.WorktreePath, wording.List(d.UncommittedPaths))
		} else if d.SavedRef != "" {
			p.aside.warn("uncommitted work is not shown; it is saved under %s", d.SavedRef)
		}
	}()
	if len(d.Files) == 0 {
		p.say(normal, "No changes from %s to %s.", d.From.Short(), d.To.Short())
		return
	}
	p.say(strong, "%s changed from %s to %s", count(len(d.Files), "file"), d.From.Short(), d.To.Short())
	tones := map[string]tone{"added": good, "deleted": bad}
	statusColumns := widest(d.Files, func(file api.FileChange) int { return len(file.Status) })
	for _, file := range d.Files {
		status := worded(cmp.Or(tones[file.Status], caution), "%-*s", statusColumns, file.Status)
		p.line(plain(indent), status, plain(gutter+join(" → ", cmp.Or(file.EscapedOldPath, file.OldPath), cmp.Or(file.EscapedPath, file.Path))))
	}
	p.gap()
	if len(d.PatchBase64) > 0 {
		d.Patch = string(d.PatchBase64)
	}
	if p.terminal {
		p.patch(d.Patch)
	} else {
		p.exact(d.Patch)
	}
	if d.Truncated {
		p.aside.warn("the diff is too large, and was cut short")
		p.aside.line(plain("See it all: "), span{"git diff " + d.From.Short() + " " + d.To.Short(), accent})
	}
}

func (p *page) patch(patch string) {
	inHeader := false
	for line := range strings.Lines(patch) {
		t := normal
		switch {
		case strings.HasPrefix(line, "diff "):
			t, inHeader = strong, true
		case strings.HasPrefix(line, "@@"):
			t, inHeader = accent, false
		case inHeader:
			t = faint
		case line[0] == '+':
			t = good
		case line[0] == '-':
			t = bad
		}
		p.out.WriteString(p.paint(safe(strings.TrimSuffix(line, "\n"), "\t"), t) + "\n")
	}
}
