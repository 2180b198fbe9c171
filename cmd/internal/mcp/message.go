package mcp

import (
	"bytes"
	"encoding/json"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"coordinate-agents/schemas"
)

// message is as much of a line as routing it needs.
type message struct {
	ID     schemas.Raw
	Method string
	// tool is the name in a tool call, and cancelled the ID in a cancellation.
	tool      string
	cancelled schemas.Raw
}

// parseMessage returns an error code for a line that is no JSON-RPC message.
// Faulty parameters are left to the library, and faulty arguments to the tool.
func parseMessage(line []byte) (m message, code int) {
	var fields struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Result json.RawMessage `json:"result"`
		Error  json.RawMessage `json:"error"`
		Params struct {
			Name      string          `json:"name"`
			RequestID json.RawMessage `json:"requestId"`
		} `json:"params"`
	}
	// Unlike schemas.Unmarshal, this fills in what it can beside a field of the wrong type.
	if err := json.Unmarshal(line, &fields); err != nil && !json.Valid(line) {
		return m, protocol.PARSE_ERROR
	}
	switch id := schemas.Raw(fields.ID); id.Kind() {
	case '"', '0':
		m.ID = id
	default:
		if id != nil && fields.Error == nil {
			return m, protocol.INVALID_REQUEST
		}
	}
	if fields.Method == "" {
		if fields.Result == nil && fields.Error == nil {
			code = protocol.INVALID_REQUEST
		}
		return m, code
	}
	m.Method, m.cancelled = fields.Method, schemas.Raw(fields.Params.RequestID)
	if m.Method == string(protocol.MethodToolsCall) {
		m.tool = fields.Params.Name
	}
	return m, 0
}

// reply is a JSON-RPC response.
type reply struct {
	JSONRPC string      `json:"jsonrpc"`
	ID      schemas.Raw `json:"id"`
	Result  *toolResult `json:"result,omitzero"`
	Error   *fault      `json:"error,omitzero"`
}

type fault struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// toolResult always has isError, which the library leaves out when it is false.
type toolResult struct {
	Meta       *protocol.Meta `json:"_meta,omitzero"`
	ResultType string         `json:"resultType,omitzero"`
	Content    [1]textContent `json:"content"`
	Structured schemas.Raw    `json:"structuredContent"`
	IsError    bool           `json:"isError"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func encodeResponse(id schemas.Raw, response protocol.JSONRPCMessage) []byte {
	var data []byte
	var err error
	success, _ := response.(protocol.JSONRPCResponse)
	if r, ok := success.Result.(*protocol.CallToolResult); ok && r.RawStructuredContent != nil {
		data, err = schemas.Marshal(reply{JSONRPC: protocol.JSONRPC_VERSION, ID: id, Result: &toolResult{
			Meta: r.Meta, ResultType: string(r.ResultType), IsError: r.IsError,
			Content: [1]textContent{{"text", string(r.RawStructuredContent)}}, Structured: schemas.Raw(r.RawStructuredContent),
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
	data, _ := schemas.Marshal(reply{JSONRPC: protocol.JSONRPC_VERSION, ID: id, Error: &fault{code, text}})
	return data
}
