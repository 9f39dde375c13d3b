package agents

import "github.com/wakegym/wakegym/env"

// A Policy chooses actions. It is a [*NetworkPolicy] that was trained, or a [*ScriptedPolicy].
type Policy interface {
	// Start readies the policy for a new batch with that spec, or says why it cannot play there.
	Start(spec env.Spec) error
	// Act writes a row of actions for each slot. It is called once before every step.
	Act(batch *env.Batch, actions []float32) error
}

// A ScriptedPolicy chooses each slot's action with a function.
type ScriptedPolicy struct {
	// Choose writes the action for one slot.
	Choose func(now Situation, action []float32)

	spec  env.Spec
	steps []int
}

// A Situation is what a scripted policy knows of a slot's episode.
type Situation struct {
	Spec *env.Spec
	Seed uint64
	Step int
	Obs  []float32
}

// Start implements [Policy].
func (p *ScriptedPolicy) Start(spec env.Spec) error {
	p.spec, p.steps = spec, nil
	return nil
}

// Act implements [Policy].
func (p *ScriptedPolicy) Act(batch *env.Batch, actions []float32) error {
	slots := len(batch.Active)
	if p.steps == nil {
		p.steps = make([]int, slots)
	}
	for slot, active := range batch.Active {
		if batch.Ended(slot) {
			p.steps[slot] = 0
		}
		if active {
			seed := uint64(batch.Info[slot*len(batch.Info)/slots]) // the info begins with it
			obs := env.Row(batch.Obs, slot, len(batch.Obs)/slots)
			now := Situation{Spec: &p.spec, Seed: seed, Step: p.steps[slot], Obs: obs}
			p.Choose(now, env.Row(actions, slot, len(actions)/slots))
			p.steps[slot]++
		}
	}
	return nil
}

// Random returns the policy that draws each action uniformly, from a stream of the episode's own.
func Random() Policy {
	random := env.NewRandom("random policy", 0)
	return &ScriptedPolicy{Choose: func(now Situation, action []float32) {
		random.Seed(env.NextSeed(now.Seed) + uint64(now.Step))
		action = action[:0]
		for _, field := range now.Spec.Action {
			for range field.Size() {
				action = append(action, float32(random.Uniform(field.Low, field.High)))
			}
		}
	}}
}

// Fixed returns the policy of a baseline. The caller must set the baseline's options on the environment.
func Fixed(baseline env.Baseline) Policy {
	p := &fixedPolicy{baseline: baseline}
	p.Choose = func(now Situation, action []float32) { p.baseline.Act(now.Obs, action) }
	return p
}

type fixedPolicy struct {
	ScriptedPolicy
	baseline env.Baseline
}

// Start implements [Policy].
func (p *fixedPolicy) Start(spec env.Spec) error {
	if p.baseline.For != nil {
		p.baseline.Act = p.baseline.For(spec)
	}
	return p.ScriptedPolicy.Start(spec)
}
