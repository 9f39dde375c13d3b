package record

import "math"

// A mean is a weighted average that passes over NaNs. That of nothing is NaN.
type mean struct{ sum, weight float64 }

func (m *mean) add(value, weight float64) {
	if !math.IsNaN(value) {
		m.sum, m.weight = m.sum+value*weight, m.weight+weight
	}
}

func (m *mean) value() float64 { return m.sum / m.weight }

// average is the trapezoid rule's mean of the values at some positions.
func average(positions []float64, value func(n int) float64) float64 {
	var m mean
	for n := 1; n < len(positions); n++ {
		m.add((value(n-1)+value(n))/2, positions[n]-positions[n-1])
	}
	return m.value()
}
