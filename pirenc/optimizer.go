package pirenc

import (
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// A layerOptimizer trains one layer of a dense network.
type layerOptimizer interface {
	// step moves the layer against its gradient × gradScale, which it overwrites.
	step(rate, gradScale float32)
}

// newOptimizers returns an optimiser for each layer of a dense network, which reads its part of grad.
// The matrices that newLayer gets have a row per input, and then one of biases.
func newOptimizers(
	net *nn.Net, grad []float32, newLayer func(params, grad simd.Matrix) layerOptimizer,
) (layers []layerOptimizer) {
	params, tensors := net.Params(), net.Tensors("")
	for i := 0; i < len(tensors); i += 2 {
		rows, cols := tensors[i].Shape[0]+1, tensors[i].Shape[1]
		size := rows * cols
		layers = append(layers, newLayer(simd.Dense(params[:size], rows, cols), simd.Dense(grad[:size], rows, cols)))
		params, grad = params[size:], grad[size:]
	}
	return layers
}

func zeros(rows, cols int) simd.Matrix { return simd.Dense(make([]float32, rows*cols), rows, cols) }
