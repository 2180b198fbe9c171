// Package sources tells, among files that Git ignores, those that somebody wrote
// from those that a tool made. It goes by names and first lines. Find guesses what
// belongs in a commit; Installed and Built say what may be deleted, and in doubt say no.
package sources

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A folder with more entries, or with more source files, was filled by a tool.
const (
	entriesMax = 2000
	sourcesMax = 200
)

// Find lists the source files at an ignored path of tree, which is a file or a folder.
func Find(tree fs.FS, ignored string) []string {
	ignored = strings.TrimSuffix(ignored, "/")
	if inToolsFolder(path.Dir(ignored)) {
		return nil
	}
	var found []string
	entries := 0
	_ = fs.WalkDir(tree, ignored, func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > entriesMax || len(found) > sourcesMax:
			found = nil
			return fs.SkipAll
		case err != nil: // what cannot be read cannot be committed either
		case entry.IsDir() && (inToolsFolder(name) || holdsAny(tree, name, toolsMarks)):
			return fs.SkipDir
		case entry.Type().IsRegular() && isSource(tree, name):
			found = append(found, name)
		}
		return nil
	})
	return found
}

// inToolsFolder reports whether folder, or one above it, is known by its name as a tool's.
func inToolsFolder(folder string) bool {
	return slices.ContainsFunc(strings.Split(folder, "/"), func(name string) bool {
		hidden := strings.HasPrefix(name, ".") && name != "." && name != ".github"
		return hidden || toolsFolder().MatchString(name)
	})
}

// inFolder reports whether folder, or one above it, is of a kind, and not below one of sourceFolders.
func inFolder(kind *regexp.Regexp, folder string) bool {
	for name := range strings.SplitSeq(folder, "/") {
		if slices.Contains(sourceFolders, name) {
			return false
		}
		if kind.MatchString(name) {
			return true
		}
	}
	return false
}

func isSource(tree fs.FS, name string) bool {
	extensions := sourceExtensions
	if inFolder(outputFolder(), path.Dir(name)) {
		extensions = neverOutput
	} else if slices.Contains(strings.Split(path.Dir(name), "/"), "src") {
		extensions = slices.Concat(extensions, dataExtensions)
	}
	return slices.Contains(extensions, strings.TrimPrefix(path.Ext(name), ".")) && !toolsFile().MatchString(path.Base(name)) &&
		!holdsAny(tree, ".", originsOf(name)) && !saysGenerated(tree, name)
}

// originsOf lists the files that show one to be compiled: its source map, and a source of its name
// beside it, or with src in place of one of its folders, or of two as in lib/esm.
func originsOf(name string) []string {
	extensions := compiledFrom[path.Ext(name)]
	if extensions == nil {
		return nil
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	stems, parts := []string{stem}, strings.Split(stem, "/")
	for from := range parts {
		for to := from + 1; to <= from+2 && to < len(parts) && !slices.Contains(parts, "src"); to++ {
			stems = append(stems, path.Join(slices.Concat(parts[:from], []string{"src"}, parts[to:])...))
		}
	}
	origins := []string{name + ".map"}
	for _, stem := range stems {
		for _, extension := range extensions {
			origins = append(origins, stem+extension)
		}
	}
	return slices.DeleteFunc(origins, func(origin string) bool { return origin == name })
}

var generatedNotice = pattern(`(?i)@generated|auto-?generated|generated (by|from|with|file|code)|automatically generated|do not edit`)

func saysGenerated(tree fs.FS, name string) bool {
	const headBytes = 512
	return generatedNotice().Match(headOf(tree, name, headBytes))
}

// headOf returns as much of a file's first bytes as can be read.
func headOf(tree fs.FS, name string, bytes int64) []byte {
	file, err := tree.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, bytes))
	return head
}

func holdsAny(tree fs.FS, folder string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(tree, path.Join(folder, name))
		return err == nil
	})
}

// pattern compiles an expression at its first use, so that the program starts without that work.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
