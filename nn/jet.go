package nn

import (
	"fmt"

	"github.com/wakegym/wakegym/internal/simd"
)

// JetBlocks is the number of blocks in a jet. Each block has one row per point:
// the values, their derivatives along x, y and t, and their Laplacians in x and y.
const JetBlocks = simd.JetBlocks

// A JetWorkspace runs a dense tanh network on jets, which gives the exact derivatives
// of its outputs. A linear layer treats a derivative like a value without the
// bias, so the derivatives are just more rows of the same products.
type JetWorkspace struct {
	// Steady promises that the inputs do not depend on t, so that no product need cover that block.
	Steady bool

	net       *Net
	maxPoints int

	points int       // in the last Forward
	input  []float32 // likewise
	// For each layer: its jet before and after the activation, and the gradient
	// before it.
	sums, outputs, deltas [][]float32
}

// NewJetWorkspace returns a workspace for up to maxPoints points.
func (n *Net) NewJetWorkspace(maxPoints int) *JetWorkspace {
	if n.convs > 0 || n.arch.Activation != Tanh {
		panic("nn: a JetWorkspace needs a dense tanh network")
	}
	w := &JetWorkspace{net: n, maxPoints: maxPoints}
	for _, buffers := range []*[][]float32{&w.sums, &w.outputs, &w.deltas} {
		for _, l := range n.layers {
			*buffers = append(*buffers, make([]float32, JetBlocks*maxPoints*l.out))
		}
	}
	return w
}

// Forward returns the jet of the outputs, given that of the inputs. The result
// lasts until the next Forward, and x must stay unchanged until Backward.
func (w *JetWorkspace) Forward(x []float32, points int) []float32 {
	n := w.net
	if points < 0 || points > w.maxPoints || len(x) < JetBlocks*points*n.arch.Inputs {
		panic(fmt.Sprintf("nn: Forward got %d values for a jet of %d points, in a workspace for %d",
			len(x), points, w.maxPoints))
	}
	w.points, w.input = points, x
	for i := 0; ; i++ {
		l, sums := &n.layers[i], w.jet(w.sums, i)
		w.multiply(sums, x, l.weights(n.params), l.biases(n.params))
		if i == len(n.layers)-1 {
			return sums
		}
		x = w.jet(w.outputs, i)
		simd.TanhJet(x, sums)
	}
}

// Backward overwrites grad, which is laid out like Params, with the gradient of
// Σ dy × y over the whole jet y of the last Forward.
func (w *JetWorkspace) Backward(dy, grad []float32) {
	n := w.net
	n.prepareGrads()
	delta := dy
	for i := len(n.layers) - 1; ; i-- {
		l := &n.layers[i]
		input := w.input
		if i > 0 {
			input = w.jet(w.outputs, i-1)
		}
		for b := range JetBlocks {
			if !w.skips(b) {
				simd.Gemm(l.weights(grad), w.block(input, b, l.in).View().T(), w.block(delta, b, l.out),
					simd.Fused{Accumulate: b > 0})
			}
		}
		simd.ColumnSums(l.biases(grad), w.block(delta, 0, l.out))
		if i == 0 {
			return
		}
		before := w.jet(w.deltas, i-1)
		w.multiply(before, delta, l.transposed(n.transposed), nil)
		simd.TanhJetGrad(before, input, w.sums[i-1])
		delta = before
	}
}

// multiply sets dst to a jet times the weights. The biases, if any, are added to its values.
func (w *JetWorkspace) multiply(dst, jet []float32, weights simd.Matrix, biases []float32) {
	for b := range JetBlocks {
		if result := w.block(dst, b, weights.Cols); w.skips(b) {
			clear(result.Data)
		} else {
			simd.Gemm(result, w.block(jet, b, weights.Rows).View(), weights, simd.Fused{Bias: biases})
		}
		biases = nil
	}
}

func (w *JetWorkspace) skips(block int) bool {
	const alongT = 3
	return w.Steady && block == alongT
}

// jet returns the part of layer i's buffer that is in use.
func (w *JetWorkspace) jet(buffers [][]float32, i int) []float32 {
	return buffers[i][:JetBlocks*w.points*w.net.layers[i].out]
}

// block views one block of a jet.
func (w *JetWorkspace) block(jet []float32, b, width int) simd.Matrix {
	return simd.Dense(jet[b*w.points*width:][:w.points*width], w.points, width)
}
