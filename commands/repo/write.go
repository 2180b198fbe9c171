package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"coordinate-agents/adapters/platform"
)

// WriteFile replaces path with data in one step, readable by its owner only.
// With durable set, the new content survives a power cut.
func WriteFile(path string, data []byte, durable bool) error {
	return Replace(path, durable, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Replace is WriteFile for content that write produces. If write fails, path
// stays as it was.
func Replace(path string, durable bool, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil && durable {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = platform.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// BackUp keeps content, which path is about to lose, as path.bak. Where that holds
// something else it takes the next free of path.bak.2 and so on, and it returns which.
func BackUp(path string, content []byte) (string, error) {
	backup := path + ".bak"
	for number := 2; ; number++ {
		if !platform.Exists(backup) {
			return backup, WriteFile(backup, content, true)
		}
		if kept, err := os.ReadFile(backup); err == nil && bytes.Equal(kept, content) {
			return backup, nil
		}
		backup = fmt.Sprint(path, ".bak.", number)
	}
}
