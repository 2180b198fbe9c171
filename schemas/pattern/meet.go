package pattern

import (
	"slices"
	"unicode"
)

// classCharsMax is the largest class that is compared member by member.
const classCharsMax = 256

// partsMeet is false only when no name matches both branches' parts, in any case.
func (work *budget) partsMeet(a, b *branch) bool {
	for _, one := range []*branch{a, b} {
		if one.part.tokens == nil {
			if work.spend(stepsPerToken * len(one.name)) {
				return true
			}
			one.part = compilePart(one.name)
		}
	}
	x, y := a.part, b.part
	return work.namesMeet(x.tokens, y.tokens) || work.namesMeet(x.spelled, y.tokens) ||
		work.namesMeet(x.tokens, y.spelled) || work.namesMeet(x.spelled, y.spelled)
}

func (work *budget) namesMeet(a, b []token) bool {
	if a == nil || b == nil {
		return false
	}
	// Up to the first star at either end, the characters line up.
	for len(a) > 0 && len(b) > 0 && a[0].char != anyRun && b[0].char != anyRun {
		if !work.charsMeet(a[0], b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].char != anyRun && b[len(b)-1].char != anyRun {
		if !work.charsMeet(a[len(a)-1], b[len(b)-1]) {
			return false
		}
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if work.spend(len(a) + len(b)) {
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
		func(i, j int) bool { return work.charsMeet(a[i], b[j]) })
}

func (work *budget) charsMeet(a, b token) bool {
	if work.spend(1) || a == b {
		return true
	}
	if a.char == inClass && (b.char != inClass || a.class.negated) {
		a, b = b, a
	}
	switch {
	case b.char != inClass:
		return fold(a.char) == fold(b.char)
	case a.char != inClass:
		return work.hasInAnyCase(b.class, a.char)
	case a.class.negated:
		return true
	}
	for _, span := range a.class.ranges {
		if span[1]-span[0] >= classCharsMax {
			return true
		}
		for char := span[0]; char <= span[1]; char++ {
			if work.hasInAnyCase(b.class, char) {
				return true
			}
		}
	}
	return false
}

func (work *budget) hasInAnyCase(c *class, char rune) bool {
	if work.spend(2+len(c.ranges)) || c.has(char) {
		return true
	}
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		if c.has(other) {
			return true
		}
	}
	return false
}
