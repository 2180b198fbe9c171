//go:build agents && unix

package agenttest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
)

// responses is the dialect of the Responses API, as Codex speaks it. Its default
// model is offered one tool, exec, which runs JavaScript that calls the others.
type responses struct{}

type responseItem struct {
	Type    string      `json:"type"`
	ID      string      `json:"id,omitzero"`
	Role    string      `json:"role,omitzero"`
	Content schemas.Raw `json:"content,omitzero"`
	CallID  string      `json:"call_id,omitzero"`
	Name    string      `json:"name,omitzero"`
	Input   string      `json:"input,omitzero"`
	Tools   schemas.Raw `json:"tools,omitzero"`
	Output  schemas.Raw `json:"output,omitzero"`
}

func (responses) route() string { return "POST /v1/responses" }

func (responses) toolName(tool string) string { return "mcp__" + prompt.ToolServerName + "__" + tool }

func (responses) read(body []byte) (turn, error) {
	var request struct {
		Input []responseItem `json:"input"`
	}
	err := schemas.Unmarshal(body, &request)
	var asked turn
	for _, item := range request.Input {
		switch {
		case item.Role == "user":
			asked.prompts, asked.results = append(asked.prompts, textOf(item.Content)), nil
		case item.Type == "additional_tools":
			asked.tools += string(item.Tools)
		case item.Type == "custom_tool_call_output":
			asked.results = append(asked.results, textOf(item.Output))
		}
	}
	// Codex may offer its tools also where it asks for a title, quoting the prompt.
	if n := len(asked.prompts); n > 0 && strings.HasPrefix(asked.prompts[n-1], "Generate a concise, single-line task title") {
		asked.tools = ""
	}
	return asked, err
}

// textOf reads content that is either a string or a list of parts.
func textOf(content schemas.Raw) (text string) {
	var parts []struct {
		Text string `json:"text"`
	}
	if schemas.Unmarshal(content, &parts) != nil {
		_ = schemas.Unmarshal(content, &text)
	}
	for _, part := range parts {
		text += part.Text
	}
	return text
}

func (d responses) write(w http.ResponseWriter, next step) error {
	id := strings.ToLower(rand.Text())
	item := responseItem{Type: "custom_tool_call", CallID: "call_" + id, Name: "exec"}
	// Codex hands back what is still running once its yield time is over.
	const patient = "// @exec: {\"yield_time_ms\": 80000}\n"
	switch {
	case next.shell != "":
		command := quoted(next.shell)
		if next.escalated {
			command += `, sandbox_permissions: "require_escalated", justification: "It needs more room."`
		}
		item.Input = fmt.Sprintf(patient+`const r = await tools.exec_command({cmd: %s, login: false, yield_time_ms: 30000});
text("exited with code " + r.exit_code + "\n" + r.output);`, command)
	case next.search != nil:
		item.Input = `text(ALL_TOOLS.map(tool => tool.name + "\n").join(""));`
	case next.tool != "":
		item.Input = fmt.Sprintf(patient+"text((await tools.%s(%s)).content[0].text);", d.toolName(next.tool), next.arguments)
	default:
		item = responseItem{Type: "message", ID: "msg_" + id, Role: "assistant", Content: schemas.Raw(`[{"type":"output_text","text":"That is all."}]`)}
	}
	encoded, err := schemas.Marshal(item)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	used := next.tokens()
	response := fmt.Sprintf(`"response":{"id":"resp_%s","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,"total_tokens":%d}}`,
		id, used.Input, used.CachedInput, used.Output, used.Input+used.Output)
	_, err = fmt.Fprint(w, event("response.created", fmt.Sprintf(`"response":{"id":"resp_%s"}`, id)),
		event("response.output_item.done", `"item":`+string(encoded)), event("response.completed", response))
	return err
}
