package flow

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSamplesTogetherEqualSamplesAlone(t *testing.T) {
	wake, random := mustBuiltin(t, "re100"), rand.New(rand.NewPCG(1, 2))
	blind := *wake
	blind.pressure = nil
	for round := range 200 {
		f, n, now := [...]*Flow{wake, &blind}[round%2], 1+random.IntN(MaxPoints), between(random, -20, 20)
		var points Points
		var positions []float64
		for k := range n { // some in the cylinder, and some beyond the bounds
			points.X[k], points.Y[k], points.T[k] = between(random, -3, 3), between(random, -1, 1), now
			positions = append(positions, points.X[k], points.Y[k])
		}
		surveyed, stationed := make([]float64, channels*n), make([]float64, channels*n)
		f.Velocities(&points, n)
		f.Survey(positions, now, surveyed)
		f.Station(positions).Survey(now, stationed)
		for k := range n {
			x, y := points.X[k], points.Y[k]
			u, v := f.Velocity(x, y, now)
			if gotU, gotV := points.Velocity(k); gotU != u || gotV != v {
				t.Fatalf("Velocities gives %v, %v at %v, %v, and Velocity %v, %v", gotU, gotV, x, y, u, v)
			}
			for channel, want := range [...]float64{u, v, f.Pressure(x, y, now)} {
				missing := f.Solid(x, y) || math.IsNaN(want)
				for _, got := range []float64{surveyed[channels*k+channel], stationed[channels*k+channel]} {
					if math.IsNaN(got) != missing || !missing && got != want {
						t.Fatalf("channel %d at %v, %v is %v, want %v (missing: %v)", channel, x, y, got, want, missing)
					}
				}
			}
		}
	}
}
