package account

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"coordinate-agents/schemas"
)

// cost closes the page with the tokens that agents reported, and the time.
func (p *page) cost() {
	var worked time.Duration
	var silent []schemas.AgentID
	for _, r := range p.rounds {
		worked += r.took()
		if _, reported := p.tokens[r.agent]; !reported && r.agent != "" && !slices.Contains(silent, r.agent) {
			silent = append(silent, r.agent)
		}
	}
	if len(p.tokens) > 0 {
		var rows []row
		for _, agent := range slices.Sorted(maps.Keys(p.tokens)) {
			used := p.tokens[agent]
			rows = append(rows, row{cells: []string{name(p, agent), thousands(used.Input), thousands(used.CachedInput), thousands(used.Output)}})
		}
		p.say("## Tokens")
		p.table([]string{"Agent", "Input", "Of that, cached", "Output"}, rows)
		if silent != nil {
			p.say("No count was reported by %s.", names(p, silent))
		}
	}
	line := name(p, p.task.ID)
	if p.began != "" {
		line += " · begun " + moment(p.began)
	}
	if worked > 0 {
		line += fmt.Sprintf(" · %s to its latest step · %s of agents' time", span(p.ended.Std().Sub(p.began.Std())), span(worked))
	}
	p.say("---\n\n%s · written by coordinate-agents from its journal", line)
}

func thousands(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
