// Package legacy reads the records that the Node program kept in .agent-bus. It
// changes no file, and trusts none: whatever it returns fits the projections.
package legacy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// Kind is what a file holds.
type Kind int

// The kinds. Unread is a folder of records that have no counterpart here.
const (
	Task Kind = iota
	Graph
	Message
	State
	Unread
)

// File is one record.
type File struct {
	Kind Kind
	Path string
	// Source names it for good, although a message moves from folder to folder.
	Source string
}

// List finds the records in a .agent-bus folder.
func List(dir string) []File { return lister{entriesMax: -1}.list(dir) }

// Present reports whether a .agent-bus folder holds records to import. It reads
// only the start of each folder, so its cost does not grow with their number.
func Present(dir string) bool {
	sample := lister{entriesMax: 32}.list(dir)
	return slices.ContainsFunc(sample, func(file File) bool { return file.Kind != Unread })
}

// lister reads up to entriesMax entries of each folder, or all if that is negative.
type lister struct{ entriesMax int }

func (l lister) list(dir string) (files []File) {
	for _, top := range l.entries(dir, true) {
		folder := filepath.Join(dir, top)
		switch top {
		case "tasks", "task-graphs":
			kind := map[string]Kind{"tasks": Task, "task-graphs": Graph}[top]
			for _, name := range l.named(folder, ".json") {
				files = append(files, File{kind, filepath.Join(folder, name), path.Join(top, name)})
			}
		case "inbox":
			for _, agent := range l.entries(folder, true) {
				for _, stage := range schemas.MessageStage("").Values() {
					for _, name := range l.named(filepath.Join(folder, agent, string(stage)), ".md") {
						files = append(files, File{Message, filepath.Join(folder, agent, string(stage), name), path.Join(top, agent, name)})
					}
				}
			}
		case "state":
			for _, agent := range l.entries(folder, true) {
				// The names begin with their time, and the newest wins.
				if names := l.named(filepath.Join(folder, agent), ".json"); len(names) > 0 {
					files = append(files, File{State, filepath.Join(folder, agent, slices.Max(names)), path.Join(top, agent, slices.Max(names))})
				}
			}
		case "workspace-tasks", "events":
			files = append(files, File{Unread, folder, top})
		}
	}
	return files
}

// entries lists the folders in dir, or all else, by name. A link is no folder.
func (l lister) entries(dir string, folders bool) (names []string) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	found, _ := folder.ReadDir(l.entriesMax)
	for _, entry := range found {
		if entry.IsDir() == folders {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return names
}

func (l lister) named(dir, suffix string) []string {
	return slices.DeleteFunc(l.entries(dir, false), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

// readText follows no link, so that a cloned repository cannot have a file from elsewhere imported.
func readText(name string) (string, error) {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// A graph's record holds its specs, and evidence too.
	const bytesMax = 4 * schemas.DocumentBytesMax
	data, err := document.ReadLimited(file, "it", bytesMax)
	if err != nil {
		return "", err
	}
	return document.Text(data)
}

func readJSON[T any](name string) (record T, err error) {
	text, err := readText(name)
	if err != nil {
		return record, err
	}
	if err := schemas.UnmarshalLenient([]byte(text), &record); err != nil {
		return record, fmt.Errorf("it is not the JSON of such a record: %w", err)
	}
	return record, nil
}
