package render

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// A Field is a function of place, with the title of its panel.
type Field struct {
	Name string
	At   func(x, y float64) float64
	// Quantity labels the scale of its colours.
	Quantity string
	// Scale is the magnitude at which the colours saturate. If it is 0, they are
	// fitted to the field, around its mean.
	Scale float64
	// Dots means that the field is 1 in dots and 0 elsewhere. The legend then names a dot by Quantity.
	Dots bool
}

// fieldPixels is about the width of a field's panel.
const fieldPixels = 504

// Fields draws fields over one rectangle in two columns, each above the scale of its colours.
func Fields(title string, bounds env.Rect, solid func(x, y float64) bool, fields []Field) ([]byte, error) {
	points := NewLattice(bounds).Points()
	marks := solidStrips(bounds, solid)
	var tiles []tile
	for _, field := range fields {
		t := tile{title: field.Name, scale: colourScale{quantity: field.Quantity, span: field.Scale}}
		if field.Scale == 0 {
			var values []float64
			for k := 0; k < len(points); k += 2 {
				values = append(values, field.At(points[k], points[k+1]))
			}
			t.scale = fittedScale(field.Quantity, values)
		}
		centre := t.scale.centre
		centred := func(x, y float64) float64 { return field.At(x, y) - centre }
		t.scene = env.Scene{Bounds: bounds, Scale: t.scale.span, Marks: marks, Field: centred}
		if field.Dots {
			t.scale, t.dots = colourScale{}, field.Quantity
		}
		tiles = append(tiles, t)
	}
	return drawSheet(title, tiles, 2)
}

// fittedScale spans three standard deviations to either side of the values' mean, which is NaN if they all are.
func fittedScale(quantity string, values []float64) colourScale {
	var count, sum, squares float64
	for _, value := range values {
		if !math.IsNaN(value) {
			count++
			sum += value
			squares += value * value
		}
	}
	mean := sum / count
	spread := 3 * math.Sqrt(max(0, squares/count-mean*mean))
	return colourScale{quantity, mean, max(spread, 1e-3*math.Abs(mean), 1e-9)} // a uniform field would show its rounding
}

// solidStrips covers a solid of any shape with a rectangle for each run of pixels.
// Rows overlap, so that no seam shows between them.
func solidStrips(b env.Rect, solid func(x, y float64) bool) (marks []env.Mark) {
	rows := int(fieldPixels * aspectOf(b))
	width, height := (b.X1-b.X0)/fieldPixels, (b.Y1-b.Y0)/float64(rows)
	for row := range rows {
		y := b.Y0 + (float64(row)+0.5)*height
		var strip *env.Rect
		for column := range fieldPixels {
			x := b.X0 + float64(column)*width
			if !solid(x+width/2, y) {
				strip = nil
				continue
			}
			if strip == nil {
				strip = &env.Rect{X0: x, Y0: y - height, Y1: y + height}
				marks = append(marks, env.Mark{Kind: env.MarkSolid, Region: strip})
			}
			strip.X1 = x + width
		}
	}
	return marks
}
