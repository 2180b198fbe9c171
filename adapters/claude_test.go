package adapters

import (
	"slices"
	"strings"
	"testing"
)

func TestClaudeArguments(t *testing.T) {
	fresh := LaunchRequest{Prompt: "the spec", Pointer: "- a b", NewConversation: "new"}
	resumed := LaunchRequest{Prompt: "the spec", Pointer: "a b", NewConversation: "new", Resume: "old"}
	tools := &ToolServer{Name: "bus", Command: `/甲 "a"{root}`, Args: []string{"mcp"}, Env: []string{"A=b=c"}}
	const config = `{"mcpServers":{"bus":{"command":"/甲 \"a\"{root}","args":["mcp"],"env":{"A":"b=c"},"alwaysLoad":true,"timeout":3600000}}}`
	for name, c := range map[string]struct {
		request    LaunchRequest
		args, want []string
	}{
		"a list last":      {fresh, []string{"--add-dir", "x"}, []string{"--add-dir", "x", "--session-id", "new", "--", "- a b"}},
		"a placed prompt":  {fresh, []string{"{prompt}", "--verbose"}, []string{"--verbose", "--session-id", "new", "--", "the spec"}},
		"resumed":          {resumed, nil, []string{"--resume", "old", "--", "a b"}},
		"own conversation": {resumed, []string{"--resume=mine"}, []string{"--resume=mine", "--", "a b"}},
		"own latest":       {fresh, []string{"-c"}, []string{"-c", "--", "- a b"}},
		"own name":         {fresh, []string{"--session-id", "mine"}, []string{"--session-id", "mine", "--", "- a b"}},
		"a subcommand":     {LaunchRequest{Prompt: "update"}, []string{"{prompt}"}, []string{"--", "update "}},
		"attached":         {LaunchRequest{Prompt: "the spec", Pointer: "See.", PromptFile: "/a b"}, nil, []string{"--", `See. A copy is attached: @"/a b"`}},
		"tools, no prompt": {LaunchRequest{Tools: tools}, nil, []string{"--mcp-config", config, "--allowedTools", "mcp__bus"}},
	} {
		if got := launch(t, ClaudeID, c.request, c.args...); !slices.Equal(got.Args, c.want) || got.Typed != "" {
			t.Errorf("%s: %q, typed %q", name, got.Args, got.Typed)
		}
	}
}

// claudeScreen draws rows as Claude Code 2.1.358 does, with "---" for a line across the screen.
func claudeScreen(screen, report string) View {
	view := viewOf(strings.ReplaceAll(screen, "---", strings.Repeat("─", 120)), true)
	view.Report = report
	return view
}

func TestClaudeDialogsAreQuotedFromTheirTop(t *testing.T) {
	for _, dialog := range []string{
		" Bash command\n Run a step\n╌╌╌╌\n touch a\n╌╌╌╌\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n tab to amend · esc to cancel",
		" Detected a custom API key in your environment\n\n Do you want to use this API key?\n   Yes\n ❯ No (recommended)\n enter to confirm · esc to cancel",
		" New MCP server found in this project: x\n MCP servers may execute code\n\n   Use this MCP server\n" +
			"   Use this and all future MCP servers in this project\n ❯ Continue without using this MCP server\n enter to confirm · esc to reject",
		" 2 new MCP servers found in this project\n Select any you wish to enable.\n ❯ [✔] x\n   [✔] y\n   Enable selected\n space to select · esc to reject all",
		" Resume session\n ⌕ type to search\n No sessions in this project yet\n ctrl+a to show all projects · esc to close",
	} {
		top, _, _ := strings.Cut(dialog[1:], "\n")
		got := claude().Read(claudeScreen("❯ A prompt\n● Earlier output.\n---\n"+dialog, "idle"))
		if got.Activity != Blocked || !strings.HasPrefix(got.Question, top+"\n") {
			t.Errorf("%s: %+v", top, got)
		}
	}
}

func TestClaudeWithItsInputBox(t *testing.T) {
	const box = "\n---\n❯ \n---\n"
	for screen, want := range map[[2]string]Activity{
		{"● Do you want to proceed?\n  1. Yes\n  2. No" + box + "  ? for shortcuts", "done"}: Idle,
		{"✻ Frosting…" + box + "  esc to interrupt · ← for agents", "working"}:               Busy,
		{"● The footer said:\n  esc to cancel" + box + "  esc to clear", "idle"}:             Idle,
		{"  the end of a long text\n---\n  esc to interrupt", "working"}:                     Busy,
	} {
		if got := claude().Read(claudeScreen(screen[0], screen[1])); got.Activity != want {
			t.Errorf("%q gives %+v", screen, got)
		}
	}
	got := claude().Read(claudeScreen("❯ A prompt\n  ⎿  Not logged in · Please run /login"+box+"  ? for shortcuts", "blocked"))
	if got.Activity != Blocked || !strings.HasPrefix(got.Question, "⎿  Not logged in") {
		t.Errorf("without a login: %+v", got)
	}
}

func TestClaudeResumesOnlyAConversationThatItHas(t *testing.T) {
	home := homeWith(t, map[string]string{
		".claude/projects/-repo/held.jsonl":  `{"type":"mode"}` + "\n" + `{"type":"user"}` + "\n" + `{"type":"assi`,
		".claude/projects/-repo/empty.jsonl": `{"type":"mode"}`,
		"other/projects/-repo/moved.jsonl":   `{"type":"user"}`,
	})
	for _, c := range []struct{ offered, resumed, variable, want string }{
		{"held", "", "", "held"}, {"unused", "held", "", "held"}, {"empty", "", "", ""}, {"gone", "", "", ""}, {"", "", "", ""},
		{"moved", "", home + "/other", "moved"}, {"held", "", home + "/other", ""},
	} {
		past := PastSession{NewConversation: c.offered, Resume: c.resumed, Env: []string{"HOME=" + home, "CLAUDE_CONFIG_DIR=" + c.variable}}
		if got := claude().Conversation(t.Context(), past); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
