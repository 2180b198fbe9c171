// Package validate checks task graphs, intent maps and configuration. Each
// function gives either a normalized value that shares no memory with its input,
// or one error that lists every fault with its place.
package validate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

const (
	// formatVersion is the one version of each format that this program reads.
	formatVersion = 1
	// namesListedMax bounds the alternatives that one message lists.
	namesListedMax = 16

	nameForm = "start with a lower-case letter and go on with up to 63 lower-case letters, digits, _ or -"
)

// checker adds the faults of meaning to a report.
type checker struct{ *document.Report }

func (c checker) version(at document.Path, version int) {
	switch {
	case version > formatVersion:
		c.Addf(at, "%s %d is newer than this program reads; upgrade coordinate-agents, or write version %d", at, version, formatVersion)
	case version != formatVersion:
		c.Addf(at, "%s must be %d, not %d", at, formatVersion, version)
	}
}

// agent checks that the agent in a role is one of those configured.
func (c checker) agent(at document.Path, role string, id schemas.AgentID, agents []schemas.AgentID) {
	switch {
	case slices.Contains(agents, id):
	case len(agents) == 0:
		c.Addf(at, "%s is %s, but no agent is configured; add one with `coordinate-agents agent add`", role, quote(id))
	default:
		c.Addf(at, "%s is %s, which is not a configured agent (configured: %s)%s", role, quote(id), list(agents), didYouMean(c, id, agents))
	}
}

// choice checks an optional field that takes one of a few words.
func choice[T ~string](c checker, at document.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.Addf(at, "%s is not one of %s%s", quote(value), list(allowed), didYouMean(c, value, allowed))
	}
}

// nameFault says why an ID cannot name a subtask or an agent, or is empty. Both
// become folders, so both avoid the names that Windows keeps for devices.
func nameFault(id string) string {
	mended := strings.ToLower(strings.Join(strings.FieldsFunc(id[:min(len(id), 256)], func(char rune) bool {
		return strings.ContainsRune(" \u00A0./", char)
	}), "-"))
	switch {
	case schemas.AgentID(id).Valid():
		return ""
	case schemas.SubtaskID(id).Valid():
		return "is a device name on Windows, where no folder or branch can have it; choose another"
	case schemas.AgentID(mended).Valid():
		return fmt.Sprintf("is malformed: it must %s; did you mean %q?", nameForm, mended)
	default:
		return "is malformed: it must " + nameForm
	}
}

// blank reports whether text has nothing in it that can be seen.
func blank(text string) bool {
	return !strings.ContainsFunc(text, func(char rune) bool {
		return !unicode.IsSpace(char) && !unicode.In(char, unicode.Cc, unicode.Cf)
	})
}

func quote[T ~string](text T) string { return document.Quote(string(text)) }

func list[T ~string](names []T) string {
	shown := lists.Map(names[:min(len(names), namesListedMax)], quote)
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

// didYouMean compares word with every known name, so a document that is nothing
// but faults gets suggestions only for its first ones.
func didYouMean[T ~string](c checker, word T, known []T) string {
	if !c.WorthSuggesting(len(known)) {
		return ""
	}
	return document.DidYouMean(string(word), known)
}

// failure is the report's error with its stage and hint, or nil.
func (c checker) failure(code schemas.Code, what, stage, hint string) error {
	err := c.Err(code, what)
	if err == nil {
		return nil
	}
	if err.Code == schemas.CodeInputTooLarge {
		hint = "bring it under the limit; long text can stay in a file in the repository that a spec names"
	}
	return err.At(stage).WithHint("%s", hint)
}
