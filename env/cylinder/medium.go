package cylinder

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/cfd"
	"github.com/wakegym/wakegym/env"
)

// resolved returns the part of the channel in which the grid resolves the wake.
func resolved() env.Rect { return env.Rect{X0: -2, Y0: -2, X1: 5, Y1: 2.1} }

// newMedium returns the part of the medium that no option changes.
func newMedium() env.Medium {
	return env.Medium{
		Bounds: resolved(),
		Quantities: []env.Quantity{
			{Name: "velocity", Channels: []string{"u", "v"}, Limit: limit},
			{Name: "pressure", Channels: []string{"p"}, Limit: limit, Gauge: true},
		},
		TimeStep: timeStep, Stationary: true, SensorRadius: 1.5,
	}
}

func (c *config) Medium() env.Medium {
	m := newMedium()
	m.Physics = map[string]string{"Reynolds number": env.Format(c.Reynolds), "actuator": c.Actuator}
	m.Covers = func(x, y float64, _ int) bool { return resolved().Contains(x, y) && !c.solid(x, y) }
	m.Blind = c.Spec().Observation[1:]
	return m
}

// solid tells whether a point is inside the cylinder. A tap on its wall, given to four digits, is not.
func (c *config) solid(x, y float64) bool { return math.Hypot(x, y) < cfd.Radius-1e-4 }

// channels are the quantities that a sensor reads, in order.
var channels = [...]cfd.Quantity{cfd.U, cfd.V, cfd.Pressure}

// readable tells whether there are values at a point. There are none from before the reset.
func (c *config) readable(x, y, time float64) bool { return time == 0 && !c.solid(x, y) }

func (t *task) Measure(x, y, time float64, values []float64) {
	readable := t.readable(x, y, time)
	for i, quantity := range channels {
		values[i] = math.NaN()
		if readable {
			values[i] = t.flow.At(quantity, x, y)
		}
	}
}

func (t *task) Survey(positions []float64, time float64, values []float64) {
	for i := range len(positions) / 2 {
		t.Measure(positions[2*i], positions[2*i+1], time, values[i*len(channels):])
	}
}

// Station works out the weights of the nodes around each position once.
func (t *task) Station(positions []float64) env.Station {
	const most = 16
	if len(positions) > 2*most {
		return nil
	}
	var points []cfd.Point
	for at := range slices.Chunk(positions, 2) {
		points = append(points, cfd.Point{X: at[0], Y: at[1]})
	}
	var probes [len(channels)]*cfd.Probes
	for i, quantity := range channels {
		probes[i] = t.plan.NewProbes(quantity, points)
	}
	return func(instance env.Surveyor, time float64, values []float64) {
		var found [len(channels)][most]float32
		t := instance.(*task)
		for c := range probes {
			probes[c].Read(t.flow, found[c][:])
		}
		for i, at := range points {
			readable, row := t.readable(at.X, at.Y, time), env.Row(values, i, len(channels))
			for c := range row {
				row[c] = math.NaN()
				if readable {
					row[c] = float64(found[c][i])
				}
			}
		}
	}
}

// Focus returns a point of the near wake.
func (t *task) Focus() (x, y float64) { return 1, 0 }

// Equations returns those of Navier and Stokes, weighted down in the cylinder's boundary layer,
// which is too thin for a decoder.
func (t *task) Equations() []env.Equation {
	equations := env.NavierStokes(1 / t.Reynolds)
	for i := range equations {
		equations[i].Weight = func(x, y float64) float64 {
			far := 1 - cfd.Radius*cfd.Radius/max(x*x+y*y, cfd.Radius*cfd.Radius)
			return far * far
		}
	}
	return equations
}

func (t *task) Scene() env.Scene {
	marks := []env.Mark{{Kind: env.MarkSolid, Radius: cfd.Radius}}
	for _, p := range probePoints() {
		marks = append(marks, env.Mark{Kind: env.MarkProbe, X: p.X, Y: p.Y})
	}
	for _, side := range []float64{1, -1} {
		arrow := [2]float64{-side * t.control(), 0}
		if t.Actuator == "jets" {
			arrow = [2]float64{0, t.control()}
		}
		marks = append(marks, env.Mark{Kind: env.MarkActuator, Y: side * cfd.Radius, Heading: arrow})
	}
	return env.Scene{
		Bounds: resolved(), Quantity: "vorticity", Scale: 0.6 * math.Sqrt(t.Reynolds), Speed: 1, Marks: marks,
		Field: func(x, y float64) float64 { return t.flow.At(cfd.Vorticity, x, y) },
	}
}
