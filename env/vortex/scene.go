package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

func (s *swimmer) Scene() env.Scene {
	var marks []env.Mark
	for _, body := range s.flow.Cylinders() {
		marks = append(marks, env.Mark{Kind: env.MarkSolid, X: body.X, Y: body.Y, Radius: body.Diameter / 2})
	}
	agent := env.Mark{Kind: env.MarkAgent, X: s.now.x, Y: s.now.y, Heading: s.ahead}
	if s.oriented {
		agent.Heading = [2]float64{s.SwimSpeed * s.ahead[0], s.SwimSpeed * s.ahead[1]}
	}
	marks = append(marks, env.Mark{Kind: env.MarkTarget, X: s.targetX, Y: s.targetY, Radius: s.SuccessRadius}, agent)
	if s.settings.Observe == observeGradient {
		left, right := s.lateralSensors()
		marks = append(marks,
			env.Mark{Kind: env.MarkProbe, X: left[0], Y: left[1]}, env.Mark{Kind: env.MarkProbe, X: right[0], Y: right[1]})
	}
	return env.Scene{
		Bounds:   s.arena,
		Quantity: "vorticity",
		Field: func(x, y float64) float64 {
			if s.flow.HasMask() && s.flow.Solid(x, y) {
				return math.NaN()
			}
			return s.flow.Vorticity(x, y, s.now.t)
		},
		Scale:    s.flow.VorticityScale(),
		Velocity: func(x, y float64) (u, v float64) { return s.flow.Velocity(x, y, s.now.t) },
		Speed:    1,
		Marks:    marks,
	}
}
