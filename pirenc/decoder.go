package pirenc

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/nn"
)

// A decoder gives the channels at some points, at the last step of a window, as the networks see them.
type decoder interface {
	// locate sets the points, which are given as x, y, x, y, ...
	locate(positions []float32)
	// forward returns a row for each point, given one z for all or one for each. It lasts until the next call.
	forward(latents []float32) []float32
}

// newDecoder returns a decoder for up to that many points, and that many values of z.
func (m *Model) newDecoder(points, latents int) decoder {
	if m.isPooled() {
		return m.newPooledDecoder(points)
	}
	return &modeDecoder{
		Model: m, net: m.nets[modesNet].NewWorkspace(points), coefficients: m.nets[coefficientsNet].NewWorkspace(latents),
		fourier: make([]float32, points*m.basis.size()), outputs: make([]float32, points*m.channels),
	}
}

// A modeDecoder gives the field as a sum of modes, whose coefficients are linear in z.
type modeDecoder struct {
	*Model
	net, coefficients       *nn.Workspace
	fourier, modes, outputs []float32
}

func (d *modeDecoder) locate(positions []float32) {
	d.basis.table(d.fourier, d.basis.size(), positions)
	d.modes = d.net.Forward(d.fourier, len(positions)/2)
}

func (d *modeDecoder) forward(latents []float32) []float32 {
	count := len(latents) / d.Latent
	coefficients := d.coefficients.Forward(latents, count)
	outputs := d.outputs[:len(d.modes)/d.Modes/d.signals()*d.channels]
	for point := range len(outputs) / d.channels {
		last := env.Row(coefficients, (point%count+1)*d.Window-1, d.Modes)
		for c := range d.channels {
			outputs[point*d.channels+c] = dot(env.Row(d.modes, point*d.signals()+c, d.Modes), last)
		}
	}
	return outputs
}

// dot returns the scalar product, in eight partial sums. gonum's rounds differently at different addresses.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32 // which stay in registers, as an array would not
	for ; len(a) >= 8 && len(b) >= 8; a, b = a[8:], b[8:] {
		s0, s1, s2, s3 = s0+float32(a[0]*b[0]), s1+float32(a[1]*b[1]), s2+float32(a[2]*b[2]), s3+float32(a[3]*b[3])
		s4, s5, s6, s7 = s4+float32(a[4]*b[4]), s5+float32(a[5]*b[5]), s6+float32(a[6]*b[6]), s7+float32(a[7]*b[7])
	}
	s := [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
	for i, value := range a {
		s[i] += float32(value * b[i])
	}
	return ((s[0] + s[4]) + (s[1] + s[5])) + ((s[2] + s[6]) + (s[3] + s[7]))
}

// A decoderWorkspace decodes one z at a fixed list of points.
type decoderWorkspace struct {
	*Model
	decoder decoder
	values  []float64
}

// newDecoderWorkspace returns a workspace for points that are given as x, y, x, y, ...
func (m *Model) newDecoderWorkspace(points []float64) *decoderWorkspace {
	d := &decoderWorkspace{m, m.newDecoder(len(points)/2, 1), make([]float64, len(points)/2*m.channels)}
	d.decoder.locate(toFloat32(points))
	if pooled, ok := d.decoder.(*pooledDecoder); ok { // its released errors come from points that were not rounded
		for i := range pooled.points {
			m.basis.values(env.Row(pooled.queries, i, m.querySize())[m.Latent+1:], points[2*i], points[2*i+1])
		}
	}
	return d
}

// decode returns the channels at each point, which last until the next call.
func (d *decoderWorkspace) decode(z []float32) []float64 {
	outputs := d.decoder.forward(z[:d.Latent])
	for c := range d.channels {
		for i := c; i < len(outputs); i += d.channels {
			d.values[i] = float64(d.Mean[c] + d.Scale[c]*outputs[i])
		}
	}
	return d.values
}

// Decode returns the channels at each of the points, given as x, y, x, y, ...,
// at the last step of the window that z stands for.
func (m *Model) Decode(z []float32, points []float64) []float64 {
	return m.newDecoderWorkspace(points).decode(z)
}

// eachChannel visits the channels in order, each with the index of its quantity.
func (m *Model) eachChannel(visit func(channel, quantity int)) {
	channel := 0
	for quantity, q := range m.Quantities {
		for range q.Channels {
			visit(channel, quantity)
			channel++
		}
	}
}

// removeGauge subtracts the spatial mean from each gauge channel of a field, in place, and returns
// the field. A gauge channel, such as pressure, is defined only up to a constant. NaNs are skipped.
func (m *Model) removeGauge(field []float64) []float64 {
	m.eachChannel(func(channel, quantity int) {
		if !m.Quantities[quantity].Gauge {
			return
		}
		sum, count := 0.0, 0.0
		for i := channel; i < len(field); i += m.channels {
			if !math.IsNaN(field[i]) {
				sum, count = sum+field[i], count+1
			}
		}
		for i := channel; i < len(field); i += m.channels {
			field[i] -= sum / count
		}
	})
	return field
}
