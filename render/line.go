package render

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Line is a named series of points. It has a gap where a value is not finite.
type Line struct {
	Name string
	// Style chooses the colour, the dashes and the marker. The first 35 differ from each other in grey too.
	Style int
	// X is nil for a level, whose one value holds across the chart.
	X, Y []float64
	// Low and High, unless nil, bound each point's interval.
	Low, High []float64
}

// Values returns all that the line's axis must hold, or nil if the line shows nothing.
func (l Line) Values() []float64 {
	if values := chartFinite(l.Y); len(values) > 0 {
		return slices.Concat(values, chartFinite(l.Low), chartFinite(l.High))
	}
	return nil
}

// colour returns one of Okabe and Ito's colours, and after those, hues that step by the golden angle.
func (l Line) colour() color.Color {
	first := []color.RGBA{
		{0x11, 0x11, 0x11, 0xff}, {0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
		{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x77, 0x77, 0x77, 0xff},
	}
	if l.Style < len(first) {
		return first[l.Style]
	}
	hue := math.Mod(0.7+float64(l.Style)/(math.Phi*math.Phi), 1)
	return color.RGBAModel.Convert(palette.HSVA{H: hue, S: 0.85, V: 0.5 + 0.25*float64(l.Style%2), A: 1})
}

func (l Line) stroke() draw.LineStyle {
	dashes := [][]vg.Length{nil, {5, 2}, {1.2, 1.6}, {5, 1.6, 1.2, 1.6}, {2.8, 2.8}}
	return draw.LineStyle{Color: l.colour(), Width: 1.2, Dashes: dashes[l.Style%len(dashes)]}
}

func (l Line) drawMarker(canvas draw.Canvas, at vg.Point) {
	shapes := []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.SquareGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{},
		draw.BoxGlyph{}, draw.TriangleGlyph{}, draw.CrossGlyph{},
	}
	canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: l.colour(), Radius: 2.8, Shape: shapes[l.Style%len(shapes)]}, at)
}

// drawKey draws the line's sample in a legend, from its left end.
func (l Line) drawKey(canvas draw.Canvas, at vg.Point, categorical bool) {
	if l.X != nil && categorical {
		l.drawMarker(canvas, at.Add(vg.Point{X: chartKeyWidth - 3}))
		return
	}
	canvas.StrokeLine2(l.stroke(), at.X, at.Y, at.X+chartKeyWidth, at.Y)
	if l.X != nil {
		l.drawMarker(canvas, at.Add(vg.Point{X: chartKeyWidth / 2}))
	}
}

// interval returns the bounds of a point, if it has any.
func (l Line) interval(i int) (low, high float64, ok bool) {
	if l.Low == nil {
		return 0, 0, false
	}
	return l.Low[i], l.High[i], l.Low[i] < l.High[i] && !math.IsInf(l.High[i]-l.Low[i], 0)
}

// A linePlotter draws the lines of a chart: first the levels, and then the others on top.
type linePlotter struct{ Chart }

func (c linePlotter) Plot(canvas draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&canvas)
	var lines []Line
	for _, l := range c.Lines {
		if l.X != nil {
			lines = append(lines, l)
		} else if l.Values() != nil {
			l.drawLevel(canvas, toY)
		}
	}
	// Points with intervals stand side by side, so that no interval hides another.
	spread := min(2.5*vg.Length(len(lines)), 9)
	if c.X.categorical {
		spread = min(8*vg.Length(len(lines)), 0.7*(toX(1)-toX(0)))
	}
	for k, l := range lines {
		place, shift := (float64(k)+0.5)/float64(len(lines)), vg.Length(0)
		if l.Low != nil {
			shift = spread * vg.Length(place-0.5)
		}
		at := func(i int, y float64) vg.Point { return vg.Point{X: toX(l.X[i]) + shift, Y: toY(y)} }
		if !c.X.categorical {
			l.drawPath(canvas, at)
		}
		l.drawPoints(canvas, at, place)
	}
}

func (l Line) drawLevel(canvas draw.Canvas, toY func(float64) vg.Length) {
	if low, high, ok := l.interval(0); ok {
		tint := color.NRGBAModel.Convert(l.colour()).(color.NRGBA)
		tint.A = 0x22
		band := vg.Rectangle{Min: vg.Point{X: canvas.Min.X, Y: toY(low)}, Max: vg.Point{X: canvas.Max.X, Y: toY(high)}}
		canvas.SetColor(tint)
		canvas.Fill(band.Path())
	}
	canvas.StrokeLine2(l.stroke(), canvas.Min.X, toY(l.Y[0]), canvas.Max.X, toY(l.Y[0]))
}

func (l Line) shows(i int) bool { return !math.IsNaN(l.Y[i]) && !math.IsInf(l.Y[i], 0) }

func (l Line) drawPath(canvas draw.Canvas, at func(i int, y float64) vg.Point) {
	var stretch []vg.Point
	for i := 0; i <= len(l.Y); i++ {
		if i < len(l.Y) && l.shows(i) {
			stretch = append(stretch, at(i, l.Y[i]))
			continue
		}
		if len(stretch) > 1 {
			canvas.StrokeLines(l.stroke(), stretch)
		}
		stretch = nil
	}
}

// drawPoints draws markers and intervals. A long line without intervals gets a few markers, which
// begin at a place between 0 and 1 of their spacing, and one for each point that stands alone.
func (l Line) drawPoints(canvas draw.Canvas, at func(i int, y float64) vg.Point, place float64) {
	spacing := 1
	if l.Low == nil {
		spacing = max(1, len(l.Y)/5)
	}
	for i, y := range l.Y {
		alone := (i == 0 || !l.shows(i-1)) && (i == len(l.Y)-1 || !l.shows(i+1))
		if !l.shows(i) || i%spacing != int(place*float64(spacing)) && !alone {
			continue
		}
		if low, high, ok := l.interval(i); ok {
			bottom, top, half := at(i, low), at(i, high), vg.Point{X: 1.5}
			canvas.StrokeLines(draw.LineStyle{Color: l.colour(), Width: 0.7}, []vg.Point{bottom, top},
				[]vg.Point{bottom.Sub(half), bottom.Add(half)}, []vg.Point{top.Sub(half), top.Add(half)})
		}
		l.drawMarker(canvas, at(i, y))
	}
}
