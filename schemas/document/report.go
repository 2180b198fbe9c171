package document

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/schemas"
)

const (
	// FaultsMax bounds the faults that are kept; a report with more is cut short.
	FaultsMax = 10_000
	// faultsListedMax bounds the faults that an error's message spells out.
	faultsListedMax = 50
)

// Path is a place in a document, such as subtasks[2].dependsOn[0].
type Path string

// Root is the document as a whole.
const Root Path = ""

// Field is the place of a member of the object at p. A name that is not a plain
// word is quoted.
func (p Path) Field(name string) Path {
	const wordChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-$"
	odd := func(char rune) bool { return !strings.ContainsRune(wordChars, char) }
	switch {
	case name == "" || len(name) > quotedCharsMax || strings.ContainsFunc(name, odd):
		return p + Path("["+Quote(name)+"]")
	case p == Root:
		return Path(name)
	default:
		return p + "." + Path(name)
	}
}

// Index is the place of an item of the list at p.
func (p Path) Index(i int) Path { return p + Path("["+strconv.Itoa(i)+"]") }

func (p Path) parent() Path { return p[:max(0, strings.LastIndexAny(string(p), ".["))] }

// Report collects the faults of one document. The zero Report suits a value
// that came from no file: its faults have no lines.
type Report struct {
	name   string
	lines  map[Path]int
	faults []schemas.Fault
	// unread holds the places whose values could not be decoded. Checks on the
	// zero values that stand in for them would only repeat that fault.
	unread      map[Path]bool
	comparisons int
	tooLarge    bool
}

// Addf records a fault, unless it lies in a value that could not be read.
func (r *Report) Addf(at Path, format string, args ...any) {
	if r.Readable(at) {
		r.add(at, r.line(at), format, args...)
	}
}

// CheckSize records a fault if size is over bytesMax. That makes the report's
// error INPUT_TOO_LARGE.
func (r *Report) CheckSize(at Path, what string, size, bytesMax int) (fits bool) {
	if size > bytesMax {
		r.tooLarge = true
		r.add(at, r.line(at), "%v", schemas.TooLarge(what, bytesMax))
	}
	return size <= bytesMax
}

// Readable reports whether the value at a place was decoded as it was written.
func (r *Report) Readable(at Path) bool {
	for ; !r.unread[at]; at = at.parent() {
		if at == Root {
			return true
		}
	}
	return false
}

// WorthSuggesting reports whether a word may still be compared with so many known
// ones. Each call draws on an allowance, which keeps a huge report quick.
func (r *Report) WorthSuggesting(known int) bool {
	const comparisonsMax = 20_000
	r.comparisons += known
	return r.comparisons <= comparisonsMax
}

func (r *Report) full() bool { return len(r.faults) >= FaultsMax }

// Forget drops the faults found so far, for when one cause explains them all.
func (r *Report) Forget() { r.faults, r.unread = nil, nil }

func (r *Report) add(at Path, line int, format string, args ...any) {
	if !r.full() {
		r.faults = append(r.faults, schemas.Fault{Path: string(at), Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

// line is that of the value, or of the nearest one around it if it is absent.
func (r *Report) line(at Path) int {
	for r.lines[at] == 0 && at != Root {
		at = at.parent()
	}
	return r.lines[at]
}

// Err gives the faults, in the order of their lines, as one error; or nil if
// there are none. what names the kind of document, as in "task graph".
func (r *Report) Err(code schemas.Code, what string) *schemas.Error {
	if len(r.faults) == 0 {
		return nil
	}
	if r.tooLarge {
		code = schemas.CodeInputTooLarge
	}
	slices.SortStableFunc(r.faults, func(a, b schemas.Fault) int { return cmp.Compare(a.Line, b.Line) })
	total := len(r.faults)
	lines := []string{fmt.Sprintf("the %s has %d faults:", what, total)}
	if total == 1 {
		lines[0] = fmt.Sprintf("the %s has a fault:", what)
	} else if r.full() {
		lines[0] = fmt.Sprintf("the %s has at least %d faults:", what, total)
	}
	for _, fault := range r.faults[:min(len(r.faults), faultsListedMax)] {
		lines = append(lines, "  "+r.place(fault)+fault.Message)
	}
	if total > faultsListedMax {
		lines = append(lines, fmt.Sprintf("  and %d more", total-faultsListedMax))
	}
	err := schemas.Errorf(code, "%s", strings.Join(lines, "\n"))
	err.Faults = r.faults
	return err
}

func (r *Report) place(fault schemas.Fault) string {
	const nameBytesMax = 512
	name := r.name
	if len(name) > nameBytesMax {
		name = "…" + strings.ToValidUTF8(name[len(name)-nameBytesMax:], "")
	}
	if strings.ToValidUTF8(name, "") != name || strings.ContainsFunc(name, func(char rune) bool { return !strconv.IsPrint(char) }) {
		name = strconv.Quote(name)
	}
	var place string
	switch {
	case name != "" && fault.Line > 0:
		place = fmt.Sprintf("%s, line %d: ", name, fault.Line)
	case name != "":
		place = name + ": "
	case fault.Line > 0:
		place = fmt.Sprintf("line %d: ", fault.Line)
	}
	if fault.Path != "" {
		place += fault.Path + ": "
	}
	return place
}
