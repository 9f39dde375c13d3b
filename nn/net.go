package nn

import (
	"slices"
	"sync"

	"github.com/wakegym/wakegym/internal/simd"
)

// Net is a network's weights. Its methods that write them must not run at the
// same time as anything else that uses the net.
type Net struct {
	arch   Arch
	layers []layer // the convolutions, then the dense layers
	convs  int
	params []float32

	// Gradients flow back through transposed copies of the weights. These are
	// first filled when a workspace needs them, and from then on by Changed.
	transposed []float32
	firstGrad  sync.Once
	hasGrads   bool
}

// layer is a shape and its place in a vector laid out like the parameters:
// weights of in × out, then biases.
type layer struct {
	shape
	offset int
}

func (l *layer) weights(flat []float32) simd.Matrix {
	return simd.Dense(flat[l.offset:][:l.in*l.out], l.in, l.out)
}

func (l *layer) transposed(flat []float32) simd.Matrix {
	return simd.Dense(flat[l.offset:], l.out, l.in)
}

func (l *layer) biases(flat []float32) []float32 { return flat[l.offset+l.in*l.out:][:l.out] }

// New returns a network whose parameters are all zero.
func New(a Arch) (*Net, error) {
	n := &Net{arch: a.clone()}
	offset := 0
	size, err := a.walk(func(s shape) {
		n.layers = append(n.layers, layer{s, offset})
		offset += s.params()
	})
	if err != nil {
		return nil, err
	}
	n.convs = len(n.layers) - len(a.Hidden) - 1
	n.params, n.transposed = make([]float32, size), make([]float32, size)
	return n, nil
}

// Arch returns a copy of the network's architecture.
func (n *Net) Arch() Arch { return n.arch.clone() }

// Params returns the parameters themselves: each layer's weights, then its
// biases. Call Changed after writing them.
func (n *Net) Params() []float32 { return n.params }

// Changed tells the network that its parameters have been written. It costs
// nothing if no gradient has ever been taken through the network.
func (n *Net) Changed() {
	if !n.hasGrads {
		return
	}
	for i := range n.layers {
		l := &n.layers[i]
		simd.Transpose(l.transposed(n.transposed), l.weights(n.params))
	}
}

// ChangePart cuts the parameters into that many parts, and calls write for each range of Params that is in one of
// them. It stands for Changed. Different parts may run at the same time.
func (n *Net) ChangePart(part, parts int, write func(lo, hi int)) {
	const line = 16 // rows, so that parts share no cache line of the transposed weights
	for i := range n.layers {
		l := &n.layers[i]
		lines := l.in/line + 1 // the biases are one more row
		first, last := part*lines/parts*line, min((part+1)*lines/parts*line, l.in+1)
		if first >= last {
			continue
		}
		write(l.offset+first*l.out, l.offset+last*l.out)
		if rows := min(last, l.in) - first; n.hasGrads {
			simd.Transpose(l.transposed(n.transposed).Columns(first, rows),
				simd.Dense(n.params[l.offset+first*l.out:], rows, l.out))
		}
	}
}

// prepareGrads makes the transposed weights valid. Workspaces may call it concurrently.
func (n *Net) prepareGrads() {
	n.firstGrad.Do(func() {
		n.hasGrads = true
		n.Changed()
	})
}

// SoftUpdate moves the parameters a fraction tau of the way to those of source, which must have the same layers.
// This is Polyak averaging. A tau of 1 copies them exactly.
func (n *Net) SoftUpdate(source *Net, tau float32) {
	if !slices.Equal(n.layers, source.layers) {
		panic("nn: SoftUpdate needs networks of one shape")
	}
	if tau == 1 {
		copy(n.params, source.params)
	} else {
		simd.Lerp(n.params, source.params, tau)
	}
	n.Changed()
}
