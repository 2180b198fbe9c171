package adapters

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// gemini runs Gemini CLI under the user's own settings, policies and trust.
//
// It gets no MCP tools. Gemini takes servers only from the user's settings, from a
// file in the working tree, and from system files that root must own; a home of our
// own would hide the user's login. It reports by command, as geminiPolicy allows.
//
// The prompt is typed. Gemini starts work on a prompt argument while its trust
// dialog is still open, and takes the argument again each time that it restarts.
func gemini() *Adapter {
	return &Adapter{
		ID:               GeminiID,
		DefaultCommand:   "gemini",
		FullScreen:       true,
		TypesWholePrompt: true,
		arguments:        geminiArguments,
		fetch:            geminiFetch,
		prepare:          writeGeminiPolicy,
		conversation:     geminiConversation,
		usage:            geminiUsage,
		read:             readGemini,
	}
}

func geminiArguments(request LaunchRequest) []argument {
	configured := request.Agent.Args
	options := configured
	if at := slices.Index(configured, "--"); at >= 0 {
		options = configured[:at]
	}
	args := append(templates(options...), literals(geminiPolicyArguments(request, options)...)...)
	switch {
	case hasOption(options, "--resume", "-r", "--session-id", "--session-file"):
	case request.Resume != "":
		args = append(args, literals("--resume", request.Resume)...)
	case request.NewConversation != "":
		args = append(args, literals("--session-id", request.NewConversation)...)
	}
	if request.OneShot && !holdsPrompt(configured) {
		args = append(args, templates("--prompt-interactive="+promptPlaceholder)...)
	}
	args = append(args, templates(configured[len(options):]...)...)
	return withGeminiPromptJoined(args)
}

// withGeminiPromptJoined makes one word of a prompt option and its {prompt}, so that
// no prompt is taken for an option, and a session without one has no bare option.
func withGeminiPromptJoined(args []argument) []argument {
	long := map[string]string{"-i": "--prompt-interactive", "--prompt-interactive": "--prompt-interactive", "-p": "--prompt", "--prompt": "--prompt"}
	for i := 0; i+1 < len(args); i++ {
		if option := long[args[i].text]; option != "" && args[i+1].holdsPrompt() {
			args = slices.Replace(args, i, i+2, templates(option+"="+args[i+1].text)...)
		}
	}
	return args
}

// geminiRecord is a line of a saved conversation. The first names the conversation,
// and later ones are messages and changes.
type geminiRecord struct {
	SessionID   string `json:"sessionId"`
	ProjectHash string `json:"projectHash"`
	Type        string `json:"type"`
	Content     []struct {
		Text string `json:"text"`
	} `json:"content"`
}

// geminiConversation reads Gemini's files, because asking Gemini for a list would call the model.
func geminiConversation(ctx context.Context, past PastSession) string {
	id := cmp.Or(past.Resume, past.NewConversation)
	dir, err := filepath.EvalSymlinks(past.Dir)
	if err != nil || uuid.Validate(id) != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(dir))
	for _, path := range geminiTranscripts(past, id) {
		if geminiCanResume(ctx, path, id, hex.EncodeToString(sum[:])) {
			return id
		}
	}
	return ""
}

// geminiTranscripts lists the files that may hold a conversation. A file's name has only the start of the ID.
func geminiTranscripts(past PastSession, id string) []string {
	return transcripts(filepath.Join(geminiFolder(past.Env), "tmp"), "*/chats/session-*-"+id[:8]+".jsonl")
}

// geminiCanResume reports whether a file is the conversation id of a project, with a
// message of the user's in it. Gemini refuses to resume one without.
func geminiCanResume(ctx context.Context, path, id, project string) bool {
	first := true
	for record := range entriesOf[geminiRecord](ctx, path) {
		if first && (record.SessionID != id || record.ProjectHash != project) {
			return false
		}
		if record.isPrompt() {
			return true
		}
		first = false
	}
	return false
}

func (r geminiRecord) isPrompt() bool {
	if r.Type != "user" || len(r.Content) == 0 {
		return false
	}
	text := strings.TrimSpace(r.Content[0].Text)
	return text != "" && !hasAnyPrefix(text, "/", "?", "<session_context>", "<hook_context>")
}

// geminiReply is a line of a saved conversation: its heading, or a message.
type geminiReply struct {
	SessionID string `json:"sessionId"`
	ID        string `json:"id"`
	Type      string `json:"type"`
	Tokens    struct {
		// Input includes Cached, but not Tool. Output does not include Thoughts.
		Input    int64 `json:"input"`
		Cached   int64 `json:"cached"`
		Tool     int64 `json:"tool"`
		Output   int64 `json:"output"`
		Thoughts int64 `json:"thoughts"`
	} `json:"tokens"`
}

// geminiUsage adds up the replies in a conversation.
func geminiUsage(ctx context.Context, past PastSession, id string) Usage {
	replies := replyUsages{}
	for _, path := range geminiTranscripts(past, id) {
		for entry := range entriesOf[geminiReply](ctx, path) {
			if entry.SessionID != "" && entry.SessionID != id {
				break
			}
			used := entry.Tokens
			if entry.Type == "gemini" {
				replies.note(entry.ID, Usage{Input: used.Input + used.Tool, CachedInput: used.Cached, Output: used.Output + used.Thoughts})
			}
		}
	}
	return replies.total()
}
