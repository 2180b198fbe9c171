// Package confine keeps a program that runs an agent's code away from the user's
// files. A Policy says what the program may reach, and a Sandbox enforces that
// with the best mechanism that the machine has.
package confine

import (
	"cmp"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
)

// Access is what a program may do at a path, and below it.
type Access byte

// The kinds of access. Each includes those before it.
const (
	// Hidden files can be neither read nor written, though their names may show.
	Hidden Access = '0'
	Read   Access = '1'
	// Connect adds the use of Unix sockets.
	Connect Access = '2'
	Write   Access = '3'
)

// Rule gives the access to a path that is absolute and free of links.
type Rule struct {
	Access Access
	Path   string
}

// Policy is a set of rules. What no rule covers can be read. Of two rules, the one
// with the longer path holds, except that nothing below a writable folder is withheld.
type Policy []Rule

// Add gives paths an access. It passes over those that are relative, such as an unset variable's.
func (p *Policy) Add(access Access, paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			*p = append(*p, Rule{access, platform.RealPath(filepath.Clean(path))})
		}
	}
}

// Offer is Add for paths that no person chose. It passes over one that would lay open
// a hidden path, and one below a writable folder, where the program could have planted a link.
func (p *Policy) Offer(access Access, paths ...string) {
	var offered Policy
	offered.Add(access, slices.DeleteFunc(slices.Clone(paths), p.writes)...)
	for _, rule := range offered {
		exposes := func(other Rule) bool {
			return other.Access == Hidden && (other.Path == rule.Path || access == Write && platform.Inside(rule.Path, other.Path))
		}
		if !slices.ContainsFunc(*p, exposes) {
			*p = append(*p, rule)
		}
	}
}

// writes reports whether path, or a folder on the way to it, is writable.
func (p Policy) writes(path string) bool {
	for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if slices.Contains(p, Rule{Write, platform.RealPath(path)}) {
			return true
		}
	}
	return false
}

// At returns the access to a path that is free of links.
func (p Policy) At(path string) Access {
	access := Read
	for _, rule := range p.sorted() {
		if access != Write && platform.Inside(rule.Path, path) {
			access = rule.Access
		}
	}
	return access
}

// sorted puts each rule after those that it overrides.
func (p Policy) sorted() Policy {
	return slices.Compact(slices.SortedFunc(slices.Values(p), func(a, b Rule) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Access, b.Access))
	}))
}

// effective is sorted, less the rules below a writable folder, which have no effect.
func (p Policy) effective() (rules Policy) {
	for _, rule := range p.sorted() {
		covers := func(above Rule) bool { return above.Access == Write && platform.Inside(above.Path, rule.Path) }
		if !slices.ContainsFunc(rules, covers) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// hidesBelow reports whether a hidden path lies strictly below dir.
func (p Policy) hidesBelow(dir string) bool {
	return slices.ContainsFunc(p, func(rule Rule) bool {
		return rule.Access == Hidden && rule.Path != dir && platform.Inside(dir, rule.Path)
	})
}
