package pirenc

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// A transform turns the readings of an array into encoded observations. All tasks of a problem share one,
// and every network runs on a whole group of tasks at a time.
type transform struct {
	*Model
	array *sensor.Array
	spec  env.Spec
	// The channels from firstEstimated on, estimated of them, are estimated at the focus.
	firstEstimated, estimated int
	estimateLimit             float32

	scratch sync.Pool // of *scratch
}

// scratch is the memory for one call on a transform. It has one of the two encoders.
type scratch struct {
	pooled  *pooledEncoder
	encoder *modeEncoder
	decoder decoder
	windows []*sensor.Window
	foci    [2 * env.MaxGroup]float32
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

	s.scratch.New = func() any { return s.newScratch() }
	p := env.Wrap(array.Problem(), s.spec, s.wrap)
	p.Digest = strings.TrimSpace(m.Digest() + " " + p.Digest)
	p.Bytes += 4 * (m.keptSize() + m.Latent + s.estimated)
	for _, net := range m.nets { // about one scratch, of which a mix has one for each variant
		p.SharedBytes += 4 * env.MaxGroup * net.WorkspaceValues()
	}
	return p, nil
}

func toFloat32(values []float64) []float32 {
	narrowed := make([]float32, len(values))
	for i, value := range values {
		narrowed[i] = float32(value)
	}
	return narrowed
}

// keptSize returns how many values a task keeps from step to step.
func (m *Model) keptSize() int {
	if m.isPooled() {
		return m.Window * m.summarySize()
	}
	return 0
}

func (s *transform) newScratch() *scratch {
	settings := &s.array.Settings
	fixed := settings.FixedPositions(s.array.Medium.Bounds)
	work := &scratch{decoder: s.newDecoder(env.MaxGroup, env.MaxGroup)}
	if s.isPooled() {
		work.pooled = s.newPooledEncoder(env.MaxGroup, max(env.MaxGroup, s.Window), settings.Count)
		if fixed != nil {
			work.pooled.fixedFeatures = work.pooled.features(toFloat32(fixed))
		}
		return work
	}
	// Moving sensors each have modes of their own, so fewer windows fit in the cache at once.
	const movingSensors = 256
	windows := env.MaxGroup
	if fixed == nil {
		windows = min(windows, max(1, movingSensors/(settings.Window*settings.Count)))
	}
	work.encoder, work.windows = s.newModeEncoder(windows), make([]*sensor.Window, windows)
	return work
}

// encode sets the z and the estimate of tasks whose windows have moved on by a step, or of one whose window is new.
func (s *transform) encode(turns []env.Turn, stepped bool) {
	work := s.scratch.Get().(*scratch)
	defer s.scratch.Put(work)
	switch {
	case !s.isPooled():
		for first := 0; first < len(turns); first += len(work.windows) { // slices.Chunk would allocate
			chunk := turns[first:min(first+len(work.windows), len(turns))]
			for i := range chunk {
				work.windows[i] = &chunk[i].Task.(*task).sensors.Window
			}
			s.store(work, chunk, work.encoder.forward(work.windows[:len(chunk)]...))
		}
	case stepped:
		s.store(work, turns, work.pooled.advance(turns))
	default:
		t := turns[0].Task.(*task)
		copy(t.summaries, work.pooled.summarise(&t.sensors.Window))
		s.store(work, turns, work.pooled.head.Forward(t.summaries, 1))
	}
}

// store gives each task its z, and the estimate that it decodes to.
func (s *transform) store(work *scratch, turns []env.Turn, latents []float32) {
	foci := work.foci[:2*len(turns)]
	clear(foci)
	for i := range turns {
		t := turns[i].Task.(*task)
		copy(t.encoded, env.Row(latents, i, s.Latent))
		if s.estimated > 0 && !t.sensors.Failed() {
			// The decoder knows nothing beyond its bounds, where an episode may end.
			x, y := t.sensors.Focus()
			foci[2*i] = float32(min(max(x, s.Bounds.X0), s.Bounds.X1))
			foci[2*i+1] = float32(min(max(y, s.Bounds.Y0), s.Bounds.Y1))
		}
	}
	if s.estimated == 0 {
		return
	}
	work.decoder.locate(foci)
	outputs := work.decoder.forward(latents)
	for i := range turns {
		estimate := turns[i].Task.(*task).encoded[s.Latent:]
		for k := range estimate {
			c := s.firstEstimated + k
			estimate[k] = min(max(s.Mean[c]+s.Scale[c]*outputs[i*s.channels+c], -s.estimateLimit), s.estimateLimit)
		}
	}
}
