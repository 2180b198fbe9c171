package wincmd

import (
	"fmt"
	"regexp"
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

// Shim is what a package manager's .cmd file starts. Starting that directly keeps
// the arguments away from cmd.exe.
type Shim struct {
	// Programs are paths or bare names. The first that exists is meant.
	Programs []string
	// Args come before the caller's own.
	Args []string
	// NodePath, if set, goes before NODE_PATH.
	NodePath string
}

// The grammar of a shim. It is compiled where it is used, so that no other command pays for it.
const (
	frameLine = `(?i)^(?:|echo off|goto start|:find_dp0|:start|call :find_dp0|set dp0=%~dp0|setlocal|endlocal|` +
		`exit /b(?: %errorlevel%)?|if exist "[^"]*" \(|if not defined node_path \(|\) else \(|\)|set pathext=\S+)$`
	settingLine = `(?i)^set "(_prog|node_path)=([^"]*)"$`
	callPrelude = `(?:endlocal & goto #_undefined_# 2>nul \|\| title %comspec% & )?(?:set pathext=\S+ & )?`
	callWord    = `"[^"]*"|[^\s"&|<>^()]+`
	callLine    = `(?i)^` + callPrelude + `((?:(?:` + callWord + `)\s+)+)%\*$`
	ownFolder   = `(?i)(?:%dp0%|%~dp0)\\?`
)

// ReadShim reads the text of a shim of npm's, pnpm's or Yarn's that lies in dir.
// A file with any other line is none: that line would be skipped.
func ReadShim(text, dir string) (shim Shim, ok bool) {
	frames, settings, calls := regexp.MustCompile(frameLine), regexp.MustCompile(settingLine), regexp.MustCompile(callLine)
	home, known := regexp.MustCompile(ownFolder), true
	expand := func(word string) string {
		known = known && !strings.Contains(home.ReplaceAllString(word, ""), "%")
		return home.ReplaceAllLiteralString(strings.Trim(word, `"`), strings.TrimSuffix(dir, `\`)+`\`)
	}
	called := false
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "@")
		setting, call := settings.FindStringSubmatch(line), calls.FindStringSubmatch(line)
		switch {
		case frames.MatchString(line):
		case setting != nil && strings.EqualFold(setting[1], "_prog"):
			shim.Programs = append(shim.Programs, expand(setting[2]))
		case setting != nil:
			shim.NodePath = expand(strings.TrimSuffix(setting[2], ";%NODE_PATH%"))
		case call != nil && home.MatchString(line):
			words := regexp.MustCompile(callWord).FindAllString(call[1], -1)
			if !strings.EqualFold(words[0], `"%_prog%"`) {
				shim.Programs = append(shim.Programs, expand(words[0]))
			}
			var args []string
			for _, word := range words[1:] {
				args = append(args, expand(word))
			}
			// The branches of a shim differ only in where they find the interpreter.
			known = known && (!called || strings.Join(args, "\n") == strings.Join(shim.Args, "\n"))
			shim.Args, called = args, true
		default:
			return Shim{}, false
		}
	}
	return shim, known && called && len(shim.Programs) > 0
}
