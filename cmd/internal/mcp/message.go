package mcp

import (
	"bytes"
	"encoding/json"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// message is as much of a line as routing it needs.
type message struct {
	ID, Result, Error schemas.Raw
	Method            string
	// Params has the name in a tool call, and the ID in a cancellation.
	Params struct {
		Name      string
		RequestID schemas.Raw
	}
}

// tool is empty unless the message is a tool call.
func (m message) tool() string {
	return wording.When(m.Method == string(protocol.MethodToolsCall), m.Params.Name)
}

// parseMessage returns an error code for a line that is no JSON-RPC message.
// Faulty parameters are left to the library, and faulty arguments to the tool.
func parseMessage(line []byte) (m message, code int) {
	// Unlike schemas.Unmarshal, this fills in what it can beside a field of the wrong type.
	if err := json.Unmarshal(line, &m); err != nil && !json.Valid(line) {
		return message{}, protocol.PARSE_ERROR
	}
	if m.ID != nil && m.ID.Kind() != '"' && m.ID.Kind() != '0' {
		if m.Error == nil {
			return message{}, protocol.INVALID_REQUEST
		}
		m.ID = nil
	}
	if m.Method == "" && m.Result == nil && m.Error == nil {
		return m, protocol.INVALID_REQUEST
	}
	return m, 0
}

// reply is a JSON-RPC response.
type reply struct {
	JSONRPC string                        `json:"jsonrpc"`
	ID      schemas.Raw                   `json:"id"`
	Result  *toolResult                   `json:"result,omitzero"`
	Error   *protocol.JSONRPCErrorDetails `json:"error,omitzero"`
}

// toolResult always has isError, which the library leaves out when it is false.
type toolResult struct {
	Meta       *protocol.Meta     `json:"_meta,omitzero"`
	ResultType string             `json:"resultType,omitzero"`
	Content    []protocol.Content `json:"content"`
	Structured schemas.Raw        `json:"structuredContent"`
	IsError    bool               `json:"isError"`
}

func encodeResponse(id schemas.Raw, response protocol.JSONRPCMessage) []byte {
	var data []byte
	var err error
	success, _ := response.(protocol.JSONRPCResponse)
	if r, ok := success.Result.(*protocol.CallToolResult); ok && r.RawStructuredContent != nil {
		data, err = schemas.Marshal(reply{JSONRPC: protocol.JSONRPC_VERSION, ID: id, Result: &toolResult{
			Meta: r.Meta, ResultType: string(r.ResultType), IsError: r.IsError,
			Content: r.Content, Structured: schemas.Raw(r.RawStructuredContent),
		}})
	} else {
		data, err = json.Marshal(response) // The library's types are tagged for this package.
	}
	if _, greets := success.Result.(protocol.InitializeResult); greets {
		// The library leaves out what is false.
		data = bytes.Replace(data, []byte(`"tools":{}`), []byte(`"tools":{"listChanged":false}`), 1)
	}
	if err != nil {
		return encodeError(id, protocol.INTERNAL_ERROR, err.Error())
	}
	return data
}

// encodeError gives a nil ID as null.
func encodeError(id schemas.Raw, code int, text string) []byte {
	data, _ := schemas.Marshal(reply{JSONRPC: protocol.JSONRPC_VERSION, ID: id, Error: &protocol.JSONRPCErrorDetails{Code: code, Message: text}})
	return data
}
