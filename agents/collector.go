package agents

import (
	"cmp"
	"iter"
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// A Collector steps a training batch. It keeps the statistics that scale
// observations and rewards, and the returns of the episodes that end.
type Collector struct {
	Spec                       env.Spec
	Slots, ObsSize, ActionSize int
	// Batch shows the latest step. Batch.Obs is the input for the next action.
	Batch *env.Batch
	// Steps counts the transitions so far.
	Steps int
	// Interrupted means that episodes have been given up since the last transitions. The step that sets it has none
	// to learn from, and the transitions before it count as truncated.
	Interrupted bool

	env             env.Env
	recovery        *Recovery
	bounds          Bounds
	actions         []float32
	obs             *obsStatistics
	gamma           float64
	discounted      []float64 // each slot's running discounted return
	discountedStats moments   // of discounted, for RewardScale
	returns         []float64 // each slot's return so far
	finished        moments   // of the returns since the last takeMeanReturn
}

// NewCollector resets e, which must autoreset, with the run's training seeds. The recovery may be nil.
func NewCollector(e env.Env, gamma float64, seed uint64, recovery *Recovery) (*Collector, error) {
	spec, slots := e.Spec(), e.Size()
	bounds, err := boundsOf(spec.Action)
	if err != nil {
		return nil, err
	}
	c := &Collector{
		Spec: spec, Slots: slots, ObsSize: spec.Observation.Size(), ActionSize: spec.Action.Size(),
		Batch:      env.NewBatch(e),
		env:        e,
		recovery:   recovery,
		bounds:     bounds,
		actions:    make([]float32, slots*spec.Action.Size()),
		obs:        newObsStatistics(spec.Observation),
		gamma:      gamma,
		discounted: make([]float64, slots),
		returns:    make([]float64, slots),
	}
	if err := c.reset(seed); err != nil {
		return nil, err
	}
	c.obs.add(c.Batch.Obs)
	return c, nil
}

// reset begins a new episode in every slot.
func (c *Collector) reset(seed uint64) error {
	clear(c.returns)
	clear(c.discounted)
	if err := c.env.Reset(env.Start{Seeds: env.TrainingSeeds(seed, c.Slots)}, c.Batch); err != nil {
		return err
	}
	return cmp.Or(c.replaceFailed(), checkBatch(c.Batch))
}

// replaceFailed begins a new episode in each slot that has failed, as far as the recovery allows.
func (c *Collector) replaceFailed() error {
	for len(c.Batch.Failures) > 0 {
		failed := make([]bool, c.Slots)
		for _, f := range c.Batch.Failures {
			if err := c.recovery.survive(slotFailure{describeFailure(f), c.Spec.Inexact}); err != nil {
				return err
			}
			failed[f.Slot], c.returns[f.Slot], c.discounted[f.Slot] = true, 0, 0
		}
		if err := c.env.Reset(env.Start{Mask: failed}, c.Batch); err != nil {
			return err
		}
	}
	return nil
}

// Step takes one row of actions per slot, scaled to [-1, 1] and clipped there.
func (c *Collector) Step(unitActions []float32) error {
	c.bounds.fromUnit(c.actions, unitActions)
	if !simd.Finite(c.actions) {
		return errDiverged
	}
	if err := c.env.Step(c.actions, nil, c.Batch); err != nil {
		return err
	}
	if err := checkBatch(c.Batch); err != nil {
		return err
	}
	c.Steps += c.Slots
	c.obs.add(c.Batch.Obs)
	for slot, reward := range c.Batch.Reward {
		c.returns[slot] += float64(reward)
		c.discounted[slot] = c.gamma*c.discounted[slot] + float64(reward)
		c.discountedStats.add(c.discounted[slot])
		if c.Batch.Ended(slot) {
			c.finished.add(c.returns[slot])
			c.returns[slot], c.discounted[slot] = 0, 0
		}
	}
	c.Interrupted = len(c.Batch.Failures) > 0
	if c.Interrupted {
		return cmp.Or(c.replaceFailed(), checkBatch(c.Batch))
	}
	return nil
}

// Successors yields each slot with the observation that its latest action led
// to. Where an episode ended that is its final one, not the next one's first.
func (c *Collector) Successors() iter.Seq2[int, []float32] {
	return func(yield func(int, []float32) bool) {
		ended := 0
		for slot := range c.Slots {
			next := env.Row(c.Batch.Obs, slot, c.ObsSize)
			if c.Batch.Ended(slot) {
				next = env.Row(c.Batch.FinalObs, ended, c.ObsSize)
				ended++
			}
			if !yield(slot, next) {
				return
			}
		}
	}
}

// RewardScale returns the factor that gives discounted returns unit variance.
func (c *Collector) RewardScale() float32 { return inverseDeviation(c.discountedStats.variance()) }

// takeMeanReturn returns the mean over the episodes that ended since the last
// call, or NaN if none did.
func (c *Collector) takeMeanReturn() float64 {
	finished := c.finished
	c.finished = moments{}
	if finished.Count == 0 {
		return math.NaN()
	}
	return finished.Mean
}
