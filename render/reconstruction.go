package render

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/wakegym/wakegym/env"
)

// A Reconstruction is one channel of a field beside an estimate of it. Both hold
// a value, or NaN, for each point of a [Lattice].
type Reconstruction struct {
	Name            string
	Truth, Estimate []float64
	// Sensors are the places at which the channel was read.
	Sensors [][2]float64
}

// A Lattice is the points at which a field is drawn.
type Lattice struct {
	bounds        env.Rect
	columns, rows int
}

// NewLattice covers a rectangle with a point for every four pixels.
func NewLattice(bounds env.Rect) Lattice {
	return Lattice{bounds, fieldPixels / 2, int(fieldPixels / 2 * aspectOf(bounds))}
}

// Points lists the points, as x, y, x, y, ...
func (l Lattice) Points() (points []float64) {
	b := l.bounds
	for row := range l.rows {
		for column := range l.columns {
			x := b.X0 + (b.X1-b.X0)*(float64(column)+0.5)/float64(l.columns)
			y := b.Y0 + (b.Y1-b.Y0)*(float64(row)+0.5)/float64(l.rows)
			points = append(points, x, y)
		}
	}
	return points
}

// tile returns one whose field is the value at the nearest point.
func (l Lattice) tile(title string, scale colourScale, values []float64) tile {
	b := l.bounds
	field := func(x, y float64) float64 {
		nearest := func(along float64, count int) int { return min(max(int(along*float64(count)), 0), count-1) }
		row, column := nearest((y-b.Y0)/(b.Y1-b.Y0), l.rows), nearest((x-b.X0)/(b.X1-b.X0), l.columns)
		return values[row*l.columns+column] - scale.centre
	}
	return tile{title: title, scale: scale, scene: env.Scene{Bounds: b, Scale: scale.span, Field: field}}
}

// Reconstructions draws a row for each channel: its truth with the sensors, its
// estimate, and their difference in colours of its own. A channel that the field
// lacks everywhere gets no row.
func Reconstructions(title string, l Lattice, channels []Reconstruction) ([]byte, error) {
	var tiles []tile
	for _, c := range channels {
		scale := fittedScale(c.Name, c.Truth)
		if math.IsNaN(scale.centre) {
			continue
		}
		truth := l.tile(c.Name+", true", scale, c.Truth)
		for _, at := range c.Sensors {
			truth.scene.Marks = append(truth.scene.Marks, env.Mark{Kind: env.MarkSensor, X: at[0], Y: at[1]})
		}
		misses := floats.SubTo(make([]float64, len(c.Truth)), c.Estimate, c.Truth)
		spread := fittedScale("", misses)
		missScale := colourScale{quantity: "error", span: math.Abs(spread.centre) + spread.span}
		tiles = append(tiles,
			truth, l.tile(c.Name+", decoded", scale, c.Estimate), l.tile("decoded − true", missScale, misses))
	}
	return drawSheet(title, tiles, 3)
}
