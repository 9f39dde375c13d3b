package render

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Chart is a set of lines over common axes. Its legend stands below it.
type Chart struct {
	Title string
	X, Y  Axis
	Lines []Line
}

// A Figure is a grid of charts. Each is as wide as one column of a paper, and has text of at least 8 points.
type Figure struct {
	Title  string
	Charts []Chart
	// Columns is the number of charts side by side. Zero stands for one.
	Columns int
}

// The sizes of a chart, in points.
const (
	chartWidth      = 85 * vg.Millimeter
	chartHeight     = 165 // of the axes with their labels
	chartPadding    = 5
	chartRowHeight  = 11 // of a row of text
	chartKeyWidth   = 26 // of a line's sample in the legend
	chartInnerWidth = chartWidth - 2*chartPadding
)

// PNG returns the figure as an image with that many pixels per inch.
func (f Figure) PNG(dpi int) ([]byte, error) {
	canvas := vgimg.NewWith(vgimg.UseWH(f.size()), vgimg.UseDPI(dpi))
	f.draw(draw.New(canvas))
	return PNG(canvas.Image().(*image.RGBA))
}

// SVG returns the figure as vector graphics whose text can be edited. Each text is held to its length,
// so that it keeps its place where a viewer has to use a wider font.
func (f Figure) SVG() ([]byte, error) {
	canvas := &chartTextRuler{CanvasWriterTo: vgsvg.New(f.size())}
	data, err := f.encode(canvas)
	parts := bytes.Split(data, []byte("<text "))
	data = slices.Clone(parts[0])
	for i, part := range parts[1:] {
		data = fmt.Appendf(data, `<text textLength="%.2f" lengthAdjust="spacingAndGlyphs" %s`, canvas.widths[i], part)
	}
	const family = "font-family:Liberation Sans"
	return bytes.ReplaceAll(data, []byte(family), []byte(family+",Arial,Helvetica,sans-serif")), err
}

// A chartTextRuler notes the width of each text that is drawn on a canvas.
type chartTextRuler struct {
	vg.CanvasWriterTo
	widths []vg.Length
}

func (c *chartTextRuler) FillString(face font.Face, at vg.Point, text string) {
	c.widths = append(c.widths, face.Width(text))
	c.CanvasWriterTo.FillString(face, at, text)
}

// PDF returns the figure as vector graphics with the font embedded.
func (f Figure) PDF() ([]byte, error) { return f.encode(vgpdf.New(f.size())) }

func (f Figure) encode(canvas vg.CanvasWriterTo) ([]byte, error) {
	f.draw(draw.New(canvas))
	var data bytes.Buffer
	_, err := canvas.WriteTo(&data)
	return data.Bytes(), err
}

func (f Figure) columns() int { return max(1, min(f.Columns, len(f.Charts))) }

func (f Figure) width() vg.Length { return vg.Length(f.columns()) * chartWidth }

func (f Figure) titleRows() []string { return chartWrap(f.Title, 9, f.width()-2*chartPadding) }

func (f Figure) size() (width, height vg.Length) {
	height = chartRowHeight * vg.Length(len(f.titleRows()))
	for row := range slices.Chunk(f.Charts, f.columns()) {
		height += chartsHeight(row)
	}
	return f.width(), height
}

func chartsHeight(row []Chart) (height vg.Length) {
	for _, c := range row {
		_, legendRows := c.legend()
		height = max(height, chartRowHeight*vg.Length(len(c.titleRows())+legendRows))
	}
	return height + chartHeight + 3*chartPadding
}

func (f Figure) draw(canvas draw.Canvas) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	top := chartText(canvas, f.titleRows(), 9, draw.XCenter, vg.Point{X: f.width() / 2, Y: canvas.Max.Y - chartPadding})
	for row := range slices.Chunk(f.Charts, f.columns()) {
		for i, c := range row {
			c.draw(canvas, vg.Point{X: vg.Length(i)*chartWidth + chartPadding, Y: top})
		}
		top -= chartsHeight(row)
	}
}

func (c Chart) titleRows() []string { return chartWrap(c.Title, 9, chartInnerWidth) }

// draw draws the chart from its top left corner.
func (c Chart) draw(canvas draw.Canvas, corner vg.Point) {
	top := chartText(canvas, c.titleRows(), 9, draw.XCenter, corner.Add(vg.Point{X: chartInnerWidth / 2}))
	canvas.Min, canvas.Max = vg.Point{X: corner.X, Y: top - chartHeight}, vg.Point{X: corner.X + chartInnerWidth, Y: top}
	c.plot().Draw(canvas)
	entries, _ := c.legend()
	for _, entry := range entries {
		at := canvas.Min.Add(vg.Point{X: entry.left, Y: -chartPadding - chartRowHeight*vg.Length(entry.row)})
		entry.drawKey(canvas, at.Sub(vg.Point{Y: chartRowHeight / 2}), c.X.categorical)
		chartText(canvas, entry.rows, 8, draw.XLeft, at.Add(vg.Point{X: chartKeyWidth + 4}))
	}
}

func (c Chart) plot() *plot.Plot {
	p := plot.New()
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 0xe4}
	p.Add(grid, linePlotter{c})
	var xs, ys []float64
	for _, line := range c.Lines {
		xs, ys = append(xs, line.X...), append(ys, line.Values()...)
	}
	c.X.configure(&p.X, xs)
	c.Y.configure(&p.Y, ys)
	c.X.fitLabels(&p.X)
	return p
}

// A chartEntry is a line's place in the legend.
type chartEntry struct {
	Line
	rows []string // its name, wrapped
	row  int
	left vg.Length
}

// legend sets the entries in as many columns as fit, and returns the number of rows of text.
func (c Chart) legend() (entries []chartEntry, rows int) {
	const keyRoom = chartKeyWidth + 4
	var widest vg.Length
	for _, line := range c.Lines {
		if line.Name != "" && line.Values() != nil {
			entries = append(entries, chartEntry{Line: line, rows: chartWrap(line.Name, 8, chartInnerWidth-keyRoom)})
			widest = max(widest, keyRoom+chartTextStyle(8).Width(line.Name)+8)
		}
	}
	columns := max(1, int((chartInnerWidth+8)/max(widest, 1)))
	for row := range slices.Chunk(entries, columns) {
		for i := range row {
			row[i].row, row[i].left = rows, vg.Length(i)*widest
		}
		rows += len(row[0].rows) // only an entry with a row to itself is wrapped
	}
	return entries, rows
}

func chartTextStyle(size vg.Length) draw.TextStyle {
	return draw.TextStyle{Color: color.Black, Font: sans(size), YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
}

// chartText draws rows of text downwards from a point, and returns the height at which they end.
func chartText(canvas draw.Canvas, rows []string, size vg.Length, align draw.XAlignment, at vg.Point) vg.Length {
	style := chartTextStyle(size)
	style.XAlign = align
	for _, row := range rows {
		canvas.FillText(style, at.Sub(vg.Point{Y: chartRowHeight / 2}), row)
		at.Y -= chartRowHeight
	}
	return at.Y
}

// chartWrap breaks text into rows of at most that width, between words where it can.
func chartWrap(text string, size, width vg.Length) (rows []string) {
	style := chartTextStyle(size)
	rest := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), " "))
	for len(rest) > 0 {
		end, lastSpace := 1, 0
		for ; end < len(rest) && style.Width(string(rest[:end+1])) <= width; end++ {
			if rest[end] == ' ' {
				lastSpace = end
			}
		}
		if end < len(rest) && rest[end] != ' ' && lastSpace > 0 {
			end = lastSpace
		}
		rows, rest = append(rows, strings.TrimSpace(string(rest[:end]))), rest[end:]
	}
	return rows
}

func chartFinite(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(y float64) bool { return math.IsNaN(y) || math.IsInf(y, 0) })
}
