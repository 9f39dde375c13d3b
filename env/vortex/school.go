package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

// schoolSize is the most swims in a school.
const schoolSize = flow.MaxPoints

// A school is some swims that move side by side. Each sample of the flow waits
// for the swim's last, so a swim alone leaves the processor mostly idle.
type school struct {
	size   int
	swims  [schoolSize]swim
	points flow.Points
}

// A swim is a swimmer under way.
type swim struct {
	state
	// strokeU and strokeV are its own velocity.
	strokeU, strokeV float64
	action           float32
	// lost means that it touched a solid, and stopped, or ended a step outside the arena.
	lost bool
}

func (s *school) add(from *state, action float32) {
	w := &s.swims[s.size]
	w.state, w.action, w.lost = *from, action, false
	s.size++
}

// steer sets each swim's stroke by its action. The heading is π(1 + action), so
// 0 is upstream.
func (c *course) steer(s *school) {
	var sin, cos [schoolSize]float64
	swims := s.swims[:s.size]
	for i := range swims {
		turn := float64(swims[i].action)
		turn -= 2 * math.RoundToEven(turn/2) // exact, however large the action
		sin[i] = math.Pi * turn
	}
	env.Sincos(sin[:s.size], cos[:s.size])
	for i := range swims {
		swims[i].strokeU, swims[i].strokeV = -c.SwimSpeed*cos[i], -c.SwimSpeed*sin[i]
	}
}

// advance moves each swim on by one step of the midpoint rule.
func (c *course) advance(s *school) {
	swims, p, h := s.swims[:s.size], &s.points, c.TimeStep/float64(c.substeps)
	for range c.substeps {
		for i := range swims {
			w := &swims[i]
			p.X[i], p.Y[i], p.T[i] = w.x+h/2*(w.u+w.strokeU), w.y+h/2*(w.v+w.strokeV), w.t+h/2
		}
		c.flow.Velocities(p, s.size)
		for i := range swims {
			w := &swims[i]
			u, v := p.Velocity(i)
			p.X[i], p.Y[i], p.T[i] = w.x+h*(u+w.strokeU), w.y+h*(v+w.strokeV), w.t+h
		}
		c.flow.Velocities(p, s.size)
		for i := range swims {
			w := &swims[i]
			if w.lost {
				continue
			}
			if w.x < c.openFrom || p.X[i] < c.openFrom {
				share := c.flow.Contact(w.x, w.y, p.X[i], p.Y[i])
				if w.lost = share <= 1; share < 1 {
					w.state = c.at(w.x+share*(p.X[i]-w.x), w.y+share*(p.Y[i]-w.y), w.t+share*h)
					continue
				}
			}
			w.x, w.y, w.t = p.X[i], p.Y[i], p.T[i]
			w.u, w.v = p.Velocity(i)
		}
	}
	for i := range swims {
		w := &swims[i]
		w.lost = w.lost || !c.arena.Contains(w.x, w.y)
	}
}
