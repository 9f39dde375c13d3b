package nn

import (
	"fmt"
	"math"

	"github.com/wakegym/wakegym/internal/simd"
)

// A Workspace holds the activations and gradients of a network on one batch. It belongs to one goroutine at a time.
type Workspace struct {
	net     *Net
	maxRows int

	rows    int       // in the last Forward
	input   []float32 // of the first dense layer, in the last Forward
	outputs [][]float32
	deltas  [][]float32 // the gradient with respect to each layer's pre-activation

	live                  []int     // the rows that InputGrad carries back
	inputGrad, packedGrad []float32 // the second has only the rows that were carried back
	image                 convWorkspace
	sparse                *simd.Sparse // nil unless the activation leaves zeros
}

// NewWorkspace returns a workspace for batches of up to maxRows rows.
func (n *Net) NewWorkspace(maxRows int) *Workspace {
	w := &Workspace{net: n, maxRows: maxRows}
	w.packedGrad = make([]float32, maxRows*n.arch.nonImageInputs())
	for _, l := range n.layers {
		w.outputs = append(w.outputs, make([]float32, maxRows*l.width()))
		w.deltas = append(w.deltas, make([]float32, maxRows*l.width()))
	}
	if n.arch.Activation == ReLU {
		w.sparse = new(simd.Sparse)
	}
	if n.convs > 0 {
		w.image = newConvWorkspace(n, maxRows)
	}
	return w
}

// WorkspaceValues returns about how many numbers a workspace keeps for each of its rows.
func (n *Net) WorkspaceValues() (values int) {
	for _, l := range n.layers {
		values += 2 * l.width()
	}
	return values
}

// Forward returns the outputs for the first rows of x. They belong to the workspace
// and last until its next Forward. x must stay unchanged until Backward.
func (w *Workspace) Forward(x []float32, rows int) []float32 {
	n := w.net
	if rows < 0 || rows > w.maxRows || len(x) < rows*n.arch.Inputs {
		panic(fmt.Sprintf("nn: Forward got %d values for %d rows of %d, in a workspace for %d rows",
			len(x), rows, n.arch.Inputs, w.maxRows))
	}
	w.rows, w.input = rows, x
	if n.convs > 0 {
		w.input = w.forwardImage(x)
	}
	for i := n.convs; i < len(n.layers); i++ {
		w.apply(i, w.denseInput(i).View(), w.matrix(w.outputs, i, 0, rows))
	}
	return w.matrix(w.outputs, len(n.layers)-1, 0, rows).Data
}

// Backward overwrites grad, which is laid out like Params, with the gradient
// of Σ dy × y over the outputs y of the last Forward. It leaves dy as it is.
func (w *Workspace) Backward(dy, grad []float32) {
	n := w.net
	if len(grad) != len(n.params) {
		panic(fmt.Sprintf("nn: Backward got space for %d of %d gradients", len(grad), len(n.params)))
	}
	delta := w.outputDelta(dy)
	for i := len(n.layers) - 1; ; i-- {
		l := &n.layers[i]
		simd.Gemm(l.weights(grad), w.denseInput(i).View().T(), delta, simd.Fused{Sparse: w.sparse})
		simd.ColumnSums(l.biases(grad), delta)
		if i == n.convs {
			break
		}
		delta = w.backwardDense(i, delta)
	}
	if n.convs > 0 {
		w.backwardDense(n.convs, delta)
		w.backwardImage(grad)
	}
}

// InputGrad returns, for each row of the last Forward, the gradient of Σ dy × y
// with respect to the trailing inputs, which must lie outside the image. The
// result belongs to the workspace and lasts until its next InputGrad.
func (w *Workspace) InputGrad(dy []float32, trailing int) []float32 {
	n := w.net
	if trailing > n.arch.nonImageInputs() {
		panic(fmt.Sprintf("nn: InputGrad of %d inputs, where %d lie outside the image", trailing, n.arch.nonImageInputs()))
	}
	if w.live == nil {
		w.live, w.inputGrad = make([]int, w.maxRows), make([]float32, len(w.packedGrad))
	}
	// A row whose dy is zero has no gradient, so only the others are carried back.
	all, live := w.outputDelta(dy), w.live[:w.rows]
	delta := w.matrix(w.deltas, len(n.layers)-1, 0, w.rows)
	delta.Rows = 0
	for row := range w.rows {
		var bits uint32
		for k, value := range all.Row(row) {
			delta.Data[delta.Rows*delta.Cols+k] = value
			bits |= math.Float32bits(value)
		}
		live[delta.Rows] = row
		delta.Rows += int(min(bits, 1))
	}
	live = live[:delta.Rows]
	for i := len(n.layers) - 1; i > n.convs; i-- {
		delta = w.backwardWeights(i, delta)
		for k, row := range live {
			w.backwardActivation(delta.Row(k), w.outputs[i-1][row*delta.Cols:])
		}
	}
	packed := w.backwardInputs(delta, n.layers[n.convs].in-trailing, trailing)
	grad := w.inputGrad[:w.rows*trailing]
	clear(grad)
	for k, row := range live {
		for j := range trailing {
			grad[row*trailing+j] = packed[k*trailing+j]
		}
	}
	return grad
}

// Chain does [Workspace.Backward] for a dense network that reads the outputs of
// another. It also returns, for each row, the gradient with respect to the
// leading inputs, which lasts until the next Chain or InputGrad.
func (w *Workspace) Chain(dy, grad []float32, leading int) []float32 {
	n := w.net
	if n.convs > 0 {
		panic("nn: Chain needs a dense network")
	}
	w.Backward(dy, grad)
	delta := w.outputDelta(dy)
	if len(n.layers) > 1 {
		delta = w.matrix(w.deltas, 0, 0, w.rows)
	}
	return w.backwardInputs(delta, 0, leading)
}

// backwardInputs turns the delta of the first dense layer into the gradient of some of its inputs.
func (w *Workspace) backwardInputs(delta simd.Matrix, from, count int) []float32 {
	n := w.net
	grad := simd.Dense(w.packedGrad[:delta.Rows*count], delta.Rows, count)
	simd.Gemm(grad, delta.View(), n.layers[n.convs].transposed(n.transposed).Columns(from, count), simd.Fused{})
	return grad.Data
}

// matrix returns a view of layer i's buffer for some samples, with a row per position.
func (w *Workspace) matrix(buffers [][]float32, i, from, samples int) simd.Matrix {
	l := &w.net.layers[i]
	return simd.Dense(buffers[i][from*l.width():][:samples*l.width()], samples*l.positions, l.out)
}

// denseInput returns what dense layer i read in the last Forward.
func (w *Workspace) denseInput(i int) simd.Matrix {
	if i == w.net.convs {
		return simd.Dense(w.input, w.rows, w.net.layers[i].in)
	}
	return w.matrix(w.outputs, i-1, 0, w.rows)
}

// apply runs layer i and its activation.
func (w *Workspace) apply(i int, x simd.View, y simd.Matrix) {
	n := w.net
	l, hidden := &n.layers[i], i < len(n.layers)-1
	relu := hidden && n.arch.Activation == ReLU
	simd.Gemm(y, x, l.weights(n.params), simd.Fused{Bias: l.biases(n.params), ReLU: relu, Sparse: w.sparse})
	if hidden && n.arch.Activation == Tanh {
		simd.Tanh(y.Data, y.Data)
	}
}

// outputDelta returns dy as the last layer's delta, and readies the net for backpropagation.
func (w *Workspace) outputDelta(dy []float32) simd.Matrix {
	outputs := w.net.arch.Outputs
	if len(dy) < w.rows*outputs {
		panic(fmt.Sprintf("nn: got %d gradients for %d rows of %d outputs", len(dy), w.rows, outputs))
	}
	w.net.prepareGrads()
	return simd.Dense(dy, w.rows, outputs)
}

// backwardDense turns the delta of dense layer i into that of the layer before it.
func (w *Workspace) backwardDense(i int, delta simd.Matrix) simd.Matrix {
	before := w.backwardWeights(i, delta)
	w.backwardActivation(before.Data, w.outputs[i-1])
	return before
}

// backwardWeights turns the delta of dense layer i into the gradient of the outputs of the layer before it.
func (w *Workspace) backwardWeights(i int, delta simd.Matrix) simd.Matrix {
	n := w.net
	width := n.layers[i-1].width()
	before := simd.Dense(w.deltas[i-1][:delta.Rows*width], delta.Rows, width)
	simd.Gemm(before, delta.View(), n.layers[i].transposed(n.transposed).Columns(0, width), simd.Fused{Sparse: w.sparse})
	return before
}

// backwardActivation carries grad back through the activation whose output is y.
func (w *Workspace) backwardActivation(grad, y []float32) {
	if w.net.arch.Activation == Tanh {
		simd.TanhGrad(grad, y)
	} else {
		simd.ReLUGrad(grad, y)
	}
}
