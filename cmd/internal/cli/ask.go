package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/cmd/internal/viewer"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// canAsk reports whether a person can see a question and answer it.
func (in *invocation) canAsk() bool {
	return term.IsTerminal(descriptor(in.Stdin)) && in.printer.CanAsk()
}

// descriptor is that of a stream's file, or one that is invalid if the stream is no file.
func descriptor(stream any) int {
	file, _ := stream.(*os.File)
	return int(file.Fd())
}

// ask returns the line that is typed after the question has appeared, or false
// at the end of input or an interrupt. It needs canAsk. An interrupt leaves a
// goroutine reading the keyboard, so the process should then exit.
func (in *invocation) ask(ctx context.Context, question string, answers ...render.Answer) (line string, answered bool) {
	if ctx.Err() != nil {
		return "", false
	}
	keyboard := in.Stdin.(*os.File)
	viewer.DiscardInput(keyboard)
	in.printer.Ask(question, answers...)
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		// A terminal gives one line to a read, so the buffer takes nothing beyond it.
		if line, err := bufio.NewReader(keyboard).ReadString('\n'); err == nil {
			typed <- strings.TrimRight(line, "\r\n")
		}
	}()
	select {
	case line, answered = <-typed:
	case <-ctx.Done():
	}
	if !answered {
		fmt.Fprintln(in.Stderr)
	}
	// The rest of a pasted text must not run in the shell.
	viewer.DiscardInput(keyboard)
	return line, answered && ctx.Err() == nil
}

// choose asks until the answer is one of those offered, or the start of one. For no answer it returns "".
func (in *invocation) choose(ctx context.Context, question string, answers ...render.Answer) string {
	for {
		line, answered := in.ask(ctx, question, answers...)
		word := strings.ToLower(strings.TrimSpace(line))
		if !answered || word == "" {
			return ""
		}
		for _, answer := range answers {
			if strings.HasPrefix(answer.Word, word) {
				return answer.Word
			}
		}
		in.printer.Notice("that is none of the answers; type the letter in brackets")
	}
}

// confirmRelease asks a person for the confirmations that were left out, if the refusal is
// for the lack of nothing else. Whether what was typed is right is for the daemon to say.
func (in *invocation) confirmRelease(ctx context.Context, refusal client.Answer, input api.ReleaseApproveInput) client.Answer {
	if refusal.Error == nil || refusal.Error.Stage != schemas.StageConfirmation || !in.canAsk() {
		return refusal
	}
	var unconfirmed api.ReleaseResult
	_ = schemas.Unmarshal(refusal.Result, &unconfirmed) // An older daemon gives none.
	change := unconfirmed.Release.TestChange
	lacksTests := change != nil && input.ConfirmTests == ""
	if input.Confirm != "" && !lacksTests {
		return refusal
	}
	inspected := in.followUp(ctx, "task.inspect", &api.ViewInput{TaskRef: api.TaskRef{TaskID: input.TaskID}})
	work, err := client.Result[api.TaskInspectResult](inspected)
	if err != nil {
		return refusal
	}
	in.printer.Authorization(work, unconfirmed.Release)
	answered := true
	if lacksTests {
		input.ConfirmTests, answered = in.ask(ctx, "Type "+change.ID+" to confirm that change of the tests:")
	}
	if answered && input.Confirm == "" {
		input.Confirm, answered = in.ask(ctx, "Type "+schemas.ReleaseWord+" to authorize it:")
	}
	if !answered {
		return refusal
	}
	return in.followUp(ctx, "release.approve", &input)
}
