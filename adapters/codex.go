package adapters

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// codexStartTimeoutSeconds allows for a machine on which many agents start at once.
const codexStartTimeoutSeconds = 120

// codex runs Codex under the user's own sandbox, approval and trust settings.
func codex() *Adapter {
	return &Adapter{
		ID:             CodexID,
		DefaultCommand: "codex",
		FullScreen:     true,
		SpinnerTitle:   true,
		BlockedTitle:   "Action Required",
		BusyText:       []string{"esc to interrupt"},
		Dialogs:        []string{"hooks need review", "would you like to make the following edits?", "sign in with chatgpt"},
		arguments:      codexArguments,
		long:           func(request LaunchRequest) string { return request.Prompt + markOf(request) },
		conversation:   codexConversation,
		usage:          codexUsage,
	}
}

func codexArguments(request LaunchRequest) []argument {
	options, operands := splitOptions(request.Agent.Args)
	args := templates(options...)
	// Codex's shared server would carry on with a turn after the session is closed.
	if !slices.Contains(options, "--no-daemon") {
		args = append(args, literals("--no-daemon")...)
	}
	args = append(args, literals("-C", request.Dir)...)
	for _, setting := range codexToolSettings(request.Tools) {
		args = append(args, literals("-c", setting)...)
	}
	if request.Resume != "" {
		// Options stay before the subcommand, where the user's are, so that Codex reads them as one list.
		return slices.Concat(args, literals("resume", request.Resume), afterOptions(operands))
	}
	return append(args, afterOptions(withPromptSuffix(operands, markOf(request)))...)
}

func codexToolSettings(tools *ToolServer) []string {
	if tools == nil {
		return nil
	}
	var args, env, offers []string
	for _, name := range tools.Offers {
		offers = append(offers, tomlString(name))
	}
	for _, arg := range tools.Args {
		args = append(args, tomlString(arg))
	}
	for _, entry := range tools.Env {
		key, value, _ := strings.Cut(entry, "=")
		env = append(env, tomlString(key)+"="+tomlString(value))
	}
	server := "mcp_servers." + tools.Name
	return []string{
		server + ".command=" + tomlString(tools.Command),
		server + ".args=[" + strings.Join(args, ",") + "]",
		server + ".env={" + strings.Join(env, ",") + "}",
		server + `.default_tools_approval_mode="approve"`,
		// The tools are a sandboxed agent's only way to report. Left to itself, Codex
		// keeps them out of the model's sight, and does not insist that they start.
		server + `.omit_tools_from=["deferred"]`,
		server + ".required=true",
		// These settings are laid over the user's entry of that name, which may be off or narrowed.
		server + ".enabled=true",
		server + ".enabled_tools=[" + strings.Join(offers, ",") + "]",
		fmt.Sprintf("%s.startup_timeout_sec=%d", server, codexStartTimeoutSeconds),
		fmt.Sprintf("%s.tool_timeout_sec=%d", server, toolTimeoutSeconds),
	}
}

// tomlString quotes s as a TOML basic string, which has fewer escapes than Go's.
func tomlString(s string) string {
	quoted := []byte{'"'}
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case r < ' ' || r == 0x7f:
			quoted = fmt.Appendf(quoted, `\u%04X`, r)
		default:
			quoted = append(quoted, string(r)...)
		}
	}
	return string(append(quoted, '"'))
}

// Codex names its threads itself, and tells the name only to a notify command or a
// hook, which are the user's to set. So an assignment's first prompt ends in a mark,
// by which its thread is found among the others.

func codexMark(conversation string) string { return "\n\n(Conversation " + conversation + ")" }

// codexEntry is a line of Codex's record of a thread. The first describes the thread.
type codexEntry struct {
	Type    string `json:"type"`
	Payload struct {
		ID         string    `json:"id"`
		Timestamp  time.Time `json:"timestamp"`
		Source     string    `json:"source"`
		ForkedFrom string    `json:"forked_from_id"`
		Type       string    `json:"type"`
		Role       string    `json:"role"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
	} `json:"payload"`
}

func codexConversation(ctx context.Context, past PastSession) string {
	home := past.folder("CODEX_HOME", ".codex")
	if past.Resume != "" {
		if transcripts(home, "sessions/*/*/*/rollout-*-"+past.Resume+".jsonl") == nil {
			return ""
		}
		return past.Resume
	}
	// Some file systems keep times only to two seconds.
	since := past.StartedAt.Add(-2 * time.Second)
	var oldest codexEntry
	for _, path := range transcripts(home, "sessions/*/*/*/rollout-*.jsonl") {
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(since) {
			continue
		}
		// A later thread with the mark is a person's, who copied the prompt.
		thread, marked := codexThread(ctx, path, codexMark(past.NewConversation))
		if marked && (oldest.Payload.ID == "" || thread.Payload.Timestamp.Before(oldest.Payload.Timestamp)) {
			oldest = thread
		}
	}
	return oldest.Payload.ID
}

// codexThread describes a thread, and reports whether it began in a terminal with a
// prompt that ends in mark. A fork and a subagent have their parent's prompt too.
func codexThread(ctx context.Context, path, mark string) (thread codexEntry, marked bool) {
	for entry := range entriesOf[codexEntry](ctx, path) {
		item := entry.Payload
		switch {
		case thread.Type == "":
			thread = entry
			if entry.Type != "session_meta" || item.Source != "cli" || item.ForkedFrom != "" {
				return thread, false
			}
		case entry.Type != "response_item":
		case item.Role == "user":
			for _, part := range item.Content {
				if strings.HasSuffix(part.Text, mark) {
					return thread, true
				}
			}
		case item.Role == "assistant" || strings.HasSuffix(item.Type, "_call"):
			return thread, false
		}
	}
	return thread, false
}

// markOf is empty unless the prompt is the first of an assignment.
func markOf(request LaunchRequest) string {
	if request.Pointer == "" || request.NewConversation == "" || request.OneShot || request.Resume != "" {
		return ""
	}
	return codexMark(request.NewConversation)
}

// codexCounts is a line of a thread's record that may hold a running total.
type codexCounts struct {
	Payload struct {
		// Thread is in a token_usage_record, which is written with each reply.
		Thread codexTokens `json:"thread_token_usage"`
		// Info is in a token_count, which is all that older versions write. It comes only
		// once a reply's tools have run, and so loses a reply to each kill.
		Info struct {
			Total codexTokens `json:"total_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

type codexTokens struct {
	Input       int64 `json:"input_tokens"`
	CachedInput int64 `json:"cached_input_tokens"`
	Output      int64 `json:"output_tokens"`
}

// runningTotal follows a count that may start again, which shows as a fall.
type runningTotal struct{ sum, last Usage }

func (r *runningTotal) note(tokens codexTokens) {
	if tokens.Input <= 0 {
		return
	}
	if tokens.Input < r.last.Input {
		r.last = Usage{}
	}
	r.sum.add(Usage{Input: tokens.Input - r.last.Input, CachedInput: tokens.CachedInput - r.last.CachedInput, Output: tokens.Output - r.last.Output})
	r.last = Usage{Input: tokens.Input, CachedInput: tokens.CachedInput, Output: tokens.Output}
}

// codexUsage takes the higher of a thread's two running totals. Subagents have threads
// of their own, and are not counted.
func codexUsage(ctx context.Context, past PastSession, thread string) Usage {
	var records, counts runningTotal
	for _, path := range transcripts(past.folder("CODEX_HOME", ".codex"), "sessions/*/*/*/rollout-*-"+thread+".jsonl") {
		for entry := range entriesOf[codexCounts](ctx, path) {
			records.note(entry.Payload.Thread)
			counts.note(entry.Payload.Info.Total)
		}
	}
	if counts.sum.Input > records.sum.Input {
		return counts.sum
	}
	return records.sum
}
