package acp

import (
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"coordinate-agents/adapters"
)

// An error that ends the client is worded to follow "The agent".

const protocolHint = "; check that its arguments turn ACP on, as in `gemini --acp` or `opencode acp`"

// errGone stands for the agent's own exit, whose words are known once it has been waited for.
var errGone = errors.New("closed the connection")

// errQuit is no failure: a person ended the session.
var errQuit = errors.New("was told to end")

// failureOf words a refusal. A missing login gets words that adapters.NeedsLogin recognizes.
func failureOf(what string, err error) error {
	if needsLogin(err) {
		return fmt.Errorf("is not logged in (%s)", describe(err))
	}
	return fmt.Errorf("%s (%s)", what, describe(err))
}

// needsLogin knows the protocol's own error, and a provider's that is passed on under another code.
func needsLogin(err error) bool {
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	return refused && (refusal.Code == sdk.NewAuthRequired(nil).Code || adapters.NeedsLogin(describe(err)))
}

// describe gives an error as one short line.
func describe(err error) string {
	const bytesMax = 600
	text := err.Error()
	if refusal, refused := errors.AsType[*sdk.RequestError](err); refused {
		text = refusal.Message
		if !isEmptyJSON(refusal.Data) {
			text += ": " + string(refusal.Data)
		}
	}
	return clip(flat(text), bytesMax)
}

func isEmptyJSON(data []byte) bool {
	text := strings.TrimSpace(string(data))
	return text == "" || text == "null" || text == "{}"
}
