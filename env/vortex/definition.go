// Package vortex is the task of crossing a cylinder's wake.
//
// A point swimmer, slower than the free stream, chooses its heading or its turn rate at each
// step and is carried by the flow, which it does not disturb. Lengths are in
// cylinder diameters and speeds in free-stream speeds.
package vortex

import (
	"context"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

type settings struct {
	Observe         string     `option:"observe" choices:"velocity target vorticity phase gradient" help:"what the swimmer senses beside the way to its target"`
	Position        bool       `option:"position" observes:"true" help:"adds the swimmer's x and y to whatever it observes"`
	Frame           string     `option:"frame" choices:"geocentric egocentric" when:"steering=turn_rate observe=velocity|target|vorticity|phase|gradient" help:"the axes of what is observed: x and y, with the heading added, or ahead and to the left"`
	GradientSpacing float64    `option:"gradient_spacing" range:"0.001 10" when:"observe=gradient" help:"the distance between the left and the right sensor"`
	Flow            string     `option:"flow" help:"re100, re400, pinball150, or a name that the server was given with --flow"`
	Split           [3]float64 `option:"split" range:"0 1" help:"the shares of a record that plays once for training, validation and test; 1,0,0 lets all three use all of it"`
	Arena           [4]float64 `option:"arena" range:"-1e6 1e6" help:"x0, y0, x1, y1; leaving it ends the episode"`
	StartDisc       [3]float64 `option:"start_disc" range:"-1e6 1e6" help:"x, y and radius of the disc of starts"`
	TargetDisc      [3]float64 `option:"target_disc" range:"-1e6 1e6" help:"x, y and radius of the disc of targets"`
	SwimSpeed       float64    `option:"swim_speed" range:"0 5" help:"the swimmer's own speed"`
	Steering        string     `option:"steering" choices:"heading turn_rate" help:"what the action sets"`
	MaxTurnRate     float64    `option:"max_turn_rate" range:"0.01 50" when:"steering=turn_rate" help:"the turn rate at an action of 1, in radians per unit of time"`
	TimeStep        float64    `option:"time_step" range:"0.001 3" help:"the duration of a step"`
	SuccessRadius   float64    `option:"success_radius" range:"0.001 10" help:"ending a step this near the target is success"`
	MaxSteps        int        `option:"max_steps" range:"1 100000" help:"the step at which an episode is truncated"`
	StepCost        float64    `option:"step_cost" range:"0 1000" help:"taken from every reward"`
	DistanceCost    float64    `option:"distance_cost" range:"0 1000" help:"taken from every reward, per unit of distance to the target"`
	ProgressReward  float64    `option:"progress_reward" range:"0 1000" help:"added per unit of distance gained in the step"`
	SuccessReward   float64    `option:"success_reward" range:"0 100000" help:"added on success"`
	ExitCost        float64    `option:"exit_cost" range:"0 100000" help:"taken on leaving the arena or touching a solid"`
}

// The values of steering, frame and observe that make the swimmer of Jiao et al. (2025).
const (
	byTurnRate      = "turn_rate"
	egocentric      = "egocentric"
	observeGradient = "gradient"
)

// Flows are what the option flow selects.
const Flows env.AssetKind[*flow.Flow] = "flow"

// Feng defines Vortex-v0, after Feng et al.'s physics-informed representation paper.
func Feng() env.Definition {
	return define("Vortex-v0", "Cross the wake of a cylinder at Re 100, swimming slower than the stream", settings{
		Observe:       "velocity",
		Flow:          "re100",
		Arena:         [4]float64{1, -2, 8, 2},
		StartDisc:     [3]float64{4.5, -1.25, 0.6},
		TargetDisc:    [3]float64{4.5, 1.25, 0.6},
		SwimSpeed:     0.8,
		TimeStep:      0.3,
		SuccessRadius: 1.0 / 6,
		MaxSteps:      100,
		StepCost:      0.1,
		DistanceCost:  1,
		SuccessReward: 100,
		ExitCost:      100,
	})
}

// Gunnarson defines Vortex400-v0, after Gunnarson et al. (2021).
func Gunnarson() env.Definition {
	return define("Vortex400-v0", "Cross a wider, stronger wake at Re 400", gunnarson())
}

// Chaos defines VortexChaos-v0: the swimmer and the rewards of Vortex400-v0, behind the fluidic pinball.
func Chaos() env.Definition {
	s := gunnarson()
	s.Flow, s.Arena, s.MaxSteps = flow.Pinball, [4]float64{1, -4, 13, 4}, 200
	s.StartDisc, s.TargetDisc = [3]float64{7, -2, 1.5}, [3]float64{7, 2, 1.5}
	return define("VortexChaos-v0", "Cross the chaotic wake of three cylinders at Re 150, which never repeats", s)
}

func gunnarson() settings {
	return settings{
		Observe:        "velocity",
		Flow:           "re400",
		Arena:          [4]float64{-2, -5, 15, 5},
		StartDisc:      [3]float64{5, -2.05, 2},
		TargetDisc:     [3]float64{5, 2.05, 2},
		SwimSpeed:      0.8,
		TimeStep:       0.3,
		SuccessRadius:  1.0 / 6,
		MaxSteps:       300,
		StepCost:       0.3,
		ProgressReward: 10 / 0.8,
		SuccessReward:  200,
	}
}

func define(id, summary string, defaults settings) env.Definition {
	defaults.Split = defaultSplit()
	defaults.Steering, defaults.MaxTurnRate = "heading", 4
	defaults.Frame, defaults.GradientSpacing = "geocentric", 0.1
	d := env.DefineProblem(id, summary, defaults, prepare)
	for _, name := range flow.Names() {
		d.Assets = Flows.With(d.Assets, name, func() (*flow.Flow, error) { return flow.Builtin(name) })
	}
	d.Assets = Flows.WithSlow(d.Assets, flow.Pinball, func(ctx context.Context) (*flow.Flow, error) {
		return flow.LoadPinball(ctx, flow.Monitor{})
	})
	d.Medium = func() *env.Medium { return new(newMedium(usualLimits())) }
	d.Baselines = map[string]env.Baseline{"straight": {Act: headStraight, For: defaults.straightFor}}
	d.Reference = "straight"
	return d
}

func prepare(s settings, assets env.Assets) (env.Problem, error) {
	wake, err := Flows.Load(assets, s.Flow)
	if err != nil {
		return env.Problem{}, err
	}
	c, err := newConfig(s, wake)
	if err != nil {
		return env.Problem{}, err
	}
	p := env.NewProblem(c.Spec(), func() *swimmer { return newSwimmer(c) })
	p.Medium, p.Digest, p.CheckReset = new(c.Medium()), wake.Digest(), c.checkReset
	p.Plans = c.plannable()
	return p, nil
}
