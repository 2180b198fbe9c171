//go:build agents && unix

package agenttest

import (
	"fmt"
	"net/http"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// geminiModel is named, as Gemini otherwise asks a model which model to use.
	geminiModel = "gemini-2.5-flash"
	geminiShell = "run_shell_command"
)

// generateContent is the dialect of the Gemini API. Gemini CLI has none of our tools,
// so the model runs the command that stands for each, as its prompt says.
type generateContent struct{}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text     string      `json:"text,omitzero"`
	Call     *geminiCall `json:"functionCall,omitzero"`
	Response *struct {
		Response struct {
			Output string `json:"output"`
			Error  string `json:"error"`
		} `json:"response"`
	} `json:"functionResponse,omitzero"`
}

type geminiCall struct {
	Name string `json:"name"`
	Args struct {
		Command string `json:"command"`
	} `json:"args"`
}

func (generateContent) route() string {
	return "POST /v1beta/models/" + geminiModel + ":streamGenerateContent"
}

func (generateContent) toolName(string) string { return geminiShell }

func (generateContent) read(body []byte) (turn, error) {
	var request struct {
		Contents []geminiContent `json:"contents"`
		Tools    schemas.Raw     `json:"tools"`
	}
	err := schemas.Unmarshal(body, &request)
	asked := turn{tools: string(request.Tools)}
	for _, content := range request.Contents {
		// Messages that follow each other with no answer are parts of one.
		for _, part := range content.Parts {
			switch {
			case part.Response != nil:
				asked.results = append(asked.results, part.Response.Response.Output+part.Response.Response.Error)
			case content.Role == "user" && !strings.HasPrefix(part.Text, "<session_context>"):
				asked.prompts, asked.results = append(asked.prompts, part.Text), nil
			}
		}
	}
	return asked, err
}

func (generateContent) write(w http.ResponseWriter, next step) error {
	command, err := commandFor(next)
	if err != nil {
		return err
	}
	part := geminiPart{Text: "That is all."}
	if command != "" {
		part = geminiPart{Call: &geminiCall{Name: geminiShell}}
		part.Call.Args.Command = command
	}
	content, err := schemas.Marshal(geminiContent{Role: "model", Parts: []geminiPart{part}})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, err = fmt.Fprintf(w, "data: {\"candidates\":[{\"content\":%s,\"finishReason\":\"STOP\"}]}\n\n", content)
	return err
}

// commandFor gives a step as a shell command, or nothing for the end of a turn.
func commandFor(next step) (string, error) {
	switch next.tool {
	case "":
		return next.shell, nil
	case "brief":
		return "coordinate-agents brief --json", nil
	case "done":
		var done struct {
			Round   int      `json:"round"`
			Summary string   `json:"summary"`
			Paths   []string `json:"paths"`
		}
		err := schemas.Unmarshal([]byte(next.arguments), &done)
		flags := strings.Join(append([]string{"--commit-all"}, done.Paths...), " --path ")
		return fmt.Sprintf("coordinate-agents done --round %d %s --summary %q --json", done.Round, flags, done.Summary), err
	case "propose":
		var files struct {
			Graph schemas.Raw `json:"graph"`
		}
		err := schemas.Unmarshal([]byte(next.arguments), &files)
		return schemas.ShellLine("echo", string(files.Graph)) + " | coordinate-agents propose --input - --json", err
	case "verdict":
		var given api.VerdictInput
		err := schemas.Unmarshal([]byte(next.arguments), &given)
		return fmt.Sprintf("coordinate-agents verdict --round %d --decision %s --json", given.Round, given.Decision), err
	default:
		return "", fmt.Errorf("no command stands for the tool %s", next.tool)
	}
}
