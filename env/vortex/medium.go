package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

const channels = 3 // u, v and p

// newMedium returns the part of the medium that no option changes.
func newMedium(top limits) env.Medium {
	return env.Medium{
		Quantities: []env.Quantity{
			{Name: "velocity", Channels: []string{"u", "v"}, Limit: top.speed},
			{Name: "pressure", Channels: []string{"p"}, Limit: top.pressure, Gauge: true},
		},
		Passive: true, SensorRadius: 1, Felt: "velocity",
	}
}

func (c *config) Medium() env.Medium {
	m := newMedium(c.top)
	m.Bounds, m.TimeStep, m.Blind = c.arena, c.TimeStep, c.blindFields()
	m.Physics = map[string]string{"Reynolds number": env.Format(c.flow.Reynolds())}
	if c.flow.Reynolds() == 0 {
		m.Physics["Reynolds number"] = "unknown"
	}
	m.Source, m.Covers = c.flow.Digest()[:16], c.covers
	if c.Flow == flow.Pinball { // a periodic wake holds its own mirror image
		m.Mirror = []float32{1, -1, 1}
	}
	return m
}

func (c *config) covers(x, y float64, quantity int) bool {
	const pressure = 1
	x0, y0, x1, y1 := c.flow.Bounds()
	inside := c.arena.Contains(x, y) || env.Rect{X0: x0, Y0: y0, X1: x1, Y1: y1}.Contains(x, y)
	return inside && !c.flow.Solid(x, y) && (quantity != pressure || c.flow.HasPressure())
}

func (s *swimmer) Measure(x, y, t float64, values []float64) {
	s.Survey([]float64{x, y}, t, values)
}

func (s *swimmer) Survey(positions []float64, t float64, values []float64) {
	s.flow.Survey(positions, s.now.t+t, values)
	s.hidePast(t, values[:len(positions)/2*channels])
}

// hidePast blanks values from before the episode's stretch, which belong to another.
func (s *swimmer) hidePast(t float64, values []float64) {
	if s.now.t+t < s.earliest {
		for i := range values {
			values[i] = math.NaN()
		}
	}
}

func (s *swimmer) Station(positions []float64) env.Station {
	station, size := s.flow.Station(positions), len(positions)/2*channels
	if station == nil {
		return nil
	}
	return func(instance env.Surveyor, t float64, values []float64) {
		s := instance.(*swimmer)
		station.Survey(s.now.t+t, values)
		s.hidePast(t, values[:size])
	}
}

func (s *swimmer) Focus() (x, y float64) { return s.now.x, s.now.y }

// Equations leaves out solids, and plays down the cylinders' boundary layers,
// which are too thin for a decoder. There are none without a Reynolds number.
func (s *swimmer) Equations() []env.Equation {
	if s.flow.Reynolds() == 0 {
		return nil
	}
	equations := env.NavierStokes(1 / s.flow.Reynolds())
	for i := range equations {
		equations[i].Weight = func(x, y float64) float64 {
			if s.flow.Solid(x, y) {
				return 0
			}
			weight := 1.0
			for _, body := range s.flow.Cylinders() {
				dx, dy := x-body.X, y-body.Y
				far := 1 - body.Diameter*body.Diameter/4/(dx*dx+dy*dy)
				weight *= far * far
			}
			return weight
		}
	}
	return equations
}
