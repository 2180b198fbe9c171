package demo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
)

// thinkingPause keeps each subtask on the live table long enough to be seen.
const thinkingPause = 500 * time.Millisecond

// Agent is the scripted agent. As an interactive agent does, it waits at a prompt
// until its assignment is typed, reads its brief, works, and reports. Then it exits.
func Agent(ctx context.Context, env []string, stdin io.Reader, stdout io.Writer) error {
	if adapters.Getenv(env, commands.EnvSession) == "" {
		return schemas.Errorf(schemas.CodeInvalidArgument, "the scripted agent works only in a session").WithHint("see it at work: coordinate-agents demo")
	}
	fmt.Fprint(stdout, "I am the scripted agent. I follow a script, and call no model.\n> ")
	if !awaitLine(ctx, stdin) {
		return nil
	}
	call := func(operation string, input any) client.Answer {
		return client.Client{Door: schemas.DoorCLI, Env: env}.Do(ctx, client.Call{Operation: commands.Find(operation), Input: input})
	}
	assigned, err := decode[schemas.BriefResult](call("brief", &schemas.None{}))
	if err != nil {
		return err
	}
	brief := assigned.Brief
	fmt.Fprintf(stdout, "My brief: %q\n", brief.Spec)
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(thinkingPause):
	}
	summary, err := work(brief)
	if err != nil {
		_, err = decode[schemas.ReportResult](call("fail", &schemas.FailInput{Reason: err.Error()}))
		return err
	}
	fmt.Fprintln(stdout, summary)
	report, err := decode[schemas.ReportResult](call("done", &schemas.Report{Summary: summary, Round: brief.Round, CommitAll: true}))
	if err == nil {
		fmt.Fprintf(stdout, "Reported commit %s.\n", report.Commit.Short())
	}
	return err
}

func work(brief schemas.Brief) (summary string, err error) {
	script, known := scriptFor(schemas.SubtaskID(brief.SubtaskID))
	if !known || brief.TaskID != graphID {
		return "", fmt.Errorf("the scripted agent has a script only for the subtasks of the demo's %s", graphID)
	}
	return script.follow(brief.Directory)
}

// awaitLine reports whether a line came before the input or ctx ended. A read
// of a terminal cannot be cancelled, so the reader may last as long as the process.
func awaitLine(ctx context.Context, stdin io.Reader) bool {
	came := make(chan bool, 1)
	go func() { came <- bufio.NewScanner(stdin).Scan() }()
	select {
	case <-ctx.Done():
		return false
	case ok := <-came:
		return ok
	}
}
