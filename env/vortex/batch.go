package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/internal/simd"
)

// batchSize is the most swimmers in a batch.
const batchSize = flow.MaxPoints

// A gait is what the swimmers of a batch have in common.
type gait struct {
	flow     *flow.Flow
	substeps int
	// turns means that the actions are turn rates, and not headings.
	turns bool
}

// A swimmerBatch holds swimmers that move side by side. The flow samples of one swimmer depend
// on each other, so swimmers are interleaved to hide memory latency. Their settings may differ, but for their [gait].
type swimmerBatch struct {
	gait
	size    int
	motions [batchSize]motion
	points  flow.Points
}

// A motion is a swimmer during a step.
type motion struct {
	state
	config *config
	// strokeU and strokeV are the swimmer's velocity relative to the water.
	strokeU, strokeV float64
	action           float32
	// exited means that it touched a solid, and stopped, or ended a step outside the arena.
	exited bool
}

func (s *swimmerBatch) add(c *config, from *state, action float32) {
	w := &s.motions[s.size]
	w.state, w.config, w.action, w.exited = *from, c, action, false
	s.size++
}

// steer sets each swimmer's own velocity by its action. The heading is π(1 + action), so
// 0 is upstream. A swimmer that steers by turn rate is left to turn in each sub-step.
func (s *swimmerBatch) steer() {
	if s.turns {
		return
	}
	var sin, cos [batchSize]float64
	motions := s.motions[:s.size]
	for i := range motions {
		turn := float64(motions[i].action)
		turn -= 2 * math.RoundToEven(turn/2) // exact, however large the action
		sin[i] = math.Pi * turn
	}
	simd.Sincos(sin[:s.size], cos[:s.size])
	for i := range motions {
		w := &motions[i]
		w.strokeU, w.strokeV = -w.config.SwimSpeed*cos[i], -w.config.SwimSpeed*sin[i]
	}
}

// turn moves each swimmer's heading on by a sub-step. It sets the swimmer's own velocity to its mean
// over that time, which lies along the chord of the arc, so a turn in still water is exact.
func (s *swimmerBatch) turn() {
	var sin, cos [2 * batchSize]float64 // of each chord's direction, and of half of each turn
	motions := s.motions[:s.size]
	halfTurn := func(w *motion) float64 {
		return w.config.substep / 2 * w.config.MaxTurnRate * float64(max(-1, min(w.action, 1)))
	}
	for i := range motions {
		half := halfTurn(&motions[i])
		sin[2*i], sin[2*i+1] = motions[i].heading+half, half
	}
	simd.Sincos(sin[:2*s.size], cos[:2*s.size])
	for i := range motions {
		w := &motions[i]
		if w.exited {
			continue
		}
		speed, half := w.config.SwimSpeed, halfTurn(w)
		if half != 0 {
			speed *= sin[2*i+1] / half
		}
		w.strokeU, w.strokeV = speed*cos[2*i], speed*sin[2*i]
		w.heading += 2 * half
		if math.Abs(w.heading) > math.Pi {
			w.heading -= math.Copysign(2*math.Pi, w.heading)
		}
	}
}

// advance moves each swimmer on by one step of the midpoint rule.
func (s *swimmerBatch) advance() {
	motions, p := s.motions[:s.size], &s.points
	for range s.substeps {
		if s.turns {
			s.turn()
		}
		for i := range motions {
			w := &motions[i]
			h := w.config.substep
			p.X[i], p.Y[i], p.T[i] = w.x+h/2*(w.u+w.strokeU), w.y+h/2*(w.v+w.strokeV), w.t+h/2
		}
		s.flow.Velocities(p, s.size)
		for i := range motions {
			w := &motions[i]
			h := w.config.substep
			u, v := p.Velocity(i)
			p.X[i], p.Y[i], p.T[i] = w.x+h*(u+w.strokeU), w.y+h*(v+w.strokeV), w.t+h
		}
		s.flow.Velocities(p, s.size)
		for i := range motions {
			w := &motions[i]
			if w.exited {
				continue
			}
			if c := w.config; w.x < c.openFrom || p.X[i] < c.openFrom {
				share := c.flow.Contact(w.x, w.y, p.X[i], p.Y[i])
				w.exited = share <= 1
				if share < 1 {
					w.state = c.at(w.x+share*(p.X[i]-w.x), w.y+share*(p.Y[i]-w.y), w.t+share*c.substep, w.heading)
					continue
				}
			}
			w.x, w.y, w.t = p.X[i], p.Y[i], p.T[i]
			w.u, w.v = p.Velocity(i)
		}
	}
	for i := range motions {
		w := &motions[i]
		w.exited = w.exited || !w.config.arena.Contains(w.x, w.y)
	}
}
