package pirenc

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// An encoder gives z for whole windows.
type encoder interface {
	// forward returns a row of z for each window, which lasts until the next call. A window that is
	// shorter than the model's counts as if every sensor had failed before it began.
	forward(windows ...*sensor.Window) []float32
}

// newEncoderWorkspace returns an encoder for up to that many windows.
func (m *Model) newEncoderWorkspace(windows int) encoder {
	if m.isPooled() {
		return m.newPooledEncoder(windows, m.Window)
	}
	return m.newModeEncoder(windows)
}

// Encode returns z for a window of the model's channels and at most its steps.
func (m *Model) Encode(w *sensor.Window) []float32 {
	return m.newEncoderWorkspace(1).forward(w)
}

// A modeEncoder finds z as a learned iterative solver would. Each round decodes the present z at the sensors,
// projects the misfit on the modes, and lets a network turn that into a correction. The projection is a mean
// over the readings, so their order and number do not matter.
type modeEncoder struct {
	*Model
	batch   readingBatch
	weights []float32 // of the readings in that mean
	windows int       // in the last forward
	rounds  []round
	// state has z and the memory of each window, and latents z alone.
	state, latents []float32

	// Scratch for backward.
	summaryGrad, rowsGrad, valuesGrad []float32
}

// A round holds what one correction computed.
type round struct {
	coefficientsNet, summaryNet, net                *nn.Workspace
	latents, coefficients, misfit, projected, input []float32
}

func (m *Model) newModeEncoder(windows int) *modeEncoder {
	perWindow := func(size int) []float32 { return make([]float32, windows*size) }
	e := &modeEncoder{
		Model: m, batch: readingBatch{Model: m}, state: perWindow(m.stateSize()), latents: perWindow(m.Latent),
		summaryGrad: perWindow(m.Features), rowsGrad: perWindow(m.Window * m.Modes),
	}
	for _, net := range m.nets[firstRoundNet:] {
		e.rounds = append(e.rounds, round{
			coefficientsNet: m.nets[coefficientsNet].NewWorkspace(windows),
			summaryNet:      m.nets[summaryNet].NewWorkspace(windows), net: net.NewWorkspace(windows),
			latents: perWindow(m.Latent), projected: perWindow(m.Window * m.Modes),
			input: perWindow(m.stateSize() + m.Features),
		})
	}
	return e
}

// copyColumns copies a matrix into another of its shape.
func copyColumns(dst, src simd.Matrix) {
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

// table views a slice as a row for each window.
func (e *modeEncoder) table(data []float32, width int) simd.Matrix {
	return simd.Dense(data[:e.windows*width], e.windows, width)
}

func (e *modeEncoder) forward(windows ...*sensor.Window) []float32 {
	e.batch.load(windows)
	return e.solve(len(windows))
}

// solve returns z for the windows that the batch holds.
func (e *modeEncoder) solve(windows int) []float32 {
	e.windows = windows
	e.weigh()
	size := e.stateSize()
	state := e.table(e.state, size)

	// z begins at zero, and the memory as the mean of the modes at the sensors, which tells where these are.
	clear(state.Data)
	means := e.rounds[0].projected
	e.batch.project(means, e.weights)
	for row := range e.windows * e.Window {
		simd.Axpy(state.Row(row / e.Window)[e.Latent:], env.Row(means, row, e.Modes), 1/float32(e.Window))
	}

	for i := range e.rounds {
		r := &e.rounds[i]
		r.misfit = sensor.Resized(r.misfit, len(e.weights))
		if i == 0 {
			for k, value := range e.batch.values {
				r.misfit[k] = -e.weights[k] * value
			}
		} else {
			copyColumns(e.table(r.latents, e.Latent), state.Columns(0, e.Latent))
			r.coefficients = r.coefficientsNet.Forward(r.latents, e.windows)
			e.batch.misfit(r.misfit, r.coefficients, e.weights)
		}
		e.batch.project(r.projected, r.misfit)
		input := e.table(r.input, size+e.Features)
		copyColumns(input.Columns(0, size), state)
		copyColumns(input.Columns(size, e.Features), e.table(r.summaryNet.Forward(r.projected, e.windows), e.Features))
		simd.Add(state.Data, r.net.Forward(r.input, e.windows))
	}
	latents := e.table(e.latents, e.Latent)
	copyColumns(latents, state.Columns(0, e.Latent))
	return latents.Data
}

// weigh shares a fixed weight among the readings of each step.
func (e *modeEncoder) weigh() {
	const stepWeight = 8 // which makes the first projections about as large as 1
	e.weights = sensor.Resized(e.weights, len(e.batch.mask))
	for i := range e.batch.blocks {
		k := &e.batch.blocks[i]
		for row := range k.rows {
			mask := k.of(e.batch.mask).Row(row)
			simd.Scale(k.of(e.weights).Row(row), mask, stepWeight/max(1, simd.SumSquares(mask)))
		}
	}
}

// backward adds to the gradients of the networks, given that of z. It overwrites the state.
func (e *modeEncoder) backward(latentGrad []float32, grads *gradients) {
	size := e.stateSize()
	stateGrad := e.table(e.state, size)
	clear(stateGrad.Data)
	copyColumns(stateGrad.Columns(0, e.Latent), e.table(latentGrad, e.Latent))
	e.valuesGrad = sensor.Resized(e.valuesGrad, len(e.weights))
	e.batch.beginBackward()
	for i := len(e.rounds) - 1; i >= 0; i-- {
		r := &e.rounds[i]
		inputGrad := e.table(grads.chain(firstRoundNet+i, r.net, stateGrad.Data, size+e.Features), size+e.Features)
		copyColumns(e.table(e.summaryGrad, e.Features), inputGrad.Columns(size, e.Features))
		for w := range e.windows {
			simd.Add(stateGrad.Row(w), inputGrad.Row(w)[:size])
		}
		projectedGrad := grads.chain(summaryNet, r.summaryNet, e.summaryGrad, e.Window*e.Modes)
		e.batch.addModesGrad(r.misfit, projectedGrad)
		if i == 0 {
			break
		}
		e.batch.decode(e.valuesGrad, projectedGrad)
		for k, weight := range e.weights {
			e.valuesGrad[k] *= weight
		}
		e.batch.addModesGrad(e.valuesGrad, r.coefficients)
		e.batch.project(e.rowsGrad, e.valuesGrad)
		throughMisfit := grads.chain(coefficientsNet, r.coefficientsNet, e.rowsGrad, e.Latent)
		for w := range e.windows {
			simd.Add(stateGrad.Row(w)[:e.Latent], env.Row(throughMisfit, w, e.Latent))
		}
	}
	for row := range e.windows * e.Window {
		simd.Scale(env.Row(e.rowsGrad, row, e.Modes), stateGrad.Row(row / e.Window)[e.Latent:], 1/float32(e.Window))
	}
	e.batch.addModesGrad(e.weights, e.rowsGrad)
	e.batch.endBackward(grads)
}
