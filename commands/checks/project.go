package checks

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"coordinate-agents/schemas/document"
)

// manifestBytesMax bounds a file that is read for a suggestion.
const manifestBytesMax = 1 << 20

// project is the top folder of a repository.
type project string

// first gives the first of the names that is a regular file, or "".
func (p project) first(names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(string(p), name)); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}

func (p project) has(names ...string) bool { return p.first(names...) != "" }

// read gives a file's text. It is empty for one that is missing, too long, no
// regular file, or no text.
func (p project) read(name string) string {
	if !p.has(name) {
		return ""
	}
	// It may have become a FIFO since.
	file, err := os.OpenFile(filepath.Join(string(p), name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(document.AsUTF8(file), manifestBytesMax+1))
	text := string(data)
	if err != nil || len(text) > manifestBytesMax || strings.Contains(text, "\x00") {
		return ""
	}
	return text
}

// wrapperOr gives the project's own script for a build tool if it can run, or else the tool.
func (p project) wrapperOr(script, tool string) string {
	if info, err := os.Stat(filepath.Join(string(p), script)); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
		return "./" + script
	}
	return tool
}

// globAll lists the files that match any of the patterns.
func globAll(files fs.FS, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(files, pattern)
		names = append(names, matches...)
	}
	return names
}
