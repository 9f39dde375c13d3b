package wakegym_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	code, link := regexp.MustCompile("(?s)```.*?```"), regexp.MustCompile(`(?:\]\(|src=")([^)"\s]+)[)"]`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN_ -]`)
	prose := func(page string) string { return code.ReplaceAllString(read(t, page), "") }
	anchors := func(page string) (names []string) {
		for _, match := range heading.FindAllStringSubmatch(prose(page), -1) {
			names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
		}
		return names
	}
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md", "SPEC.md", "CHANGELOG.md", "clients/js/README.md") {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			if strings.Contains(file, "://") {
				continue
			}
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(target), anchor) {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			}
		}
	}
}
