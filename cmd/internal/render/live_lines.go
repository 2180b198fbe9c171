package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// changes prints the notes, and a line for each row whose state is new, and for
// the integration. Updates may be skipped, so a new round is news in any state.
func (p *page) changes(before, now api.Progress, notes []note) {
	stamp := plain(p.now.Format(time.TimeOnly) + gutter)
	if before.TaskID == "" {
		p.line(stamp, plain(fmt.Sprintf("watching %s%s%s", now.TaskID,
			when(len(now.Subtasks) > 0, ", "+count(len(now.Subtasks), "subtask")), because(now.Title))))
	}
	for _, n := range notes {
		p.line(stamp, n.label, plain(n.text))
	}
	known := map[schemas.SubtaskID]api.ProgressRow{}
	for _, row := range progressRows(before) {
		known[row.ID] = row
	}
	idColumns := widest(progressRows(now), func(row api.ProgressRow) int { return len(row.ID.Label()) })
	changed := slices.DeleteFunc(progressRows(now), func(row api.ProgressRow) bool {
		was := known[row.ID]
		return was.State == row.State && was.Attention == row.Attention && was.Round == row.Round && was.Checking == row.Checking
	})
	// What ended comes before what that let start, and the integration before its review.
	slices.SortStableFunc(changed, func(a, b api.ProgressRow) int { return cmp.Compare(causality(a.State), causality(b.State)) })
	printRows := func(reviewer bool) {
		for _, row := range changed {
			if (row.ID == schemas.ReviewerID && now.Integration != "") == reviewer {
				p.line(stamp, plain(p.change(row, now.Terms, idColumns)))
			}
		}
	}
	printRows(false)
	if s := integrationState(now); s != integrationState(before) && s != "" {
		p.line(stamp, plain(schemas.IntegrationID.Label()+gutter+s))
	}
	printRows(true)
}

func (p *page) change(row api.ProgressRow, t schemas.RunTerms, idColumns int) string {
	running := row.State == schemas.SubtaskRunning
	detail := join(", ", when(running && !row.Checking, string(row.Agent)), round(row, t), after("commit ", row.Commit.Short()),
		when(!running, after("after ", p.elapsed(row.State, row.StartedAt, row.FinishedAt))))
	reason := excerpt(row.Reason)
	if row.Attention != "" {
		reason = sessionCommand("attach", row.SessionID)
	}
	text := fmt.Sprintf("%-*s  %-9s  %s", idColumns, row.ID.Label(), rowState(row.ID, row.State, row.Attention, row.Checking).text, join(": ", detail, reason))
	return strings.TrimRight(text, " ")
}

func causality(s schemas.SubtaskState) int {
	return either(s == schemas.SubtaskSucceeded, -1, slices.Index(stateOrder(), s))
}
