package pattern

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// proofStepsMax bounds the work of one comparison. It is several times what
	// two full lists of ordinary patterns take; past it, nothing more is proved.
	proofStepsMax = 30_000_000
	// compileStepsPerByte makes the same bound hold down memory.
	compileStepsPerByte = 40
	// classCharsMax is the largest class that is compared member by member.
	classCharsMax = 256
)

// MayOverlap is false only when no path can be covered by both normalized
// patterns, even on a file system that ignores case.
func MayOverlap(a, b string) bool {
	_, _, found := FirstOverlap([]string{a}, []string{b})
	return found
}

// FirstOverlap finds the first pattern of a that may overlap one of b, and the
// first such one of b.
func FirstOverlap(a, b []string) (pa, pb string, found bool) {
	others := make([]operand, len(b))
	for i, pattern := range b {
		others[i] = newOperand(pattern)
	}
	stems := shortestStems(others)
	proof := prover{stepsLeft: proofStepsMax}
	for _, pattern := range a {
		one := newOperand(pattern)
		if !anyNested(stems, one.stem) {
			continue
		}
		for i := range others {
			if nested(one.stem, others[i].stem) && proof.patternsMeet(&one, &others[i]) {
				return pattern, b[i], true
			}
		}
	}
	return "", "", false
}

// operand is a pattern that is compiled only if its stem does not settle things.
type operand struct {
	pattern string
	stem    string // with case folded
	globs   []glob
}

func newOperand(pattern string) operand {
	pattern = clean(pattern)
	return operand{pattern: pattern, stem: strings.Map(fold, stem(pattern))}
}

// fold gives the lowest character that differs from char only by case.
func fold(char rune) rune {
	if char <= unicode.MaxASCII {
		return unicode.ToUpper(char)
	}
	lowest := char
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		lowest = min(lowest, other)
	}
	return lowest
}

func nested(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// shortestStems sorts the stems and drops those that start with another, so
// that only a text's two neighbours in the list can be nested with it.
func shortestStems(operands []operand) []string {
	stems := make([]string, len(operands))
	for i, one := range operands {
		stems[i] = one.stem
	}
	slices.Sort(stems)
	kept := stems[:0]
	for _, one := range stems {
		if len(kept) == 0 || !strings.HasPrefix(one, kept[len(kept)-1]) {
			kept = append(kept, one)
		}
	}
	return kept
}

func anyNested(stems []string, text string) bool {
	i, _ := slices.BinarySearch(stems, text)
	return i < len(stems) && nested(stems[i], text) || i > 0 && nested(stems[i-1], text)
}

// prover looks for proof that patterns are disjoint. Once its steps are spent,
// everything meets.
type prover struct{ stepsLeft int }

func (p *prover) spend(steps int) (spent bool) {
	p.stepsLeft -= steps
	return p.stepsLeft < 0
}

func (p *prover) patternsMeet(a, b *operand) bool {
	if !p.compile(a) || !p.compile(b) {
		return true
	}
	for _, one := range a.globs {
		for _, other := range b.globs {
			if p.globsMeet(one, other) {
				return true
			}
		}
	}
	return false
}

func (p *prover) compile(o *operand) bool {
	if o.globs != nil {
		return true
	}
	for _, reading := range readings(o.pattern) {
		if p.spend(compileStepsPerByte * len(reading)) {
			return false
		}
		o.globs = append(o.globs, compile(reading))
	}
	return true
}

// globsMeet needs to look no further than the first ** or the shorter end: from
// there one glob can follow the other into a folder that the other covers.
func (p *prover) globsMeet(a, b glob) bool {
	for i := range min(len(a), len(b)) {
		x, y := &a[i], &b[i]
		if x.anyDepth || y.anyDepth {
			return true
		}
		if !p.namesMeet(x.tokens, y.tokens) && !p.namesMeet(x.spelled, y.tokens) &&
			!p.namesMeet(x.tokens, y.spelled) && !p.namesMeet(x.spelled, y.spelled) {
			return false
		}
	}
	return true
}

func (p *prover) namesMeet(a, b []token) bool {
	if a == nil || b == nil {
		return false
	}
	// Up to the first star at either end, the characters line up.
	for len(a) > 0 && len(b) > 0 && a[0].char != anyRun && b[0].char != anyRun {
		if !p.charsMeet(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].char != anyRun && b[len(b)-1].char != anyRun {
		if !p.charsMeet(a[len(a)-1], b[len(b)-1]) {
			return false
		}
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if p.spend(len(a) + len(b)) {
		return true
	}
	star := token{char: anyRun}
	if slices.Contains(b, star) {
		if slices.Contains(a, star) {
			return true // each one's star can take in the other's middle
		}
		a, b = b, a
	}
	return wildcard(len(a), len(b), false,
		func(i int) bool { return a[i] == star },
		func(i, j int) bool { return p.charsMeet(a[i], b[j]) })
}

func (p *prover) charsMeet(a, b token) bool {
	if p.spend(1) || a == b {
		return true
	}
	if a.char == inClass && (b.char != inClass || a.class.negated) {
		a, b = b, a
	}
	switch {
	case b.char != inClass:
		return fold(a.char) == fold(b.char)
	case a.char != inClass:
		return p.hasInAnyCase(b.class, a.char)
	case a.class.negated:
		return true
	}
	for _, span := range a.class.ranges {
		if span[1]-span[0] >= classCharsMax {
			return true
		}
		for char := span[0]; char <= span[1]; char++ {
			if p.hasInAnyCase(b.class, char) {
				return true
			}
		}
	}
	return false
}

func (p *prover) hasInAnyCase(c *class, char rune) bool {
	if p.spend(2+len(c.ranges)) || c.has(char) {
		return true
	}
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		if c.has(other) {
			return true
		}
	}
	return false
}
