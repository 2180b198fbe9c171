package redact

import "bytes"

// keyBytesMin is the least length of a key that has no name to tell it by.
const keyBytesMin = 16

// webhooks start the addresses whose path is a credential.
var webhooks = [...]string{"hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/", "hooks.zapier.com/", "api.telegram.org/bot"}

// webhook matches the path of such an address, at the colon of its "://".
func (s *scan) webhook(colon int) {
	rest := s.text[colon+3:]
	for _, prefix := range &webhooks {
		if n := min(len(rest), len(prefix)); string(rest[:n]) != prefix[:n] {
			continue
		}
		path := min(colon+3+len(prefix), len(s.text))
		if end := runEnd(s.text, path, "/_-:"); end == len(s.text) && !s.ended {
			s.await(colon, path, path)
		} else if looksRandom(s.text[path:end]) {
			s.mask(path, end)
		}
	}
}

// userInfo matches the password of scheme://user:password@host, which ends at
// the last @, and a key that stands in the place of the user.
func (s *scan) userInfo(colon int) {
	const userInfoBytesMax = 512
	start := colon + 3
	end := start
	for end < min(len(s.text), colon+userInfoBytesMax) && s.text[end] > ' ' && !isOneOf(s.text[end], `/"'<>`) {
		end++
	}
	info := s.text[start:end]
	at := bytes.LastIndexByte(info, '@')
	if at >= 0 {
		info = info[:at]
	}
	user, password, hasPassword := bytes.Cut(info, []byte(":"))
	isKey := len(user) >= keyBytesMin && !bytes.ContainsAny(user, ".@%") && looksRandom(user)
	if at >= 0 && isKey {
		s.mask(start, start+len(user))
	}
	if at >= 0 && len(password) > 0 && string(password) != Mask {
		s.mask(start+len(user)+1, start+at)
	}
	switch isPort := len(password) <= 5 && all(password, isDigit); {
	case end < len(s.text):
	case at < 0 && isKey:
		s.await(colon, start, start)
	case at < 0 && !isPort:
		s.await(colon, start, start+len(user)+1)
	case at < 0 || hasPassword:
		s.await(colon, start, end)
	}
}

// secretParameter reports whether key, before sign, is a URL's parameter that holds a credential.
func secretParameter(text []byte, sign int, key []byte) bool {
	before := sign - len(key) - 1
	return text[sign] == '=' && before >= 0 && isOneOf(text[before], "?&") &&
		isAnyWord(key, "key", "sig", "signature", "x-amz-signature", "x-goog-signature", "auth", "pass", "pwd", "jwt")
}
