package adapters

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// homeWith makes a folder of the given files, whose own name looks like a pattern.
func homeWith(t *testing.T, files map[string]string) string {
	t.Helper()
	home := filepath.Join(t.TempDir(), "[home]*")
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func TestCodexMarksOnlyANewAssignment(t *testing.T) {
	for name, c := range map[string]struct {
		request LaunchRequest
		want    []string
	}{
		"assignment": {LaunchRequest{Prompt: "a", Pointer: "p"}, []string{"--", "p\n\n(Conversation new)"}},
		"own prompt": {LaunchRequest{Prompt: "a"}, nil},
		"one shot":   {LaunchRequest{Prompt: "a", Pointer: "p", OneShot: true}, []string{"--", "p"}},
		"resumed":    {LaunchRequest{Prompt: "a", Pointer: "p", Resume: "old"}, []string{"resume", "old", "--", "p"}},
	} {
		c.request.NewConversation = "new"
		want := append([]string{"-c", "x=1", "--no-daemon", "-C", "/r/{agent}"}, c.want...)
		if got := launch(t, CodexID, c.request, "-c", "x=1"); !slices.Equal(got.Args, want) {
			t.Errorf("%s: %q", name, got.Args)
		}
	}
}

func TestCodexFindsItsOwnThread(t *testing.T) {
	files := map[string]string{}
	said := func(role, text string) string {
		return fmt.Sprintf(`{"type":"response_item","payload":{"type":"message","role":%q,"content":[{"text":%q}]}}`+"\n", role, text)
	}
	thread := func(id string, minute int, origin, entries string) {
		const head = `{"type":"session_meta","payload":{"id":%q,"timestamp":"2026-01-02T03:%02d:00Z",%s}}` + "\n"
		files[".codex/sessions/2026/01/02/rollout-x-"+id+".jsonl"] = fmt.Sprintf(head, id, minute, origin) + said("user", "<environment_context>") + entries
	}
	const terminal = `"source":"cli"`
	marked := func(conversation string) string { return said("user", "Work."+codexMark(conversation)) }
	thread("ours", 10, terminal, marked("one")+`{"type":"resp`)
	thread("copied", 20, terminal, marked("one"))
	thread("private", 30, terminal, said("user", "Work."))
	thread("fork", 1, terminal+`,"forked_from_id":"gone"`, marked("two"))
	thread("child", 2, `"source":{"subagent":"review"}`, marked("two"))
	thread("continued", 3, terminal, said("user", "Mine.")+said("assistant", "Yes.")+marked("two"))
	home := homeWith(t, files)

	for _, c := range []struct{ offered, resumed, want string }{
		{"one", "", "ours"}, {"two", "", ""}, {"", "", ""}, {"three", "ours", "ours"}, {"one", "gone", ""},
	} {
		for _, env := range []string{"HOME=" + home, "CODEX_HOME=" + home + "/.codex"} {
			past := PastSession{NewConversation: c.offered, Resume: c.resumed, StartedAt: time.Now().Add(-time.Hour), Env: []string{env}}
			if got := codex().Conversation(t.Context(), past); got != c.want {
				t.Errorf("%+v gives %q", c, got)
			}
		}
	}
}
