package redact

import "bytes"

// tokenShape is a family of credentials that begin alike.
type tokenShape struct {
	prefix  string
	bodyMin int
	// extra is what the body may hold beside letters and digits.
	extra string
	// vague marks a prefix that also starts ordinary names, so the body must look random.
	vague bool
}

const bearer = "Bearer "

var tokenShapes = [...]tokenShape{
	{"sk-ant-", 6, "_-", false}, {"sk-proj-", 6, "_-", false}, {"sk-", 16, "_-", true},
	{"sk_live_", 8, "", false}, {"sk_test_", 8, "", false}, {"rk_live_", 8, "", false},
	{"ghp_", 8, "_", false}, {"gho_", 8, "_", false}, {"ghu_", 8, "_", false}, {"ghs_", 8, "_", false}, {"ghr_", 8, "_", false},
	{"github_pat_", 8, "_", false}, {"glpat-", 8, "_-", false}, {"gsk_", 20, "", false},
	{"xoxb-", 8, "-", false}, {"xoxp-", 8, "-", false}, {"xoxa-", 8, "-", false}, {"xapp-", 16, "-", true}, {"xai-", 20, "", true},
	{"AKIA", 16, "", false}, {"ASIA", 16, "", false}, {"AIza", 20, "_-", false}, {"ya29.", 16, "_-.", false},
	{"npm_", 30, "", false}, {"pypi-", 40, "_-", true}, {"hf_", 30, "", false},
	{"eyJ", 30, "_-.", true}, {bearer, 12, "_-.~+/=", true},
}

// token matches the shapes at the start of a word, and returns the last index that it used.
func (s *scan) token(at int) int {
	rest := s.text[at:]
	for i := range tokenShapes {
		shape := &tokenShapes[i]
		if shape.prefix[0] != rest[0] {
			continue
		}
		if n := min(len(rest), len(shape.prefix)); string(rest[:n]) != shape.prefix[:n] {
			continue
		}
		if len(rest) <= len(shape.prefix) {
			s.await(at, at, len(s.text))
			continue
		}
		body := at + len(shape.prefix)
		end := runEnd(s.text, body, shape.extra)
		if end == len(s.text) && !s.ended {
			s.await(at, at, at)
			return end
		}
		if end-body < shape.bodyMin || shape.vague && !looksRandom(s.text[body:end]) {
			continue
		}
		if shape.prefix == bearer {
			at = body
		}
		s.mask(at, end)
		return end - 1
	}
	return at
}

// urlPassword matches the password of scheme://user:password@host at the first colon.
func (s *scan) urlPassword(colon int) {
	const userInfoBytesMax = 512
	if !bytes.HasPrefix(s.text[colon:], []byte("://")) {
		return
	}
	password := -1
	for i := colon + 3; i < colon+userInfoBytesMax; i++ {
		switch {
		case i == len(s.text) && password < 0:
			s.await(colon, i, i)
			return
		case i == len(s.text):
			if isPort := len(s.text)-password <= 5 && all(s.text[password:], isDigit); isPort {
				s.await(colon, password, i)
			} else {
				s.await(colon, password, password)
			}
			return
		case s.text[i] == ':' && password < 0:
			password = i + 1
		case s.text[i] == '@' && password >= 0:
			if i > password {
				s.mask(password, i)
			}
			return
		case s.text[i] <= ' ' || isOneOf(s.text[i], `/"'<>`):
			return
		}
	}
}

// privateKey matches a PEM block from its header, and returns the last index
// that it used. The block ends at its footer, or where ordinary text takes over,
// so a header that is merely mentioned does not hide what follows.
func (s *scan) privateKey(at int) int {
	const begin, footer, headerBytesMax = "-----BEGIN ", "-----END ", 64
	const lineBytesMin, straysMax, gapBytesMax = 16, 10, 1024
	if !bytes.HasPrefix(s.text[at:], []byte(begin)) {
		return at
	}
	label, _, whole := bytes.Cut(s.text[at+len(begin):min(len(s.text), at+headerBytesMax)], []byte("-----"))
	if !whole || !bytes.Contains(label, []byte("PRIVATE KEY")) {
		return at
	}
	body := at + len(begin) + len(label) + len("-----")
	end, strays, word := body, 0, len(s.text)
	i := body
	for i < len(s.text) && strays <= straysMax && i-end <= gapBytesMax {
		if bytes.HasPrefix(s.text[i:], []byte(footer)) {
			s.mask(body, i)
			return i
		}
		if s.text[i] == escape {
			i = skipStyle(s.text, i)
			continue
		}
		run := runEnd(s.text, i, "+/=")
		switch {
		case run-i >= lineBytesMin || run > i && s.text[run-1] == '=' || end > body && strays == 0 && endsLine(s.text, i, run):
			end, strays = run, 0
		case run == len(s.text):
			word = i
		case run > i && !all(s.text[i:run], isDigit):
			strays++
		}
		i = max(run, i+1)
	}
	if end > body {
		s.mask(body, end)
	}
	if i >= len(s.text) {
		s.await(at, end, word)
	}
	return end - 1
}

// endsLine reports whether text[start:end] could be the short last line of a block.
func endsLine(text []byte, start, end int) bool {
	return end > start && (end-start)%4 == 0 && end < len(text) && isOneOf(text[end], "\r\n") && text[start-1] == '\n'
}
