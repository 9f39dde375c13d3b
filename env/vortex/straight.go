package vortex

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// headStraight points at the target, with which every observation begins.
func headStraight(obs, action []float32) {
	action[0] = float32(math.Atan2(float64(-obs[1]), float64(-obs[0])) / math.Pi)
}

// straightFor returns the policy that heads for the target, or turns towards it as fast as it may.
// The receiver holds the defaults.
func (s settings) straightFor(spec env.Spec) func(obs, action []float32) {
	if spec.Options["steering"] != byTurnRate {
		return headStraight
	}
	setting := func(name string, otherwise float64) float64 {
		if value, given := env.Number(spec.Options[name]); given {
			return value
		}
		return otherwise
	}
	widest := setting("max_turn_rate", s.MaxTurnRate) * setting("time_step", s.TimeStep)
	heading := spec.Observation.Offset("heading")
	angleAt := func(obs []float32) float64 { return math.Atan2(float64(obs[1]), float64(obs[0])) }
	return func(obs, action []float32) {
		bearing := angleAt(obs)
		if heading >= 0 {
			bearing -= angleAt(obs[heading:])
		}
		action[0] = turnRate(bearing, widest)
	}
}

// turnRate returns the action that turns by an angle in one step, the shorter way round, or as near to it as
// the widest turn of a step allows.
func turnRate(angle, widest float64) float32 {
	angle -= 2 * math.Pi * math.RoundToEven(angle/(2*math.Pi))
	return float32(max(-1, min(angle/widest, 1)))
}
