package adapters

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// What the adapter and its client, package acp, agree on.
const (
	// ACPCommand is the hidden command that runs the client. Its arguments are the
	// session's folder, and the agent's command line.
	ACPCommand = "__acp"
	// ACPPlanFile, in that folder, holds an ACPPlan until the client has read it.
	ACPPlanFile = "acp-plan.json"
	// ACPSessionFile holds the agent's ID of the conversation, or nothing if the agent cannot resume it.
	ACPSessionFile = "acp-session"
	// ACPDialogMark starts the client's dialogs. It never shows one that an agent wrote.
	ACPDialogMark = '◆'
)

// ACPPlan is what the client is to do.
type ACPPlan struct {
	Dir    string      `json:"dir"`
	Prompt string      `json:"prompt"`
	Resume string      `json:"resume"`
	Tools  *ToolServer `json:"tools"`
}

// acp runs an agent that speaks the Agent Client Protocol behind a client of our
// own, which gives it a terminal like any other agent's.
func acp() *Adapter {
	return &Adapter{
		ID:           ACPID,
		FullScreen:   true,
		arguments:    generic().arguments,
		wrapper:      func(request LaunchRequest) []string { return []string{ACPCommand, request.SessionDir} },
		prepare:      writeACPPlan,
		conversation: acpConversation,
		read:         readACP,
	}
}

func writeACPPlan(request LaunchRequest) ([]string, error) {
	plan := ACPPlan{Dir: request.Dir, Prompt: request.Prompt, Resume: request.Resume, Tools: request.Tools}
	data, err := schemas.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return nil, os.WriteFile(filepath.Join(request.SessionDir, ACPPlanFile), data, 0o600)
}

// acpConversation cannot know whether the agent still has the conversation. The
// client asks it, and starts afresh if not.
func acpConversation(_ context.Context, past PastSession) string {
	id, err := os.ReadFile(filepath.Join(past.SessionDir, ACPSessionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return past.Resume
	}
	return string(id)
}

// readACP believes the client's reports alone, since the rest of the screen is the agent's prose.
func readACP(view View) Reading {
	switch view.Report {
	case "idle", "error":
		return Reading{Activity: Idle}
	case "working":
		return Reading{Activity: Busy}
	case "blocked":
		return Reading{Activity: Blocked, Question: acpQuestion(view)}
	default:
		return Reading{}
	}
}

// acpQuestion is the dialog without the cursor's row, where the answer is typed.
func acpQuestion(view View) string {
	lines := slices.Clone(view.Lines[:min(view.CursorRow, len(view.Lines))])
	for y, line := range slices.Backward(lines) {
		lines[y] = strings.TrimRight(line, " ")
		if heading, found := strings.CutPrefix(lines[y], string(ACPDialogMark)); found {
			lines[y] = heading
			lines = lines[y:]
			break
		}
	}
	if question := strings.TrimSpace(strings.Join(lines, "\n")); question != "" {
		return question
	}
	return "The agent asks for a permission."
}
