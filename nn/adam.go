package nn

import (
	"fmt"
	"math"

	"github.com/wakegym/wakegym/internal/simd"
)

// Adam is the optimiser of Kingma and Ba. M, V and Steps are all of its state.
type Adam struct {
	Beta1, Beta2 float32
	Epsilon      float32 // must be positive

	M, V  []float32 // running means of the gradient and of its square
	Steps int
}

// NewAdam returns an optimiser for size parameters, with the usual constants:
// 0.9, 0.999 and 1e-8.
func NewAdam(size int) *Adam {
	return &Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, M: make([]float32, size), V: make([]float32, size)}
}

// Step moves params against the gradient grad × gradScale. If they are a
// network's, call its Changed afterwards.
func (a *Adam) Step(params, grad []float32, rate, gradScale float32) {
	if len(params) != len(a.M) || len(grad) != len(a.M) {
		panic(fmt.Sprintf("nn: Adam for %d parameters got %d, with %d gradients", len(a.M), len(params), len(grad)))
	}
	a.Steps++
	a.StepRange(params, grad, 0, len(params), rate, gradScale)
}

// StepRange does the part of a step that concerns the parameters from lo to hi. The caller adds one to Steps first.
// Ranges that do not overlap may run at the same time.
func (a *Adam) StepRange(params, grad []float32, lo, hi int, rate, gradScale float32) {
	meanBias := 1 - math.Pow(float64(a.Beta1), float64(a.Steps))
	rootBias := math.Sqrt(1 - math.Pow(float64(a.Beta2), float64(a.Steps)))
	simd.Adam(params[lo:hi], grad[lo:hi], a.M[lo:hi], a.V[lo:hi], simd.AdamStep{
		GradScale: gradScale, Beta1: a.Beta1, Beta2: a.Beta2,
		Rate: rate * float32(rootBias/meanBias), Epsilon: a.Epsilon * float32(rootBias),
	})
}
