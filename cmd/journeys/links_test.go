//go:build unix

package journeys_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"coordinate-agents/cmd/internal/apptest"
)

// manualPage is what a Markdown file offers to links, and where its own relative links lead.
type manualPage struct {
	anchors []string
	links   []link
}

// link has its file's path from the top of the project.
type link struct {
	file, anchor string
	inTable      bool
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func readPage(files fs.FS, name string) (page manualPage, err error) {
	source, err := fs.ReadFile(files, name)
	if err != nil {
		return page, err
	}
	add := func(node ast.Node, destination []byte) error {
		to, err := url.Parse(string(destination))
		if err != nil || to.IsAbs() {
			return err
		}
		found := link{file: name, anchor: to.Fragment, inTable: node.Parent().Kind().String() == "TableCell"}
		if to.Path != "" {
			found.file = path.Join(path.Dir(name), to.Path)
		}
		page.links = append(page.links, found)
		return nil
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err = ast.Walk(document, func(node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			page.addHeading(string(n.Lines().Value(source)))
		case *ast.Link:
			err = add(n, n.Destination)
		case *ast.Image:
			err = add(n, n.Destination)
		}
		return ast.WalkContinue, err
	})
	return page, err
}

// addHeading makes an anchor as GitHub does, which numbers a repeated one.
func (p *manualPage) addHeading(heading string) {
	stem := strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := stem
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", stem, n)
	}
	p.anchors = append(p.anchors, anchor)
}

func readManual(t *testing.T, files fs.FS) map[string]manualPage {
	t.Helper()
	pages := map[string]manualPage{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case slices.Contains([]string{".git", ".cache", ".agent-bus", "node_modules", "dist"}, entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case path.Ext(name) == ".md" || name == "llms.txt":
			pages[name], err = readPage(files, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func brokenLinks(files fs.FS, pages map[string]manualPage) (faults []string) {
	for name, page := range pages {
		for _, to := range page.links {
			if _, err := fs.Stat(files, to.file); err != nil {
				faults = append(faults, fmt.Sprintf("%s: no file %s", name, to.file))
			} else if to.anchor != "" && !slices.Contains(pages[to.file].anchors, to.anchor) {
				faults = append(faults, fmt.Sprintf("%s: no heading %s#%s", name, to.file, to.anchor))
			}
		}
	}
	return slices.Sorted(slices.Values(faults))
}

// unlisted names the pages under docs/ that an index neither lists nor reaches through a page that it lists.
func unlisted(pages map[string]manualPage, index string) (names []string) {
	reached := map[string]bool{}
	for _, entry := range pages[index].links {
		if entry.inTable || index == "llms.txt" {
			reached[entry.file] = true
			for _, further := range pages[entry.file].links {
				reached[further.file] = true
			}
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !reached[name] {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestManualLinksHoldAndReachEveryPage(t *testing.T) {
	t.Parallel()
	project := os.DirFS("../..")
	pages := readManual(t, project)
	for _, fault := range brokenLinks(project, pages) {
		t.Error(fault)
	}
	for _, index := range []string{"README.md", "README.zh-CN.md", "llms.txt"} {
		if len(pages[index].links) == 0 {
			t.Errorf("%s has no links", index)
		}
		for _, name := range unlisted(pages, index) {
			t.Errorf("%s does not lead to %s", index, name)
		}
	}
}

func TestManualFaultsAreCaught(t *testing.T) {
	t.Parallel()
	files := fstest.MapFS{
		"README.md": {Data: []byte("[In prose](docs/c.md) ![](gone.png) `[code](no.md)` [far](https://example.com/x)\n\n| Page |\n|---|\n| [A](docs/a.md#the-agents---side-1) |\n")},
		"docs/a.md": {Data: []byte("# The agent's `--side`\n# The agent's `--side`\n[B](b.md#nowhere) [top](#the-agents---side)\n")},
		"docs/b.md": {},
		"docs/c.md": {},
	}
	pages := readManual(t, files)
	apptest.Same(t, "broken", strings.Join(brokenLinks(files, pages), "; "), "README.md: no file gone.png; docs/a.md: no heading docs/b.md#nowhere")
	apptest.Same(t, "unlisted", strings.Join(unlisted(pages, "README.md"), "; "), "docs/c.md")
}
