package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wakegym/wakegym/internal/atomicfile"
)

// A section is a part of the report, which Markdown and HTML both show.
type section struct {
	Title string
	// Findings are sentences, with the main one first.
	Findings []string
	Lead     string
	// Sweeps are also saved as files.
	Sweeps    []sweepFigure
	Tables    []table
	Notes     []string
	Galleries []gallery // HTML only
}

// Report writes results.csv, report.md, report.html and the figures of sweeps from the results
// so far, and copies the Markdown to w. It then fails if any cell failed or is missing.
func (r Run) Report(w io.Writer) error {
	results, err := r.results()
	if err != nil {
		return err
	}
	if _, err := os.Stat(r.Out); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there are no results in %s; give the --out and --scale with which the suite ran", r.Out)
	}
	sections := []section{r.preface()}
	for _, c := range r.comparisons {
		s, err := r.section(c, results)
		if err != nil {
			return err
		}
		sections = append(sections, s)
	}
	failures, failed := r.failures(results)
	made := section{
		Title: "What made the results", Lead: "A cell is one run. results.csv has each one's number and scores.",
		Notes: r.provenanceNotes(results),
	}
	for _, s := range []section{r.encoderSection(results), failures, made} {
		if len(s.Tables)+len(s.Notes) > 0 {
			sections = append(sections, s)
		}
	}
	if err := r.write(w, sections, results); err != nil {
		return err
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d cells failed or have not run; the same command runs them again", failed, len(r.Cells))
	}
	return nil
}

// write saves all files. One that cannot be replaced, as when a spreadsheet holds it, does not cost the others.
func (r Run) write(w io.Writer, sections []section, results map[*Cell]*Result) error {
	save := func(name string, write func(io.Writer) error) error {
		return atomicfile.Stream(filepath.Join(r.Out, name), write)
	}
	err := cmp.Or(
		save("results.csv", func(file io.Writer) error { return r.writeCSV(file, results) }),
		save("report.md", func(file io.Writer) error { return writeMarkdown(file, sections) }),
		save("report.html", func(file io.Writer) error { return writeHTML(file, sections) }),
		writeMarkdown(w, sections))
	for _, s := range sections {
		for _, figure := range s.Sweeps {
			err = cmp.Or(err, r.saveFigure(figure))
		}
	}
	return err
}

func (r Run) preface() section {
	s := section{Title: cmp.Or(r.Title, r.Name)}
	if r.scale < 1 {
		s.Title += " (a trial)"
		s.Lead = fmt.Sprintf("This is a trial at --scale %v: its budgets, seeds and episodes are cut short, "+
			"so it shows that the suite runs, and not which method is better. ", r.scale)
	}
	s.Lead += "Each agent is trained once with each of its seeds, and then plays test episodes that it " +
		"has not met. A figure is the mean over those runs, and its 95 % interval allows for the luck of both seeds and " +
		"episodes. That two methods cannot be told apart means that the interval of their difference includes 0, " +
		"and not that they are equal."
	return s
}

func (r Run) section(c comparison, results map[*Cell]*Result) (s section, err error) {
	listed, j := summarize(c, results), judge{c, r.scale < 1}
	summaries := ranked(listed)
	scenarios, caveats := c.scenarioTable(listed)
	s = section{
		Title: cmp.Or(c.Title, c.methods[0].test.Spec.ID), Findings: j.findings(summaries), Lead: c.lead(listed),
	}
	if c.keys == nil {
		s.Tables = []table{scoreTable(c, summaries), differenceTable(listed[0], summaries), scenarios}
		s.Notes = j.publishedVerdicts(summaries)
	} else {
		s.Tables = []table{scoreTable(c, byPoint(summaries)), scenarios}
		s.Sweeps, s.Notes = c.sweepFigures(r.figurePrefix(c), byPoint(listed))
	}
	s.Tables = filtered(s.Tables, func(t table) bool { return len(t.Rows) > 0 })
	s.Notes = append(s.Notes, caveats...)
	s.Galleries, err = c.galleries(filtered(summaries, func(s summary) bool { return s.absent == "" }))
	return s, err
}

// figurePrefix returns the name of a comparison's first scenario, with a number if an earlier sweep begins with it too.
func (r Run) figurePrefix(c comparison) string {
	name := c.Scenarios[0]
	earlier := filtered(r.comparisons[:c.index], func(other comparison) bool {
		return other.keys != nil && other.Scenarios[0] == name
	})
	if len(earlier) > 0 {
		return fmt.Sprint(name, "@", len(earlier)+1)
	}
	return name
}

// failures returns the section on the cells that lack a result, and their number.
func (r Run) failures(results map[*Cell]*Result) (s section, cells int) {
	s = section{Title: "Cells without a result", Lead: "A cell's output is in its log, under cells."}
	for _, c := range r.Cells {
		state := func(test *Cell) string {
			if results[test] == nil {
				return "has not run"
			}
			return "failed: " + results[test].Error
		}
		open := filtered(c.tests, func(test *Cell) bool { return !results[test].done() })
		cells += min(1, len(open))
		for _, alike := range grouped(open, state) {
			name := c.Name()
			if len(alike) < len(c.tests) {
				name += " at " + sentenceList(mapped(alike, func(test *Cell) string { return test.testPoint.String() }))
			}
			note := fmt.Sprintf("Cell %d (%s) %s", c.index, name, state(alike[0]))
			if _, err := os.Stat(r.file(c, ".log")); err == nil && results[alike[0]] != nil {
				note += fmt.Sprintf("; see cells/%s.log", c.Name())
			}
			s.Notes = append(s.Notes, strings.TrimSuffix(note, ".")+".")
		}
	}
	return s, cells
}
