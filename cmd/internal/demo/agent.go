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
	"coordinate-agents/commands/call"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// thinkingPause keeps each step on the live table long enough to be seen.
const thinkingPause = 900 * time.Millisecond

// Agent is the scripted agent. As an interactive agent does, it waits at a prompt
// until an assignment is typed, reads its brief, works, answers, and waits again.
func Agent(ctx context.Context, env []string, stdin io.Reader, stdout io.Writer) error {
	if adapters.Getenv(env, call.EnvSession) == "" {
		return schemas.Errorf(schemas.CodeInvalidArgument, "the scripted agent works only in a session").WithHint("see it at work: coordinate-agents demo")
	}
	call := func(operation string, input any) client.Answer {
		return client.Client{Door: schemas.DoorCLI, Env: env}.Do(ctx, client.Call{Operation: commands.Find(operation), Input: input})
	}
	fmt.Fprint(stdout, "I am the scripted agent. I follow a script, and call no model.\n> ")
	for lines := bufio.NewScanner(stdin); awaitLine(ctx, lines); {
		assigned, err := client.Result[api.BriefResult](call("brief", &api.None{}))
		if err != nil {
			return err
		}
		brief := assigned.Brief
		fmt.Fprintf(stdout, "I am the %s, in round %d.\n", brief.Role, brief.Round)
		if !pause(ctx, thinkingPause) {
			return nil
		}
		operation, input := answer(brief)
		if refusal := call(operation, input).Error; refusal != nil {
			return refusal
		}
		fmt.Fprintf(stdout, "I have answered with %q.\n> ", operation)
	}
	return nil
}

// answer does what a brief asks, and returns the call that hands it in.
func answer(brief api.Brief) (operation string, input any) {
	_, known := written[string(brief.SubtaskID)]
	switch ours := brief.TaskID == graphID; {
	case ours && brief.Planning != nil:
		return "propose", &api.GraphFiles{
			Graph: &schemas.Document{Name: "graph.json", Bytes: []byte(plan)}, IntentMap: &schemas.Document{Name: "intents.json", Bytes: []byte(intents)},
		}
	case ours && brief.Review != nil:
		return "verdict", &api.VerdictInput{Verdict: judge(brief), Round: brief.Round}
	case !ours || !known:
		return "fail", &api.FailInput{Reason: "the scripted agent has a script only for the demo's " + graphID}
	}
	summary, err := implement(brief)
	if err != nil {
		return "fail", &api.FailInput{Reason: err.Error()}
	}
	return "done", &api.ReportInput{Summary: summary, Round: brief.Round, CommitAll: true}
}

// awaitLine reports whether a line came before the input or ctx ended. A read
// of a terminal cannot be cancelled, so the reader may last as long as the process.
func awaitLine(ctx context.Context, lines *bufio.Scanner) bool {
	came := make(chan bool, 1)
	go func() { came <- lines.Scan() }()
	select {
	case <-ctx.Done():
		return false
	case ok := <-came:
		return ok
	}
}

// pause reports whether d went by before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
