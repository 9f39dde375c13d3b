package bench

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"
)

// markdownSpecial matches what Markdown would take for markup. Brackets stay as they are: they make a link only
// before a parenthesis or a colon.
var markdownSpecial = regexp.MustCompile("[\\\\`*_<>|#&~!$]|\\][(:]")

func markdownText(s string) string {
	return markdownSpecial.ReplaceAllString(strings.Join(strings.Fields(s), " "), `\$0`)
}

func writeMarkdown(w io.Writer, sections []section) error {
	var page strings.Builder
	block := func(lines ...string) {
		if len(lines) > 0 && lines[0] != "" {
			page.WriteString(strings.Join(lines, "\n") + "\n\n")
		}
	}
	list := func(items []string) {
		block(mapped(items, func(item string) string { return "- " + markdownText(item) })...)
	}
	row := func(cells []string) string { return "| " + strings.Join(mapped(cells, markdownText), " | ") + " |" }
	for i, s := range sections {
		block(strings.Repeat("#", 1+min(i, 1)) + " " + markdownText(s.Title))
		if len(s.Findings) > 0 {
			block("**" + markdownText(s.Findings[0]) + "**")
			list(s.Findings[1:])
		}
		block(markdownText(s.Lead))
		block(mapped(s.Sweeps, func(f sweepFigure) string {
			description := strings.NewReplacer("[", "(", "]", ")").Replace(markdownText(f.description))
			return fmt.Sprintf("![%s](%s.png)", description, f.stem)
		})...)
		for _, t := range s.Tables {
			block(markdownText(t.Caption))
			block(append([]string{row(t.Header), strings.Repeat("|---", len(t.Header)) + "|"}, mapped(t.Rows, row)...)...)
			block(mapped(t.Terms, func(t term) string {
				return "- *" + markdownText(t.Name) + "*: " + markdownText(t.Meaning)
			})...)
		}
		list(s.Notes)
	}
	_, err := io.WriteString(w, page.String())
	return err
}

//go:embed report.html
var pageTemplate string

// withInterval matches a table's cell that holds a figure and its interval.
var withInterval = regexp.MustCompile(`^([-+\d.]+) (\[[-+\d., ]+\])$`)

func writeHTML(w io.Writer, sections []section) error {
	page := template.Must(template.New("").Funcs(template.FuncMap{
		"inline": func(p picture) template.URL {
			return template.URL("data:" + p.mediaType + ";base64," + base64.StdEncoding.EncodeToString(p.data))
		},
		"interval":     withInterval.FindStringSubmatch,
		"sweepGallery": sweepGallery,
	}).Parse(pageTemplate))
	return page.Execute(w, sections)
}
