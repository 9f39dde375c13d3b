package vortex

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

// longestSubstep keeps the midpoint rule as accurate at any time_step as it is
// at the default, which takes two sub-steps.
const longestSubstep = 0.15

// widestSubstep is the most that a swimmer turns in a sub-step, in radians. The default max_turn_rate just reaches it.
const widestSubstep = 0.6

// A config holds the settings and what follows from them. All swimmers share it.
type config struct {
	settings
	gait
	arena   env.Rect
	substep float64 // the duration of a sub-step
	flowObs flowObservation
	top     limits
	// blindSize is that of blindFields.
	blindSize int
	// bodyFrame means that frame is egocentric.
	bodyFrame bool
	// oriented means that the heading outlasts a step: the swimmer turns from it, or senses across it.
	oriented bool
	// Nothing is solid from this x on, which spares most steps the test for contact.
	openFrom float64
	// record is nil if the flow is periodic.
	record *env.Record
}

// limits bounds the magnitudes of what can be sensed.
type limits struct{ speed, vorticity, pressure float64 }

// usualLimits are well above anything in the built-in wakes.
func usualLimits() limits { return limits{speed: 10, vorticity: 100, pressure: 10} }

func limitsOf(f *flow.Flow) limits {
	usual := usualLimits()
	above := func(top float64) float64 { return math.Ceil(1.001 * top) }
	return limits{
		speed:     max(usual.speed, above(f.TopSpeed())),
		vorticity: max(usual.vorticity, above(f.TopVorticity())),
		pressure:  max(usual.pressure, above(f.TopPressure())),
	}
}

// edgeSlack lets an arena fill a flow whose coordinates were rounded.
const edgeSlack = 1e-4

func newConfig(s settings, wake *flow.Flow) (*config, error) {
	top := usualLimits()
	if !slices.Contains(flow.Names(), s.Flow) {
		top = limitsOf(wake)
	}
	c := &config{
		settings:  s,
		gait:      gait{wake, int(math.Ceil(s.TimeStep/longestSubstep - 1e-9)), s.Steering == byTurnRate},
		arena:     env.Rect{X0: s.Arena[0], Y0: s.Arena[1], X1: s.Arena[2], Y1: s.Arena[3]},
		flowObs:   newFlowObservation(s, top),
		top:       top,
		oriented:  s.Steering == byTurnRate || s.Observe == observeGradient,
		bodyFrame: s.Frame == egocentric,
		openFrom:  wake.OpenFrom(),
	}
	if c.turns {
		c.substeps = max(c.substeps, int(math.Ceil(s.MaxTurnRate*s.TimeStep/widestSubstep-1e-9)))
	}
	c.substep, c.blindSize = s.TimeStep/float64(c.substeps), c.blindFields().Size()
	if c.Position && c.bodyFrame {
		return nil, errors.New("option position needs frame=geocentric: an egocentric swimmer knows nothing of x and y")
	}
	x0, y0, x1, y1 := wake.Bounds()
	if c.arena.X0 >= c.arena.X1 || c.arena.Y0 >= c.arena.Y1 {
		return nil, fmt.Errorf("option arena is empty: %v is not x0, y0, x1, y1", s.Arena)
	}
	if max(x0-c.arena.X0, y0-c.arena.Y0, c.arena.X1-x1, c.arena.Y1-y1) > edgeSlack {
		return nil, fmt.Errorf("option arena reaches outside the flow %s, which covers %.4g; "+
			"set arena, start_disc and target_disc to suit it", s.Flow, []float64{x0, y0, x1, y1})
	}
	if err := c.checkDisc("start_disc", s.StartDisc); err != nil {
		return nil, err
	}
	if err := c.checkDisc("target_disc", s.TargetDisc); err != nil {
		return nil, err
	}
	return c, c.splitRecord()
}

// checkDisc refuses a disc that leaves the arena, or has no fluid at its centre.
func (c *config) checkDisc(name string, disc [3]float64) error {
	x, y, radius := disc[0], disc[1], disc[2]
	if radius < 0 {
		return fmt.Errorf("option %s has a negative radius", name)
	}
	if !c.arena.Contains(x-radius, y-radius) || !c.arena.Contains(x+radius, y+radius) {
		return fmt.Errorf("option %s reaches outside the arena %v", name, c.Arena)
	}
	if c.flow.Solid(x, y) {
		return fmt.Errorf("option %s has its centre inside a solid", name)
	}
	return nil
}

// A state is a swimmer's place and time, with the flow's velocity there.
type state struct {
	x, y, t, u, v float64
	// heading is in radians from +x towards +y, within ±π. It stays 0 unless the swimmer steers by turn rate.
	heading float64
}

func (c *config) at(x, y, t, heading float64) state {
	u, v := c.flow.Velocity(x, y, t)
	return state{x, y, t, u, v, heading}
}

// phase returns the fraction of the shedding period that has passed at time t,
// or that of the record if it does not repeat.
func (c *config) phase(t float64) float64 {
	cycles := t / c.flow.Duration()
	if !c.flow.Periodic() && cycles >= 1 {
		return 1
	}
	return cycles - math.Floor(cycles)
}
