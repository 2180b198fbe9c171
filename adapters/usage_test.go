package adapters

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"
)

// wantUsage reads a conversation among the files of a home. An empty want is no report.
func wantUsage(t *testing.T, adapter *Adapter, past PastSession, files map[string]string, want Usage) {
	t.Helper()
	past.Env = []string{"HOME=" + homeWith(t, files)}
	if got, ok := adapter.Usage(t.Context(), past); got != want || ok != (want != Usage{}) {
		t.Errorf("got %+v, %t; want %+v", got, ok, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, ok := adapter.Usage(ctx, past); ok {
		t.Errorf("a search that was cut short gives %+v", got)
	}
}

func TestCodexUsage(t *testing.T) {
	tokens := func(replies int) string {
		return fmt.Sprintf(`{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d,"reasoning_output_tokens":3}`, 1000*replies, 100*replies, 10*replies)
	}
	record := func(replies int) string {
		return `{"type":"token_usage_record","payload":{"usage":` + tokens(1) + `,"thread_token_usage":` + tokens(replies) + "}}\n"
	}
	count := func(replies int) string {
		return `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":` + tokens(replies) + `,"last_token_usage":` + tokens(1) + "}}}\n"
	}
	const noCount = `{"type":"event_msg","payload":{"type":"token_count","info":null}}` + "\n"
	head := fmt.Sprintf(`{"type":"session_meta","payload":{"id":"ours","source":"cli"}}
{"type":"response_item","payload":{"role":"user","content":[{"text":%q}]}}
`, codexMark("offered"))
	three := Usage{Conversation: "ours", Input: 3000, CachedInput: 300, Output: 30}
	for name, c := range map[string]struct {
		lines string
		want  Usage
	}{
		"no reply yet":           {noCount, Usage{}},
		"killed in a tool call":  {record(1) + count(1) + record(2) + record(3) + count(2) + record(4)[:90], three},
		"an older version":       {count(1) + count(1) + count(3) + noCount, three},
		"a count that restarted": {count(1) + count(2) + count(0) + count(1), three},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{".codex/sessions/2026/01/02/rollout-x-ours.jsonl": head + c.lines, ".codex/sessions/2026/01/02/rollout-x-other.jsonl": record(9)}
			wantUsage(t, codex(), PastSession{NewConversation: "offered"}, files, c.want)
			wantUsage(t, codex(), PastSession{NewConversation: "later", Resume: "ours"}, files, c.want)
			wantUsage(t, codex(), PastSession{NewConversation: "another"}, files, Usage{})
		})
	}
}

func TestClaudeUsageCountsEachReplyOnce(t *testing.T) {
	reply := func(id string, output int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"content":[{"text":"half of \ud83d"}],"usage":`+
			`{"input_tokens":700,"cache_creation_input_tokens":200,"cache_read_input_tokens":100,"output_tokens":%d}}}`+"\n", id, output)
	}
	const prompt = `{"type":"user","message":{"content":"Work."}}` + "\n"
	files := map[string]string{
		".claude/projects/p/ours.jsonl":                   prompt + reply("a", 1) + reply("a", 10) + reply("b", 10) + reply("a", 1) + reply("c", 10)[:60],
		".claude/projects/p/ours/subagents/agent-1.jsonl": prompt + reply("b", 10) + reply("d", 10),
		".claude/projects/p/other.jsonl":                  prompt + reply("e", 10),
		".claude/projects/p/unanswered.jsonl":             prompt,
	}
	wantUsage(t, claude(), PastSession{NewConversation: "ours"}, files, Usage{Conversation: "ours", Input: 3000, CachedInput: 300, Output: 30})
	for _, id := range []string{"unanswered", "gone", ""} {
		wantUsage(t, claude(), PastSession{NewConversation: id}, files, Usage{})
	}
	wantUsage(t, generic(), PastSession{NewConversation: "ours"}, files, Usage{})
}

func TestGeminiUsageCountsEachReplyOnce(t *testing.T) {
	const id, namesake = "d7f39e4f-23f4-4c1c-8471-950d4961a9ce", "d7f39e4f-0000-4c1c-8471-950d4961a9ce"
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	head := func(id string) string {
		return fmt.Sprintf(`{"sessionId":%q,"projectHash":"%x"}`+"\n"+`{"type":"user","content":[{"text":"Work."}]}`+"\n", id, sha256.Sum256([]byte(dir)))
	}
	reply := func(id string) string {
		return `{"id":"` + id + `","type":"gemini","content":"","tokens":{"input":990,"output":7,"cached":100,"thoughts":3,"tool":10,"total":1010}}` + "\n"
	}
	files := map[string]string{
		".gemini/tmp/p/chats/session-1-d7f39e4f.jsonl": head(id) + reply("a") + reply("a") + `{"id":"b","type":"gemini","tokens":null}` + "\n" + reply("b"),
		".gemini/tmp/p/chats/session-2-d7f39e4f.jsonl": head(namesake) + reply("c"),
	}
	wantUsage(t, gemini(), PastSession{Dir: dir, NewConversation: id}, files, Usage{Conversation: id, Input: 2000, CachedInput: 200, Output: 20})
	wantUsage(t, gemini(), PastSession{Dir: dir, NewConversation: "short"}, files, Usage{})
}
