package pirenc

import (
	"gonum.org/v1/gonum/mat"

	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// A soap optimises one layer by SOAP (Vyas et al., 2024): Adam, in the
// eigenvectors of the gradient's covariances over the layer's inputs and over its
// outputs. Pooled readings and the terms of a residual are strongly correlated,
// which slows plain Adam down several times.
type soap struct {
	// params and grad have a row per input, and then one of biases.
	params, grad    simd.Matrix
	inputs, outputs eigenbasis
	adam            *nn.Adam // its moments are in the eigenbases
	nextRefresh     int

	rotated, update, half simd.Matrix
}

// An eigenbasis follows the covariance along one side of a gradient. The zero
// value stands for the side's own axes, and never changes.
type eigenbasis struct {
	covariance          simd.Matrix
	vectors, transposed simd.Matrix // the eigenvectors are the columns of the first
}

const (
	// After the first few steps, the covariances take in every few gradients, and
	// forget by covarianceDecay each time.
	covariancePeriod = 4
	covarianceDecay  = 0.97
	// The eigenvectors are refreshed whenever training has grown by refreshGrowth,
	// or by longestRefresh steps.
	refreshGrowth  = 0.15
	longestRefresh = 200
	// longestSide is the most inputs or outputs whose eigenvectors repay their cost.
	longestSide = 512
	// Products with an element below negligible could be denormal, and so very slow.
	negligible = 1e-10
)

func zeros(rows, cols int) simd.Matrix { return simd.Dense(make([]float32, rows*cols), rows, cols) }

// newSoaps returns an optimiser for each layer of a dense network, which reads
// its part of grad.
func newSoaps(net *nn.Net, grad []float32) (layers []*soap) {
	params, tensors := net.Params(), net.Tensors("")
	for i := 0; i < len(tensors); i += 2 {
		rows, cols := tensors[i].Shape[0]+1, tensors[i].Shape[1]
		s := &soap{
			params: simd.Dense(params[:rows*cols], rows, cols), grad: simd.Dense(grad[:rows*cols], rows, cols),
			inputs: newEigenbasis(rows), outputs: newEigenbasis(cols), adam: nn.NewAdam(rows * cols),
			rotated: zeros(rows, cols), update: zeros(rows, cols), half: zeros(rows, cols),
		}
		s.adam.Beta1, s.adam.Beta2 = 0.93, 0.99
		layers, params, grad = append(layers, s), params[rows*cols:], grad[rows*cols:]
	}
	return layers
}

func newEigenbasis(size int) eigenbasis {
	if size > longestSide {
		return eigenbasis{}
	}
	e := eigenbasis{zeros(size, size), zeros(size, size), zeros(size, size)}
	for i := range size {
		e.vectors.Row(i)[i], e.transposed.Row(i)[i] = 1, 1
	}
	return e
}

// step moves the layer against its gradient × gradScale, which it overwrites.
func (s *soap) step(rate, gradScale float32) {
	simd.Scale(s.grad.Data, s.grad.Data, gradScale)
	s.rotate(s.rotated, s.grad)
	clear(s.update.Data)
	s.adam.Step(s.update.Data, s.rotated.Data, rate, 1)
	s.rotateBack(s.params, s.update, simd.Fused{Accumulate: true})

	// The bases come from earlier gradients only, or a step would lean on its own noise.
	steps := s.adam.Steps
	if steps%covariancePeriod == 0 || steps >= s.nextRefresh {
		transposed := simd.Dense(s.half.Data, s.grad.Cols, s.grad.Rows)
		simd.Transpose(transposed, s.grad)
		s.inputs.add(transposed)
		s.outputs.add(s.grad)
	}
	if steps >= s.nextRefresh {
		s.nextRefresh = steps + 1 + min(int(refreshGrowth*float64(steps)), longestRefresh)
		// The mean square stays: the eigenvectors keep their order, and turn slowly.
		mean := simd.Dense(s.adam.M, s.grad.Rows, s.grad.Cols)
		s.rotateBack(s.rotated, mean, simd.Fused{})
		s.inputs.refresh()
		s.outputs.refresh()
		s.rotate(mean, s.rotated)
	}
}

func (s *soap) rotate(dst, src simd.Matrix) {
	s.between(dst, s.inputs.transposed, src, s.outputs.vectors, simd.Fused{})
}

func (s *soap) rotateBack(dst, src simd.Matrix, with simd.Fused) {
	s.between(dst, s.inputs.vectors, src, s.outputs.transposed, with)
}

// between does dst = left × src × right, where an empty factor is the identity.
func (s *soap) between(dst, left, src, right simd.Matrix, with simd.Fused) {
	if left.Rows > 0 {
		simd.Gemm(s.half, left.View(), src, simd.Fused{})
		src = s.half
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

// add takes in the products of the columns of m.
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
	if e.covariance.Rows == 0 || !eigen.Factorize(mat.NewSymDense(e.covariance.Rows, widen(e.covariance.Data)), true) {
		return
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i, value := range vectors.RawMatrix().Data {
		if e.vectors.Data[i] = float32(value); -negligible < value && value < negligible {
			e.vectors.Data[i] = 0
		}
	}
	simd.Transpose(e.transposed, e.vectors)
}
