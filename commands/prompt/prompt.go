// Package prompt words what agents are told: assignments, roles, reminders and the bodies of messages.
package prompt

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// ToolServerName is the name under which agents see the agent-side MCP tools.
const ToolServerName = "coordinate_agents"

// Text words an assignment in full. It is the agent's first prompt, the
// content of its brief file, and what "brief" shows a reader.
func Text(b api.Brief) string {
	switch {
	case b.Planning != nil:
		return plannerPrompt(b)
	case b.Review != nil:
		return reviewerPrompt(b)
	default:
		return AssignmentText(b, reporting(b))
	}
}

// Instructions are the end of an assignment's text, which no field of its brief holds.
func Instructions(b api.Brief) string {
	text := Text(b)
	return text[strings.LastIndex(text, "\n## Rules\n")+1:]
}

// head begins the text of every assignment.
func head(b api.Brief) string {
	return fmt.Sprintf("You are the %s of this assignment: %s\n\n", b.Role, b.Title) + workLines(b.TaskID, string(b.SubtaskID), b.Round)
}

func workLines(task schemas.TaskID, subtask string, round int) string {
	return fmt.Sprintf("Task ID: %s%s\nRound: %d\n", task, wording.After("\nSubtask ID: ", subtask), round)
}

// section is empty if its body is.
func section(heading, body string) string {
	return wording.When(body != "", "\n## "+heading+"\n\n"+body+"\n")
}

// AssignmentText words an implementer's assignment, and ends it with howToReport.
func AssignmentText(b api.Brief, howToReport string) string {
	return head(b) +
		section("The larger goal, which other agents share", b.Goal) +
		section("Specification", b.Spec) +
		section("What to mend in this round", b.Feedback) +
		section("Checks", checkLines("These are run in a clean copy of the commit that you report, and all have to pass:", b.Checks)) +
		section("Rules", rules(b)) +
		section("How to report", howToReport)
}

func checkLines(introduction string, checks []schemas.Check) string {
	const confined = "They are confined: they can write only to that copy and to $TMPDIR, and cannot read the user's files."
	lines := lists.Map(checks, func(check schemas.Check) string { return "- " + check.Name + ": " + check.Line() })
	return wording.When(len(checks) > 0, introduction+"\n\n"+strings.Join(lines, "\n")+"\n\n"+confined)
}

func rules(b api.Brief) string {
	place := cmp.Or(wording.After("on the branch ", b.Branch), "on the commit that is checked out")
	rules := fmt.Sprintf("- Implement only the specification, and run the checks that it calls for.\n"+
		"- Work in %s, %s. Add commits on top of %s; do not amend, rebase or switch branches.\n"+
		"- Do not push, tag, merge into another branch, release or deploy.", b.Directory, place, b.StartCommit.Short())
	if b.InCheckout {
		rules += "\n- This is the user's own checkout, and the user may write here while you work. Never stage or commit a file that you did not change, as git add -A and git commit -a would."
	}
	switch {
	case b.UserChanges != nil:
		return rules + "\n- The user has uncommitted changes here, in " + wording.List(b.UserChanges) +
			". Do not stage, commit, stash, revert or delete those; let your report make the commit."
	case b.WriteIntent == nil:
		return rules
	case len(*b.WriteIntent) == 0:
		return rules + "\n- Change no file: this subtask declared that it writes none."
	default:
		return rules + "\n- Change only these paths: " + strings.Join(*b.WriteIntent, ", ")
	}
}

// committing is how a report asks for its commit: as a tool's argument, as flags, and in words.
func committing(b api.Brief) (argument, flags, words string) {
	if !b.InCheckout {
		return `"commitAll": true`, "--commit-all", ""
	}
	return `"paths": ["FILE", …]`, "--path FILE",
		"Name each file that you added, changed or deleted, and no other, from the top folder; repeat --path for each. Only those are committed. "
}

func reporting(b api.Brief) string {
	argument, flags, words := committing(b)
	return fmt.Sprintf(`The work counts only once your report is accepted. Report in one of two ways:

- If you have the %[2]s tools, call "done" with {"taskId": "%[3]s", "round": %[1]d, %[4]s, "summary": "…"}. It commits your changes for you, and works from inside a sandbox.
- Otherwise run: coordinate-agents done --task %[3]s --round %[1]d %[5]s --summary "…"

%[6]sIn the summary, say what you changed and how you checked it. If the project has rules for commit messages, give one with message (--message). If nothing needed changing, add noChanges (--no-changes). If the report is refused, mend what the answer names and report again. If you cannot do the work, call "fail", or run: coordinate-agents fail --reason "…"`,
		b.Round, ToolServerName, b.TaskID, argument, flags, words)
}

// Pointer is the one line that is typed in place of a prompt. It holds no text
// of a user's, and nothing that a shell would expand.
func Pointer(b api.Brief) string {
	return Announcement(b) + " Read it with the brief tool, or the command coordinate-agents brief, " +
		"or in the file named by COORDINATE_AGENTS_BRIEF, and follow it."
}

// Announcement names a new assignment in one line.
func Announcement(b api.Brief) string {
	work := schemas.WorkID{TaskID: b.TaskID, SubtaskID: schemas.SubtaskID(b.SubtaskID)}
	return fmt.Sprintf("New assignment: %s, round %d.", work, b.Round)
}

// Reminder is the one line that an agent is typed for ending its turn without a report.
func Reminder(b api.Brief) string {
	return fmt.Sprintf("Reminder: your turn ended with no accepted report on %s, round %d, and nobody is here to answer questions. "+
		"Finish the assignment and report with %s, or say with fail why you cannot. The brief tool, or the command coordinate-agents brief, says how.", b.TaskID, b.Round, b.Role.Answer())
}

// Joined lists all of words, with commas between them.
func Joined[Word ~string](words []Word) string { return wording.All(words) }

// SpecForWorker is all of a brief that is not about the machine. The worker adds its own folder, checks and way to report.
func SpecForWorker(b api.Brief) string {
	text := b.Spec + "\n" + section("The larger goal, which other agents share", b.Goal) + section("What to mend in this round", b.Feedback)
	if b.WriteIntent != nil {
		text += section("The only paths that you may change", cmp.Or(wording.All(*b.WriteIntent), "None: this subtask declared that it writes no file."))
	}
	return strings.TrimSpace(text)
}
