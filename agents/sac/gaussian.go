package sac

import "math"

// The range of log σ. The actor's raw output is mapped onto it smoothly, so
// that a gradient always remains.
const (
	minLogStd = -6
	maxLogStd = 1
)

// A sample is one element of an action, a = tanh(mean + σ × noise), with what
// its derivatives need.
type sample struct {
	action, logProb float32
	offset          float32 // σ × noise
	logStdSlope     float32 // d log σ / d raw
}

// draw reparameterises the squashed Gaussian (appendix C of the paper).
func draw(mean, rawLogStd float32, noise float64) sample {
	// raw / (1 + |raw|) runs over (-1, 1). The shift makes σ about 0.5 at raw = 0.
	raw := float64(rawLogStd) + 1
	damping := 1 / (1 + math.Abs(raw))
	const middle, half = (maxLogStd + minLogStd) / 2.0, (maxLogStd - minLogStd) / 2.0
	logStd := middle + half*raw*damping
	offset := math.Exp(logStd) * noise

	// log(1 − tanh² u) = 2 (log 2 − |u| − log(1 + e^(−2|u|))) is finite for any u.
	u := float64(mean) + offset
	decay := math.Exp(-2 * math.Abs(u))
	logSlope := 2 * (math.Ln2 - math.Abs(u) - math.Log(1+decay))
	const logRootTwoPi = 0.9189385332046727
	return sample{
		action:      float32(math.Copysign((1-decay)/(1+decay), u)),
		logProb:     float32(-noise*noise/2 - logStd - logRootTwoPi - logSlope),
		offset:      float32(offset),
		logStdSlope: float32(half * damping * damping),
	}
}

// back turns the loss's derivatives by the action and by its log-probability
// into those by the actor's two outputs, for fixed noise.
func (s sample) back(actionGrad, logProbGrad float32) (meanGrad, rawLogStdGrad float32) {
	meanGrad = actionGrad*(1-s.action*s.action) + logProbGrad*2*s.action
	return meanGrad, (meanGrad*s.offset - logProbGrad) * s.logStdSlope
}
