// Package wincmd works out how Windows finds and starts a command. It makes no
// system call, so it is tested on every system.
package wincmd

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Getenv returns the last value of key, in whatever case. HOME is USERPROFILE unless it is set.
func Getenv(env []string, key string) string {
	for _, entry := range slices.Backward(env) {
		if name, value, ok := strings.Cut(entry, "="); ok && strings.EqualFold(name, key) {
			return value
		}
	}
	if key == "HOME" {
		return Getenv(env, "USERPROFILE")
	}
	return ""
}

func extension(name string) string {
	return strings.ToLower(path.Ext(strings.ReplaceAll(name, `\`, "/")))
}

// IsBatch reports whether cmd.exe would read the file. Windows ignores dots and spaces at a name's end.
func IsBatch(name string) bool {
	return slices.Contains([]string{".bat", ".cmd"}, extension(strings.TrimRight(name, ". ")))
}

// IsProgram reports whether a file of that name can be started with no file association.
func IsProgram(name string) bool {
	return IsBatch(name) || slices.Contains([]string{".com", ".exe"}, extension(name))
}

// Files lists what a program's path may mean, in the order of PATHEXT. The path itself is last.
func Files(program string, env []string) []string {
	var files []string
	if !IsProgram(program) {
		for suffix := range strings.SplitSeq(cmp.Or(Getenv(env, "PATHEXT"), ".com;.exe;.bat;.cmd"), ";") {
			if IsProgram(suffix) {
				files = append(files, program+strings.ToLower(suffix))
			}
		}
	}
	return append(files, program)
}
