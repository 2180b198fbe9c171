// Package demo shows a whole run with a scripted agent. It types real commands
// in a temporary repository, and lets them print for themselves.
package demo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/signal"
	"syscall"
	"time"

	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/cmd/internal/web"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// AgentCommand is the hidden command that runs Agent.
const AgentCommand = "scripted-agent"

// Options are the demo's flags.
type Options struct {
	Keep   bool `json:"keep,omitzero" help:"Keep the temporary repository, to look around in it."`
	Web    bool `json:"web,omitzero" help:"Show it in the web Workspace too, until Ctrl-C."`
	Port   int  `json:"port,omitzero" help:"With --web, the port on 127.0.0.1 (default: a free one)."`
	NoOpen bool `json:"noOpen,omitzero" help:"With --web, only print the address."`
}

// World is where the demo runs and prints.
type World struct {
	Env            []string
	Stdout, Stderr io.Writer
	// JSON keeps the story off Stdout.
	JSON bool
}

// Result is what the demo came to.
type Result struct {
	// Repository is gone again, unless Kept.
	Repository string                  `json:"repository"`
	Kept       bool                    `json:"kept"`
	Graph      api.Graph               `json:"graph"`
	Diff       api.DiffResult          `json:"diff"`
	Replay     api.JournalReplayResult `json:"replay"`
	// Report is the Markdown of "report", after the release.
	Report string `json:"report"`
}

// Run runs the demo. However it ends, none of its processes is left, and its
// folder only if the options say so.
func Run(ctx context.Context, options Options, world World) (result Result, err error) {
	// Neither a second Ctrl-C nor a closed terminal or pipe may end the process before it has cleared up.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	var unseen bytes.Buffer
	terminal := world.Stderr
	if world.JSON {
		world.Stdout, world.Stderr = &unseen, &unseen
	}
	s, err := newStage(world)
	if err != nil {
		return result, err
	}
	err = s.build(ctx)
	if err == nil && options.Web {
		result, err = s.playOnWeb(ctx, options, terminal)
	} else if err == nil {
		result, err = s.play(ctx)
	}
	interrupted := ctx.Err() != nil || schemas.HasCode(err, schemas.CodeDetached)
	if clearing := s.clear(context.WithoutCancel(ctx), err != nil, options.Keep); clearing != nil {
		return result, clearing
	}
	if err != nil {
		return result, s.explain(err, interrupted, options.Keep, unseen.String())
	}
	result.Repository, result.Kept = s.root, options.Keep
	s.farewell(options.Keep)
	return result, nil
}

func (s *stage) explain(err error, interrupted, kept bool, output string) error {
	hint := "its repository is removed; \"coordinate-agents demo --keep\" would keep it"
	if kept {
		hint = "its repository is kept in " + s.root
	}
	if interrupted {
		_, _ = io.WriteString(s.Stderr, "\n") // ends the line that holds the echo of Ctrl-C
		return schemas.Errorf(schemas.CodeDetached, "the demo was interrupted; its agents are stopped, so there is no run to rejoin").WithHint("%s", hint)
	}
	failure := schemas.AsError(err)
	failure.Details = cmp.Or(failure.Details, output)
	return failure.WithHint("%s; %s", cmp.Or(failure.Hint, "mend what the demo's last command reported"), hint)
}

func (s *stage) play(ctx context.Context) (result Result, err error) {
	for _, scene := range scenes() {
		if err := s.perform(ctx, scene); err != nil {
			return result, err
		}
	}
	status, statusErr := ask[api.GraphStatusResult](ctx, s, "task.graph-status", &api.ViewInput{})
	diff, diffErr := ask[api.DiffResult](ctx, s, "task.graph-diff", &api.SubtaskRef{TaskRef: api.TaskRef{TaskID: graphID}})
	replay, replayErr := ask[api.JournalReplayResult](ctx, s, "journal.replay", &api.JournalReplayInput{})
	report, reportErr := ask[api.AccountResult](ctx, s, "report", &api.ViewInput{})
	return Result{Graph: status.Graph, Diff: diff, Replay: replay, Report: report.Markdown}, cmp.Or(statusErr, diffErr, replayErr, reportErr)
}

func (s *stage) farewell(kept bool) {
	s.printer.Tell("With real agents", "In a repository of your own, set up an agent and a check, and say what you want.")
	s.printer.Steps(
		render.Step{Purpose: "find agents and checks", Command: "coordinate-agents init"},
		render.Step{Purpose: "run a goal", Command: `coordinate-agents run "add CSV export"`},
	)
	if !kept {
		s.printer.Tell("Done", "The temporary repository is removed. The flag --keep would keep it.")
		return
	}
	s.printer.Tell("Done", "The demo's processes have ended, and its repository is kept.")
	s.printer.Steps(
		render.Step{Purpose: "go there", Command: schemas.ShellLine("cd", s.root)},
		render.Step{Purpose: "read its history", Command: "coordinate-agents graph inspect " + graphID},
	)
}

// browserPause gives a browser time to open before the story begins.
const browserPause = 3 * time.Second

// playOnWeb plays beside a Workspace, which stays up afterwards until ctx ends.
func (s *stage) playOnWeb(ctx context.Context, options Options, terminal io.Writer) (result Result, err error) {
	server, err := web.Listen(web.Options{Interactive: true, Port: options.Port, Root: s.root, Env: s.client.Env})
	if err != nil {
		return result, err
	}
	serving, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	s.served = true
	go func() { ended <- server.Serve(serving) }()
	defer func() {
		stop()
		err = cmp.Or(err, <-ended)
	}()
	const route = "#/graphs/" + graphID
	fmt.Fprintf(terminal, "Watch it at %s%s\n", server.URL(), route)
	if !options.NoOpen {
		server.Open(route)
		pause(ctx, browserPause)
	}
	result, err = s.play(ctx)
	if err == nil {
		fmt.Fprintf(terminal, "\nThe demo stays at %s%s\nDrag the slider to see any moment of it again. Ctrl-C ends it.\n", server.URL(), route)
		<-ctx.Done()
	}
	return result, err
}
