package redact

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// secretBytesMin spares short values, which would mask ordinary words.
	secretBytesMin = 8
	// passwordBytesMin is for a password that is no plain word.
	passwordBytesMin = 6
	// generatedBytesMin is for a value that is a secret whatever its name.
	generatedBytesMin = 24
)

// Secret is a variable's value, or a part of it, that is to be masked.
type Secret struct {
	Text string
	// Certain is false for what may be a placeholder or a setting, and so may stand in source code.
	Certain bool
}

// SecretsOf judges a variable by its name and by its value.
func SecretsOf(name, value string) (secrets []Secret) {
	if len(value) < passwordBytesMin || isPath([]byte(value)) {
		return nil
	}
	var plain unstyled
	plain.load([]byte(value))
	value = string(plain.text)
	named := readName(name)
	add := func(text string, certain bool) {
		// A terminal changes line ends, so each line is a secret of its own.
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			long := len(line) >= secretBytesMin || certain && len(line) >= passwordBytesMin && !isWords(line)
			if long && !strings.HasPrefix(line, "-----") && !isUsualDefault(line) {
				secrets = append(secrets, Secret{line, certain && !named.public && !IsPlaceholder(line) && (line == text || len(line) >= keyBytesMin)})
			}
		}
	}
	for _, found := range New(nil).scan(&plain, true).spans {
		part := value[found.start:found.end]
		add(part, true)
		if decoded, err := url.PathUnescape(part); err == nil && decoded != part {
			add(decoded, true)
		}
	}
	// A database's address in Go's manner has no scheme.
	if login, _, found := strings.Cut(strings.Replace(value, "@unix(", "@tcp(", 1), "@tcp("); found && strings.Contains(login, ":") {
		add(login[strings.IndexByte(login, ':')+1:], true)
	}
	switch isURL := strings.Contains(value, "://"); {
	case isURL && named.hook:
		if key := keyInPath(value); key != "" {
			add(key, true)
		}
	case isURL && !named.credential:
		// It may as well be a public name, so it is only masked. One of a hash's length is not even that.
		if key := keyInPath(value); named.variable && !named.public && looksGenerated(key, generatedBytesMin) && len(key) != 40 && len(key) != 64 {
			add(key, false)
		}
	case named.credential:
		add(value, !isURL || keyInPath(value) != "")
	case named.suggestive:
		add(value, looksGenerated(value, secretBytesMin))
	case named.variable && !named.identifier && !named.public && looksGenerated(value, generatedBytesMin) && hasBothCases(value):
		add(value, true)
	}
	for _, secret := range secrets {
		if secret.Certain && len(secret.Text) >= secretBytesMin {
			secrets = append(secrets, encodings(secret.Text)...)
		}
	}
	return secrets
}

// encodings are the other ways in which a URL, a string literal and a manifest write a secret.
func encodings(text string) (secrets []Secret) {
	quoted := strconv.Quote(text)
	// The last characters of base64 depend on what follows, such as a newline.
	for _, form := range []string{url.QueryEscape(text), quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(text))[:len(text)*4/3]} {
		if form != text {
			secrets = append(secrets, Secret{form, true})
		}
	}
	return secrets
}

// keyInPath returns the longest part of a URL after its host that reads as a key, if any.
func keyInPath(address string) (key string) {
	parts := strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune("/?&=#", r) })
	for _, part := range parts[min(2, len(parts)):] {
		if len(part) >= max(passwordBytesMin+4, len(key)) && (!isWords(part) || looksRandom([]byte(part))) {
			key = part
		}
	}
	return key
}

// looksGenerated reports whether value is one run of a key's characters, in which
// letters and digits, or the two cases, alternate as they do in no name.
func looksGenerated(value string, bytesMin int) bool {
	if len(value) < bytesMin || runEnd([]byte(value), 0, "+/=_-.:") < len(value) {
		return false
	}
	return slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), func(word string) bool {
		changes := 0
		for i := 1; i < len(word); i++ {
			if a, b := word[i-1], word[i]; isDigit(a) != isDigit(b) || a >= 'a' && isVariableByte(b) {
				changes++
			}
		}
		return changes >= 3 && changes*5 >= len(word) && len(word)*3 >= min(len(value), 3*keyBytesMin)-8
	})
}

func isSeparator(r rune) bool { return r > 0x7f || !isAlphanumeric(byte(r)) }

func hasBothCases(value string) bool {
	return value != strings.ToLower(value) && value != strings.ToUpper(value) && strings.ContainsAny(value, "0123456789")
}

// isWords reports whether text has nothing but letters and what parts words.
func isWords(text string) bool {
	return all([]byte(text), func(b byte) bool { return isLetter(b) || isOneOf(b, " ._-") })
}
