package document

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// quotedCharsMax fits any subtask or agent ID whole.
const quotedCharsMax = 80

// Quote puts a person's text into a message: clipped, in quotes, and with
// nothing in it that a terminal would act on.
func Quote(text string) string {
	if start := fmt.Sprintf("%.*s", quotedCharsMax, text); start != text {
		text = start + "…"
	}
	return strconv.Quote(text)
}

// Suggest gives the known word that was most likely meant, or "" if none is
// close. Of equally close words, the first wins.
func Suggest[Word ~string](word string, known []Word) string {
	if len(word) > 4*quotedCharsMax || bare(word) == "" {
		return ""
	}
	word = bare(word)
	best, bestDistance := "", 4
	for _, candidate := range known {
		if d, near := distance(word, bare(string(candidate))); near && d < bestDistance {
			best, bestDistance = string(candidate), d
		}
	}
	return best
}

// DidYouMean is Suggest as the end of a message, or "".
func DidYouMean[Word ~string](word string, known []Word) string {
	if meant := Suggest(word, known); meant != "" {
		return "; did you mean " + Quote(meant) + "?"
	}
	return ""
}

// distance counts a swap of two letters as one slip, and a word that is the
// start or end of the other as the furthest that is still near.
func distance(a, b string) (d int, near bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	if slips := min(len(b)/3, 3); len(b)-len(a) <= slips {
		if swapped(a, b) {
			return 1, true
		}
		d = levenshtein.ComputeDistance(a, b)
		if d <= slips {
			return d, true
		}
	}
	return 3, len(a) >= 4 && (strings.HasPrefix(b, a) || strings.HasSuffix(b, a))
}

func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// bare drops what varies between spellings of one name: case and punctuation.
func bare(word string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToLower(char)
		}
		return -1
	}, word)
}
