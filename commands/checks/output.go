package checks

import (
	"coordinate-agents/sessions"
	"coordinate-agents/sessions/redact"
)

// output turns what a command prints into redacted plain text, for an excerpt and
// a log. It redacts before and after stripping, which can join the parts of a secret.
type output struct {
	before, after *redact.Stream
	plain         sessions.PlainStream
	// The text after each step, kept to be used again.
	masked, stripped, text []byte

	excerpt excerpt
	log     *logFile
}

func newOutput(redactor *redact.Redactor, logPath string) *output {
	return &output{before: redactor.Stream(), after: redactor.Stream(), log: createLog(logPath)}
}

func (o *output) Write(piece []byte) (int, error) {
	o.masked = o.before.Append(o.masked[:0], piece)
	o.stripped = o.plain.Append(o.stripped[:0], o.masked)
	o.text = o.after.Append(o.text[:0], o.stripped)
	o.keep(o.text)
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
