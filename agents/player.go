package agents

import "github.com/wakegym/wakegym/env"

// An Actor writes a row of actions for each slot of a batch. It is called once
// before every step.
type Actor func(batch *env.Batch, actions []float32) error

// A Player is anything that can act in an environment: a [*Policy], or a [Script].
type Player interface {
	Actor(spec env.Spec) (Actor, error)
}

// A Moment is a slot's place in its episode.
type Moment struct {
	Seed uint64
	Step int
	Obs  []float32
}

// A Script is a Player that decides slot by slot. Given a spec, it returns the
// function that writes one action.
type Script func(spec env.Spec) func(now Moment, action []float32)

// Actor implements Player.
func (s Script) Actor(spec env.Spec) (Actor, error) {
	act := s(spec)
	obsSize, infoSize, actionSize := spec.Observation.Size(), spec.Info.Size(), spec.Action.Size()
	var steps []int
	return func(batch *env.Batch, actions []float32) error {
		if steps == nil {
			steps = make([]int, len(batch.Active))
		}
		for slot, active := range batch.Active {
			if batch.Ended(slot) {
				steps[slot] = 0
			}
			if active {
				now := Moment{uint64(batch.Info[slot*infoSize]), steps[slot], env.Row(batch.Obs, slot, obsSize)}
				act(now, env.Row(actions, slot, actionSize))
				steps[slot]++
			}
		}
		return nil
	}, nil
}

// Random draws each action uniformly, from a stream of the episode's own.
func Random() Script {
	return func(spec env.Spec) func(Moment, []float32) {
		random := env.NewRandom("random policy", 0)
		return func(now Moment, action []float32) {
			random.Seed(env.NextSeed(now.Seed) + uint64(now.Step))
			action = action[:0]
			for _, field := range spec.Action {
				for range field.Size() {
					action = append(action, float32(random.Uniform(field.Low, field.High)))
				}
			}
		}
	}
}

// Fixed plays a baseline's actions. Its options are the caller's to set.
func Fixed(baseline env.Baseline) Script {
	return func(env.Spec) func(Moment, []float32) {
		return func(now Moment, action []float32) { baseline.Act(now.Obs, action) }
	}
}
