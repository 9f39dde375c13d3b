package nn

import "github.com/wakegym/wakegym/internal/simd"

// Chain is [Pass.Backward] for a dense network that reads the outputs of
// another. It also returns, for each row, the gradient with respect to the
// leading inputs, which lasts until the next Chain or InputGrad.
func (p *Pass) Chain(dy, grad []float32, leading int) []float32 {
	n := p.net
	if n.convs > 0 {
		panic("nn: Chain needs a dense network")
	}
	p.Backward(dy, grad)
	delta := p.outputDelta(dy)
	if len(n.layers) > 1 {
		delta = p.matrix(p.deltas, 0, 0, p.rows)
	}
	inputGrad := simd.Dense(p.inputGrad[:p.rows*leading], p.rows, leading)
	simd.Gemm(inputGrad, delta.View(), n.layers[0].transposed(n.transposed).Columns(0, leading), simd.Fused{})
	return inputGrad.Data
}
