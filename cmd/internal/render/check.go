package render

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// outputLinesMax bounds what is shown of a failed check's output; its log has more.
const outputLinesMax = 15

func (p *page) checkList(r api.ChecksResult) {
	if len(r.Checks) == 0 {
		p.say(normal, "The project has no checks, so nothing tests what an agent reports.")
	}
	t := &table{columns: []column{{title: "CHECK"}, {title: "TIME LIMIT"}, {title: "COMMAND"}, {title: "ALLOWED"}}}
	for _, check := range r.Checks {
		t.add(plain(check.Name), plain(check.TimeLimit), plain(check.Line()), plain(strings.Join(check.Allow, ", ")))
	}
	p.table(t)
	p.suggestions(r.Suggested, r.SuggestedSetup)
	if len(r.Checks)+len(r.Suggested) == 0 {
		p.next(program + "check add NAME -- COMMAND")
	}
}

// suggestions prints the commands that would set what fits the repository.
func (p *page) suggestions(checks []api.SuggestedCheck, setup []string) {
	var steps []Step
	for _, check := range checks {
		steps = append(steps, Step{flat(check.Because), p.checkAddCommand(check.Check)})
	}
	if len(setup) > 0 {
		steps = append(steps, Step{"set up each worktree", setupCommand(setup)})
	}
	if steps != nil {
		p.section("Suggested for this repository; none runs until you set it:")
		p.steps(steps)
	}
}

// checkAddCommand adds a check for the top of the repository. Without --dir, it would run in the folder where it is added.
func (p *page) checkAddCommand(check schemas.Check, flags ...string) string {
	if here, err := os.Getwd(); err == nil && p.root != "" && !platform.SameFile(here, p.root) {
		flags = append(flags, "--dir", p.root)
	}
	return program + schemas.ShellLine(slices.Concat([]string{"check", "add", check.Name}, flags, []string{"--"}, check.Command)...)
}

func setupCommand(setup []string) string {
	return program + schemas.ShellLine("config", "set", "worktrees.setup", array(setup))
}

// latestChecks are those of the last report, or nil if a later round has begun.
func latestChecks(w schemas.Work) *schemas.CheckRun {
	if n := len(w.Evidence); n > 0 && w.Evidence[n-1].Round == w.Round {
		return w.Evidence[n-1].Checks
	}
	return nil
}

func failed(run *schemas.CheckRun) bool { return run != nil && run.State == schemas.ChecksFailed }

// checkState is one word for a run.
func checkState(run *schemas.CheckRun) span {
	if run == nil {
		return span{}
	}
	if run.State == schemas.ChecksPassed && slices.ContainsFunc(run.Results, schemas.CheckResult.Qualified) {
		return span{"passed, with caveats", caution}
	}
	return span{strings.ToLower(string(run.State)), state(run.State).tone}
}

// checkSummary is a run on one line.
func checkSummary(run *schemas.CheckRun) string {
	if run == nil {
		return ""
	}
	parts := lists.Map(run.Results, func(r schemas.CheckResult) string { return checkEnded(r.Name, r).text })
	unfinished := run.Names[min(len(run.Results), len(run.Names)):]
	if run.Open() {
		parts = append(parts, after("still to end: ", list(unfinished)))
	}
	return cmp.Or(join("; ", list(parts), when(run.State == schemas.ChecksCancelled, "cancelled")), checkState(run).text)
}

func verdictTone(r schemas.CheckResult) tone {
	return either(r.Qualified(), caution, either(r.Passed, good, bad))
}

// caveats prints what green does not mean for a job, which is named if the page is about several.
func (p *page) caveats(id schemas.TaskID, caveats []string) {
	for _, caveat := range caveats {
		p.warn("%s", join(": ", string(id), caveat))
	}
}

func took(r schemas.CheckResult) string {
	return fineDuration(time.Duration(r.DurationMs) * time.Millisecond)
}

// checks prints a run under a heading of its own, so that it cannot pass for an agent's words.
func (p *page) checks(run *schemas.CheckRun) {
	if run != nil {
		p.gap()
		p.line(worded(strong, "Checks run by coordinate-agents on commit %s: ", run.Commit.Short()), checkState(run))
		p.checkResults(run)
		p.fields(fact("Confinement", list(run.Confinements())))
	}
}

// checkResults prints how each check ended, and the end of the output of those that failed.
func (p *page) checkResults(run *schemas.CheckRun) {
	t := &table{margin: indent, headless: true, cuts: true, columns: []column{{}, {}, {right: true}, {}}}
	for _, r := range run.Results {
		t.add(plain(r.Name), span{r.Ending(), verdictTone(r)}, plain(took(r)), span{schemas.ShellLine(r.Command...), faint})
	}
	for _, name := range run.Names[min(len(run.Results), len(run.Names)):] {
		t.add(plain(name), span{either(run.Open(), "has not ended", "did not run"), faint}, span{}, span{})
	}
	p.table(t)
	failures := run.Failures()
	for _, r := range failures[:min(len(failures), failuresMax)] {
		if len(run.Results) > 1 && r.Output != "" {
			p.line(worded(faint, "%sOutput of %s:", indent, r.Name))
		}
		p.quoteEnd(r.Output, outputLinesMax)
		if change := r.TestChange; change != nil {
			p.fields(prose("Changed", list(change.Paths)), prose("If that is meant", `the agent declares it; or for a subtask, you do, with "graph amend --changes-tests REASON"`))
		}
		p.fields(fact("Log", r.LogPath))
	}
}
