package checks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"coordinate-agents/sessions"
	"coordinate-agents/sessions/redact"
)

// output turns what a command prints into redacted plain text, for an excerpt and
// a log. It redacts before and after stripping, which can join the parts of a secret.
type output struct {
	before, after *redact.Stream
	plain         sessions.PlainStream
	excerpt       excerpt
	log           *logFile
}

func newOutput(redactor *redact.Redactor, logPath string) *output {
	return &output{before: redactor.Stream(), after: redactor.Stream(), log: createLog(logPath)}
}

func (o *output) Write(piece []byte) (int, error) {
	masked := o.before.Append(nil, piece)
	stripped := o.plain.Append(nil, masked)
	o.keep(o.after.Append(nil, stripped))
	return len(piece), nil
}

func (o *output) keep(text []byte) {
	o.excerpt.add(text)
	o.log.add(text)
}

// finish closes the log, and gives the excerpt.
func (o *output) finish() (text string, truncated bool) {
	rest := o.plain.End(o.plain.Append(nil, o.before.End(nil)))
	o.keep(o.after.End(o.after.Append(nil, rest)))
	o.log.close()
	return o.excerpt.text()
}

const (
	// OutputBytesMax bounds Outcome.Output.
	OutputBytesMax = 16 << 10
	headBytesMax   = 4 << 10
	// gapBytesMax is the room for the line that stands for the middle.
	gapBytesMax = 64
)

// excerpt keeps the start and the end of a text of any length.
type excerpt struct {
	head, tail []byte
	total      int64
}

func (e *excerpt) add(text []byte) {
	e.total += int64(len(text))
	e.head = append(e.head, text[:min(len(text), headBytesMax-len(e.head))]...)
	e.tail = append(e.tail, text...)
	if len(e.tail) > 2*OutputBytesMax {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-OutputBytesMax:]...)
	}
}

// text gives the whole text if it fits. Otherwise it cuts at line ends, except
// where a line is so long that this would lose more than half of a part.
func (e *excerpt) text() (text string, truncated bool) {
	if e.total <= OutputBytesMax {
		return wholeCharacters(e.tail), false
	}
	head := e.head
	if at := bytes.LastIndexByte(head, '\n'); at >= len(head)/2 {
		head = head[:at+1]
	}
	tail := e.tail[len(e.tail)-(OutputBytesMax-headBytesMax-gapBytesMax):]
	if at := bytes.IndexByte(tail[:len(tail)/2], '\n'); at >= 0 {
		tail = tail[at+1:]
	}
	start, end := wholeCharacters(head), wholeCharacters(tail)
	gap := fmt.Sprintf("[... %d bytes left out ...]\n", e.total-int64(len(start)+len(end)))
	return strings.TrimSuffix(start, "\n") + "\n" + gap + end, true
}

// wholeCharacters drops the pieces of characters that a cut left.
func wholeCharacters(text []byte) string { return strings.ToValidUTF8(string(text), "") }

const (
	logBytesMax = 8 << 20
	// LogWholeBytesMax leaves room for an excerpt of the rest, since failures are told last.
	LogWholeBytesMax = logBytesMax - OutputBytesMax
)

// logFile is a command's output on disk. Its errors are dropped: a command is not
// to fail for want of a log.
type logFile struct {
	// file is nil where none could be made, and its methods then do nothing.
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
	if l.rest.total == 0 {
		fits := min(len(text), LogWholeBytesMax-l.written)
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
	rest, _ := l.rest.text()
	_, _ = l.file.WriteString(rest)
	_ = l.file.Close()
}
