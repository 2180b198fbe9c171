package render

import (
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func attentionLabel(kind schemas.AttentionKind) span {
	label := span{strings.ToUpper(strings.ReplaceAll(string(kind), "-", " ")), caution}
	if kind == schemas.AttentionFailed {
		label.tone = bad
	}
	return label
}

// attention prints what needs a person: in full for the most pressing, and a count of the rest.
func (p *page) attention(items []api.Attention) {
	const shownMax = 10
	if len(items) == 0 {
		return
	}
	p.section("Needs you")
	p.attentionItems(items[:min(len(items), shownMax)])
	if len(items) > shownMax {
		p.line(worded(faint, "… and %d more; --json lists them.", len(items)-shownMax))
	}
}

func (p *page) attentionItems(items []api.Attention) {
	for _, item := range items {
		p.hang(span{"● ", attentionLabel(item.Kind).tone}, plain(item.Message+after(", ", p.ago(item.Since))))
		if item.Kind == schemas.AttentionNeedsInput || item.Kind == schemas.AttentionNoReport {
			p.quoteEnd(item.Details, detailLinesMax)
		} else if item.Details != "" {
			p.hang(plain(indent), span{excerpt(item.Details), faint})
		}
		p.line(plain(indent), span{string(item.Next), accent})
	}
}

func (p *page) healthChecks(checks []api.HealthCheck) {
	if len(checks) == 0 {
		p.say(normal, "Nothing was checked.")
	}
	nameColumns := 0
	for _, check := range checks {
		nameColumns = max(nameColumns, len(check.Name))
	}
	for _, check := range checks {
		verdict := span{"ok     ", good}
		if !check.OK {
			verdict = span{"FAULT  ", bad}
		} else if check.Hint != "" {
			verdict = span{"note   ", caution}
		}
		p.line(verdict, span{check.Name + strings.Repeat(" ", nameColumns-len(check.Name)+2), strong}, plain(flat(check.Details)))
		if check.Hint != "" {
			p.hint(plain(strings.Repeat(" ", len(verdict.text))), check.Hint)
		}
	}
}
