package agenttest

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

type aimSettings struct {
	Picture bool `option:"picture" help:"show the goal as a spot in a 2-D field"`
}

const pictureSize = 16

// Aim defines Aim-v0. At each step the best action is to name a new random goal.
// Its numbers are far from unit size, so agents must scale them, and its
// episodes end in both ways.
func Aim() env.Definition {
	return env.Define("Aim-v0", "Name the goal", aimSettings{}, func(s aimSettings) (func() env.Task, error) {
		return func() env.Task { return &aim{aimSettings: s, random: env.NewRandom("aim", 0)} }, nil
	})
}

type aim struct {
	aimSettings
	random *env.Random
	goal   [2]float64 // each from 0.2 to 0.8
}

func (a *aim) Spec() env.Spec {
	seen := env.FloatField("goal", 1000, 1100, "1000 + 100 × the goal", 2)
	if a.Picture {
		seen = env.FloatField("picture", 0, 0.01, "a spot at the goal", pictureSize, pictureSize)
	}
	return env.Spec{
		Observation: env.Fields{env.BoolField("constant", "always 1"), seen},
		Action:      env.Fields{env.FloatField("x", 0, 1, "the goal's x"), env.FloatField("y", 0, 10, "10 × the goal's y")},
		MaxSteps:    5,
	}
}

func (a *aim) Reset(seed uint64, _ env.Values) {
	a.random.Seed(seed)
	a.moveGoal()
}

func (a *aim) moveGoal() { a.goal = [2]float64{a.random.Uniform(0.2, 0.8), a.random.Uniform(0.2, 0.8)} }

func (a *aim) Step(action []float32) env.Outcome {
	dx, dy := float64(action[0])-a.goal[0], float64(action[1])/10-a.goal[1]
	a.moveGoal()
	return env.Outcome{Reward: -1000 * (dx*dx + dy*dy), Terminated: a.random.Float64() < 0.2}
}

func (a *aim) Observe(obs []float32, _ []float64) {
	obs[0] = 1
	if !a.Picture {
		obs[1], obs[2] = float32(1000+100*a.goal[0]), float32(1000+100*a.goal[1])
		return
	}
	for i := range obs[1:] {
		dx, dy := float64(i%pictureSize)/pictureSize-a.goal[0], float64(i/pictureSize)/pictureSize-a.goal[1]
		obs[1+i] = float32(0.01 * math.Max(0, 1-8*(dx*dx+dy*dy)))
	}
}
