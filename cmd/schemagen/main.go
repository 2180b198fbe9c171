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
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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

// run keeps the schemas in dir current, and removes those that are not published.
func run(dir string, check bool) error {
	unpublished, err := fs.Glob(os.DirFS(dir), "*"+shape.Suffix)
	if err != nil {
		return err
	}
	var faults []error
	for _, file := range shape.Files() {
		content, err := schemas.MarshalIndent(file.Schema)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		faults = append(faults, keepCurrent(filepath.Join(dir, file.Name), content, check))
		unpublished = slices.DeleteFunc(unpublished, func(name string) bool { return name == file.Name })
	}
	for _, name := range unpublished {
		path := filepath.Join(dir, name)
		if check {
			faults = append(faults, fmt.Errorf("%s is not a published schema; \"make generate\" removes it", path))
		} else {
			faults = append(faults, os.Remove(path))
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
		return fmt.Errorf("%s is missing or out of date; run \"make generate\"", path)
	}
	return os.WriteFile(path, content, 0o644)
}
