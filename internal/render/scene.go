package render

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wakegym/wakegym/env"
)

// A Panel is a scene, with the paths that led to it.
type Panel struct {
	Title  string
	Scene  env.Scene
	Trails []Trail
}

// A Trail is the path of an agent, from its start.
type Trail struct {
	Name   string
	Points [][2]float64
}

// Extend adds the places of the scene's agents.
func (t *Trail) Extend(scene env.Scene) {
	for _, mark := range scene.Marks {
		if mark.Kind == env.MarkAgent {
			t.Points = append(t.Points, [2]float64{mark.X, mark.Y})
		}
	}
}

const (
	// fieldPixels is the resolution of a field along x.
	fieldPixels = 420
	// The room that a panel needs around its field.
	marginWidth, marginHeight = 40, 48
)

// Panels draws scenes of one size in a grid. The first carries the legend.
func Panels(title string, panels []Panel, columns int) ([]byte, error) {
	var plots []*plot.Plot
	for i, panel := range panels {
		plots = append(plots, panel.plot(i == 0))
	}
	bounds := panels[0].Scene.Bounds
	aspect := vg.Length(aspectOf(bounds))
	width := min(330, 250/aspect)
	return figure(title, plots, columns, width+marginWidth, width*aspect+marginHeight)
}

// aspectOf is height over width, within what a page can show.
func aspectOf(r env.Rect) float64 { return max(0.2, min((r.Y1-r.Y0)/(r.X1-r.X0), 2)) }

func (panel Panel) plot(withLegend bool) *plot.Plot {
	p, b := newPlot(panel.Title), panel.Scene.Bounds
	p.Add(plotter.NewImage(paint(panel.Scene), b.X0, b.Y0, b.X1, b.Y1))
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs = true, true, 4, -4
	named := map[string]bool{}
	add := func(name string, thing interface {
		plot.Plotter
		plot.Thumbnailer
	}) {
		if p.Add(thing); withLegend && name != "" && !named[name] {
			p.Legend.Add(name, thing)
		}
		named[name] = true
	}

	for i, trail := range panel.Trails {
		line := &plotter.Line{LineStyle: stroke(i)}
		for _, point := range trail.Points {
			line.XYs = append(line.XYs, plotter.XY{X: point[0], Y: point[1]})
		}
		if len(line.XYs) > 0 {
			add(trail.Name, line)
			add("start", dot(line.XYs[0].X, line.XYs[0].Y, ink(0), draw.CircleGlyph{}))
		}
	}
	for _, mark := range panel.Scene.Marks {
		switch mark.Kind {
		case env.MarkSolid:
			add("", &plotter.Polygon{XYs: []plotter.XYs{outline(mark)}, Color: color.Gray{Y: 0x50}})
		case env.MarkTarget:
			add("target", &plotter.Line{XYs: outline(mark), LineStyle: stroke(2)})
		case env.MarkSource:
			add("source", dot(mark.X, mark.Y, ink(1), draw.CircleGlyph{}))
		case env.MarkSink:
			add("sink", dot(mark.X, mark.Y, ink(0), draw.CrossGlyph{}))
		}
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = b.X0, b.X1, b.Y0, b.Y1
	return p
}

// paint colours the field red where it is positive and blue where negative.
func paint(scene env.Scene) image.Image {
	shades := moreland.SmoothBlueRed().Palette(255).Colors()
	b, width := scene.Bounds, fieldPixels
	height := int(fieldPixels * aspectOf(b))
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for row := range height {
		y := b.Y1 - (b.Y1-b.Y0)*(float64(row)+0.5)/float64(height)
		for column := range width {
			x := b.X0 + (b.X1-b.X0)*(float64(column)+0.5)/float64(width)
			if level := scene.Field(x, y) / scene.Scale; !math.IsNaN(level) {
				picture.Set(column, row, shades[int(127.5+127*max(-1, min(level, 1)))])
			}
		}
	}
	return picture
}

func stroke(i int) draw.LineStyle { return draw.LineStyle{Color: ink(i), Width: 1.6} }

func dot(x, y float64, ink color.Color, shape draw.GlyphDrawer) *plotter.Scatter {
	return &plotter.Scatter{XYs: plotter.XYs{{X: x, Y: y}}, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 3, Shape: shape}}
}

// outline returns the closed edge of a mark.
func outline(mark env.Mark) plotter.XYs {
	if r := mark.Region; r != nil {
		return plotter.XYs{{X: r.X0, Y: r.Y0}, {X: r.X1, Y: r.Y0}, {X: r.X1, Y: r.Y1}, {X: r.X0, Y: r.Y1}, {X: r.X0, Y: r.Y0}}
	}
	const segments = 48
	points := make(plotter.XYs, segments+1)
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / segments)
		points[i] = plotter.XY{X: mark.X + mark.Radius*cos, Y: mark.Y + mark.Radius*sin}
	}
	return points
}
