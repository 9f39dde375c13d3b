package scenario

import "github.com/wakegym/wakegym/env"

// tuned returns, for each agent and the encoder, the settings that suit a built-in
// environment better than the defaults, which were chosen on Vortex-v0.
func tuned(id string) map[string]env.Values {
	switch id {
	case "Vortex400-v0":
		return map[string]env.Values{
			"ppo": {
				"steps": 25e6, "envs": 512, "batch_size": 2048, "epochs": 2, "hidden": []int{64, 64, 64},
				"gamma": 0.98, "gae_lambda": 0.85, "entropy": 0.04, "validation_episodes": 1000,
			},
			// Local readings leave most of the state hidden, so one-step targets mislead. Success keeps wandering
			// by a few points as the policy changes, so it is validated often.
			"sac": {
				"steps": 20e6, "envs": 256, "hidden": []int{64, 64, 64}, "batch_size": 512, "buffer_size": 2e6,
				"learning_rate": 4e-3, "target_entropy": -2, "gamma": 0.985, "n_step": 8,
				"validations": 250, "validation_episodes": 1000,
			},
			"pir": {
				"steps": 30000, "fitted_readings": 32, "learning_rate": 3e-3,
				"latent": 32, "modes": 32, "harmonics": 12, "pde_weight": 0.1,
			},
		}
	case "VortexChaos-v0":
		return map[string]env.Values{
			"ppo": {
				"steps": 12e6, "envs": 512, "batch_size": 2048, "epochs": 2, "hidden": []int{64, 64, 64},
				"gamma": 0.98, "gae_lambda": 0.85, "entropy": 0.04, "validation_episodes": 1000,
			},
			"sac": {
				"steps": 2e6, "envs": 128, "hidden": []int{64, 64, 64},
				"gamma": 0.98, "n_step": 8, "validation_episodes": 500,
			},
			"pir": {
				"steps": 24000, "batch_size": 128, "fitted_readings": 40, "learning_rate": 3e-3,
				"latent": 48, "modes": 48, "rounds": 5, "features": 64, "harmonics": 10,
				"encoder_hidden": []int{128}, "decoder_hidden": []int{64, 64, 128}, "pde_weight": 0.1, "pde_points": 64,
			},
		}
	case "Cylinder-v0":
		return map[string]env.Values{
			"sac": {
				"steps": 60e3, "envs": 4, "updates_per_step": 4, "gamma": 0.985, "n_step": 5, "target_entropy": -1.5,
				"bias_cost": 2, "warm_up": 1000, "validations": 4, "validation_episodes": 8,
			},
			"ppo": {
				"steps": 100e3, "envs": 8, "rollout": 80, "batch_size": 128, "epochs": 10, "learning_rate": 1e-3,
				"gae_lambda": 0.9, "entropy": 0, "validations": 10, "validation_episodes": 8,
			},
			// Each window costs several steps of the solver.
			"pir": {"steps": 4000, "batch_size": 16, "fitted_readings": 64, "learning_rate": 4e-3, "latent": 12},
		}
	case "Sink-v0":
		// The horizon is short and fixed, so nothing is discounted.
		return map[string]env.Values{
			"ppo": {
				"steps": 512e3, "rollout": 25, "batch_size": 512, "learning_rate": 1e-3,
				"gamma": 1, "gae_lambda": 0.9, "entropy": 0, "validations": 10,
			},
			"sac": {
				"steps": 150e3, "envs": 16, "batch_size": 128, "learning_rate": 1e-3, "gamma": 1, "tau": 0.01,
				"target_entropy": -1, "validations": 10, "validation_episodes": 500,
			},
			"pir": {
				"steps": 28000, "batch_size": 96, "fitted_readings": 96, "learning_rate": 3e-3, "compression": 100,
				"latent": 48, "modes": 48, "rounds": 5, "features": 48, "harmonics": 8,
				"encoder_hidden": []int{96, 96}, "pde_weight": 0.003, "pde_points": 32,
			},
		}
	}
	return nil
}

// retune returns the function by which a built-in environment's tuned settings follow its options, or nil.
func retune(id string) func(agent string, options env.Values) env.Values {
	switch id {
	case "Vortex400-v0", "VortexChaos-v0":
		return retuneSwimmer
	case "Cylinder-v0":
		return retuneCylinder
	}
	return nil
}

// retuneSwimmer lengthens PPO's horizon for a swimmer that steers by turn rate in short steps. Its action is clipped,
// so a large entropy bonus would raise the exploration without end.
func retuneSwimmer(agent string, options env.Values) env.Values {
	timeStep, given := options["time_step"].(float64)
	if agent != "ppo" || options["steering"] != "turn_rate" || !given || timeStep >= 0.2 {
		return nil
	}
	return env.Values{
		"steps": 15e6, "envs": 128, "rollout": 128, "gamma": 0.995, "gae_lambda": 0.97, "entropy": 0.01,
		"validation_episodes": 300,
	}
}

// retuneCylinder shortens SAC's horizon as the Reynolds number rises. At low ones the drag falls slowly, as the wake
// lengthens. At high ones it answers within a few steps, and later rewards are mostly noise.
func retuneCylinder(agent string, options env.Values) env.Values {
	reynolds, _ := options["reynolds"].(float64)
	switch {
	case agent != "sac" || reynolds <= 175:
		return nil
	case reynolds <= 350:
		return env.Values{"gamma": 0.98, "n_step": 4, "target_entropy": -2, "bias_cost": 4}
	}
	return env.Values{"steps": 150e3, "gamma": 0.95, "n_step": 2, "target_entropy": -2.5}
}
