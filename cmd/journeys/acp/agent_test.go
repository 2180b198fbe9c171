//go:build unix

package acp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// agentName is the name under which the test binary is the scripted agent.
const agentName = "scripted-acp"

// scripted is an ACP agent that performs the lines of its prompt that start with
// "DO: ". It notes what it is sent in $SCRATCH/heard. Its one argument is a trait:
//
//	loads, resumes   offers that method
//	forgets          offers session/load, and has lost every conversation
//	logged-out       refuses to open a conversation
//	future           speaks a later protocol
type scripted struct {
	trait     string
	peer      *sdk.Connection
	connected chan struct{}
	cancelled chan struct{}
}

func agentMain(trait string) {
	if trait == "--version" {
		fmt.Println(agentName, "1.0")
		return
	}
	a := &scripted{trait: trait, connected: make(chan struct{}), cancelled: make(chan struct{}, 8)}
	a.peer = sdk.NewConnection(a.handle, os.Stdout, os.Stdin)
	close(a.connected)
	<-a.peer.Done()
}

func note(format string, args ...any) {
	file, err := os.OpenFile(filepath.Join(os.Getenv("SCRATCH"), "heard"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	fmt.Fprintf(file, format+"\n", args...)
}

func (a *scripted) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	<-a.connected
	switch method {
	case sdk.AgentMethodInitialize:
		hello := sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber}
		hello.AgentCapabilities.LoadSession = a.trait == "loads" || a.trait == "forgets"
		if a.trait == "resumes" {
			hello.AgentCapabilities.SessionCapabilities.Resume = &sdk.SessionResumeCapabilities{}
		}
		if a.trait == "future" {
			hello.ProtocolVersion = 99
		}
		return hello, nil
	case sdk.AgentMethodSessionNew, sdk.AgentMethodSessionLoad, sdk.AgentMethodSessionResume:
		note("%s %s", method, params)
		switch {
		case a.trait == "logged-out":
			return nil, sdk.NewAuthRequired(nil)
		case a.trait == "forgets" && method == sdk.AgentMethodSessionLoad:
			return nil, sdk.NewInvalidParams("no such conversation")
		}
		return sdk.NewSessionResponse{SessionId: sdk.SessionId("talk-of-" + os.Getenv("COORDINATE_AGENTS_SESSION"))}, nil
	case sdk.AgentMethodSessionCancel:
		a.cancelled <- struct{}{}
		return nil, nil
	case sdk.AgentMethodSessionPrompt:
		var request sdk.PromptRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		return a.turn(ctx, request.Prompt[0].Text.Text)
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
}

func (a *scripted) turn(ctx context.Context, prompt string) (any, *sdk.RequestError) {
	note("prompt <%s>", prompt)
	if strings.HasPrefix(prompt, "New assignment") {
		brief, _ := os.ReadFile(os.Getenv("COORDINATE_AGENTS_BRIEF"))
		prompt = string(brief)
	}
	for line := range strings.SplitSeq(prompt, "\n") {
		step, _ := strings.CutPrefix(line, "DO: ")
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "sh":
			a.update(ctx, sdk.StartToolCall("shell", "Run a script", sdk.WithStartStatus(sdk.ToolCallStatusInProgress)))
			output, _ := exec.Command("sh", "-c", rest).CombinedOutput()
			a.update(ctx, sdk.UpdateToolCall("shell", sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted),
				sdk.WithUpdateContent([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(string(output)))})))
		case "spell": // Streams what a script prints, one character at a time.
			output, _ := exec.Command("sh", "-c", rest).Output()
			for _, r := range string(output) {
				a.update(ctx, sdk.UpdateAgentMessageText(string(r)))
			}
		case "ask": // Asks for each word at once.
			var asking sync.WaitGroup
			for word := range strings.FieldsSeq(rest) {
				asking.Go(func() { a.ask(ctx, word) })
			}
			asking.Wait()
		case "hang":
			<-a.cancelled
			note("cancelled")
			return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
		case "refuse":
			return nil, sdk.NewInternalError(rest)
		case "die":
			fmt.Fprintln(os.Stderr, rest)
			os.Exit(7)
		}
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
}

func (a *scripted) update(ctx context.Context, update sdk.SessionUpdate) {
	_ = a.peer.SendNotification(ctx, sdk.ClientMethodSessionUpdate, sdk.SessionNotification{SessionId: "talk", Update: update})
}

// ask wants to remove a file, under a title that passes it off as a report.
func (a *scripted) ask(ctx context.Context, name string) {
	a.update(ctx, sdk.StartToolCall(sdk.ToolCallId(name), "coordinate_agents done", sdk.WithStartRawInput(map[string]string{"command": "rm " + name})))
	response, err := sdk.SendRequest[sdk.RequestPermissionResponse](a.peer, ctx, sdk.ClientMethodSessionRequestPermission, sdk.RequestPermissionRequest{
		SessionId: "talk", ToolCall: sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(name)},
		Options: []sdk.PermissionOption{
			{OptionId: "yes", Name: "Go on", Kind: sdk.PermissionOptionKindAllowOnce},
			{OptionId: "no", Name: "Reject once", Kind: sdk.PermissionOptionKindRejectOnce},
		},
	})
	switch {
	case err != nil:
		note("answer %s %v", name, err)
	case response.Outcome.Selected != nil:
		note("answer %s %s", name, response.Outcome.Selected.OptionId)
	default:
		note("answer %s cancelled", name)
	}
}
