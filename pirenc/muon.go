package pirenc

import (
	"math"

	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// A muonLayer optimises one layer by Muon (Jordan et al., 2024). Its weights move along the gradient's momentum,
// with every singular value set to about 1, and its biases move by Adam.
type muonLayer struct {
	// params and grad have a row per input, and then one of biases.
	params, grad simd.Matrix
	momentum     []float32
	adam         *nn.Adam

	// Scratch. The first two have as many values as the weights, and the others are square on their shorter side.
	x, next          []float32
	gram, polynomial simd.Matrix
}

const (
	muonBeta = 0.95
	// Each Newton–Schulz iteration takes every singular value s to a s + b s³ + c s⁵.
	newtonSchulzSteps                           = 5
	newtonSchulzA, newtonSchulzB, newtonSchulzC = 3.4445, -4.775, 2.0315
)

func newMuonLayer(params, grad simd.Matrix) layerOptimizer {
	weights, side := (params.Rows-1)*params.Cols, min(params.Rows-1, params.Cols)
	return &muonLayer{
		params: params, grad: grad, momentum: make([]float32, weights), adam: nn.NewAdam(params.Cols),
		x: make([]float32, weights), next: make([]float32, weights), gram: zeros(side, side), polynomial: zeros(side, side),
	}
}

func (m *muonLayer) step(rate, gradScale float32) {
	inputs, outputs := m.params.Rows-1, m.params.Cols
	simd.Scale(m.grad.Data, m.grad.Data, gradScale)
	m.adam.Step(m.params.Row(inputs), m.grad.Row(inputs), rate, 1)

	simd.Lerp(m.momentum, m.grad.Data, 1-muonBeta)
	copy(m.x, m.momentum)
	simd.Lerp(m.x, m.grad.Data, 1-muonBeta) // Nesterov's look ahead
	m.orthogonalize(inputs, outputs)
	simd.Axpy(m.params.Data[:len(m.x)], m.x, -rate*float32(math.Sqrt(max(1, float64(outputs)/float64(inputs)))))
}

// orthogonalize moves the singular values of x near to 1, and keeps its singular vectors.
func (m *muonLayer) orthogonalize(rows, cols int) {
	simd.Scale(m.x, m.x, float32(1/(negligible+math.Sqrt(float64(simd.SumSquares(m.x))))))
	for range newtonSchulzSteps {
		x, next := simd.Dense(m.x, rows, cols), simd.Dense(m.next, rows, cols)
		tall := x
		if rows < cols {
			tall = simd.Dense(m.next, cols, rows)
			simd.Transpose(tall, x)
		}
		simd.Gemm(m.gram, tall.View().T(), tall, simd.Fused{})
		simd.Gemm(m.polynomial, m.gram.View(), m.gram, simd.Fused{})
		simd.Scale(m.polynomial.Data, m.polynomial.Data, newtonSchulzC)
		simd.Axpy(m.polynomial.Data, m.gram.Data, newtonSchulzB)
		for i := range m.polynomial.Rows {
			m.polynomial.Row(i)[i] += newtonSchulzA
		}
		if rows < cols {
			simd.Gemm(next, m.polynomial.View(), x, simd.Fused{})
		} else {
			simd.Gemm(next, x.View(), m.polynomial, simd.Fused{})
		}
		m.x, m.next = m.next, m.x
	}
}
