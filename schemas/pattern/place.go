package pattern

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// place is how far a brace-free pattern has got towards leaving the repository.
// Following sets of places checks every alternative without spelling any out.
type place uint16

const (
	atStart place = 1 << iota
	afterTilde
	afterLetter
	atName
	afterDot
	afterDots
	afterBang
	inName
	// No later character changes these.
	absolute
	onDrive
	above
	negated
)

func (p place) next(char byte) place {
	switch {
	case p >= absolute:
		return p
	case char == '/' && (p == atStart || p == afterTilde):
		return absolute
	case char == '/' && p == afterDots:
		return above
	case char == '/':
		return atName
	case char == ':' && p == afterLetter:
		return onDrive
	case char == '!' && p == atStart, char == '(' && p == afterBang:
		return negated
	case char == '!' && p == atName:
		return afterBang
	case char == '.' && (p == atStart || p == atName):
		return afterDot
	case char == '.' && p == afterDot:
		return afterDots
	case char == '~' && p == atStart:
		return afterTilde
	case 'a' <= char|0x20 && char|0x20 <= 'z' && p == atStart:
		return afterLetter
	default:
		return inName
	}
}

// checkPlaces refuses a well-formed pattern with too many alternatives, or with
// one that names no place inside the repository.
func checkPlaces(pattern string) error {
	const mend = "; write it relative to the repository's root"
	w := walker{pattern: pattern}
	reached, alternatives := w.sequence(atStart, false)
	switch {
	case strings.HasPrefix(pattern, "//"):
		return errors.New("the pattern is a UNC path" + mend)
	case reached&absolute != 0:
		return errors.New("the pattern is an absolute path" + mend)
	case reached&onDrive != 0:
		return errors.New("the pattern is a drive path" + mend)
	case reached&(above|afterDots) != 0:
		return errors.New(`the pattern has a ".." part` + mend)
	case reached&negated != 0:
		return errors.New("negation with ! is not supported; list only what the subtask writes")
	case reached&atStart != 0:
		return errors.New("one of the pattern's alternatives is empty; remove the extra comma")
	case alternatives > AlternativesMax:
		return fmt.Errorf("the pattern's braces are over the limit of %d alternatives; use * or several patterns", AlternativesMax)
	}
	return nil
}

type walker struct {
	pattern string
	i       int
}

// sequence reads to the end or, inside braces, to the next comma or closing
// brace. Its count of alternatives stops just past AlternativesMax.
func (w *walker) sequence(from place, inBraces bool) (reached place, alternatives int) {
	alternatives = 1
	for ; w.i < len(w.pattern); w.i++ {
		char := w.pattern[w.i]
		if inBraces && (char == ',' || char == '}') {
			break
		}
		var to place
		if char == '{' {
			choices := 0
			for w.i < len(w.pattern) && w.pattern[w.i] != '}' {
				w.i++
				end, count := w.sequence(from, true)
				to, choices = to|end, choices+count
			}
			alternatives = min(alternatives*choices, AlternativesMax+1)
		} else {
			for rest := from; rest != 0; rest &= rest - 1 {
				to |= (place(1) << bits.TrailingZeros16(uint16(rest))).next(char)
			}
			w.i = classEnd(w.pattern, w.i)
		}
		from = to
	}
	return from, alternatives
}
