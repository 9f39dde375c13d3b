package scenario

import (
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/gym"
)

// WithGym returns a copy of the registry with a Gymnasium environment, which is declared as ID or as
// ID=module:function. See [gym.Define], also for stop.
func WithGym(registry env.Registry, declaration string, config gym.Config) (_ env.Registry, stop func(), _ error) {
	d, stop, err := gym.Define(declaration, config)
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(registry, func(other env.Definition) bool { return other.ID == d.ID }) {
		return nil, nil, fmt.Errorf("the id %s is taken; give the simulator another, as ID=module:function", d.ID)
	}
	d.Tuned = SimulatorTuned()
	return slices.Concat(registry, Assemble(env.Registry{d})), stop, nil
}

// SimulatorTuned returns the agents' settings for a user's simulator. Each slot is a process and each step may be
// dear, so they use few of both, and learn much from each step.
func SimulatorTuned() map[string]env.Values {
	return map[string]env.Values{
		"sac": {
			"steps": 20e3, "envs": 4, "updates_per_step": 4, "warm_up": 1000, "target_entropy": -1,
			"validations": 5, "validation_episodes": 4,
		},
		"ppo": {
			"steps": 100e3, "envs": 4, "rollout": 256, "batch_size": 128, "epochs": 10, "learning_rate": 2e-3,
			"gamma": 0.98, "gae_lambda": 0.9, "entropy": 0.02, "log_std": -0.5, "validations": 10, "validation_episodes": 4,
		},
	}
}
