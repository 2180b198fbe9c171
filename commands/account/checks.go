package account

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// An excerpt keeps both ends of an output: compilers fail at the start, and test runners sum up at the end.
const (
	excerptHeadLines = 8
	excerptTailLines = 16
	excerptLineRunes = 160
)

// checkResults holds only what the runtime saw, and nothing that an agent said.
func (p *page) checkResults() {
	if len(p.checks) == 0 {
		return
	}
	var rows []row
	var commands []string
	var failed []check
	for _, c := range p.checks {
		command := name(p, c.Name) + " runs " + name(p, schemas.ShellLine(c.Command...))
		if len(c.Command) > 0 && c.Name != schemas.BaseTestsName && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
		result := wording.Either(c.Passed, "passed, exit code 0", "**failed:** "+p.text(c.Ending()))
		if c.Qualified() {
			result = "**" + p.text(c.Ending()) + "**"
		}
		notable := !c.Passed || c.Qualified()
		if notable && strings.TrimSpace(c.Output) != "" {
			failed = append(failed, c)
		}
		cells := []string{c.place(p.label(c.work)), p.commit(c.commit), name(p, c.Name), result, span(time.Duration(c.DurationMs) * time.Millisecond)}
		rows = append(rows, row{cells, notable || step(c.work) != ""})
	}
	p.say("## Checks")
	p.say("The runtime ran these itself, on a clean copy of each commit.")
	if slices.ContainsFunc(p.checks, func(c check) bool { return c.Confinement == schemas.Unconfined }) {
		p.say("Some ran **unconfined**, with access to all of the user's files.")
	}
	p.list(commands)
	p.table([]string{"On", "Commit", "Check", "Result", "Time"}, rows)
	for _, c := range last(failed, p.quotes) {
		p.fold(html.EscapeString("Output of "+c.Name+" on "+c.place(cmp.Or(step(c.work), string(c.work)))), fenced(p.excerpt(c.Output)))
	}
	p.leftOut(len(failed)-p.quotes, "earlier output")
}

func (c check) place(label string) string {
	return wording.Join(", ", label, wording.When(c.round != 0, fmt.Sprint("round ", c.round)))
}

func (p *page) excerpt(output string) string {
	lines := strings.Split(strings.Trim(p.clean.scrub(output), "\n"), "\n")
	if cut := len(lines) - excerptHeadLines - excerptTailLines; cut > 1 {
		lines = slices.Concat(lines[:excerptHeadLines], []string{fmt.Sprintf("… %d lines left out …", cut)}, last(lines, excerptTailLines))
	}
	lines = lists.Map(lines, func(line string) string { return clip(line, excerptLineRunes) })
	return clip(strings.Join(lines, "\n"), p.quoteRunes)
}
