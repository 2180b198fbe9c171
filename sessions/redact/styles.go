package redact

import (
	"bytes"
	"sort"
)

// unstyled is a text without its styles: the sequences that set colours, erase
// in the line or choose the default character set. They leave the cursor where
// it is, so a reader sees the bytes on both sides of one as a single word.
type unstyled struct {
	text   []byte
	gaps   []gap
	buffer []byte
}

// gap is a run of styles before text[at]. removed counts its bytes and those of all earlier gaps.
type gap struct{ at, removed int }

// load takes the styles out of original, and an unfinished one off its end. A text that has none is not copied.
func (u *unstyled) load(original []byte) {
	u.text, u.gaps = original, u.gaps[:0]
	text, from := u.buffer[:0], 0
	for from < len(original) {
		start, end, finished := nextStyle(original, from)
		if from == 0 && start == len(original) {
			return
		}
		text = append(text, original[from:start]...)
		if !finished {
			break
		}
		if start == from && len(u.gaps) > 0 {
			u.gaps = u.gaps[:len(u.gaps)-1]
		}
		u.gaps, from = append(u.gaps, gap{at: len(text), removed: end - len(text)}), end
	}
	u.text, u.buffer = text, text
}

// after maps an offset in text to the original, past any styles that stand there.
func (u *unstyled) after(at int) int {
	n := sort.Search(len(u.gaps), func(i int) bool { return u.gaps[i].at > at })
	if n == 0 {
		return at
	}
	return at + u.gaps[n-1].removed
}

// before maps an offset in text to the original, short of any styles that stand there.
func (u *unstyled) before(at int) int { return u.after(at-1) + 1 }

// nextStyle finds the first style at or after from. One that is not finished
// reaches the end of text, and is empty if there is none.
func nextStyle(text []byte, from int) (start, end int, finished bool) {
	for ; ; from = start + 1 {
		at := bytes.IndexByte(text[from:], escape)
		if at < 0 {
			return len(text), len(text), false
		}
		start, end = from+at, from+at+2
		switch {
		case end > len(text):
			return start, len(text), false
		case text[start+1] == '[':
			for end < len(text) && end-start < styleBytesMax && text[end] >= '0' && text[end] <= ';' {
				end++
			}
		case text[start+1] != '(':
			continue
		}
		if end == len(text) {
			return start, end, false
		}
		if last := text[end]; text[start+1] == '[' && (last == 'm' || last == 'K') || text[start+1] == '(' && last == 'B' {
			return start, end + 1, true
		}
	}
}

// appendStyles appends only the styles of text, so that a colour that ends inside a secret still ends.
func appendStyles(dst, text []byte) []byte {
	for start, end, found := nextStyle(text, 0); found; start, end, found = nextStyle(text, end) {
		dst = append(dst, text[start:end]...)
	}
	return dst
}

// outsideStyle moves an offset that lies inside a style back to that style's start.
func outsideStyle(text []byte, at int) int {
	for from := max(0, at-styleBytesMax); from < at; {
		start, end, _ := nextStyle(text, from)
		if end > at {
			return min(start, at)
		}
		from = end
	}
	return at
}
