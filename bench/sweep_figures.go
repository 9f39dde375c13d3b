package bench

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/internal/atomicfile"
	"github.com/wakegym/wakegym/render"
)

const (
	// A figure with more lines than maxLines is parted into panels, and one with more than maxPanels is not drawn.
	maxLines, maxPanels = 8, 16
	printDPI            = 300
)

// A sweepFigure shows a score against a swept key.
type sweepFigure struct {
	render.Figure
	// stem is the path of its files in the results, without their extensions.
	stem, description string
}

// sweepFigures returns a figure of each score against each key that has several values, and a note on each key
// that has none because it would be too crowded. The files' names begin with the prefix.
func (c comparison) sweepFigures(prefix string, summaries []summary) (figures []sweepFigure, notes []string) {
	spec := c.methods[0].test.Spec
	metrics := slices.Concat([]metric{successMetric, arrivalMetric}, taskMetrics(spec), []metric{returnMetric})
	for key, k := range c.keys {
		if len(c.axes[key]) < 2 {
			continue
		}
		panels := c.panels(key, summaries)
		if len(panels) > maxPanels {
			notes = append(notes, fmt.Sprintf("There is no figure against %s, since it would have %d panels; "+
				"results.csv has its numbers.", k.column, len(panels)))
			continue
		}
		for _, m := range metrics {
			shown := func(s summary) bool { return s.learns() == c.methods[0].learns() && finite(m.of(s).mean()) }
			if slices.ContainsFunc(summaries, shown) {
				figures = append(figures, sweepFigure{
					Figure:      c.sweepFigure(key, m, panels),
					stem:        "figures/" + prefix + "-" + fileSafe(k.column) + "-" + fileSafe(m.column),
					description: m.title + " against " + k.title(),
				})
			}
		}
	}
	return figures, notes
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A panel holds lines against one key, each as its rows.
type panel struct {
	// at has the values of the keys that part the figure into panels.
	at    point
	lines [][]summary
}

// panels parts the rows into lines against a key. While a panel has too many lines, one more of the other keys
// parts the panels.
func (c comparison) panels(key int, summaries []summary) (panels []panel) {
	lines := grouped(summaries, func(s summary) string {
		return fmt.Sprint(s.label, s.point.only(func(i int) bool { return i != key }))
	})
	for parting := 0; parting <= len(c.keys); parting++ {
		placeOf := func(line []summary) point {
			return line[0].point.only(func(i int) bool { return i != key && i < parting })
		}
		// Only a line that runs along the key opens a panel.
		running := filtered(lines, func(line []summary) bool {
			return line[0].point[key] != anywhere && line[0].learns() == c.methods[0].learns()
		})
		panels = nil
		for _, at := range distinct(mapped(running, placeOf), func(p point) string { return fmt.Sprint(p) }) {
			panels = append(panels, panel{at, filtered(lines, func(line []summary) bool { return at.meets(placeOf(line)) })})
		}
		if !slices.ContainsFunc(panels, func(p panel) bool { return len(p.lines) > maxLines }) {
			break
		}
	}
	return panels
}

func (c comparison) sweepFigure(key int, m metric, panels []panel) render.Figure {
	x, places := render.AxisOf(c.axisTitle(key), c.axes[key])
	figure := render.Figure{Columns: 2}
	styles := map[string]int{}
	var shown []float64
	for _, p := range panels {
		chart := render.Chart{Title: c.phrase(p.at), X: x}
		for _, rows := range p.lines {
			own := rows[0].point.only(func(i int) bool { return i != key && p.at[i] == anywhere })
			line := render.Line{Name: strings.TrimSuffix(rows[0].name()+", "+c.phrase(own), ", ")}
			if _, seen := styles[line.Name]; !seen {
				styles[line.Name] = len(styles)
			}
			line.Style = styles[line.Name]
			for _, s := range rows {
				if s.point[key] != anywhere {
					line.X = append(line.X, places[s.point[key]])
				} else if len(rows) > 1 {
					continue // a row without a place cannot join a line
				}
				e := m.of(s).estimate()
				line.Y, line.Low, line.High = append(line.Y, e.value), append(line.Low, e.low), append(line.High, e.high)
			}
			chart.Lines, shown = append(chart.Lines, line), append(shown, line.Values()...)
		}
		figure.Charts = append(figure.Charts, chart)
	}
	for i := range figure.Charts {
		figure.Charts[i].Y = render.Axis{Label: m.title, Include: shown}
	}
	return figure
}

// axisTitle returns that of a key, and says if only the test has the key's values.
func (c comparison) axisTitle(key int) string {
	k := c.keys[key]
	trainsOnIt := func(m *method) bool { return m.learns() && m.testPoint[k.name] == nil && m.at[k] != nil }
	if k.role == testOption && c.methods[0].learns() && !slices.ContainsFunc(c.methods, trainsOnIt) {
		return k.title() + " in the test"
	}
	return k.title()
}

// phrase words a point for a legend, as in "sensor count 4, window 2".
func (c comparison) phrase(p point) string {
	var parts []string
	for i, k := range c.keys {
		if p[i] != anywhere {
			parts = append(parts, k.title()+" = "+c.value(p, i))
		}
	}
	return strings.Join(parts, ", ")
}

// saveFigure writes a figure in each format.
func (r Run) saveFigure(f sweepFigure) error {
	stem := filepath.Join(r.Out, filepath.FromSlash(f.stem))
	save := func(extension string, encode func() ([]byte, error)) error {
		data, err := encode()
		if err != nil {
			return err
		}
		return atomicfile.Write(stem+extension, data)
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(stem), 0o777),
		save(".png", func() ([]byte, error) { return f.PNG(printDPI) }), save(".svg", f.SVG), save(".pdf", f.PDF))
}
