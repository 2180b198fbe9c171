package redact

import (
	"slices"
	"strings"
)

const (
	// usualDefaults are values that every project has, and that output has for other reasons.
	usualDefaults = " changeme changeit password postgres postgresql localhost development production disabled required undefined " +
		"username database rabbitmq keycloak wordpress minioadmin localstack 127.0.0.1 "
	// invitations ask the reader to put something else there.
	invitations = " your yours changeme changeit change replace replaceme insert todo fixme placeholder example sample dummy fake redacted here "
	// plainWords make up no secret by themselves.
	plainWords = " a an the my me it is not no none null nil empty unset true false yes on off enabled real some any set to for in only this " +
		"secret password passwd pass pwd pw passphrase token key api apikey access auth private client app user admin root guest db jwt session value " +
		"dev local test testing tests demo default staging prod foo bar baz abc mysql redis mongo sk pk live ant proj ghp xoxb "
)

func isUsualDefault(value string) bool { return isListed(strings.ToLower(value), usualDefaults) }

// IsPlaceholder reports whether value only stands where a secret is to go.
func IsPlaceholder(value string) bool {
	for _, marks := range [...][2]string{{"<", ">"}, {"[", "]"}, {"{", "}"}, {"${", "}"}, {"$(", ")"}, {"%", "%"}, {"op://", ""}, {"", "..."}, {"", "EXAMPLE"}} {
		if strings.HasPrefix(value, marks[0]) && strings.HasSuffix(value, marks[1]) {
			return true
		}
	}
	if isUsualDefault(value) || len(value) > 1 && value[0] == '$' && all([]byte(value[1:]), isVariableByte) {
		return true
	}
	runs := strings.FieldsFunc(value, isSeparator)
	if slices.ContainsFunc(runs, func(run string) bool { return looksGenerated(run, passwordBytesMin) && !hasFiller(run) }) {
		return false
	}
	words := wordsOf(value)
	// Letters of other scripts are in no list.
	foreign := strings.ContainsFunc(value, func(r rune) bool { return r > 0x7f })
	return slices.ContainsFunc(words, func(word string) bool { return isListed(word, invitations) || hasFiller(word) }) ||
		!foreign && !slices.ContainsFunc(words, func(word string) bool {
			return !isListed(word, plainWords) && !isListed(word, usualDefaults) && !isCounting(word)
		})
}

func hasFiller(word string) bool { return strings.Contains(strings.ToLower(word), "xxxxx") }

// isCounting reports whether word is a number such as 123 or 0000.
func isCounting(word string) bool {
	digits := "01234567890"
	return strings.Contains(digits, word) || strings.Trim(word, "0") == ""
}
