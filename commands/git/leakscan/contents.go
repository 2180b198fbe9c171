package leakscan

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
)

// A large file is read in windows, which overlap by more than any secret's length.
const (
	windowBytes  = 4 << 20
	overlapBytes = 32 << 10
)

// eachWindow passes the content of r to look, with the number of each window's first line.
func eachWindow(r io.Reader, look func(window []byte, line int)) error {
	var window bytes.Buffer
	for line := 1; ; {
		_, err := io.CopyN(&window, r, windowBytes)
		look(window.Bytes(), line)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line += bytes.Count(window.Next(window.Len()-overlapBytes), []byte("\n"))
	}
}

// eachObject reads objects through one process. It gives read the index of each, and its content.
func eachObject(ctx context.Context, t git.Tree, ids []string, read func(i int, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	source, sink := io.Pipe()
	defer source.Close()
	go func() {
		err := t.Do(ctx, git.Command{Args: []string{"cat-file", "--batch", "--buffer"}, Stdin: strings.Join(ids, "\n") + "\n", Output: sink})
		sink.CloseWithError(err)
	}()
	objects := bufio.NewReader(source)
	for i := range ids {
		var id, kind string
		var size int64
		if _, err := fmt.Fscanln(objects, &id, &kind, &size); err != nil {
			return fmt.Errorf("read the Git object %s: %w", ids[i], err)
		}
		content := &io.LimitedReader{R: objects, N: size}
		if err := read(i, content); err != nil {
			return err
		}
		if _, err := objects.Discard(int(content.N) + 1); err != nil {
			return err
		}
	}
	_, err := io.Copy(io.Discard, objects)
	return err
}

// eachWindowOfFile is eachWindow for what Git would store of a file or a link. Anything else has no content.
func eachWindowOfFile(path string, look func(window []byte, line int)) error {
	if end, err := os.Readlink(path); err == nil {
		look([]byte(end), 1)
		return nil
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // Git cannot store it either
	}
	file, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // the same
	}
	defer file.Close()
	return eachWindow(file, look)
}

// largeFileOf returns the file that a Git LFS pointer stands for, or "" for any other text.
func largeFileOf(t git.Tree, text []byte) string {
	rest, isPointer := bytes.CutPrefix(text, []byte("version https://git-lfs.github.com/spec/v1\noid sha256:"))
	if !isPointer || len(rest) < 64 || !git.IsCommitID(schemas.Commit(rest[:64])) {
		return ""
	}
	return filepath.Join(t.Repo.Common, "lfs", "objects", string(rest[:2]), string(rest[2:4]), string(rest[:64]))
}
