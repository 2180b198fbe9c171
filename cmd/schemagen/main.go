// Schemagen writes the published JSON Schemas into a folder, and removes any others.
//
//	schemagen DIR
//	schemagen -tools FILE DIR   also writes the reference page of the MCP tools
//	schemagen -commands FILE DIR   also writes that of the commands
//	schemagen -types FILE DIR   also writes the web pages' TypeScript types
//	schemagen -check DIR        changes nothing, and fails if it would have
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/cli"
	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/schemas"
)

func main() {
	check := flag.Bool("check", false, "change nothing, and fail if a file is out of date")
	tools := flag.String("tools", "", "also write the reference page of the MCP tools to this file")
	commands := flag.String("commands", "", "also write the reference page of the commands to this file")
	types := flag.String("types", "", "also write the web pages' TypeScript types to this file")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: schemagen [-check] [-tools FILE] [-commands FILE] [-types FILE] DIR")
		os.Exit(2)
	}
	err := run(flag.Arg(0), *check)
	if *tools != "" {
		err = errors.Join(err, writeToolsPage(*tools, *check))
	}
	if *commands != "" {
		err = errors.Join(err, keepCurrent(*commands, cli.Reference(), *check))
	}
	if *types != "" {
		err = errors.Join(err, keepCurrent(*types, typeScript(), *check))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(dir string, check bool) error {
	changes, err := changesTo(dir)
	if err != nil {
		return err
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch path, content := filepath.Join(dir, name), changes[name]; {
		case check && content == nil:
			faults = append(faults, fmt.Errorf("%s is not a published schema; \"make generate\" removes it", path))
		case check:
			faults = append(faults, outOfDate(path))
		case content == nil:
			faults = append(faults, os.Remove(path))
		default:
			faults = append(faults, os.WriteFile(path, content, 0o644))
		}
	}
	return errors.Join(faults...)
}

// keepCurrent writes a file that differs from content, or with check, says that it does.
func keepCurrent(path string, content []byte, check bool) error {
	if found, _ := os.ReadFile(path); bytes.Equal(found, content) {
		return nil
	}
	if check {
		return outOfDate(path)
	}
	return os.WriteFile(path, content, 0o644)
}

func outOfDate(path string) error {
	return fmt.Errorf("%s is missing or out of date; run \"make generate\"", path)
}

// changesTo gives the right content of each file that lacks it: nil for one that must go.
func changesTo(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	changes := map[string][]byte{}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), shape.Suffix) {
			changes[entry.Name()] = nil
		}
	}
	for _, file := range shape.Files() {
		if changes[file.Name], err = schemas.MarshalIndent(file.Schema); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		if found, _ := os.ReadFile(filepath.Join(dir, file.Name)); bytes.Equal(found, changes[file.Name]) {
			delete(changes, file.Name)
		}
	}
	return changes, nil
}
