package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Page is a page of docs/, or a Markdown file at the root such as the README.
type Page struct {
	// Name is its path from the root of the repository.
	Name, Text string
}

// Manual returns every page, given the way to the root.
func Manual(t testing.TB, root string) (pages []Page) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, name := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"} {
		names = append(names, filepath.Join(root, name))
	}
	for _, name := range names {
		content, err := os.ReadFile(name)
		Check(t, err)
		name, _ = filepath.Rel(root, name)
		pages = append(pages, Page{name, string(content)})
	}
	return pages
}

// Blocks returns the fenced code of a language, without the indent that it has in a list.
func (p Page) Blocks(language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^( *)```"+language+"\n(.*?)^ *```").FindAllStringSubmatch(p.Text, -1) {
		blocks = append(blocks, strings.ReplaceAll("\n"+match[2], "\n"+match[1], "\n")[1:])
	}
	return blocks
}
