package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const pageLicences = "cmd/internal/web/assets/LICENSES.txt"

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.(txt|md|rst))?$`)

// notices gathers the licences of all that the target's binary holds of other people's work.
func (t target) notices() ([]byte, error) {
	files, err := t.moduleLicences()
	if err != nil {
		return nil, err
	}
	said, err := t.goTool("env", "GOROOT", "GOVERSION")
	if err != nil {
		return nil, err
	}
	root, version, _ := strings.Cut(strings.TrimSpace(string(said)), "\n")
	// Some packages of Go put the licence beside its root.
	own := licencesIn(root)
	if !slices.Contains(own, "LICENSE") {
		root = filepath.Dir(root)
		own = licencesIn(root)
	}
	if own == nil {
		return nil, fmt.Errorf("this installation of %s lacks Go's licence; use one from go.dev", version)
	}
	for _, name := range own {
		files["Go "+version+": "+name] = filepath.Join(root, name)
	}
	files["The web pages' libraries"] = pageLicences
	var text bytes.Buffer
	text.WriteString(program + " includes the following work of others.\n")
	for _, title := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[title])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "\n%s\n%s\n%[1]s\n\n%[3]s\n", strings.Repeat("=", 78), title, bytes.TrimSpace(content))
	}
	return text.Bytes(), nil
}

// moduleLicences gives, by title, the licence files in each linked package's
// folder and in those above it: parts of a module may have their own.
func (t target) moduleLicences() (map[string]string, error) {
	// The standard library's packages have no module.
	const format = "{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	listed, err := t.goTool("list", "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		module, top := fields[0], fields[1]
		found := false
		for dir := fields[2]; len(dir) >= len(top); dir = filepath.Dir(dir) {
			for _, name := range licencesIn(dir) {
				path := filepath.Join(dir, name)
				files[module+": "+filepath.ToSlash(path[len(top)+1:])], found = path, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%s has no licence file, and so cannot be distributed", module)
		}
	}
	return files, nil
}

func licencesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && licenceName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}
