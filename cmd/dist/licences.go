package main

import (
	"bytes"
	"encoding/json"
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

// linkedPackage is what "go list" says of a package. The standard library's have no module.
type linkedPackage struct {
	Dir    string
	Module *struct {
		Path, Version, Dir string
		Main               bool
	}
}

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
	listed, err := t.goTool("list", "-deps", "-json=Dir,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var p linkedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module == nil || p.Module.Main {
			continue
		}
		found := false
		for dir := p.Dir; len(dir) >= len(p.Module.Dir); dir = filepath.Dir(dir) {
			for _, name := range licencesIn(dir) {
				path := filepath.Join(dir, name)
				files[p.Module.Path+" "+p.Module.Version+": "+filepath.ToSlash(path[len(p.Module.Dir)+1:])], found = path, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%s %s has no licence file, and so cannot be distributed", p.Module.Path, p.Module.Version)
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
