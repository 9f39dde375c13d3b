package pirenc

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/mmap"
)

// A transform turns the readings of an array into encoded observations. All tasks of a problem share one.
type transform struct {
	*Model
	array *sensor.Array
	spec  env.Spec
	// The channels from firstEstimated on, estimated of them, are estimated at the focus.
	firstEstimated, estimated int
	estimateLimit             float32
	// fixed points to what the [placeNet] gives at the sensors, which is nil if they move.
	fixed func() *[]float32
}

// Problem returns the problem whose tasks observe z in place of the array's readings. With estimate they
// also observe the decoder's value, at the focus, of the quantity that the agent feels. It fails as
// [Model.Serves] does. If the array lies outside what the model met, the spec says so, and
// names the command, which should make a fitting encoder.
func (m *Model) Problem(array *sensor.Array, estimate bool, command string) (env.Problem, error) {
	if err := m.Serves(array); err != nil {
		return env.Problem{}, err
	}
	s := &transform{Model: m, array: array, spec: array.Inner.Spec}
	medium := array.Medium
	bound := m.latentBound()
	latent := env.FloatField("latent", -bound, bound, "the encoder's z for the window of readings", m.Latent)
	s.spec.Observation = slices.Concat(medium.Blind, env.Fields{latent})
	s.spec.Encoder = &env.EncoderInfo{Digest: m.Digest(), Builtin: m.Builtin}
	s.spec.InSample = m.InSample(array, env.FirstTestSeed)
	if ways := m.outOfDistribution(array); ways != nil {
		s.spec.Caveats = append(slices.Clip(s.spec.Caveats), fmt.Sprintf(
			"The encoder is used outside its training: %s. This makes one that fits: %s", strings.Join(ways, "; "), command))
	}
	if estimate {
		at := slices.IndexFunc(medium.Quantities, func(q env.Quantity) bool { return q.Name == medium.Felt })
		if at < 0 {
			return env.Problem{}, fmt.Errorf("cannot estimate %q, which is not a quantity of the field", medium.Felt)
		}
		q := medium.Quantities[at]
		s.firstEstimated = len(env.Medium{Quantities: medium.Quantities[:at]}.Channels())
		s.estimated = len(q.Channels)
		s.estimateLimit = float32(q.Limit)
		help := fmt.Sprintf("the decoder's %s where the agent is", strings.Join(q.Channels, " and "))
		s.spec.Observation = append(s.spec.Observation, env.FloatField("estimate", -q.Limit, q.Limit, help, s.estimated))
	}

	s.fixed = sync.OnceValue(s.evaluateFixed)
	p := env.Wrap(array.Problem(), s.spec, s.wrap)
	p.Digest = strings.TrimSpace(m.Digest() + " " + p.Digest)
	p.Bytes += 5 * (s.keptSize() + m.Latent + s.estimated) // the allocator may round four bytes up by a quarter
	p.SharedBytes += 4 * s.placesSize()
	return p, nil
}

func toFloat32(values []float64) []float32 {
	narrowed := make([]float32, len(values))
	for i, value := range values {
		narrowed[i] = float32(value)
	}
	return narrowed
}

func (s *transform) evaluateFixed() *[]float32 {
	positions := s.array.Settings.FixedPositions(s.array.Medium.Bounds)
	if positions == nil {
		return new([]float32)
	}
	narrowed := toFloat32(positions)
	return s.layouts.Get(string(mmap.View[byte](narrowed)), func() *[]float32 {
		places := placeNet{Model: s.Model}
		return new(slices.Clone(places.at(narrowed)))
	})
}

// placesSize returns how many values the [placeNet] gives at the sensors of one step.
func (s *transform) placesSize() int {
	if s.isPooled() {
		return s.array.Settings.Count * s.Features
	}
	return s.array.Settings.Count * s.signals() * s.Modes
}

// keptSize returns how many values a task keeps from step to step.
func (s *transform) keptSize() int {
	switch {
	case s.isPooled():
		return s.Window * s.summarySize()
	case s.array.Settings.Layout == sensor.Surrounding:
		return s.array.Settings.Window * s.placesSize()
	}
	return 0
}
