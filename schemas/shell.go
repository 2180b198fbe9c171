package schemas

import "strings"

// ShellLine writes a command as a person would type it, quoting only the words that need it.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || !only(word, alphanumeric+"/._-+=:,@%") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
