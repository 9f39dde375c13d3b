package flow

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

// extremes holds figures that each take a pass over the flow, on first use.
type extremes struct {
	topSpeed, topPressure, topVorticity, vorticityScale func() float64
}

func newExtremes(f *Flow) extremes {
	return extremes{
		topSpeed: sync.OnceValue(func() (top float64) {
			velocity := f.velocity()
			for k := 0; k < len(velocity); k += 2 {
				u, v := float64(velocity[k]), float64(velocity[k+1])
				top = max(top, u*u+v*v)
			}
			return math.Sqrt(top)
		}),
		topPressure: sync.OnceValue(func() float64 {
			if !f.HasPressure() {
				return 0
			}
			return largest(f.pressure())
		}),
		topVorticity:   sync.OnceValue(func() float64 { return largest(f.vorticity()) }),
		vorticityScale: sync.OnceValue(f.strongVorticity),
	}
}

// TopSpeed returns the largest speed. No sample exceeds it by more than rounding.
func (f *Flow) TopSpeed() float64 { return f.topSpeed() }

// TopPressure is the same for the magnitude of the pressure, or 0 if there is none.
func (f *Flow) TopPressure() float64 { return f.topPressure() }

// TopVorticity is the same for the magnitude of the vorticity.
func (f *Flow) TopVorticity() float64 { return f.topVorticity() }

// VorticityScale returns a positive vorticity at which a picture's colours should
// saturate: that of the vortices, and not of the thin layers on a body.
func (f *Flow) VorticityScale() float64 { return f.vorticityScale() }

// largest returns the largest magnitude, which is NaN if any value is.
func largest(values []float32) float64 {
	var top float32
	for _, value := range values {
		top = max(top, value, -value)
	}
	return float64(top)
}

// strongVorticity returns the magnitude that 1 % of the flow exceeds, or else 1.
func (f *Flow) strongVorticity() float64 {
	random, levels := rand.New(rand.NewPCG(1, 2)), make([]float64, 10000)
	within := func(a *axis) float64 { return a.lo + (a.hi-a.lo)*random.Float64() }
	for k := range levels {
		levels[k] = math.Abs(f.Vorticity(within(&f.x), within(&f.y), f.duration*random.Float64()))
	}
	slices.Sort(levels)
	if level := levels[len(levels)*99/100]; level > 0 {
		return level
	}
	return 1
}
