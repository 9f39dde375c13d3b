package pirenc

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/nn"
)

// A stage is a model at work on an array, for all slots of all batches.
//
// A step's readings are summarised once, and their task keeps the summaries of
// its window. Every network runs on many rows at a time. A task's row is what a
// blind agent sees, the focus and the summaries.
type stage struct {
	*Model
	array       *sensor.Array
	observation env.Fields
	blindSize   int
	// The channels from firstFelt on, felt of them, are estimated at the focus.
	firstFelt, felt int
	feltLimit       float32

	fixedFeatures []float32 // of the sensors' positions; nil if they move
	silence       []float32 // the summary of a step without readings
	scratch       sync.Pool // of *scratch
}

// scratch is the memory for one call on a stage.
type scratch struct {
	place, step, head, decoder                   *nn.Pass
	located, weights, pooled, summaries, queries []float32
}

// Tasks returns the maker of tasks that observe z in place of the array's
// readings. With estimate they also observe the decoder's value, at the focus, of
// the quantity that the agent feels. It fails as [Model.Serves] does.
func (m *Model) Tasks(array *sensor.Array, estimate bool) (func() env.Task, error) {
	if err := m.Serves(array); err != nil {
		return nil, err
	}
	medium, bound := array.Medium, m.latentBound()
	s := &stage{Model: m, array: array, blindSize: medium.Blind.Size()}
	s.observation = slices.Concat(medium.Blind, env.Fields{env.FloatField("latent", -bound, bound, "the encoder's z for the window of readings", m.Latent)})
	if estimate {
		at := slices.IndexFunc(medium.Quantities, func(q env.Quantity) bool { return q.Name == medium.Felt })
		if at < 0 {
			return nil, fmt.Errorf("cannot estimate %q, which is not a quantity of the field", medium.Felt)
		}
		q := medium.Quantities[at]
		s.firstFelt, s.felt, s.feltLimit = len(env.Medium{Quantities: medium.Quantities[:at]}.Channels()), len(q.Channels), float32(q.Limit)
		help := fmt.Sprintf("the decoder's %s where the agent is", strings.Join(q.Channels, " and "))
		s.observation = append(s.observation, env.FloatField("estimate", -q.Limit, q.Limit, help, s.felt))
	}

	s.scratch.New = func() any { return s.newScratch() }
	room := s.newScratch()
	s.silence = slices.Clone(room.step.Forward(room.pooled, 1))
	if array.Settings.Layout != sensor.Surrounding {
		probe := array.NewTask()
		probe.Reset(0, nil)
		s.fixedFeatures = slices.Clone(s.features(room, probe.Window.Step(0).Positions))
	}
	return s.newTask, nil
}

func (s *stage) newScratch() *scratch {
	count, rows := s.array.Settings.Count, env.MaxGroup
	steps := max(rows, s.array.Settings.Window)
	return &scratch{
		place: s.nets[placeNet].NewPass(count), step: s.nets[stepNet].NewPass(steps),
		head: s.nets[headNet].NewPass(rows), decoder: s.nets[decoderNet].NewPass(rows),
		located: make([]float32, count*s.basis.size()), weights: make([]float32, count*2*s.channels), pooled: make([]float32, steps*s.pooledSize()),
		summaries: make([]float32, rows*s.Window*s.summarySize()), queries: make([]float32, rows*s.querySize()),
	}
}

func (s *stage) features(room *scratch, positions []float32) []float32 {
	if s.fixedFeatures != nil {
		return s.fixedFeatures
	}
	s.locate(room.located, positions)
	return room.place.Forward(room.located, len(positions)/2)
}

// poolStep pools a step of a window into a row of room.pooled.
func (s *stage) poolStep(room *scratch, row int, w *sensor.Window, k int) {
	step := w.Step(k)
	s.pool(env.Row(room.pooled, row, s.pooledSize()), &step, s.features(room, step.Positions), room.weights)
}

// convert implements [env.Stage].
func (s *stage) convert(dst, src []float32, rows int) {
	room := s.scratch.Get().(*scratch)
	defer s.scratch.Put(room)
	inSize, outSize, windowSize := len(src)/rows, len(dst)/rows, s.Window*s.summarySize()
	for i := range rows {
		copy(env.Row(room.summaries, i, windowSize), env.Row(src, i, inSize)[inSize-windowSize:])
	}
	var foci [2 * env.MaxGroup]float32
	latents := room.head.Forward(room.summaries, rows)
	for i := range rows {
		in, out, z := env.Row(src, i, inSize), env.Row(dst, i, outSize), env.Row(latents, i, s.Latent)
		copy(out, in[:s.blindSize])
		copy(out[s.blindSize:], z)
		if s.felt > 0 {
			s.queryStart(env.Row(room.queries, i, s.querySize()), z, 0)
			foci[2*i], foci[2*i+1] = in[s.blindSize], in[s.blindSize+1]
		}
	}
	if s.felt == 0 {
		return
	}
	s.basis.table(room.queries[s.querySize()-s.basis.size():], s.querySize(), foci[:2*rows])
	outputs := room.decoder.Forward(room.queries, rows)
	for i := range rows {
		for k := range s.felt {
			c := s.firstFelt + k
			dst[(i+1)*outSize-s.felt+k] = min(max(s.Mean[c]+s.Scale[c]*outputs[i*s.channels+c], -s.feltLimit), s.feltLimit)
		}
	}
}
