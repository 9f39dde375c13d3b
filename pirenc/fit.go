package pirenc

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// A fitter is Feng's variant without an encoder: it fits z to each window's readings by gradient steps
// through the decoder. It minimises the squared misfit plus a Gaussian prior on z, from z = 0.
type fitter struct {
	*Model
	steps int
	// variance is that which the misfit of a reading is assumed to have.
	variance float32
	spread   []float32
	// misfit returns the gradient, with respect to z, of half the squared misfit to a window.
	misfit  func(w *sensor.Window) func(z []float32) []float32
	latents []float32
}

func (m *Model) newFitter(steps int, sensors sensor.Settings) *fitter {
	const decoderVariance = 0.05 // in the networks' units
	noise := float32(sensors.Noise * sensors.Noise * float64(m.channels))
	f := &fitter{Model: m, steps: steps, variance: decoderVariance + noise/simd.SumSquares(m.Scale), spread: m.Spread}
	for len(f.spread) < m.Latent { // the variances of z add up to 1
		f.spread = append(f.spread, float32(1/math.Sqrt(float64(m.Latent))))
	}
	f.misfit = m.modeMisfit
	if m.isPooled() {
		f.misfit = m.pooledMisfit
	}
	return f
}

func (f *fitter) forward(windows ...*sensor.Window) []float32 {
	const firstRate = 0.5 // in spreads of z; it falls linearly to zero
	f.latents = sensor.Resized(f.latents, len(windows)*f.Latent)
	clear(f.latents)
	for i, w := range windows {
		z, gradient, adam := env.Row(f.latents, i, f.Latent), f.misfit(w), nn.NewAdam(f.Latent)
		inSpreads := make([]float32, f.Latent)
		for step := range f.steps {
			grad := gradient(z)
			for k, spread := range f.spread {
				grad[k] = grad[k]*spread/f.variance + inSpreads[k]
			}
			adam.Step(inSpreads, grad, firstRate*(1-float32(step)/float32(f.steps)), 1)
			for k, spread := range f.spread {
				z[k] = spread * inSpreads[k]
			}
		}
	}
	return f.latents
}

func (m *Model) modeMisfit(w *sensor.Window) func(z []float32) []float32 {
	batch, net := readingBatch{Model: m}, m.nets[coefficientsNet].NewWorkspace(1)
	batch.load([]*sensor.Window{w})
	misfit, projected := make([]float32, len(batch.values)), make([]float32, m.Window*m.Modes)
	return func(z []float32) []float32 {
		batch.misfit(misfit, net.Forward(z, 1), batch.mask)
		batch.project(projected, misfit)
		return net.InputGrad(projected, m.Latent)
	}
}

func (m *Model) pooledMisfit(w *sensor.Window) func(z []float32) []float32 {
	points := w.Steps * w.Count
	decoder := m.newPooledDecoder(points)
	decoder.locate(w.Positions)
	for i := range points {
		decoder.setTime(i, w.Steps-1-i/w.Count)
	}
	misfit, grad := make([]float32, len(w.Values)), make([]float32, m.Latent)
	return func(z []float32) []float32 {
		for i, output := range decoder.forward(z) {
			c := i % m.channels
			misfit[i] = w.Mask[i] * (output - (w.Values[i]-m.Mean[c])/m.Scale[c])
		}
		queryGrads := simd.Dense(decoder.net.InputGrad(misfit, m.querySize()), points, m.querySize())
		simd.ColumnSums(grad, queryGrads.Columns(0, m.Latent))
		return grad
	}
}
