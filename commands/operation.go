package commands

import (
	"reflect"
	"slices"
	"sync"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/storage"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Operation is one thing that the program can do. Every door is made from these.
type Operation struct {
	// Name is the envelope's command, such as "task.create".
	Name    string
	Summary string
	// Changes is true if it may append events or write files. Such an
	// operation takes a request ID.
	Changes bool
	// AgentSide is true for what an agent calls about its own assignment.
	AgentSide bool
	// PairSide is true for what the first agent of a terminal pair calls to talk to the second.
	PairSide bool
	// ForPeople is true for a release or a change of the configuration, which is refused to every process that an agent has started.
	ForPeople bool
	// Input and Output are struct types of schemas/api.
	Input, Output reflect.Type

	run func(*call.Call, any) (any, error)
	// place says where a call with this input runs.
	place func(input any) Place
	// diagnoses is true if it runs also when the journal is unusable.
	diagnoses bool
}

// Place says which process carries out a call.
type Place int

// The places.
const (
	// InDaemon needs a repository, and starts its daemon.
	InDaemon Place = iota
	// InDaemonIfAny is InDaemon inside a repository, and Anywhere outside one.
	InDaemonIfAny
	// InRepository needs a repository, and runs in the client.
	InRepository
	// Anywhere runs in the client, inside a repository or not.
	Anywhere
)

// NewInput returns a pointer to a zero input.
func (op *Operation) NewInput() any { return reflect.New(op.Input).Interface() }

// NewOutput returns a pointer to a zero result.
func (op *Operation) NewOutput() any { return reflect.New(op.Output).Interface() }

// Place says where a call runs. input is as NewInput returns it.
func (op *Operation) Place(input any) Place { return op.place(input) }

// Operations returns the table, in the order in which help lists it.
var Operations = sync.OnceValue(table)

// Find returns the operation or the step with the given name, or nil.
func Find(name string) *Operation {
	for _, op := range operationsAndSteps() {
		if op.Name == name {
			return op
		}
	}
	return nil
}

var operationsAndSteps = sync.OnceValue(func() []*Operation { return slices.Concat(Operations(), steps()) })

func reads[In, Out any](name, summary string, run func(*call.Call, In) (Out, error)) *Operation {
	op := &Operation{
		Name: name, Summary: summary, Input: reflect.TypeFor[In](), Output: reflect.TypeFor[Out](),
		run: func(c *call.Call, input any) (any, error) { return run(c, *input.(*In)) },
	}
	return op.at(InDaemon)
}

func changes[In, Out any](name, summary string, run func(*call.Call, In) (Out, error)) *Operation {
	op := reads(name, summary, run)
	op.Changes = true
	return op
}

func (op *Operation) at(place Place) *Operation {
	op.place = func(any) Place { return place }
	return op
}

func (op *Operation) forAgents() *Operation {
	op.AgentSide = true
	return op
}

func (op *Operation) forPairs() *Operation {
	op.PairSide = true
	return op
}

func (op *Operation) forPeople() *Operation {
	op.ForPeople = true
	return op
}

func (op *Operation) despiteDamage() *Operation {
	op.diagnoses = true
	return op
}

// offlineForExport lets an export be verified anywhere, with no daemon.
func (op *Operation) offlineForExport() *Operation {
	op.place = func(input any) Place {
		if input.(*api.JournalVerifyInput).Input != "" {
			return Anywhere
		}
		return InDaemon
	}
	return op
}

// besideJournal has the settings of a cluster read and written with no daemon, which could not start while they are wrong.
func (op *Operation) besideJournal(otherwise Place) *Operation {
	op.place = func(input any) Place {
		key := ""
		switch in := input.(type) {
		case *api.ConfigGetInput:
			key = in.Key
		case *api.ConfigSetInput:
			key = in.Key
		case *api.ConfigUnsetInput:
			key = in.Key
		}
		if cluster.Field(new(schemas.ClusterSettings), key) != nil {
			return InRepository
		}
		return otherwise
	}
	return op
}

// onAFullDisk is MakingRoom for a whole operation.
func (op *Operation) onAFullDisk() *Operation {
	run := op.run
	op.run = func(c *call.Call, input any) (output any, err error) {
		err = storage.MakingRoom(c, func() error { output, err = run(c, input); return err })
		return output, err
	}
	return op
}
