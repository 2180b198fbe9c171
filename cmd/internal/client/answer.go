package client

import (
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
)

// Answer is what came of a call.
type Answer struct {
	Command string
	Root    string
	commands.Response
}

// Failed is the answer to a command that ended in err.
func Failed(command string, err error) Answer { return Answer{Command: command}.failed(err) }

// Answered is the answer to a command that is no operation, and so makes its own result.
func Answered(command, root string, result any) Answer {
	data, err := schemas.Marshal(result)
	return Answer{Command: command, Root: root, Response: commands.Response{Result: data, Error: schemas.AsError(err)}}
}

func (a Answer) failed(err error) Answer {
	a.Response = commands.Failure(err)
	return a
}

// Envelope is the answer as every door gives it to programs: one JSON object
// with ok, command, root, any error or notice, and the result's own fields.
func (a Answer) Envelope() []byte {
	envelope, _ := schemas.Marshal(struct {
		OK      bool           `json:"ok"`
		Command string         `json:"command"`
		Root    string         `json:"root,omitzero"`
		Error   *schemas.Error `json:"error,omitzero"`
		Notice  string         `json:"notice,omitzero"`
	}{a.Error == nil, a.Command, a.Root, a.Error, a.Notice})
	if len(a.Result) <= len("{}") {
		return envelope
	}
	envelope[len(envelope)-1] = ','
	return append(envelope, a.Result[1:]...)
}

// Result decodes the result of an answer, or returns the answer's error.
func Result[T any](a Answer) (result T, err error) {
	if a.Error != nil {
		return result, a.Error
	}
	err = schemas.Unmarshal(a.Result, &result)
	return result, err
}
