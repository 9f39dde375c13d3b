package ppo

import (
	"math"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

// A rollout is the experience between two rounds of updates. Transition i
// belongs to slot i % slots, and the same slot's next one is i + slots.
type rollout struct {
	slots int
	size  int // transitions held

	obs      []float32 // normalised; one more step's worth follows the transitions
	values   []float32 // of obs
	actions  []float32 // before clipping
	logProbs []float32
	rewards  []float32
	ended    []bool
	// finalValues is, where an episode ended, the value of its final
	// observation: zero after termination, but not after truncation.
	finalValues []float32

	advantages, returns []float32
	order               []int

	// Scratch for the episodes that are truncated in one step.
	truncated       []int
	truncatedObs    []float32
	truncatedValues []float32
}

func newRollout(c *agents.Collector, steps int) *rollout {
	size := steps * c.Slots
	return &rollout{
		slots:           c.Slots,
		obs:             make([]float32, (size+c.Slots)*c.ObsSize),
		values:          make([]float32, size+c.Slots),
		actions:         make([]float32, size*c.ActionSize),
		logProbs:        make([]float32, size),
		rewards:         make([]float32, size),
		ended:           make([]bool, size),
		finalValues:     make([]float32, size),
		advantages:      make([]float32, size),
		returns:         make([]float32, size),
		order:           make([]int, size),
		truncated:       make([]int, 0, c.Slots),
		truncatedObs:    make([]float32, 0, c.Slots*c.ObsSize),
		truncatedValues: make([]float32, c.Slots),
	}
}

// collect fills the rollout by playing the exploring policy.
func (l *learner) collect() error {
	c, r := l.collector, l.rollout
	r.size = 0
	for step := 0; ; step++ {
		obs := env.Row(r.obs, step, c.Slots*c.ObsSize)
		l.policy.Normalizer.Apply(obs, c.Batch.Obs)
		if step == l.Rollout || c.Steps >= l.Steps {
			return nil
		}
		actions := env.Row(r.actions, step, c.Slots*c.ActionSize)
		l.means.Predict(actions, obs)
		l.explore(actions, env.Row(r.logProbs, step, c.Slots))
		// After an interruption the rollout ends here, and its last observations stand for what would have followed.
		if err := c.Step(actions); err != nil || c.Interrupted {
			return err
		}
		copy(r.rewards[r.size:], c.Batch.Reward)
		l.recordEndings()
		r.size += c.Slots
	}
}

// explore adds Gaussian noise to the mean actions. Like all log-probabilities
// here, those that it writes lack the constant term, which cancels in a ratio.
func (l *learner) explore(actions, logProbs []float32) {
	clear(logProbs)
	for k, logStd := range l.logStd {
		std := float32(math.Exp(float64(logStd)))
		for slot := range logProbs {
			noise := float32(l.random.NormFloat64())
			actions[slot*len(l.logStd)+k] += std * noise
			logProbs[slot] -= noise*noise/2 + logStd
		}
	}
}

// recordEndings marks the episodes that ended in the last step, and values the final observations of truncated ones.
func (l *learner) recordEndings() {
	c, r := l.collector, l.rollout
	r.truncated, r.truncatedObs = r.truncated[:0], r.truncatedObs[:0]
	for slot, next := range c.Successors() {
		i := r.size + slot
		r.ended[i], r.finalValues[i] = c.Batch.Ended(slot), 0
		if r.ended[i] && !c.Batch.Terminated[slot] {
			r.truncated, r.truncatedObs = append(r.truncated, i), append(r.truncatedObs, next...)
		}
	}
	l.policy.Normalizer.Apply(r.truncatedObs, r.truncatedObs)
	l.values.Predict(r.truncatedValues, r.truncatedObs)
	for k, i := range r.truncated {
		r.finalValues[i] = r.truncatedValues[k]
	}
}

// estimateAdvantages sets the advantages and returns by GAE (Schulman et al., 2016, equation 16). No sum runs
// past the end of an episode.
func (r *rollout) estimateAdvantages(rewardScale, gamma, lambda float32) {
	for i := r.size - 1; i >= 0; i-- {
		nextValue, nextAdvantage := r.values[i+r.slots], float32(0)
		if r.ended[i] {
			nextValue = r.finalValues[i]
		} else if i+r.slots < r.size {
			nextAdvantage = r.advantages[i+r.slots]
		}
		delta := rewardScale*r.rewards[i] + gamma*nextValue - r.values[i]
		r.advantages[i] = delta + gamma*lambda*nextAdvantage
		r.returns[i] = r.advantages[i] + r.values[i]
	}
}

func (r *rollout) standardizeAdvantages() {
	mean, variance := meanAndVariance(r.size, func(i int) float32 { return r.advantages[i] })
	shift, scale := float32(mean), float32(1/(math.Sqrt(variance)+1e-8))
	for i := range r.size {
		r.advantages[i] = (r.advantages[i] - shift) * scale
	}
}

// explainedVariance returns 1 for a perfect critic, and 0 for a constant one.
func (r *rollout) explainedVariance() float64 {
	_, residual := meanAndVariance(r.size, func(i int) float32 { return r.returns[i] - r.values[i] })
	_, total := meanAndVariance(r.size, func(i int) float32 { return r.returns[i] })
	return 1 - residual/total
}

func meanAndVariance(n int, value func(i int) float32) (mean, variance float64) {
	var sum, squares float64
	for i := range n {
		x := float64(value(i))
		sum, squares = sum+x, squares+x*x
	}
	mean = sum / float64(n)
	return mean, max(0, squares/float64(n)-mean*mean)
}
