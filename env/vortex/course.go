package vortex

import (
	"fmt"
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

// longestSubstep keeps the midpoint rule as accurate at any time_step as it is
// at the default, which takes two sub-steps.
const longestSubstep = 0.15

// A course is the read-only part of the task, which all swimmers share.
type course struct {
	settings
	flow     *flow.Flow
	arena    env.Rect
	substeps int
	sense    sense
}

func newCourse(s settings, wake *flow.Flow) (*course, error) {
	c := &course{
		settings: s,
		flow:     wake,
		arena:    env.Rect{X0: s.Arena[0], Y0: s.Arena[1], X1: s.Arena[2], Y1: s.Arena[3]},
		substeps: int(math.Ceil(s.TimeStep/longestSubstep - 1e-9)),
		sense:    senseOf(s.Observe),
	}
	x0, y0, x1, y1 := wake.Bounds()
	if c.arena.X0 >= c.arena.X1 || c.arena.Y0 >= c.arena.Y1 {
		return nil, fmt.Errorf("option arena is empty: %v is not x0, y0, x1, y1", s.Arena)
	}
	if c.arena.X0 < x0 || c.arena.Y0 < y0 || c.arena.X1 > x1 || c.arena.Y1 > y1 {
		return nil, fmt.Errorf("option arena reaches outside the flow %s, which covers %.4g", s.Flow, []float64{x0, y0, x1, y1})
	}
	if err := c.checkDisc("start_disc", s.StartDisc); err != nil {
		return nil, err
	}
	return c, c.checkDisc("target_disc", s.TargetDisc)
}

// A state is a swimmer's place and time, with the flow's velocity there.
type state struct{ x, y, t, u, v float64 }

func (c *course) at(x, y, t float64) state {
	u, v := c.flow.Velocity(x, y, t)
	return state{x, y, t, u, v}
}

// stroke returns the swimmer's own velocity under an action. The heading is
// π(1 + action), so 0 is upstream.
func (c *course) stroke(action float32) (u, v float64) {
	turn := float64(action)
	turn -= 2 * math.RoundToEven(turn/2) // exact, however large the action
	sin, cos := math.Sincos(math.Pi * turn)
	return -c.SwimSpeed * cos, -c.SwimSpeed * sin
}

// advance swims for one step by the midpoint rule. It reports whether the
// swimmer is lost: it touched the cylinder, and stopped, or ended outside the arena.
func (c *course) advance(s state, strokeU, strokeV float64) (next state, lost bool) {
	h := c.TimeStep / float64(c.substeps)
	for range c.substeps {
		u, v := c.flow.Velocity(s.x+h/2*(s.u+strokeU), s.y+h/2*(s.v+strokeV), s.t+h/2)
		s = c.at(s.x+h*(u+strokeU), s.y+h*(v+strokeV), s.t+h)
		if c.flow.Solid(s.x, s.y) {
			return s, true
		}
	}
	return s, !c.arena.Contains(s.x, s.y)
}

// phase returns the fraction of the shedding period that has passed at time t.
func (c *course) phase(t float64) float64 {
	cycles := t / c.flow.Period()
	return cycles - math.Floor(cycles)
}
