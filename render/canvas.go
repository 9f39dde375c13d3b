package render

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/vector"
)

// A point is a place or a direction in pixels, with y downwards.
type point struct{ x, y float64 }

func (p point) plus(q point) point    { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point   { return point{p.x - q.x, p.y - q.y} }
func (p point) times(k float64) point { return point{k * p.x, k * p.y} }
func (p point) length() float64       { return math.Hypot(p.x, p.y) }
func (p point) perp() point           { return point{-p.y, p.x} }

// A canvas draws smooth shapes on an image.
type canvas struct {
	*image.RGBA
	// unit is the size in pixels by which lines and glyphs are measured.
	unit   float64
	raster vector.Rasterizer
	// painted is set whenever a shape falls on the image.
	painted bool
}

// fill paints the union of polygons that all run clockwise on the screen.
func (c *canvas) fill(ink color.Color, polygons ...[]point) {
	low, high := point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}
	for _, polygon := range polygons {
		for _, p := range polygon {
			p = c.clamp(p)
			low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
		}
	}
	if !(low.x < high.x && low.y < high.y) {
		return
	}
	box := image.Rect(int(low.x)-1, int(low.y)-1, int(high.x)+1, int(high.y)+1).Intersect(c.Rect)
	if box.Empty() {
		return
	}
	c.painted = true
	c.raster.Reset(box.Dx(), box.Dy())
	for _, polygon := range polygons {
		to := c.raster.MoveTo
		for i, p := range polygon {
			p = c.clamp(p)
			if i == 1 {
				to = c.raster.LineTo
			}
			to(float32(p.x)-float32(box.Min.X), float32(p.y)-float32(box.Min.Y))
		}
		c.raster.ClosePath()
	}
	c.raster.Draw(c.RGBA, box, image.NewUniform(ink), image.Point{})
}

// clamp moves a distant point close to the canvas, because the rasteriser walks every row of an
// edge, on the canvas or not.
func (c *canvas) clamp(p point) point {
	margin := 64 * c.unit
	right, bottom := float64(c.Rect.Dx())+margin, float64(c.Rect.Dy())+margin
	return point{max(-margin, min(p.x, right)), max(-margin, min(p.y, bottom))}
}

// ellipse returns a polygon with that many corners.
func ellipse(centre, radii point, corners int) []point {
	polygon := make([]point, corners)
	for i := range polygon {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		polygon[i] = centre.plus(point{radii.x * cos, radii.y * sin})
	}
	return polygon
}

func rectangle(topLeft, bottomRight point) []point {
	return []point{topLeft, {bottomRight.x, topLeft.y}, bottomRight, {topLeft.x, bottomRight.y}}
}

// glyph draws a regular polygon inside a rim of another colour.
func (c *canvas) glyph(at point, radius float64, corners int, ink, rim color.Color) {
	c.fill(rim, ellipse(at, point{1, 1}.times((radius+1.4)*c.unit), corners))
	c.fill(ink, ellipse(at, point{1, 1}.times(radius*c.unit), corners))
}

// line joins the points. Its segments overlap a little, which fills the corners.
func (c *canvas) line(ink color.Color, width float64, points ...point) {
	const segmentsAtOnce = 256
	var segments [][]point
	for i := 1; i < len(points); i++ {
		if delta := points[i].minus(points[i-1]); delta.length() > 0 {
			along := delta.times(width * c.unit / 2 / delta.length())
			side := along.perp()
			from, to := points[i-1].minus(along.times(0.5)), points[i].plus(along.times(0.5))
			segments = append(segments, []point{from.minus(side), to.minus(side), to.plus(side), from.plus(side)})
		}
		if len(segments) == segmentsAtOnce || i == len(points)-1 {
			c.fill(ink, segments...)
			segments = segments[:0]
		}
	}
}

// arrow draws an arrow, unless it would be too short to see. Its outline grows by halo.
func (c *canvas) arrow(ink color.Color, width, halo float64, from, delta point) {
	length := delta.length()
	if !(length > 2*c.unit) {
		return
	}
	width, halo = width*c.unit, halo*c.unit
	along := delta.times(1 / length)
	head := min(3*c.unit+2*width, 0.7*length)
	at := func(forward, sideways float64) point {
		return from.plus(along.times(forward)).plus(along.perp().times(sideways))
	}
	neck, shaft, barb := length-head-halo, width/2+halo, 0.45*head+2*halo
	c.fill(ink, []point{
		at(0, -shaft), at(neck, -shaft), at(neck, -barb),
		at(length+2*halo, 0),
		at(neck, barb), at(neck, shaft), at(0, shaft),
	})
}
