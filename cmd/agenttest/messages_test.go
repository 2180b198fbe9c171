//go:build agents && unix

package agenttest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"coordinate-agents/schemas"
)

// messages is the dialect of the Messages API.
type messages struct {
	// shell names the CLI's shell tool, and toolPrefix starts its names for ours.
	shell, toolPrefix string
}

type contentBlock struct {
	Type    string      `json:"type"`
	Text    string      `json:"text"`
	Content schemas.Raw `json:"content"`
	// Answers is the ID of the call that a result belongs to.
	Answers string `json:"tool_use_id"`
}

const (
	// stillConnecting is in a request of Claude Code's that has overtaken its servers.
	// It goes on to ask the model for a search, which waits for them.
	stillConnecting = "MCP servers are still connecting"
	// awaitingMark ends the ID of such a search.
	awaitingMark = "_awaits"
)

// framing is what Claude Code adds to a file that it attaches.
var framing = regexp.MustCompile(`(?m)^\d+\t|\A<system-reminder>\n.*\n|</system-reminder>\s*\z`)

func (messages) route() string { return "POST /v1/messages" }

func (d messages) toolName(tool string) string { return d.toolPrefix + tool }

func (messages) read(body []byte) (turn, error) {
	var request struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
		System   schemas.Raw `json:"system"`
		Messages []struct {
			Role    string      `json:"role"`
			Content schemas.Raw `json:"content"`
		} `json:"messages"`
	}
	err := schemas.Unmarshal(body, &request)
	asked := turn{attached: []string{textOf(request.System)}}
	waited := false
	for _, tool := range request.Tools {
		asked.tools += tool.Name + "\n"
	}
	for _, message := range request.Messages {
		if message.Role != "user" {
			continue
		}
		var blocks []contentBlock
		if schemas.Unmarshal(message.Content, &blocks) != nil {
			blocks = []contentBlock{{Type: "text", Text: textOf(message.Content)}}
		}
		for _, block := range blocks {
			switch {
			case strings.HasSuffix(block.Answers, awaitingMark):
				waited = true
			case block.Type == "tool_result":
				asked.results = append(asked.results, textOf(block.Content))
			case block.Text == "Tool loaded.": // It comes with the result of a search for tools.
			case strings.Contains(block.Text, "Result of calling the Read tool:"):
				asked.attached = append(asked.attached, framing.ReplaceAllString(block.Text, ""))
			// A reminder is the CLI's own note, which it puts among the user's words.
			case block.Type == "text" && !strings.HasPrefix(strings.TrimSpace(block.Text), "<system-reminder>"):
				asked.prompts, asked.results, waited = append(asked.prompts, block.Text), nil, false
			}
		}
	}
	asked.connecting = !waited && bytes.Contains(body, []byte(stillConnecting))
	return asked, err
}

func (d messages) write(w http.ResponseWriter, next step) error {
	id := strings.ToLower(rand.Text())
	if next.awaits {
		id += awaitingMark
	}
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"That is all."}`, "end_turn"
	if !next.endsTurn() {
		name, input := next.nameIn(d), next.arguments
		if next.shell != "" {
			name, input = d.shell, fmt.Sprintf(`{"command":%s,"description":"Run a step"}`, quoted(next.shell))
		} else if next.search != nil {
			name, input = "ToolSearch", fmt.Sprintf(`{"query":"select:%s"}`, strings.Join(next.search, ","))
		}
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, id, name)
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quoted(input)), "tool_use"
	}
	used := next.tokens()
	w.Header().Set("Content-Type", "text/event-stream")
	_, err := fmt.Fprint(w,
		event("message_start", fmt.Sprintf(`"message":{"id":"msg_%s","type":"message","role":"assistant","model":"scripted",`+
			`"content":[],"stop_reason":null,"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":0}}`,
			id, used.Input-used.CachedInput, used.CachedInput)),
		event("content_block_start", `"index":0,"content_block":`+block),
		event("content_block_delta", `"index":0,"delta":`+delta),
		event("content_block_stop", `"index":0`),
		event("message_delta", fmt.Sprintf(`"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, used.Output)),
		"event: message_stop\ndata: {\"type\":\"message_stop\"}\n\n")
	return err
}

// event is a server-sent event whose data has its type, and then the given JSON members.
func event(kind, members string) string {
	return fmt.Sprintf("event: %[1]s\ndata: {\"type\":%[1]q,%[2]s}\n\n", kind, members)
}

// quoted is text as a JSON string.
func quoted(text string) string {
	encoded, _ := schemas.Marshal(text)
	return string(encoded)
}
