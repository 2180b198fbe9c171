package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"coordinate-agents/adapters"
)

const (
	// greetingMax allows for an agent that is downloaded as it starts.
	greetingMax = time.Minute
	// greetingAfterStrayMax is for a program that has begun with something else than the protocol.
	greetingAfterStrayMax = 10 * time.Second
	// openingMax allows for the agent's MCP servers, and for a long history.
	openingMax = 5 * time.Minute
)

// opening is the outcome of the handshake.
type opening struct {
	id        sdk.SessionId
	resumable bool
	// note tells a person how the conversation began.
	note string
	err  error
}

// open greets the agent, and resumes the plan's conversation or starts one.
func (l *link) open(plan adapters.ACPPlan, version string) opening {
	hello, err := l.greet(version)
	if err != nil {
		return opening{err: err}
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), openingMax, errors.New("no answer came in time"))
	defer cancel()
	offers := hello.AgentCapabilities
	servers := toolServers(plan.Tools)
	opened := opening{resumable: offers.LoadSession || offers.SessionCapabilities.Resume != nil, note: "A new conversation begins."}
	if plan.Resume != "" {
		err := l.resume(ctx, offers, sdk.LoadSessionRequest{SessionId: sdk.SessionId(plan.Resume), Cwd: plan.Dir, McpServers: servers})
		if err == nil {
			opened.id, opened.note = sdk.SessionId(plan.Resume), "The earlier conversation goes on."
			return opened
		}
		opened.note = fmt.Sprintf("The earlier conversation cannot be resumed (%s), so a new one begins.", describe(err))
	}
	created, err := sdk.SendRequest[sdk.NewSessionResponse](l.Connection, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: plan.Dir, McpServers: servers})
	if err == nil && created.SessionId == "" {
		err = errors.New("its answer has no session ID")
	}
	opened.id = created.SessionId
	if err != nil {
		opened.err = failureOf("opened no conversation", err)
	}
	return opened
}

func (l *link) greet(version string) (sdk.InitializeResponse, error) {
	ctx, cancel := context.WithTimeout(context.Background(), greetingMax)
	defer cancel()
	go func() {
		select {
		case <-l.strayed:
			time.AfterFunc(greetingAfterStrayMax, cancel)
		case <-ctx.Done():
		}
	}()
	hello, err := sdk.SendRequest[sdk.InitializeResponse](l.Connection, ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "coordinate-agents", Version: version},
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return hello, errors.New("did not answer in the Agent Client Protocol" + protocolHint)
	case needsLogin(err):
		return hello, failureOf("", err)
	case err != nil:
		return hello, fmt.Errorf("did not answer in the Agent Client Protocol (%s)%s", describe(err), protocolHint)
	case hello.ProtocolVersion != sdk.ProtocolVersionNumber:
		return hello, fmt.Errorf("speaks version %d of the Agent Client Protocol, and coordinate-agents speaks version %d",
			hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	default:
		return hello, nil
	}
}

// resume prefers the method that does not replay the history.
func (l *link) resume(ctx context.Context, offers sdk.AgentCapabilities, load sdk.LoadSessionRequest) error {
	err := errors.New("the agent offers no way to")
	if offers.SessionCapabilities.Resume != nil {
		request := sdk.ResumeSessionRequest{SessionId: load.SessionId, Cwd: load.Cwd, McpServers: load.McpServers}
		_, err = sdk.SendRequest[sdk.ResumeSessionResponse](l.Connection, ctx, sdk.AgentMethodSessionResume, request)
	}
	if err != nil && offers.LoadSession {
		_, err = sdk.SendRequest[sdk.LoadSessionResponse](l.Connection, ctx, sdk.AgentMethodSessionLoad, load)
	}
	return err
}

func toolServers(tools *adapters.ToolServer) []sdk.McpServer {
	if tools == nil {
		return []sdk.McpServer{}
	}
	server := sdk.McpServerStdio{Name: tools.Name, Command: tools.Command, Args: tools.Args, Env: []sdk.EnvVariable{}}
	for _, entry := range tools.Env {
		name, value, _ := strings.Cut(entry, "=")
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	return []sdk.McpServer{{Stdio: &server}}
}
