package sensor

import "github.com/wakegym/wakegym/env"

// Scatter fills positions, as x, y, x, y, ..., with points drawn uniformly from
// a rectangle.
func Scatter(positions []float64, bounds env.Rect, random *env.Random) {
	for i := 0; i < len(positions); i += 2 {
		positions[i], positions[i+1] = random.Uniform(bounds.X0, bounds.X1), random.Uniform(bounds.Y0, bounds.Y1)
	}
}

// grid fills positions with the cell centres of the most nearly square grid that
// has exactly that many. Its longer side lies along that of the rectangle.
func grid(positions []float64, bounds env.Rect) {
	count, rows := len(positions)/2, 1
	for n := 2; n*n <= count; n++ {
		if count%n == 0 {
			rows = n
		}
	}
	columns, width, height := count/rows, bounds.X1-bounds.X0, bounds.Y1-bounds.Y0
	if height > width {
		rows, columns = columns, rows
	}
	for i := range count {
		positions[2*i] = bounds.X0 + width*(float64(i%columns)+0.5)/float64(columns)
		positions[2*i+1] = bounds.Y0 + height*(float64(i/columns)+0.5)/float64(rows)
	}
}

// reach returns bounds on every coordinate that a sensor may have. They leave
// room for a focus that ends an episode well outside the field.
func reach(s Settings, bounds env.Rect) (low, high float64) {
	low, high = min(bounds.X0, bounds.Y0), max(bounds.X1, bounds.Y1)
	if s.Layout == Surrounding {
		margin := s.Radius + high - low
		return low - margin, high + margin
	}
	for _, coordinate := range s.Positions {
		low, high = min(low, coordinate), max(high, coordinate)
	}
	return low, high
}
