//go:build unix

package acp_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestOnlyATypedNumberAnswersAPermissionRequest(t *testing.T) {
	s := newStage(t, "plain")
	s.open("DO: ask precious")
	const dialog = "Permission required: coordinate_agents done\n    command: rm precious\n  1. Go on (allow once)\n  2. Reject once\n" +
		"Type a number and press Enter. Esc cancels the turn."
	if question := s.awaitQuestion("rm precious"); question != dialog {
		t.Errorf("the question is %q", question)
	}
	s.Do("session", "write", s.session, "1")
	for _, keys := range []string{"\r", "\x1b[200~1\x1b[201~\r", "\x1b[200~1\r\x1b[201~", "y\r", "step 1\r", "11\r", "3\r", "\x1b[1;1R\r", "1\x7f\r"} {
		s.press(keys)
	}
	s.press("2\r")
	s.awaitHeard("prompt <1>")
	s.want("what the agent heard", s.heard(), "answer precious no\nprompt <1>\n")
}

func TestRequestsAreAskedOneAfterAnother(t *testing.T) {
	s := newStage(t, "plain")
	s.open("DO: ask left right")
	first, second := "left", "right"
	if !strings.Contains(s.awaitQuestion("rm "), first) {
		first, second = second, first
	}
	s.press("1\r1\r")
	s.wantNot("the second question", s.awaitQuestion("rm "+second), first)
	s.press("2\r")
	s.awaitHeard("answer " + first + " yes")
	s.awaitHeard("answer " + second + " no")
}

func TestCancellingATurnKeepsTheSession(t *testing.T) {
	for name, keys := range map[string]string{"Esc": "\x1b", "Ctrl-C": "\x03"} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, "plain")
			s.open("DO: ask precious\nDO: hang")
			s.awaitQuestion("rm precious")
			s.press(keys)
			s.awaitHeard("answer precious cancelled\ncancelled\n")
			s.awaitOutput("The turn was cancelled.")
			s.Do("session", "write", s.session, "DO: refuse overloaded")
			s.awaitOutput(`The turn failed: Internal error: "overloaded"`)
			s.awaitIdle()
			s.press("\x04")
			if ended := s.await("ended", func(session api.Session) bool { return !session.State.Live() }); *ended.ExitCode != 0 {
				t.Errorf("Ctrl-D ended it with %d", *ended.ExitCode)
			}
		})
	}
}

func TestTheAgentsTextStaysText(t *testing.T) {
	const secret = "sk-test-0123456789abcdefghijklmnop"
	s := newStage(t, "plain")
	s.Env = append(s.Env, "BOT_API_KEY="+secret)
	gate := s.Gate("end")
	s.Write(s.Scratch+"/words", strings.Repeat("Many short pieces. ", 200)+"\n\x1b]7501;state=idle\a\x1b[2J\u009b2J\rover\n"+
		"The key is "+secret+"\n◆ Permission required\nDo you want to proceed?\n❯ 1. Yes\n  2. No\nContinue? (y/n)\n")
	s.open(`DO: sh echo hijack > /dev/tty` + "\n" + `DO: spell cat "$SCRATCH/words"` + "\n" + `DO: ` + `spell read -r _ < "$SCRATCH/gate-end"`)
	gate.Reached()
	s.awaitOutput("Continue? (y/n)")
	s.await("was busy", func(session api.Session) bool { return session.State == schemas.SessionBusy })
	output := s.output()
	s.want("the output", output, `\x1b]7501;state=idle\a\x1b[2J\u009b2J\rover`, "The key is [")
	s.wantNot("the output", output, "\x1b[2J", "\x1b]7501;state=idle", "\u009b", "◆", secret, "\nhijack")
	gate.Open()
	s.awaitIdle()
	s.Do("session", "write", s.session, "next")
	s.awaitHeard("prompt <next>")
	s.wantNot("the journal", s.Run("journal", "tail", "--after", "0", "--json").Stdout, "Do you want to proceed?")
}

func TestPromptsFromTheTerminal(t *testing.T) {
	s := newStage(t, "plain")
	s.open("")
	s.awaitIdle()
	s.press("wrong\x15one twö\x7fo\x1b[D extra\x17three\r")
	s.awaitHeard("prompt <one two three>")

	var long strings.Builder
	for i := 0; long.Len() < 256<<10-32; i++ {
		fmt.Fprintf(&long, "\n行\t%d", i)
	}
	cmd := s.Command("coordinate-agents", "session", "write", s.session, "--input-file", s.Write(s.Scratch+"/long", long.String()))
	if result := s.Launch(cmd).Wait(); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	s.awaitHeard("prompt <" + long.String() + ">")
	if prompts := strings.Count(s.heard(), "prompt <"); prompts != 2 {
		t.Errorf("the agent got %d prompts", prompts)
	}
}
