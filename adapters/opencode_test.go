package adapters

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coordinate-agents/schemas/api"
)

func TestOpenCodeArguments(t *testing.T) {
	for name, c := range map[string]struct {
		configured, want []string
		resume, typed    string
	}{
		"fresh":              {configured: []string{"-m", "a/b"}, want: []string{"-m", "a/b"}, typed: "--do {root}"},
		"resumed":            {resume: "ses_1", want: []string{"--session=ses_1"}, typed: "--do {root}"},
		"the user continues": {configured: []string{"-c"}, resume: "ses_1", want: []string{"-c"}, typed: "--do {root}"},
		"the user's place":   {configured: []string{"run", "--", "{prompt}"}, want: []string{"run", "--", "--do {root}"}},
	} {
		launch := openCode().Launch(LaunchRequest{Agent: api.Agent{Args: c.configured}, Prompt: "--do {root}", Pointer: "See the brief.", Resume: c.resume})
		if !slices.Equal(launch.Args, c.want) || launch.Typed != c.typed {
			t.Errorf("%s: got %+v", name, launch)
		}
	}
}

func TestOpenCodeToolsJoinTheUsersSettings(t *testing.T) {
	const ours = `"ca":{"type":"local","command":["/bin/ca","mcp"],"environment":{"A":"b=c"},"enabled":true,"timeout":3600000}`
	const inline, commented = "OPENCODE_CONFIG_CONTENT=", "OPENCODE_CONFIG_CONTENT={/* mine */}"
	dir := t.TempDir()
	file := filepath.Join(dir, "opencode.json")
	for name, c := range map[string]struct{ env, want []string }{
		"none":   {nil, []string{inline + `{"mcp":{` + ours + `}}`}},
		"a file": {[]string{"OPENCODE_CONFIG=/mine"}, []string{inline + `{"mcp":{` + ours + `}}`}},
		"inline": {
			[]string{inline + `{"permission":{"z":"allow","*":"ask"},"mcp":{"ca":{"stale":1},"own":{"key":"{env:K}"}}}`},
			[]string{inline + `{"mcp":{` + ours + `,"own":{"key":"{env:K}"}},"permission":{"z":"allow","*":"ask"}}`},
		},
		"inline with comments": {[]string{commented}, []string{"OPENCODE_CONFIG=" + file}},
		"no variable is free":  {[]string{commented, "OPENCODE_CONFIG=/mine"}, nil},
	} {
		tools := &ToolServer{Name: "ca", Command: "/bin/ca", Args: []string{"mcp"}, Env: []string{"A=b=c"}}
		if got, err := openCode().Prepare(LaunchRequest{SessionDir: dir, Env: c.env, Tools: tools}); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if data, _ := os.ReadFile(file); string(data) != `{"mcp":{`+ours+`}}` {
		t.Errorf("the file holds %s", data)
	}
}

// openCodeView is a screen of OpenCode 1.19.5. The cursor is in the input box, if one has the keys.
func openCodeView(t *testing.T, name string, changes ...string) View {
	data, err := os.ReadFile(filepath.Join("testdata", "opencode", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	view := View{Lines: strings.Split(strings.NewReplacer(changes...).Replace(string(data)), "\n"), CursorHidden: name == "permission"}
	view.CursorRow = slices.IndexFunc(view.Lines, func(line string) bool { return strings.Contains(line, "╹") }) - 3
	return view
}

func TestReadingOpenCode(t *testing.T) {
	const prose = "esc interrupt\n  ┃  △ Permission required\n  ┃  Allow once   Reject    enter confirm\n\n     Quit      esc\n     Continue? (y/n)"
	for name, c := range map[string]struct {
		view View
		want Activity
	}{
		"before the first paint":   {View{Lines: []string{"", ""}}, Busy},
		"the first prompt waits":   {openCodeView(t, "first-prompt"), Busy},
		"the start screen":         {openCodeView(t, "start"), Unknown},
		"just submitted":           {openCodeView(t, "submitted"), Unknown},
		"a tool runs":              {openCodeView(t, "tool"), Busy},
		"after one Esc":            {openCodeView(t, "tool", "■", "", "⬝", "", "esc interrupt", "esc again to interrupt"), Busy},
		"answered":                 {openCodeView(t, "answered"), Idle},
		"prose like its own signs": {openCodeView(t, "answered", "That is all.", prose), Idle},
		"a permission":             {openCodeView(t, "permission"), Blocked},
		"on a narrow screen":       {openCodeView(t, "permission", "enter confirm", "enter con"), Blocked},
		"in other words":           {openCodeView(t, "permission", "enter confirm", "", "Allow once", "Go"), Blocked},
	} {
		if got := openCode().Read(c.view); got.Activity != c.want {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
	question := openCode().Read(openCodeView(t, "permission")).Question
	if !strings.HasPrefix(question, "△ Permission required\n← Access external directory /home/me/scratch\n") || !strings.Contains(question, "Allow once") {
		t.Errorf("the question is %q", question)
	}
}

func TestOpenCodeResumesOnlyItsOwnConversation(t *testing.T) {
	dir := t.TempDir()
	past := PastSession{Dir: dir, SessionDir: dir, StartedAt: time.UnixMilli(100), Command: filepath.Join(dir, "opencode")}
	if _, err := openCode().Prepare(LaunchRequest{SessionDir: dir, Prompt: "Our\r\nprompt\n"}); err != nil {
		t.Fatal(err)
	}
	const script = `#!/bin/sh
case "$1 $2" in
"session list") echo "[$SESSIONS]" ;;
"export users") echo '{"messages":[{"parts":[{"text":"Another matter"}]}]}' ;;
*) printf '%s' '{"messages":[{"parts":[{"text":"A note","synthetic":true},{"text":"Our\nprompt"}]}]}' ;;
esac
`
	if err := os.WriteFile(past.Command, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	session := func(id, dir string, created int) string {
		return fmt.Sprintf(`{"id":%q,"directory":%q,"created":%d}`, id, dir, created)
	}
	others := session("earlier", dir, 99) + "," + session("elsewhere", "/other", 101) + "," + session("users", dir, 102)
	for _, c := range []struct{ sessions, resumed, want string }{
		{others + "," + session("ours", dir, 103), "", "ours"},
		{others, "", ""},
		{others, "earlier", "earlier"},
		{others + "," + session("ours", dir, 103), "deleted", ""},
		{"no JSON", "", ""},
	} {
		past.Env, past.Resume = []string{"SESSIONS=" + c.sessions}, c.resumed
		if got := openCode().Conversation(t.Context(), past); got != c.want {
			t.Errorf("got %q from %+v", got, c)
		}
	}
}
