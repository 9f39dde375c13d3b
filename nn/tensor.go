package nn

import (
	"fmt"
	"math"
	"slices"
)

// Tensor is a named, row-major array.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// Tensors returns views of the parameters. Each name is prefix, exactly as
// given, followed by one of these, with i counting from 0:
//
//	conv<i>.weight   (kernel, kernel, channels in, channels out)
//	conv<i>.bias     (channels out)
//	dense<i>.weight  (in, out), for x @ weight + bias
//	dense<i>.bias    (out)
func (n *Net) Tensors(prefix string) []Tensor {
	var tensors []Tensor
	for i := range n.layers {
		l := &n.layers[i]
		name, shape := fmt.Sprintf("%sdense%d", prefix, i-n.convs), []int{l.in, l.out}
		if i < n.convs {
			name, shape = fmt.Sprintf("%sconv%d", prefix, i), []int{l.window.Size, l.window.Size, l.window.Channels, l.out}
		}
		tensors = append(tensors,
			Tensor{name + ".weight", shape, l.weights(n.params).Data},
			Tensor{name + ".bias", []int{l.out}, l.biases(n.params)})
	}
	return tensors
}

// Load sets the parameters from tensors named as by Tensors, and ignores the
// others. After an error the network is unchanged.
func (n *Net) Load(prefix string, tensors []Tensor) error {
	if err := Fill(n.Tensors(prefix), tensors); err != nil {
		return err
	}
	n.Changed()
	return nil
}

// Fill copies into each of dst the tensor of the same name in src. It copies
// nothing if one is missing, has another shape or is not finite.
func Fill(dst, src []Tensor) error {
	sources := make([][]float32, len(dst))
	for i, want := range dst {
		at := slices.IndexFunc(src, func(t Tensor) bool { return t.Name == want.Name })
		if at < 0 {
			return fmt.Errorf("tensor %q is missing", want.Name)
		}
		got := src[at]
		if !slices.Equal(got.Shape, want.Shape) || len(got.Data) != len(want.Data) {
			return fmt.Errorf("tensor %q has shape %v and %d values; it must have shape %v",
				want.Name, got.Shape, len(got.Data), want.Shape)
		}
		if slices.ContainsFunc(got.Data, notFinite) {
			return fmt.Errorf("tensor %q holds a value that is not finite", want.Name)
		}
		sources[i] = got.Data
	}
	for i, source := range sources {
		copy(dst[i].Data, source)
	}
	return nil
}

func notFinite(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }
