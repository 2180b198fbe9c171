package adapters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// claude runs Claude Code under the user's own permission mode, settings and MCP servers.
func claude() *Adapter {
	return &Adapter{
		ID:             ClaudeID,
		DefaultCommand: "claude",
		FullScreen:     true,
		BusyText:       []string{"esc to interrupt"},
		arguments:      claudeArguments,
		fetch:          claudeAttachments,
		conversation:   claudeConversation,
		usage:          claudeUsage,
		signals:        claudeSignals,
	}
}

func claudeArguments(request LaunchRequest) []argument {
	options, operands := splitOptions(request.Agent.Args)
	args := templates(options...)
	if tools := request.Tools; tools != nil {
		// Both flags add to those of the user's.
		args = append(args, literals("--mcp-config", claudeToolConfig(tools), "--allowedTools", "mcp__"+tools.Name)...)
	}
	// Its sandbox, if that is on, would open all of Git's folder but the files that Git itself trusts.
	if request.Protected != nil && !hasOption(options, "--settings") {
		args = append(args, literals("--settings", claudeDenial(request.Protected))...)
	}
	switch {
	case hasOption(options, "--session-id", "--resume", "-r", "--continue", "-c", "--from-pr", "--teleport"):
	case request.Resume != "":
		args = append(args, literals("--resume", request.Resume)...)
	case request.NewConversation != "":
		args = append(args, literals("--session-id", request.NewConversation)...)
	}
	// A word such as "update" names a subcommand even after "--", unless a space follows it.
	if !strings.ContainsAny(request.Prompt, " \n") {
		operands = withPromptSuffix(operands, " ")
	}
	// Without "--", an option that takes a list would take the prompt too.
	return append(args, afterOptions(operands)...)
}

// claudeDenial words settings that add to the user's. A second slash makes a path absolute.
func claudeDenial(folders []string) string {
	paths := lists.Map(folders, func(folder string) string { return "/" + folder })
	list, _ := schemas.Marshal(paths)
	return fmt.Sprintf(`{"sandbox":{"filesystem":{"denyWrite":%s}}}`, list)
}

// claudeAttachments has Claude Code read the prompt's file into the first message.
// It attaches nothing that is long, so a long one is named in ranges of lines.
func claudeAttachments(request LaunchRequest) string {
	const linesMax = 1000
	text := "A copy is attached:"
	if len(request.Prompt) > argumentBytesMax {
		text = "Only its start is attached:"
	}
	if len(request.Prompt) <= answerBytesMax && strings.Count(request.Prompt, "\n") < linesMax {
		return text + ` @"` + request.PromptFile + `"`
	}
	lines := strings.SplitAfter(request.Prompt[:min(len(request.Prompt), argumentBytesMax)], "\n")
	first, size := 0, 0
	for i, line := range lines {
		size += len(line)
		if i+1 == len(lines) || size+len(lines[i+1]) > answerBytesMax || i+1-first == linesMax {
			text += fmt.Sprintf(` @"%s#L%d-%d"`, request.PromptFile, first+1, i+1)
			first, size = i+1, 0
		}
	}
	return text
}

type claudeToolServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env"`
	// AlwaysLoad keeps the tools in the model's sight. A first request may still go out before them.
	AlwaysLoad bool `json:"alwaysLoad"`
	TimeoutMs  int  `json:"timeout"`
}

func claudeToolConfig(tools *ToolServer) string {
	server := claudeToolServer{Command: tools.Command, Args: tools.Args, Env: tools.variables(), AlwaysLoad: true, TimeoutMs: toolTimeoutSeconds * 1000}
	config, _ := schemas.Marshal(map[string]map[string]claudeToolServer{"mcpServers": {tools.Name: server}})
	return string(config)
}

// claudeSignals finds the dialogs that Claude Code does not report, such as all
// those before its first turn. Each takes the place of the input box, and ends
// with the key that leaves it.
func claudeSignals(view View) Activity {
	rows := rowsOf(view)
	for _, r := range rows {
		if hasAnyPrefix(r.text, "❯", ">", "!") && r.indent == 0 && r.y > 0 && isRule(view.Lines[r.y-1]) {
			return Unknown
		}
	}
	if slices.ContainsFunc(rows[max(0, len(rows)-2):], offersEscape) {
		return Blocked
	}
	return Unknown
}

func offersEscape(r row) bool {
	return slices.ContainsFunc(strings.Split(r.lower, " · "), func(hint string) bool {
		return strings.HasPrefix(hint, "esc to ") && hint != "esc to interrupt"
	})
}

type claudeEntry struct {
	Type string `json:"type"`
}

// claudeConversation requires a transcript with a message in it. One with only
// headings is no conversation to Claude Code.
func claudeConversation(ctx context.Context, past PastSession) string {
	id := cmp.Or(past.Resume, past.NewConversation)
	for _, path := range transcripts(past.folder("CLAUDE_CONFIG_DIR", ".claude"), "projects/*/"+id+".jsonl") {
		for entry := range entriesOf[claudeEntry](ctx, path) {
			if entry.Type == "user" {
				return id
			}
		}
	}
	return ""
}

// claudeReply is a line of a transcript that holds one block of a reply.
type claudeReply struct {
	Type    string `json:"type"`
	Message struct {
		ID    string `json:"id"`
		Usage struct {
			// The three kinds of input do not overlap.
			Input        int64 `json:"input_tokens"`
			CacheWritten int64 `json:"cache_creation_input_tokens"`
			CacheRead    int64 `json:"cache_read_input_tokens"`
			Output       int64 `json:"output_tokens"`
		} `json:"usage"`
	} `json:"message"`
}

// claudeUsage adds up the replies in a conversation and in those of its subagents.
func claudeUsage(ctx context.Context, past PastSession, id string) Usage {
	home := past.folder("CLAUDE_CONFIG_DIR", ".claude")
	replies := replyUsages{}
	for _, path := range slices.Concat(transcripts(home, "projects/*/"+id+".jsonl"), transcripts(home, "projects/*/"+id+"/subagents/*.jsonl")) {
		for entry := range entriesOf[claudeReply](ctx, path) {
			used := entry.Message.Usage
			if entry.Type == "assistant" {
				replies.note(entry.Message.ID, Usage{Input: used.Input + used.CacheWritten + used.CacheRead, CachedInput: used.CacheRead, Output: used.Output})
			}
		}
	}
	return replies.total()
}
