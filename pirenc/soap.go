package pirenc

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// A soapLayer optimises one layer by SOAP (Vyas et al., 2024): Adam, in the
// eigenvectors of the gradient's covariances over the layer's inputs and over its
// outputs. Pooled readings and the terms of a residual are strongly correlated,
// which slows plain Adam down several times.
type soapLayer struct {
	// params and grad have a row per input, and then one of biases.
	params, grad    simd.Matrix
	inputs, outputs eigenbasis
	adam            *nn.Adam // its moments are in the eigenbases
	nextRefresh     int

	// Scratch, each of the layer's shape.
	rotated, update, partial simd.Matrix
}

// An eigenbasis tracks the gradient's covariance over a layer's inputs or its outputs, and its eigenvectors.
// The zero value is the identity, and never changes.
type eigenbasis struct {
	covariance          simd.Matrix
	vectors, transposed simd.Matrix // the eigenvectors are the columns of the first
}

const (
	// After the first few steps, the covariances are updated every covariancePeriod steps,
	// as moving averages that decay by covarianceDecay.
	covariancePeriod = 4
	covarianceDecay  = 0.97
	// The eigenvectors are refreshed whenever training has grown by refreshGrowth,
	// or by longestRefresh steps.
	refreshGrowth  = 0.15
	longestRefresh = 200
	// maxPreconditioned is the largest dimension that is preconditioned. Beyond it, eigenvectors cost more than they gain.
	maxPreconditioned = 512
	// Products with an element below negligible could be denormal, and so very slow.
	negligible = 1e-10
)

func newSOAPLayer(params, grad simd.Matrix) layerOptimizer {
	rows, cols := params.Rows, params.Cols
	s := &soapLayer{
		params: params, grad: grad,
		inputs: newEigenbasis(rows), outputs: newEigenbasis(cols), adam: nn.NewAdam(rows * cols),
		rotated: zeros(rows, cols), update: zeros(rows, cols), partial: zeros(rows, cols),
	}
	s.adam.Beta1, s.adam.Beta2 = 0.93, 0.99
	return s
}

func newEigenbasis(size int) eigenbasis {
	if size > maxPreconditioned {
		return eigenbasis{}
	}
	e := eigenbasis{zeros(size, size), zeros(size, size), zeros(size, size)}
	for i := range size {
		e.vectors.Row(i)[i], e.transposed.Row(i)[i] = 1, 1
	}
	return e
}

func (s *soapLayer) step(rate, gradScale float32) {
	simd.Scale(s.grad.Data, s.grad.Data, gradScale)
	s.rotate(s.rotated, s.grad)
	clear(s.update.Data)
	s.adam.Step(s.update.Data, s.rotated.Data, rate, 1)
	s.rotateBack(s.params, s.update, simd.Fused{Accumulate: true})

	// The bases come from earlier gradients only, so that a step's preconditioner is independent of its noise.
	steps := s.adam.Steps
	if steps%covariancePeriod == 0 || steps >= s.nextRefresh {
		transposed := simd.Dense(s.partial.Data, s.grad.Cols, s.grad.Rows)
		simd.Transpose(transposed, s.grad)
		s.inputs.add(transposed)
		s.outputs.add(s.grad)
	}
	if steps >= s.nextRefresh {
		s.nextRefresh = steps + 1 + min(int(refreshGrowth*float64(steps)), longestRefresh)
		// Adam's first moment is rotated into the new bases. Its second moment is kept as it is,
		// because the eigenvectors keep their order and change slowly.
		mean := simd.Dense(s.adam.M, s.grad.Rows, s.grad.Cols)
		s.rotateBack(s.rotated, mean, simd.Fused{})
		s.inputs.refresh()
		s.outputs.refresh()
		s.rotate(mean, s.rotated)
	}
}

func (s *soapLayer) rotate(dst, src simd.Matrix) {
	s.tripleProduct(dst, s.inputs.transposed, src, s.outputs.vectors, simd.Fused{})
}

func (s *soapLayer) rotateBack(dst, src simd.Matrix, with simd.Fused) {
	s.tripleProduct(dst, s.inputs.vectors, src, s.outputs.transposed, with)
}

// tripleProduct sets dst = left × src × right, where an empty factor is the identity.
func (s *soapLayer) tripleProduct(dst, left, src, right simd.Matrix, with simd.Fused) {
	if left.Rows > 0 {
		simd.Gemm(s.partial, left.View(), src, simd.Fused{})
		src = s.partial
	}
	switch {
	case right.Rows > 0:
		simd.Gemm(dst, src.View(), right, with)
	case with.Accumulate:
		simd.Add(dst.Data, src.Data)
	default:
		copy(dst.Data, src.Data)
	}
}

// add decays the covariance, and adds mᵀm to it.
func (e *eigenbasis) add(m simd.Matrix) {
	if e.covariance.Rows == 0 {
		return
	}
	simd.Scale(e.covariance.Data, e.covariance.Data, covarianceDecay)
	simd.Gemm(e.covariance, m.View().T(), m, simd.Fused{Accumulate: true})
}

// refresh finds the eigenvectors anew, or keeps the old ones if that fails.
func (e *eigenbasis) refresh() {
	var eigen mat.EigenSym
	if e.covariance.Rows == 0 || !eigen.Factorize(mat.NewSymDense(e.covariance.Rows, toFloat64(e.covariance.Data)), true) {
		return
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i, value := range vectors.RawMatrix().Data {
		if math.Abs(value) < negligible {
			value = 0
		}
		e.vectors.Data[i] = float32(value)
	}
	simd.Transpose(e.transposed, e.vectors)
}
