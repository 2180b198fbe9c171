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
	// kind names it to a person. It is empty for a shape that is no vendor's.
	kind string
}

const (
	bearer = "Bearer "
	github = "GitHub token"
	slack  = "Slack token"
)

var tokenShapes = [...]tokenShape{
	{"sk-ant-", 6, "_-", false, "Anthropic key"}, {"sk-proj-", 6, "_-", false, "OpenAI key"}, {"sk-", 16, "_-", true, "API key"},
	{"sk_live_", 8, "", false, "Stripe key"}, {"sk_test_", 8, "", false, "Stripe test key"}, {"rk_live_", 8, "", false, "Stripe key"},
	{"ghp_", 8, "_", false, github}, {"gho_", 8, "_", false, github}, {"ghu_", 8, "_", false, github},
	{"ghs_", 8, "_", false, github}, {"ghr_", 8, "_", false, github}, {"github_pat_", 8, "_", false, github},
	{"glpat-", 8, "_-", false, "GitLab token"}, {"gsk_", 20, "", false, "Groq key"}, {"xai-", 20, "", true, "xAI key"},
	{"xoxb-", 8, "-", false, slack}, {"xoxp-", 8, "-", false, slack}, {"xoxa-", 8, "-", false, slack}, {"xapp-", 16, "-", true, slack},
	{"AKIA", 16, "", false, "AWS access key"}, {"ASIA", 16, "", false, "AWS access key"},
	{"AIza", 20, "_-", false, "Google key"}, {"ya29.", 16, "_-.", false, "Google token"},
	{"npm_", 30, "", false, "npm token"}, {"pypi-", 40, "_-", true, "PyPI token"}, {"hf_", 30, "", false, "Hugging Face token"},
	{"eyJ", 30, "_-.", true, "JSON Web Token"}, {bearer, 12, "_-.~+/=", true, ""},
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
