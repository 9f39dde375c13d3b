package sensor

import (
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// DelayOption declares [Imperfections.Delay].
func DelayOption() env.Option {
	return env.Option{
		Name: "sensor_delay", Type: env.Int, Default: 0, Max: 1000, Observes: true,
		Help: "how many steps late all that is sensed of the flow arrives; until then it reads 0",
	}
}

// Imperfections spoil what an agent senses of a field, which is all that it observes beside the medium's Blind.
type Imperfections struct {
	// Noise is the standard deviation of the Gaussian noise on each real number.
	Noise float64
	// Delay is the number of steps by which everything arrives late.
	Delay int
}

// An imperfect is the filter that applies them. Its state holds the observation, and then a ring with a row of
// sensed values for each step of the delay.
type imperfect struct {
	Imperfections
	sensed []sensedField
	// nothing is the row that the agent gets until the first has arrived.
	nothing []float32
}

type sensedField struct {
	env.Field
	from, to int // in the observation
}

// Apply returns the problem with these imperfections, given the medium that says what is not sensed.
func (m Imperfections) Apply(inner env.Problem, medium *env.Medium) (env.Problem, error) {
	if m == (Imperfections{}) {
		return inner, nil
	}
	f, fields := &imperfect{Imperfections: m}, inner.Spec.Observation
	for i, field := range fields {
		if medium != nil && medium.Blind.Offset(field.Name) < 0 {
			f.sensed = append(f.sensed, sensedField{field, fields[:i].Size(), fields[:i+1].Size()})
			f.nothing = append(f.nothing, slices.Repeat([]float32{float32(clamp(0, field.Low, field.High))}, field.Size())...)
		}
	}
	const refusal = "option %s has no effect: the observation (%s) holds %s that is sensed of the flow"
	if m.Delay > 0 && f.sensed == nil {
		return inner, fmt.Errorf(refusal, DelayOption().Name, fields, "nothing")
	}
	if m.Noise > 0 && !slices.ContainsFunc(f.sensed, func(s sensedField) bool { return s.Type == env.Float }) {
		return inner, fmt.Errorf(refusal, "sensor_noise", fields, "no real number")
	}
	return filtered(inner, fields, f, fields.Size()+m.Delay*len(f.nothing)), nil
}

func (f *imperfect) begin(s *filterState, obs []float32) { f.add(s, nil, obs) }

// ring returns the row that is written at a step, and read a delay later.
func (f *imperfect) ring(s *filterState, step uint64) []float32 {
	rows := s.values[len(s.values)-f.Delay*len(f.nothing):]
	return env.Row(rows, int(step%uint64(f.Delay)), len(f.nothing))
}

// settle fills the rows of the ring that the episode has not reached. A reset is spared that.
func (f *imperfect) settle(s *filterState) {
	for step := uint64(f.Delay); step > 0 && step-1 > s.steps; step-- {
		copy(f.ring(s, step-1), f.nothing)
	}
}

func (f *imperfect) add(s *filterState, _, obs []float32) {
	if f.Noise > 0 {
		f.addNoise(s, obs)
	}
	copy(s.values, obs)
	if f.Delay == 0 {
		return
	}
	row := f.ring(s, s.steps)
	arriving := row
	if s.steps < uint64(f.Delay) {
		arriving = f.nothing
	}
	for k := range f.sensed {
		from, to := f.sensed[k].from, f.sensed[k].to
		arriving = arriving[copy(s.values[from:to], arriving):]
		row = row[copy(row, obs[from:to]):]
	}
}

// addNoise draws from a stream that depends on the seed and the step alone, so a saved state need not hold it.
func (f *imperfect) addNoise(s *filterState, obs []float32) {
	s.random.Seed(env.NextSeed(s.seed) + s.steps)
	for k := range f.sensed {
		field := &f.sensed[k]
		for i := field.from; i < field.to && field.Type == env.Float; i++ {
			obs[i] = float32(clamp(float64(obs[i])+f.Noise*s.random.NormFloat64(), field.Low, field.High))
		}
	}
}
