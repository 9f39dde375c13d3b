// Package cylinder is the task of cutting a cylinder's drag by active flow control.
//
// The flow through Schäfer and Turek's channel is solved live, and answers to two jets or to the
// cylinder's rotation. Lengths are in diameters and speeds in units of the mean inflow.
package cylinder

import (
	"context"
	"fmt"

	"github.com/wakegym/wakegym/env"
)

type settings struct {
	Observe   string  `option:"observe" choices:"probes" help:"what the agent sees beside its actuator"`
	Reynolds  float64 `option:"reynolds" range:"60 500" help:"the Reynolds number, by the mean inflow and the diameter"`
	Actuator  string  `option:"actuator" choices:"jets rotation" help:"two opposite jets, or the cylinder's rotation"`
	Grid      int     `option:"grid" range:"0 112" help:"the solver's cells per diameter, best a multiple of 14; 0 follows reynolds"`
	MaxSteps  int     `option:"max_steps" range:"1 100000" help:"the step at which an episode is truncated"`
	LiftCost  float64 `option:"lift_cost" range:"0 1000" help:"taken from every reward, per unit of the lift's magnitude"`
	ScoreFrom float64 `option:"score_from" range:"0 0.99" help:"the fraction of an episode that passes before drag_reduction and mean_lift count"`
	Noise     float64 `option:"sensor_noise" observes:"true" range:"0 100" help:"the standard deviation of the Gaussian noise on each reading"`
}

// The constants of the task, after Rabault et al. (2019).
const (
	// timeStep is how long an action is held.
	timeStep = 0.25
	// actuatorLag is the time constant with which the actuator follows the action.
	actuatorLag = 0.0475
	// fullJet is the flow rate of each jet at an action of 1.
	fullJet = 0.1
)

// limit bounds the magnitude of every reading, and of drag and lift.
const limit = 100

// coarsestGrid returns the fewest cells per diameter on which the wake sheds periodically.
func coarsestGrid(reynolds float64) int {
	if reynolds <= 250 {
		return 14
	}
	return 28
}

// Definition defines Cylinder-v0.
func Definition() env.Definition {
	defaults := settings{
		Observe: "probes", Reynolds: 100, Actuator: "jets", MaxSteps: 80, LiftCost: 0.2, ScoreFrom: 0.5, Noise: 0.03,
	}
	channels := newChannelCache()
	d := env.DefineProblem("Cylinder-v0", "Cut the drag of a cylinder in a channel, with jets or by rotation", defaults,
		func(s settings, assets env.Assets) (p env.Problem, err error) {
			if least := coarsestGrid(s.Reynolds); s.Grid != 0 && s.Grid < least {
				return p, fmt.Errorf("option grid must be 0, or at least %d at this Reynolds number, not %d", least, s.Grid)
			}
			c := &config{settings: s, ctx: assets.Context()}
			if c.channel, err = channels.get(s.Reynolds, s.Grid); err != nil {
				return p, err
			}
			p = env.NewProblem(c.Spec(), func() *task { return newTask(c) })
			p.Medium, p.Series = new(c.Medium()), []string{"drag", "lift"}
			p.Bytes, p.SharedBytes = c.plan.SimulationBytes(), (startStates+2)*c.plan.SimulationBytes()
			return p, nil
		})
	d.Medium = func() *env.Medium { return new(newMedium()) }
	d.TestEpisodes, d.TestSlots = 100, 20
	d.Baselines = map[string]env.Baseline{"none": {Act: func(_, action []float32) { action[0] = 0 }}}
	d.Reference = "none"
	return d
}

// A config holds the settings and the channel that they choose. All instances share it.
type config struct {
	settings
	*channel
	// ctx stops the solver, since a step on a fine grid takes seconds.
	ctx context.Context
}

func (c *config) Spec() env.Spec {
	return env.Spec{
		Observation: env.Fields{
			env.FloatField("pressure", -limit, limit, "at the probes, less their mean, with noise", probeCount),
			env.FloatField("control", -1, 1, "the actuator's present value"),
		},
		Action: env.Fields{
			env.FloatField("control", -1, 1,
				"the top jet blows 0.1 a, or the wall moves anticlockwise at a; other values are clipped"),
		},
		Info: env.Fields{
			env.FloatField("drag", -limit, limit, "the drag coefficient, as a mean over the step"),
			env.FloatField("lift", -limit, limit, "the same for the lift"),
			env.FloatField("drag_reduction", -limit, limit,
				"the fraction of the free flow's drag that the scored steps so far have saved"),
			env.FloatField("mean_lift", -limit, limit, "the mean lift of those steps"),
		},
		Metrics: []env.Metric{
			{Name: "drag_reduction", Info: "drag_reduction", Percent: true},
			{Name: "mean_lift", Info: "mean_lift"},
		},
		MaxSteps: c.MaxSteps,
		ResetOptions: env.Options{{
			Name: "phase", Type: env.Float, Min: 0, Max: 1,
			Help: "the shedding phase at the start; 0 is when the lift rises through zero",
		}},
	}
}
