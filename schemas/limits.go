package schemas

import (
	"fmt"
	"time"
)

// Limits on what users and agents hand in. docs/limits.md lists them all.
const (
	SubtasksMax      = 256
	ConcurrencyMax   = 32
	TextBytesMax     = 256 << 10 // a spec, feedback, message or typed input
	TitleBytesMax    = 1 << 10
	DocumentBytesMax = 4 << 20 // a graph, intent map or configuration file
	PatternsMax      = 256     // per subtask
	PatternBytesMax  = 1 << 10
	NestingDepthMax  = 32
	CommentsMax      = 200 // in one review
	WavesMax         = 32
	RequestIDMax     = 256
	RoundsMax        = 100 // that a run gives a subtask
	ChecksMax        = 64
)

// Limits on what is handed back.
const (
	ListDefault       = 100
	ListMax           = 10000
	DetailsBytesMax   = 8 << 10 // a summary, or an agent's last output
	PatchBytesMax     = 1 << 20 // unless more is asked for
	PatchBytesCeiling = 16 << 20
	PathsMax          = 10000 // in one diff, audit or list of uncommitted files
)

// CheckText refuses text that is over a limit, naming both.
func CheckText(what, text string, bytesMax int) error {
	if len(text) > bytesMax {
		return TooLarge(what, bytesMax)
	}
	return nil
}

// TooLarge is the refusal of an input over bytesMax, which is whole KiB.
func TooLarge(what string, bytesMax int) *Error {
	size, unit := bytesMax>>10, "KiB"
	if bytesMax >= 1<<20 {
		size, unit = bytesMax>>20, "MiB"
	}
	return Errorf(CodeInputTooLarge, "%s is over the limit of %d %s", what, size, unit).
		WithHint("shorten it, or keep the long part in a file in the repository and name that file")
}

// SizeText words a number of bytes, in steps of 1024.
func SizeText(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, units := float64(bytes)/(1<<10), "KMGT"
	for size >= 1<<10 && len(units) > 1 {
		size, units = size/(1<<10), units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}

// TimeLimit bounds one round of work, as in "90s" or "1h30m". The empty one
// leaves it to the project's setting.
type TimeLimit string

// NoTimeLimit sets the project's limit aside.
const NoTimeLimit TimeLimit = "none"

const timeLimitMax = 30 * 24 * time.Hour

// Std is zero where there is no limit.
func (l TimeLimit) Std() time.Duration {
	limit, _ := time.ParseDuration(string(l))
	return limit
}

// From is when the limit runs out if it starts at start, and empty where there is no limit.
func (l TimeLimit) From(start Time) Time {
	if l.Std() == 0 {
		return ""
	}
	return TimeOf(start.Std().Add(l.Std()))
}

// Fault says what is wrong with l, or is empty.
func (l TimeLimit) Fault() string {
	if l == "" || l == NoTimeLimit || l.Std() > 0 && l.Std() <= timeLimitMax {
		return ""
	}
	return fmt.Sprintf("a time limit is a time with its unit, such as 90s, 45m or 2h, of up to 720h, or %s; not %.40q", NoTimeLimit, string(l))
}
