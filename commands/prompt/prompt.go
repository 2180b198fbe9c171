// Package prompt words what agents are told: assignments, roles, reminders and the bodies of messages.
package prompt

import (
	"fmt"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// ToolServerName is the name under which agents see the agent-side MCP tools.
const ToolServerName = "coordinate_agents"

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
func Joined[Word ~string](words []Word) string {
	var text []string
	for _, word := range words {
		text = append(text, string(word))
	}
	return strings.Join(text, ", ")
}
