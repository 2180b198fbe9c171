package wincmd

import (
	"fmt"
	"strings"
	"unicode"
)

// syntax is what cmd.exe acts on. No quoting is safe for it: a script may
// expand its arguments again, outside the quotes.
const syntax = `"%!^&|<>()`

// BatchLine is the command line with which cmd.exe runs a batch file. It refuses
// an argument that would not stay text.
func BatchLine(script string, args []string) (string, error) {
	if strings.ContainsAny(script, `"%`) {
		return "", fmt.Errorf("cmd.exe would misread the path of the batch file %s; move it, or name the program that it starts", script)
	}
	line := `cmd.exe /d /e:on /v:off /s /c ""` + script + `"`
	for i, arg := range args {
		for _, r := range arg {
			if strings.ContainsRune(syntax, r) || unicode.IsControl(r) {
				return "", fmt.Errorf("%s is a batch file, and cmd.exe would act on the %q in argument %d; name the program that it starts instead", script, r, i+1)
			}
		}
		if arg == "" || strings.ContainsAny(arg, ",;=") || strings.ContainsFunc(arg, unicode.IsSpace) {
			// The program behind the script halves the backslashes before a quote.
			arg = `"` + arg + arg[len(strings.TrimRight(arg, `\`)):] + `"`
		}
		line += " " + arg
	}
	return line + `"`, nil
}
