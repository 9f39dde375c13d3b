package pirenc

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/simd"
)

// A readingBatch holds the readings of some windows, and the modes at their sensors.
//
// Its methods work on two kinds of slice. One has a row of coefficients for each step of each window. The other is
// laid out like values, with an element for each signal of each sensor at each of those steps.
type readingBatch struct {
	*Model
	// values are as the networks see them. The mask is 0 where there is none.
	values, mask []float32
	blocks       []block
	perScale     []float32

	places                                  placeNet
	positions, modes, transposed, modesGrad []float32
}

// A block is a run of steps whose sensors are at the same positions, so that they share their modes.
type block struct {
	firstRow, rows        int
	firstValue, firstMode int
	width                 int // sensors × signals
	modes                 simd.Matrix
}

// load replaces the windows, and allocates only if the batch has to grow. A window that is
// shorter than the model's counts as if every sensor had failed before it began.
func (b *readingBatch) load(windows []*sensor.Window) {
	b.positions = b.positions[:0]
	var previous []float32
	b.arrange(windows, func(window, step int) bool {
		w := windows[window]
		positions := env.Row(w.Positions, step, 2*w.Count)
		if slices.Equal(positions, previous) {
			return false
		}
		b.positions, previous = append(b.positions, positions...), positions
		return true
	})
	b.places.Model = b.Model
	b.modes = b.places.at(b.positions)
	b.setModes(func(block int) []float32 { return b.modes[b.blocks[block].firstMode:] })
}

// arrange takes in the windows' values. It begins a block at each step whose sensors have moved since the one before.
func (b *readingBatch) arrange(windows []*sensor.Window, moved func(window, step int) bool) {
	size := 0
	for _, w := range windows {
		size += b.Window * w.Count * b.signals()
	}
	b.values, b.mask, b.blocks = sensor.Resized(b.values, size), sensor.Resized(b.mask, size), b.blocks[:0]
	at, modes := 0, 0
	for i, w := range windows {
		width, missing := w.Count*b.signals(), b.Window-w.Steps
		b.standardize(w, at, missing*width)
		for k := range b.Window {
			if moved(i, max(0, k-missing)) {
				b.blocks = append(b.blocks, block{firstRow: i*b.Window + k, firstValue: at, firstMode: modes, width: width})
				modes += width * b.Modes
			}
			b.blocks[len(b.blocks)-1].rows++
			at += width
		}
	}
	b.transposed = sensor.Resized(b.transposed, modes)
}

// setModes gives each block the modes at its sensors, which must last while the batch is used.
func (b *readingBatch) setModes(of func(block int) []float32) {
	for i := range b.blocks {
		k := &b.blocks[i]
		k.modes = simd.Dense(of(i), k.width, b.Modes)
		simd.Transpose(simd.Dense(b.transposed[k.firstMode:], b.Modes, k.width), k.modes)
	}
}

// compressedSpread is the compressed form of a value as large as its channel's spread.
const compressedSpread = 0.7

// standardize writes a window's values and mask from an index on, after some that are missing.
func (b *readingBatch) standardize(w *sensor.Window, at, missing int) {
	clear(b.values[at:][:missing])
	clear(b.mask[at:][:missing])
	values, mask, signals := b.values[at+missing:], b.mask[at+missing:], b.signals()
	if b.Compression == 0 {
		b.perScale = sensor.Resized(b.perScale, b.channels)
		for c, scale := range b.Scale {
			b.perScale[c] = 1 / scale
		}
		simd.Standardize(values[:len(w.Values)], w.Values, b.Mean, b.perScale, math.MaxFloat32)
		copy(mask, w.Mask)
		return
	}
	for c, mean := range b.Mean {
		perScale := 1 / b.Scale[c]
		for i, to := c, c; i < len(w.Values); i, to = i+b.channels, to+signals {
			values[to], mask[to] = (w.Values[i]-mean)*perScale, w.Mask[i]
		}
		gain, perUnit := b.Compression*float64(perScale), compressedSpread/math.Asinh(b.Compression)
		for i, to := c, b.channels+c; i < len(w.Values); i, to = i+b.channels, to+signals {
			values[to], mask[to] = float32(perUnit*math.Asinh(gain*float64(w.Values[i]))), w.Mask[i]
		}
	}
}

func (b *readingBatch) modesOf(k *block, modes []float32) simd.Matrix {
	return simd.Dense(modes[k.firstMode:], k.width, b.Modes)
}

func (b *readingBatch) rowsOf(k *block, coefficients []float32) simd.Matrix {
	return simd.Dense(coefficients[k.firstRow*b.Modes:], k.rows, b.Modes)
}

func (k *block) of(values []float32) simd.Matrix {
	return simd.Dense(values[k.firstValue:], k.rows, k.width)
}

// decode sets values to the sum of the modes with those coefficients.
func (b *readingBatch) decode(values, coefficients []float32) {
	for i := range b.blocks {
		k := &b.blocks[i]
		transposed := simd.Dense(b.transposed[k.firstMode:], b.Modes, k.width)
		simd.Gemm(k.of(values), b.rowsOf(k, coefficients).View(), transposed, simd.Fused{})
	}
}

// project is the transpose of decode: it sets each coefficient to the sum of values × its mode.
func (b *readingBatch) project(coefficients, values []float32) {
	for i := range b.blocks {
		k := &b.blocks[i]
		simd.Gemm(b.rowsOf(k, coefficients), k.of(values).View(), k.modes, simd.Fused{})
	}
}

// misfit sets dst to weights × (decoded − read).
func (b *readingBatch) misfit(dst, coefficients, weights []float32) {
	b.decode(dst, coefficients)
	dst = dst[:len(b.values)]
	simd.Standardize(dst, dst, b.values, weights[:len(dst)], math.MaxFloat32)
}

// beginBackward zeroes the gradient of the modes.
func (b *readingBatch) beginBackward() {
	b.modesGrad = sensor.Resized(b.modesGrad, len(b.modes))
	clear(b.modesGrad)
}

// addModesGrad adds to the gradient of the modes that of a decode or a project, given
// its input and the gradient of its output.
func (b *readingBatch) addModesGrad(values, coefficients []float32) {
	for i := range b.blocks {
		k := &b.blocks[i]
		simd.Gemm(b.modesOf(k, b.modesGrad), k.of(values).View().T(), b.rowsOf(k, coefficients), simd.Fused{Accumulate: true})
	}
}

// endBackward carries the gradient of the modes into their network.
func (b *readingBatch) endBackward(grads *gradients) {
	b.places.net.Backward(b.modesGrad, grads.scratch(modesNet))
	grads.addScratch(modesNet)
}
