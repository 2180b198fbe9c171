package adapters

import (
	"bufio"
	"cmp"
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/schemas"
)

// PastSession is a session that has ended, and whose conversation is wanted.
type PastSession struct {
	// These four are as in its LaunchRequest.
	Dir, SessionDir         string
	NewConversation, Resume string
	StartedAt               time.Time
	// Command is the agent's executable, and Env the environment of the session to come.
	Command string
	Env     []string
}

// Conversation returns what LaunchRequest.Resume needs to bring back a session's
// history. It is empty unless the agent still has that very conversation, since
// resuming one that is missing fails, and resuming another's would leak it.
func (a *Adapter) Conversation(ctx context.Context, past PastSession) string {
	if a.conversation == nil {
		return ""
	}
	return a.conversation(ctx, past)
}

// transcriptLineBytesMax bounds one entry of an agent's own record of a conversation.
const transcriptLineBytesMax = 16 << 20

// folder gives the place of an agent's own files: the variable's value, or else inHome.
func (p PastSession) folder(variable, inHome string) string {
	dir := cmp.Or(Getenv(p.Env, variable), filepath.Join(Getenv(p.Env, "HOME"), inHome))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(p.Dir, dir)
	}
	return dir
}

// transcripts lists, in order of name, the files under dir that match pattern. Nothing
// in dir's own name is read as a pattern.
func transcripts(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// entriesOf reads a file of JSON lines. It passes over a line that is no T, such as
// one that a kill cut short.
func entriesOf[T any](ctx context.Context, path string) iter.Seq[T] {
	return func(yield func(T) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, transcriptLineBytesMax)
		for ctx.Err() == nil && lines.Scan() {
			var entry T
			if schemas.UnmarshalLenient(lines.Bytes(), &entry) == nil && !yield(entry) {
				return
			}
		}
	}
}

// Usage is the count of tokens in one conversation, as the agent recorded it.
type Usage struct {
	// Conversation tells which sessions share these totals, as a resumed one does.
	Conversation string
	// Input includes CachedInput, which was read from a cache. Output includes reasoning.
	Input, CachedInput, Output int64
}

// Usage returns the totals so far of a session's conversation, and false where the
// agent reports none. The session may still be running. It starts no process.
func (a *Adapter) Usage(ctx context.Context, past PastSession) (Usage, bool) {
	if a.usage == nil {
		return Usage{}, false
	}
	conversation := a.Conversation(ctx, past)
	if conversation == "" {
		return Usage{}, false
	}
	total := a.usage(ctx, past, conversation)
	if ctx.Err() != nil || total == (Usage{}) {
		return Usage{}, false
	}
	total.Conversation = conversation
	return total, true
}

// replyUsages holds the count of each reply of the model's, by its ID. Agents
// record a reply several times as it grows, so the highest counts stand.
type replyUsages map[string]Usage

func (r replyUsages) note(id string, next Usage) {
	old := r[id]
	r[id] = Usage{Input: max(old.Input, next.Input), CachedInput: max(old.CachedInput, next.CachedInput), Output: max(old.Output, next.Output)}
}

func (r replyUsages) total() (sum Usage) {
	for _, reply := range r {
		sum.add(reply)
	}
	return sum
}

func (u *Usage) add(more Usage) {
	u.Input += more.Input
	u.CachedInput += more.CachedInput
	u.Output += more.Output
}
