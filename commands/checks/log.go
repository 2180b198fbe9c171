package checks

import (
	"os"
	"path/filepath"
	"unicode/utf8"
)

const (
	logBytesMax = 8 << 20
	// logDirectBytesMax leaves room for an excerpt of the rest, since failures are told last.
	logDirectBytesMax = logBytesMax - OutputBytesMax
)

// logFile is a command's output on disk. Its errors are dropped: a command is not
// to fail for want of a log.
type logFile struct {
	// file is nil where none could be made.
	file    *os.File
	written int
	rest    excerpt
}

func createLog(path string) *logFile {
	if path == "" {
		return &logFile{}
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	// A new file has our mode. What is no plain file is neither replaced nor written to.
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		_ = os.Remove(path)
	}
	file, _ := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return &logFile{file: file}
}

func (l *logFile) add(text []byte) {
	if l.file == nil {
		return
	}
	if l.rest.total == 0 {
		fits := min(len(text), logDirectBytesMax-l.written)
		for 0 < fits && fits < len(text) && !utf8.RuneStart(text[fits]) {
			fits--
		}
		_, _ = l.file.Write(text[:fits])
		l.written += fits
		text = text[fits:]
	}
	l.rest.add(text)
}

func (l *logFile) close() {
	if l.file != nil {
		rest, _ := l.rest.text()
		_, _ = l.file.WriteString(rest)
		_ = l.file.Close()
	}
}
