package adapters

import (
	"bufio"
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"coordinate-agents/schemas"
)

// transcriptLineBytesMax bounds one entry of an agent's own record of a conversation.
const transcriptLineBytesMax = 16 << 20

// folder gives the place of an agent's own files: the variable's value, or else inHome.
func (p PastSession) folder(variable, inHome string) string {
	dir := Getenv(p.Env, variable)
	if dir == "" {
		dir = filepath.Join(Getenv(p.Env, "HOME"), inHome)
	}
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
