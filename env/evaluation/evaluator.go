package evaluation

import (
	"cmp"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Scorer is a batch that was made for an evaluation.
//
// It is reset once, with an empty Start. Each slot that finishes takes the next seed, or goes
// inactive when none is left. Every episode is played to its end, so short ones are not favoured
// and the score does not depend on the batch size.
type Scorer interface {
	env.Env
	// Score reports the finished evaluation.
	Score() (Score, error)
}

// Of returns the score of a batch, and refuses one that is no [Scorer].
func Of(e env.Env) (Score, error) {
	if scorer, ok := e.(Scorer); ok {
		return scorer.Score()
	}
	return Score{}, env.Errorf(env.BadState, "this batch was not made for evaluation")
}

// An exactReturns is a batch that sums rewards before they are rounded to float32.
type exactReturns interface {
	Return(slot int) float64
}

// An evaluator deals out the episodes of an evaluation to a batch, and collects their results.
type evaluator struct {
	env.Env
	exact    exactReturns // the batch, if it is one
	episodes env.Evaluation
	metrics  []env.Metric

	dealt, finished int
	playing         []int  // each slot's episode
	active          []bool // of each slot
	failure         error  // the first

	// These hold an entry for each episode; values does for each metric, and drawn for each varied option.
	returns []float64
	steps   []int
	values  [][]float64
	drawn   map[string][]float64

	// The next episodes to start, and the buffers of that reset.
	next  env.Start
	reset env.Batch
}

// New returns the evaluation of some episodes on a new batch, which must not autoreset.
func New(e env.Env, episodes env.Evaluation) (Scorer, error) {
	if err := episodes.Check(); err != nil {
		return nil, err
	}
	slots, spec := e.Size(), e.Spec()
	flags := func() []bool { return make([]bool, slots) }
	v := &evaluator{
		Env: e, episodes: episodes, metrics: spec.AllMetrics(),
		playing: make([]int, slots), active: flags(),
		returns: make([]float64, episodes.Episodes), steps: make([]int, episodes.Episodes),
		next:  env.Start{Mask: flags(), Seeds: make([]uint64, slots)},
		reset: env.Batch{Reward: make([]float32, slots), Terminated: flags(), Truncated: flags()},
	}
	v.exact, _ = e.(exactReturns)
	for range v.metrics {
		v.values = append(v.values, make([]float64, episodes.Episodes))
	}
	for name := range spec.Options.Varied() {
		if v.drawn == nil {
			v.drawn = map[string][]float64{}
		}
		v.drawn[name] = make([]float64, episodes.Episodes)
	}
	return v, nil
}

func (v *evaluator) Reset(start env.Start, out *env.Batch) error {
	spec := v.Spec()
	switch {
	case v.dealt > 0:
		return env.Errorf(env.BadState, "an evaluation is reset only once; make a new batch to play it again")
	case start.Mask != nil || start.Seeds != nil || start.Options != nil:
		return env.Errorf(env.BadValue, "an evaluation chooses its own episodes; reset it without mask, seeds or options")
	}
	if err := out.Fits(v.Size(), spec.Observation.Size(), spec.Info.Size()); err != nil {
		return err
	}
	for slot := range v.playing {
		v.deal(slot)
	}
	return v.track(v.Env.Reset(v.next, out), out)
}

// deal gives a slot the next episode, if one is left, for the next reset to start.
func (v *evaluator) deal(slot int) {
	if v.dealt < v.episodes.Episodes {
		v.next.Mask[slot], v.next.Seeds[slot] = true, v.episodes.FirstSeed+uint64(v.dealt)
		v.playing[slot] = v.dealt
		v.dealt++
	}
}

// track notes the state of the slots after a call that succeeded.
func (v *evaluator) track(err error, out *env.Batch) error {
	if err != nil {
		return err
	}
	copy(v.active, out.Active)
	if v.failure == nil && len(out.Failures) > 0 {
		f := out.Failures[0]
		v.failure = env.Errorf(env.BadState, "the episode with seed %d failed, so there is no score: %s",
			v.episodes.FirstSeed+uint64(v.playing[f.Slot]), f.Message)
	}
	return nil
}

func (v *evaluator) Step(actions []float32, mask []bool, out *env.Batch) error {
	if mask == nil && slices.Contains(v.active, true) {
		mask = v.active
	}
	for slot, active := range v.active {
		if v.dealt > 0 && !active && (mask == nil || len(mask) == len(v.active) && mask[slot]) {
			return env.Errorf(env.BadState, "slot %d has no more episodes of the evaluation to play", slot)
		}
	}
	if err := v.Env.Step(actions, mask, out); err != nil {
		return err
	}
	clear(v.next.Mask)
	dealt := v.dealt
	for slot, stepped := range mask {
		if stepped {
			v.record(slot, out)
		}
	}
	if v.dealt == dealt {
		return v.track(nil, out)
	}
	// The reset replaces the current rows, and leaves the step's rewards, flags and final rows.
	v.reset.Obs, v.reset.Info, v.reset.Active, v.reset.Failures = out.Obs, out.Info, out.Active, out.Failures
	err := v.Env.Reset(v.next, &v.reset)
	out.Failures, v.reset.Obs, v.reset.Info, v.reset.Active = v.reset.Failures, nil, nil, nil
	return v.track(err, out)
}

// record takes in a slot's step, and deals it the next episode if that was the last.
func (v *evaluator) record(slot int, out *env.Batch) {
	episode := v.playing[slot]
	v.steps[episode]++
	v.returns[episode] += float64(out.Reward[slot])
	if !out.Ended(slot) {
		return
	}
	if v.exact != nil {
		v.returns[episode] = v.exact.Return(slot)
	}
	layout := v.Spec().Info
	info := env.Row(out.Info, slot, layout.Size()) // without autoreset, this is the final row
	for i, metric := range v.metrics {
		v.values[i][episode] = info[layout.Offset(metric.Info)]
	}
	for name, drawn := range v.drawn {
		if at := layout.Offset(env.VaryPrefix + name); at >= 0 {
			drawn[episode] = info[at]
		}
	}
	v.finished++
	v.deal(slot)
}

func (v *evaluator) Score() (Score, error) {
	if v.finished < v.episodes.Episodes {
		return Score{}, cmp.Or(v.failure, env.Errorf(env.BadState,
			"only %d of the evaluation's %d episodes have finished", v.finished, v.episodes.Episodes))
	}
	score := Score{FirstSeed: v.episodes.FirstSeed, Returns: v.returns, Steps: v.steps, Drawn: v.drawn}
	score.summarise()
	for i, metric := range v.metrics {
		score.add(metric.Name, v.values[i])
	}
	return score, nil
}

func (v *evaluator) Snapshot([]bool) ([][]byte, error) {
	return nil, env.Errorf(env.BadState, "an evaluation cannot be snapshot")
}

func (v *evaluator) Restore([][]byte, *env.Batch) error {
	return env.Errorf(env.BadState, "an evaluation cannot be restored")
}
