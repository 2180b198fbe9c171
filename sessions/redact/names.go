package redact

import (
	"slices"
	"strings"
)

// name is what the name of a variable or a setting says of its value.
type name struct {
	// credential means that it is one, as in DB_PASSWORD, and suggestive that it may be, as in CACHE_KEY.
	credential, suggestive bool
	// hook marks an address that is worth a login.
	hook bool
	// public and identifier mark what is no secret, however random.
	public, identifier bool
	// variable is true for a name in capitals.
	variable bool
}

func readName(text string) name {
	words := wordsOf(text)
	// A number tells one of several, as in API_KEY_2.
	words = slices.DeleteFunc(words, func(word string) bool { return all([]byte(word), isDigit) })
	if len(words) == 0 || strings.HasPrefix(text, "GIT_CONFIG_KEY_") || text == "PWD" || text == "OLDPWD" {
		return name{}
	}
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return isListed(word, list) })
	}
	last := words[len(words)-1]
	n := name{
		public: has(" public publishable pub "), variable: text == strings.ToUpper(text),
		identifier: isListed(last, " file path dir url uri id name type helper backend store provider sha hash checksum version commit "),
	}
	n.suggestive = has(" key keys pass pat pwd pw salt pepper secrets creds ") || isListed(last, " auth cookie ") ||
		slices.ContainsFunc(words, func(word string) bool { return secretKey([]byte(word)) })
	n.hook = n.suggestive && !has(" endpoint ") || has(" webhook webhooks hook dsn rpc infura alchemy ")
	n.suggestive = n.suggestive && !n.identifier
	n.credential = secretKey([]byte("_"+strings.Join(words, "_"))) || isListed(last, " pat pw mnemonic ") || last == "phrase" && has(" seed recovery mnemonic secret ")
	return n
}

// wordsOf parts text at signs, at changes of case and around numbers, in lower case.
func wordsOf(text string) (words []string) {
	for _, run := range strings.FieldsFunc(text, isSeparator) {
		start := 0
		for i := 1; i <= len(run); i++ {
			if i == len(run) || isDigit(run[i-1]) != isDigit(run[i]) || run[i-1] >= 'a' && isVariableByte(run[i]) {
				words, start = append(words, strings.ToLower(run[start:i])), i
			}
		}
	}
	return words
}

// isListed looks in a list that has a space on both sides of each word.
func isListed(word, list string) bool { return strings.Contains(list, " "+word+" ") }
