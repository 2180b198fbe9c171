// Schemagen writes the generated files of the module in the working directory: the published
// JSON Schemas, the reference pages of commands and tools, and the web pages' TypeScript types.
// With -check it changes nothing, and fails if it would have.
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
	flag.Parse()
	err := errors.Join(
		run("schemas", *check),
		keepCurrent("docs/mcp-tools.md", []byte(toolsPage()), *check),
		keepCurrent("docs/commands.md", cli.Reference(), *check),
		keepCurrent("cmd/internal/web/ui/src/api.gen.ts", typeScript(), *check),
	)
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
