// Package secrets finds the user's secrets in an environment and in files of
// settings, and knows them again in an agent's work without keeping their values.
package secrets

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas/document"
)

// These bound the search, which every check repeats.
const (
	fileBytesMax = 256 << 10
	// entriesMax and folderBytesMax are for each folder, with all that is below it.
	entriesMax     = 5000
	folderBytesMax = 1 << 20
)

var (
	// installed folders hold other people's code, and nobody's secrets.
	installed = strings.Fields("node_modules bower_components site-packages __pycache__ .venv venv .git .pnpm-store .yarn .gradle .terraform Pods")
	// settingsTypes are the extensions of the files that are read inside a folder.
	settingsTypes = strings.Fields(".json .jsonc .yaml .yml .toml .ini .cfg .cnf .conf .config .properties .xml .tfvars .pem .key .p8 .txt .secret .token .sh")
)

// InFiles returns the variables that hold secrets in the files and folders at paths below top.
func InFiles(top string, paths []string) (found []Variable) {
	for _, name := range paths {
		name = strings.TrimSuffix(name, "/")
		names := []string{name}
		if info, err := os.Stat(filepath.Join(top, name)); err == nil && info.IsDir() {
			names = settingsIn(top, name)
		}
		for _, name := range names {
			found = append(found, inFile(top, name)...)
		}
	}
	return found
}

// IsDotenv reports whether a file's name is one under which people keep their own secrets.
func IsDotenv(name string) bool {
	base := strings.ToLower(path.Base(name))
	shared := slices.ContainsFunc([]string{"example", "sample", "template", ".dist", "defaults"}, func(word string) bool { return strings.Contains(base, word) })
	return !shared && (strings.HasPrefix(base, ".env") || strings.HasSuffix(base, ".env") || slices.Contains([]string{".npmrc", ".netrc", ".pypirc", ".dev.vars"}, base))
}

// settingsIn lists the files below folder that may hold settings. It goes level by
// level, so that what it leaves out of a large folder lies deepest.
func settingsIn(top, folder string) (names []string) {
	entriesLeft, bytesLeft := entriesMax, int64(folderBytesMax)
	for queue := []string{folder}; len(queue) > 0 && entriesLeft > 0; queue = queue[1:] {
		if slices.Contains(installed, path.Base(queue[0])) {
			names = append(names, queue[0]+"/.env")
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(top, queue[0])) // what cannot be read was not copied either
		entriesLeft -= len(entries)
		for _, entry := range entries {
			switch name := queue[0] + "/" + entry.Name(); {
			case entry.IsDir():
				queue = append(queue, name)
			case IsDotenv(name):
				names = append(names, name)
			case bytesLeft > 0 && mayHoldSettings(name):
				if info, err := entry.Info(); err == nil && info.Size() <= fileBytesMax {
					names = append(names, name)
					bytesLeft -= info.Size()
				}
			}
		}
	}
	return names
}

func mayHoldSettings(name string) bool {
	base := strings.ToLower(strings.TrimPrefix(path.Base(name), "."))
	named := slices.ContainsFunc([]string{"secret", "credential", "settings", "config", "local"}, func(word string) bool { return strings.Contains(base, word) })
	return named || path.Ext(base) == "" || slices.Contains(settingsTypes, path.Ext(base))
}

func inFile(top, name string) []Variable {
	file := filepath.Join(top, name)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > fileBytesMax {
		return nil
	}
	data, _ := os.ReadFile(file)
	data, _ = io.ReadAll(document.AsUTF8(bytes.NewReader(data))) // A secret may stand beside bytes that are not UTF-8.
	text := string(data)
	if strings.ContainsRune(text, 0) {
		return nil
	}
	return Read(name, text)
}
