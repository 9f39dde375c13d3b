package sac

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// The range of log σ. The actor's raw output is mapped onto it smoothly, so
// that a gradient always remains.
const (
	minLogStd = -6
	maxLogStd = 1
)

// A drawing is an action for each row of a batch, a = tanh(mean + σ × noise),
// with what its derivatives need. All but logProbs have a value per element.
type drawing struct {
	size     int // elements of an action
	actions  []float32
	logProbs []float32

	noise, logStd, offset []float32 // offset is σ × noise
	logStdSlope           []float32 // d log σ / d raw
	unsquashed, decay     []float32
}

func newDrawing(rows, size int) *drawing {
	floats := func() []float32 { return make([]float32, rows*size) }
	return &drawing{
		size: size, actions: floats(), logProbs: make([]float32, rows),
		noise: floats(), logStd: floats(), offset: floats(), logStdSlope: floats(), unsquashed: floats(), decay: floats(),
	}
}

// draw samples from the actor's outputs: in each row the means, then each raw log σ.
func (d *drawing) draw(outputs []float32, random *env.Random) {
	for i := range d.noise {
		d.noise[i] = float32(random.NormFloat64())
	}
	d.squash(outputs)
}

// squash reparameterises the squashed Gaussian (appendix C of the paper).
func (d *drawing) squash(outputs []float32) {
	// raw / (1 + |raw|) runs over (-1, 1). The shift makes σ about 0.5 at raw = 0.
	const middle, half = (maxLogStd + minLogStd) / 2.0, (maxLogStd - minLogStd) / 2.0
	for row := range d.logProbs {
		for k := range d.size {
			i, raw := row*d.size+k, outputs[(2*row+1)*d.size+k]+1
			damping := 1 / (1 + abs(raw))
			d.logStd[i], d.logStdSlope[i] = middle+half*raw*damping, half*damping*damping
			d.unsquashed[i] = outputs[2*row*d.size+k]
		}
	}
	simd.Exp(d.offset, d.logStd)
	for i, noise := range d.noise {
		d.offset[i] *= noise
		d.unsquashed[i] += d.offset[i]
		d.decay[i] = -2 * abs(d.unsquashed[i])
	}
	simd.Tanh(d.actions, d.unsquashed)

	// log(1 − tanh² u) = 2 (log 2 − |u| − log(1 + e^(−2|u|))) is finite for any u.
	const logRootTwoPi = 0.9189385332046727
	simd.Exp(d.decay, d.decay)
	for row := range d.logProbs {
		d.logProbs[row] = 0
		for i := row * d.size; i < (row+1)*d.size; i++ {
			logSlope := 2 * (math.Ln2 - abs(d.unsquashed[i]) - float32(math.Log(1+float64(d.decay[i]))))
			d.logProbs[row] -= d.noise[i]*d.noise[i]/2 + d.logStd[i] + logRootTwoPi + logSlope
		}
	}
}

// back turns the loss's derivatives by element i and by its row's
// log-probability into those by the actor's two outputs, for fixed noise.
func (d *drawing) back(i int, actionGrad, logProbGrad float32) (meanGrad, rawLogStdGrad float32) {
	action := d.actions[i]
	meanGrad = actionGrad*(1-action*action) + logProbGrad*2*action
	return meanGrad, (meanGrad*d.offset[i] - logProbGrad) * d.logStdSlope[i]
}

func abs(x float32) float32 { return float32(math.Abs(float64(x))) }
