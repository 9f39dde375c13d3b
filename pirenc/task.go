package pirenc

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// A task is one instance with sensors, and its share of a stage's work.
type task struct {
	stage     *stage
	sensors   *sensor.Task
	summaries []float32 // one for each step of the model's window, oldest first
}

func (s *stage) newTask() env.Task {
	return &task{s, s.array.NewTask(), slices.Repeat(s.silence, s.Window)}
}

// ModelOf returns the model of a task that [Model.Tasks] made, and otherwise nil.
func ModelOf(t env.Task) *Model {
	if encoded, ok := env.As[*task](t); ok {
		return encoded.stage.Model
	}
	return nil
}

func (t *task) Unwrap() env.Task { return t.sensors }

func (t *task) Stage() env.Stage {
	return env.Stage{Observation: t.stage.observation, Convert: t.stage.convert}
}

func (t *task) Spec() env.Spec {
	spec := t.sensors.Spec()
	spec.Observation = slices.Concat(t.stage.array.Medium.Blind, env.Fields{
		env.FloatField("focus", -math.MaxFloat32, math.MaxFloat32, "where the decoder is asked", 2),
		env.FloatField("summaries", -math.MaxFloat32, math.MaxFloat32, "of the readings of each step", len(t.summaries)),
	})
	return spec
}

func (t *task) Digest() string {
	digest := t.stage.Digest()
	if inner, ok := env.As[env.Digester](t.sensors); ok {
		digest += " " + inner.Digest()
	}
	return digest
}

func (t *task) Bytes() int { return t.sensors.Bytes() + 4*len(t.summaries) }

func (t *task) Reset(seed uint64, pins env.Values) {
	t.sensors.Reset(seed, pins)
	s, w := t.stage, &t.sensors.Window
	room := s.scratch.Get().(*scratch)
	defer s.scratch.Put(room)
	for k := range w.Steps {
		s.poolStep(room, k, w, k)
	}
	t.keep(room.step.Forward(room.pooled, w.Steps))
}

func (t *task) Step(action []float32) env.Outcome {
	outcome := t.sensors.Step(action)
	t.stage.summarise([]env.Turn{{Task: t}})
	return outcome
}

func (t *task) StepAll(turns []env.Turn) {
	env.StepWrapped(turns)
	t.stage.summarise(turns)
}

// summarise has each task take in the newest step of its sensors' window.
func (s *stage) summarise(turns []env.Turn) {
	room := s.scratch.Get().(*scratch)
	defer s.scratch.Put(room)
	for i := range turns {
		w := &turns[i].Task.(*task).sensors.Window
		s.poolStep(room, i, w, w.Steps-1)
	}
	summaries := room.step.Forward(room.pooled, len(turns))
	for i := range turns {
		turns[i].Task.(*task).keep(env.Row(summaries, i, s.summarySize()))
	}
}

// keep takes in the summaries of the newest steps. If the sensors' window is
// shorter than the model's, the summaries before it stay silent.
func (t *task) keep(newest []float32) {
	kept := t.summaries[len(t.summaries)-t.sensors.Window.Steps*t.stage.summarySize():]
	older := copy(kept, kept[len(newest):])
	copy(kept[older:], newest)
}

func (t *task) Observe(obs []float32, info []float64) {
	field, blind, b := t.sensors.Field(), t.stage.blindSize, t.stage.Bounds
	field.ObserveBlind(obs[:blind], info)
	// The decoder knows nothing beyond its bounds, where an episode may end.
	x, y := field.Focus()
	obs[blind], obs[blind+1] = float32(min(max(x, b.X0), b.X1)), float32(min(max(y, b.Y0), b.Y1))
	copy(obs[blind+2:], t.summaries)
}
