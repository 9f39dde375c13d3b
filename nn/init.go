package nn

import (
	"math"
	"math/rand/v2"

	"github.com/wakegym/wakegym/internal/simd"
)

// Init draws orthogonal weights and zeroes the biases. Each weight matrix gets
// orthonormal rows or columns, whichever are fewer, times a gain: outputGain in
// the last layer and √2 in the others.
func (n *Net) Init(rng *rand.Rand, outputGain float32) {
	for i := range n.layers {
		l := &n.layers[i]
		weights := l.weights(n.params)
		basis := orthonormalRows(rng, min(l.in, l.out), max(l.in, l.out))
		if l.in <= l.out {
			copy(weights.Data, basis.Data)
		} else {
			simd.Transpose(weights, basis)
		}
		gain := float32(math.Sqrt2)
		if i == len(n.layers)-1 {
			gain = outputGain
		}
		simd.Scale(weights.Data, weights.Data, gain)
		clear(l.biases(n.params))
	}
	n.Changed()
}

// orthonormalRows applies Gram–Schmidt to Gaussian rows. It removes the
// projections twice, which makes the rows orthogonal to rounding.
func orthonormalRows(rng *rand.Rand, rows, cols int) simd.Matrix {
	basis := simd.Dense(make([]float32, rows*cols), rows, cols)
	columns := simd.Dense(make([]float32, rows*cols), cols, rows) // its transpose
	overlaps := make([]float32, rows)
	for i := range rows {
		row := basis.Row(i)
		for j := range row {
			row[j] = float32(rng.NormFloat64())
		}
		vector, overlap := simd.Dense(row, 1, cols), simd.Dense(overlaps, 1, i)
		for range 2 {
			simd.Gemm(overlap, vector.View(), columns.Columns(0, i), simd.Fused{})
			simd.Scale(overlaps[:i], overlaps, -1)
			simd.Gemm(vector, overlap.View(), simd.Dense(basis.Data, i, cols), simd.Fused{Accumulate: true})
		}
		simd.Scale(row, row, float32(1/math.Sqrt(float64(simd.SumSquares(row)))))
		simd.Transpose(columns.Columns(i, 1), vector)
	}
	return basis
}
