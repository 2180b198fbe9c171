// Package cli is the command-line door. It turns words into an operation's
// input, makes the call, and prints the answer; it decides nothing itself.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/commands"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The exit codes.
const (
	exitOK       = 0
	exitFailed   = 1
	exitUsage    = 2
	exitDetached = 130
	// exitNoMail is what the Node program's scripts expect of a "bus wait" that times out.
	exitNoMail = 2
)

// World is all that a command knows of the process that it runs in.
type World struct {
	Args           []string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// AroundAppend is passed to a daemon that runs in this process.
	AroundAppend func([]schemas.Event, func() error) error
}

// Process returns the World of this process.
func Process() World {
	platform.PrepareConsole()
	return World{Args: os.Args[1:], Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
}

// invocation is one parsed command line.
type invocation struct {
	World
	command *command
	// Root, JSON and RequestID are the flags that commands share.
	Root, RequestID string
	JSON            bool
	// input is a pointer to the command's input type.
	input   any
	client  client.Client
	printer *render.Printer
}

// Main runs one command line and returns its exit code.
func Main(world World) int {
	if len(world.Args) > 0 {
		if run := internalCommands(world)[world.Args[0]]; run != nil {
			return run()
		}
	}
	in := &invocation{World: world, client: client.Client{Door: schemas.DoorCLI, Env: world.Env}}
	in.printer = render.New(in.Stdout, in.Stderr, in.Env)
	in.JSON = slices.Contains(world.Args, "--json")
	finished, err := in.parse()
	if usage, ok := errors.AsType[usageError](err); ok {
		in.print(client.Failed("parse", usage.error), nil)
		if in.command != nil && in.command.name == "bus.wait" {
			return exitFailed // A script would take exitUsage for exitNoMail, and wait again.
		}
		return exitUsage
	}
	if err != nil || finished {
		return in.exit(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process.
	return in.command.run(ctx, in)
}

// usageError marks a command line that cannot be understood.
type usageError struct{ error }

func usage(hint, format string, args ...any) error {
	return usageError{schemas.Errorf(schemas.CodeInvalidArgument, format, args...).WithHint("%s", hint)}
}

// printToStderr sends all that the command prints from now on to standard error.
func (in *invocation) printToStderr() {
	in.Stdout = in.Stderr
	in.printer = render.New(in.Stderr, in.Stderr, in.Env)
}

// screen is where an agent's terminal is shown, which leaves standard output to an envelope.
func (in *invocation) screen() io.Writer { return wording.Either(in.JSON, in.Stderr, in.Stdout) }

// print writes an answer and returns its exit code. result points to a zero
// value of the answer's type.
func (in *invocation) print(answer client.Answer, result any) int {
	if in.JSON {
		fmt.Fprintf(in.Stdout, "%s\n", answer.Envelope())
	} else {
		in.printForPeople(answer, result)
	}
	switch {
	case answer.Error == nil:
		return exitOK
	case answer.Error.Code == schemas.CodeDetached:
		return exitDetached
	case answer.Error.Code == schemas.CodeWaitTimeout && answer.Command == "bus.wait":
		if !in.JSON {
			fmt.Fprintln(in.Stdout, "TIMEOUT")
		}
		return exitNoMail
	default:
		return exitFailed
	}
}

func (in *invocation) printForPeople(answer client.Answer, result any) {
	printer := in.printer
	printer.Root = answer.Root
	if answer.Result != nil {
		if err := schemas.Unmarshal(answer.Result, result); err != nil {
			printer.Error(schemas.AsError(err))
		} else {
			printer.Result(answer.Command, result)
		}
	}
	if answer.Error != nil {
		printer.Error(answer.Error)
	}
	printer.Notice(answer.Notice)
}

// perform carries out an operation of the table.
func perform(ctx context.Context, in *invocation, op *commands.Operation) int {
	call := client.Call{Operation: op, Input: in.input, Root: in.Root, RequestID: in.RequestID}
	switch input := in.input.(type) {
	case *api.JournalTailInput:
		if input.Follow {
			return follow(ctx, in, call, input)
		}
	case *api.SessionAttachInput:
		return attach(ctx, in, call, input)
	case *api.CheckAddInput:
		dir, _ := filepath.Abs(cmp.Or(string(input.Dir), in.Root)) // it fails only where finding the repository does
		input.Dir = api.Folder(dir)
	case *api.InitInput:
		if !input.Yes && in.attended() {
			return in.askAboutInit(ctx, *input)
		}
	case *api.RunInput:
		code, ended := in.offerInit(ctx, input)
		if ended {
			return code
		}
	}
	answer := in.watch(ctx, call)
	if op.Name == "run" || op.Name == "config.trust" {
		answer = in.onceTeamIsDecided(ctx, call, answer)
	}
	answer.Command = in.command.name
	switch input := in.input.(type) {
	case *api.RunInput:
		return in.decideOnPlans(ctx, answer, input.Watch)
	case *api.ReleaseApproveInput:
		answer = in.confirmRelease(ctx, answer, *input)
	}
	if op.Name == "task.graph-plan" && !in.JSON && in.showProposal(ctx, answer) {
		return exitOK
	}
	return in.print(answer, op.NewOutput())
}

// followUp makes a call that follows from the command's own. It has no request ID,
// since the command's key stands for the first call and its arguments alone.
func (in *invocation) followUp(ctx context.Context, name string, input any) client.Answer {
	return in.watch(ctx, client.Call{Operation: commands.Find(name), Input: input, Root: in.Root})
}

// watch makes a call, and shows its progress meanwhile.
func (in *invocation) watch(ctx context.Context, call client.Call) client.Answer {
	var watched schemas.TaskID
	live := in.printer.Live()
	call.Progress = func(p api.Progress) {
		if render.OfGraph(p) {
			watched = p.TaskID
		}
		switch {
		case in.JSON:
		case p.Note != "":
			in.printer.Log(p.Note)
		default:
			live.Update(p)
		}
	}
	answer := in.client.Do(ctx, call)
	live.Close()
	switch err := answer.Error; {
	case err == nil || err.Code != schemas.CodeDetached:
	case call.Operation.Name == "init":
		err.Message, err.Hint = "init is called off, and saves nothing unless its checks had all ended", "start again: coordinate-agents init"
	case call.Operation.Name == "release.land":
		err.Message = "the landing is called off, unless it was already moving the branch"
	case watched != "":
		err.TaskID = watched
		again := wording.Either(call.Operation.Name == "run", "rejoin: coordinate-agents run ", "watch again: coordinate-agents graph wait ")
		err.Hint = again + string(watched)
	}
	return answer
}

// follow prints events as they come, until it is interrupted.
func follow(ctx context.Context, in *invocation, call client.Call, tail *api.JournalTailInput) int {
	for {
		answer := in.client.Do(ctx, call)
		if ctx.Err() != nil {
			return exitOK
		}
		page, err := client.Result[api.JournalTailResult](answer)
		if err != nil {
			return in.exit(err)
		}
		for _, event := range page.Events {
			if !in.JSON {
				in.printer.Event(event)
			} else if line, err := schemas.Marshal(event); err == nil {
				fmt.Fprintf(in.Stdout, "%s\n", line)
			}
		}
		tail.After, tail.Limit = &page.Sequence, nil
	}
}
