package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// A flowObservation is what one choice of the option observe adds to the observation.
type flowObservation struct {
	fields env.Fields
	read   func(s *swimmer, obs []float32)
}

func newFlowObservation(options settings, top limits) flowObservation {
	components, speed := "u and v", top.speed
	if options.Frame == egocentric {
		components = "velocity ahead and to the left"
	}
	velocity := env.FloatField("velocity", -speed, speed, "the flow's "+components+" at the swimmer", 2)
	switch options.Observe {
	case "velocity":
		if options.Frame != egocentric { // the usual case is spared a test at every step
			return flowObservation{env.Fields{velocity}, func(s *swimmer, obs []float32) {
				obs[0], obs[1] = float32(s.now.u), float32(s.now.v)
			}}
		}
		return flowObservation{env.Fields{velocity}, func(s *swimmer, obs []float32) {
			obs[0], obs[1] = s.inFrame(s.now.u, s.now.v)
		}}
	case observeGradient:
		velocity.Help += ", as the mean of its two sensors"
		limit := 2 * speed / options.GradientSpacing
		const help = "the velocity at the left sensor less that at the right one, over their distance"
		gradient := env.FloatField("gradient", -limit, limit, help, 2)
		return flowObservation{env.Fields{velocity, gradient}, (*swimmer).readGradient}
	case "vorticity":
		const help = "the vorticity at the swimmer, now and a step ago"
		field := env.FloatField("vorticity", -top.vorticity, top.vorticity, help, 2)
		return flowObservation{env.Fields{field}, func(s *swimmer, obs []float32) {
			for i, at := range [...]state{s.now, s.before} {
				obs[i] = float32(s.flow.Vorticity(at.x, at.y, at.t))
			}
		}}
	case "phase":
		field := env.FloatField("phase", -1, 1, "the cosine and sine of the shedding phase", 2)
		return flowObservation{env.Fields{field}, func(s *swimmer, obs []float32) {
			sin, cos := math.Sincos(2 * math.Pi * s.phase(s.now.t))
			obs[0], obs[1] = float32(cos), float32(sin)
		}}
	}
	return flowObservation{read: func(*swimmer, []float32) {}}
}

// lateralSensors returns the places of the two sensors of observe=gradient.
func (s *swimmer) lateralSensors() (left, right [2]float64) {
	dx, dy := -s.GradientSpacing/2*s.ahead[1], s.GradientSpacing/2*s.ahead[0]
	return [2]float64{s.now.x + dx, s.now.y + dy}, [2]float64{s.now.x - dx, s.now.y - dy}
}

func (s *swimmer) readGradient(obs []float32) {
	left, right := s.lateralSensors()
	leftU, leftV := s.flow.Velocity(left[0], left[1], s.now.t)
	rightU, rightV := s.flow.Velocity(right[0], right[1], s.now.t)
	obs[0], obs[1] = s.inFrame((leftU+rightU)/2, (leftV+rightV)/2)
	obs[2], obs[3] = s.inFrame((leftU-rightU)/s.GradientSpacing, (leftV-rightV)/s.GradientSpacing)
}

// inFrame returns the components that the swimmer observes of a vector along x and y.
func (s *swimmer) inFrame(x, y float64) (first, second float32) {
	if s.bodyFrame {
		x, y = x*s.ahead[0]+y*s.ahead[1], y*s.ahead[0]-x*s.ahead[1]
	}
	return float32(x), float32(y)
}

func (s *swimmer) Observe(obs []float32, info []float64) {
	s.ObserveBlind(obs, info)
	s.flowObs.read(s, obs[s.blindSize:])
}

func (s *swimmer) ObserveBlind(obs []float32, info []float64) {
	obs[0], obs[1] = float32(s.targetX-s.now.x), float32(s.targetY-s.now.y)
	if s.Position {
		obs[2], obs[3] = float32(s.now.x), float32(s.now.y)
	}
	info[0] = 0
	if s.success {
		info[0] = 1
	}
	info[1], info[2] = s.now.x, s.now.y
	info[3] = s.phase(s.now.t)
	info[4], info[5] = s.now.u, s.now.v
	if !s.oriented {
		return
	}
	if s.bodyFrame {
		obs[0], obs[1] = s.inFrame(s.targetX-s.now.x, s.targetY-s.now.y)
	} else {
		obs[s.blindSize-2], obs[s.blindSize-1] = float32(s.ahead[0]), float32(s.ahead[1])
	}
	if s.turns {
		info[6] = s.now.heading
	}
}
