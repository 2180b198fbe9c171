package adapters

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/schemas/api"
)

const geminiTestID = "0b0e7d1c-5a44-4c53-9d0e-1f2a3b4c5d6e"

func geminiTestRequest(t *testing.T, args ...string) LaunchRequest {
	root := t.TempDir()
	return LaunchRequest{
		Agent: api.Agent{Args: args}, Prompt: "-Do it", Pointer: "See the brief", Tools: &ToolServer{Name: "tools"},
		Dir: filepath.Join(root, "work"), SessionDir: filepath.Join(root, "session"), NewConversation: geminiTestID,
		Env: []string{"HOME=" + root + "/home", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + root + "/etc/settings.json"},
	}
}

func writeGeminiTestFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestGeminiArguments(t *testing.T) {
	const policies = "--policy ~/.gemini/policies --policy OURS"
	const usual = policies + " --session-id " + geminiTestID
	for _, c := range []struct {
		name, configured string
		change           func(*LaunchRequest)
		want, typed      string
	}{
		{name: "plain", want: usual, typed: "-Do it"},
		{name: "own options", configured: "-m flash --sandbox", want: "-m flash --sandbox " + usual, typed: "-Do it"},
		{name: "own policy", configured: "--policy=mine", want: "--policy=mine --policy OURS --session-id " + geminiTestID, typed: "-Do it"},
		{name: "own conversation", configured: "-r latest", want: "-r latest " + policies, typed: "-Do it"},
		{name: "own prompt", configured: "-i {prompt}", want: "--prompt-interactive=-Do it " + usual},
		{name: "own prompt, none given", configured: "-i {prompt}", change: func(r *LaunchRequest) { r.Prompt = "" }, want: usual},
		{name: "end of options", configured: "-- {prompt}", want: usual + " -- -Do it"},
		{name: "resumed", change: func(r *LaunchRequest) { r.Resume = "earlier" }, want: policies + " --resume earlier", typed: "-Do it"},
		{name: "no typist", change: func(r *LaunchRequest) { r.OneShot = true }, want: usual + " --prompt-interactive=See the brief"},
		{name: "huge prompt", change: func(r *LaunchRequest) { r.Prompt = strings.Repeat("x", 1<<20) }, want: usual, typed: "See the brief"},
		{
			name: "comma in the repository's path", change: func(r *LaunchRequest) { r.Dir, r.SessionDir = "/a,b", "/a,b/.git/s" },
			want: strings.Replace(usual, "OURS", ".git/s/gemini-policy.toml", 1), typed: "-Do it",
		},
	} {
		request := geminiTestRequest(t, strings.Fields(c.configured)...)
		if c.change != nil {
			c.change(&request)
		}
		launch := gemini().Launch(request)
		if got := strings.ReplaceAll(strings.Join(launch.Args, " "), geminiPolicyPath(request), "OURS"); got != c.want || launch.Typed != c.typed {
			t.Errorf("%s: got %q and typed %.20q, want %q and %q", c.name, got, launch.Typed, c.want, c.typed)
		}
	}
}

func TestGeminiKeepsPoliciesThatSettingsName(t *testing.T) {
	for _, name := range []string{"home/.gemini/settings.json", "work/.gemini/settings.json", "etc/settings.json", "etc/system-defaults.json"} {
		request := geminiTestRequest(t)
		for settings, want := range map[string]bool{`{"ui": {}}`: true, "// mine\n{\"policyPaths\": [\"strict\"]}": false} {
			writeGeminiTestFile(t, filepath.Join(filepath.Dir(request.Dir), name), settings)
			if args := gemini().Launch(request).Args; slices.Contains(args, "--policy") != want {
				t.Errorf("with %s in %s, the arguments are %q", settings, name, args)
			}
		}
	}
}

func TestGeminiResumesOnlyItsOwnConversation(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	head := func(id, project string) string {
		return fmt.Sprintf(`{"sessionId":%q,"projectHash":"%x","kind":"main"}`+"\n"+
			`{"type":"user","content":[{"text":"<session_context>\nA folder"}]}`+"\n"+`{"$set":{"lastUpdated":"now"}}`+"\n", id, sha256.Sum256([]byte(project)))
	}
	const prompt = `{"type":"user","content":[{"text":"Do it"}]}` + "\n"
	for _, c := range []struct{ name, saved, want string }{
		{"whole", head(geminiTestID, dir) + prompt, geminiTestID},
		{"cut short by a kill", head(geminiTestID, dir) + prompt + `{"type":"gem`, geminiTestID},
		{"nothing said", head(geminiTestID, dir), ""},
		{"another with the same start", head(geminiTestID[:35]+"0", dir) + prompt, ""},
		{"another folder", head(geminiTestID, dir+"2") + prompt, ""},
		{"damaged", "{\n" + prompt, ""},
		{"gone", "", ""},
	} {
		home := filepath.Join(t.TempDir(), "[home]")
		if c.saved != "" {
			writeGeminiTestFile(t, home+"/.gemini/tmp/work/chats/session-2026-01-02T03-04-"+geminiTestID[:8]+".jsonl", c.saved)
		}
		for _, past := range []PastSession{
			{Dir: dir, NewConversation: geminiTestID, Env: []string{"HOME=" + home}},
			{Dir: dir, NewConversation: "unused", Resume: geminiTestID, Env: []string{"HOME=" + dir, "GEMINI_CLI_HOME=" + home}},
		} {
			if got := gemini().Conversation(t.Context(), past); got != c.want {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}
