package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

func (s *swimmer) Scene() env.Scene {
	return env.Scene{
		Bounds:   s.arena,
		Quantity: "vorticity",
		Field:    func(x, y float64) float64 { return s.flow.Vorticity(x, y, s.now.t) },
		// A shed vortex peaks near 2 at Re 100, and grows about as √Re.
		Scale: math.Sqrt(s.flow.Reynolds()) / 5,
		Marks: []env.Mark{
			{Kind: env.MarkSolid, Radius: cylinderRadius},
			{Kind: env.MarkTarget, X: s.targetX, Y: s.targetY, Radius: s.SuccessRadius},
			{Kind: env.MarkAgent, X: s.now.x, Y: s.now.y},
		},
	}
}
