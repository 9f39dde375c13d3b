package pirenc

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// A task wraps a task with sensors, and observes the encoding of their readings.
type task struct {
	transform *transform
	sensors   *sensor.Task
	fixed     []float32 // as the transform has it
	// kept spares a step the work on the older part of the window. For a pooled model it has a summary of each step,
	// oldest first. For another, if the sensors move, it is a ring of each step's modes, which begins at oldest.
	kept    []float32
	oldest  int
	encoded []float32 // z, then the estimate
}

func (s *transform) wrap(sensors env.Task) *task {
	return &task{
		transform: s, sensors: sensors.(*sensor.Task), fixed: *s.fixed(),
		kept: make([]float32, s.keptSize()), encoded: make([]float32, s.Latent+s.estimated),
	}
}

func (t *task) Unwrap() env.Task { return t.sensors }
func (t *task) Spec() env.Spec   { return t.transform.spec }

// SaveState returns the sensors' state, from which LoadState recomputes the encoding.
func (t *task) SaveState() ([]byte, error) { return t.sensors.SaveState() }

func (t *task) LoadState(state []byte) error {
	err := t.sensors.LoadState(state)
	if err == nil {
		t.encodeWindow()
	}
	return err
}

func (t *task) Reset(seed uint64, options env.Values) {
	t.sensors.Reset(seed, options)
	t.encodeWindow()
}

func (t *task) encodeWindow() { t.transform.encodeGroup([]env.Turn{{Task: t}}, false) }

func (t *task) Step(action []float32) env.Outcome {
	outcome := t.sensors.Step(action)
	t.transform.encodeGroup([]env.Turn{{Task: t}}, true)
	return outcome
}

func (t *task) StepAll(turns []env.Turn) {
	env.StepWrapped(turns)
	t.transform.encodeGroup(turns, true)
}

func (t *task) Company() any { return env.WrappedCompany(t, t.transform.Model) }

func (t *task) Observe(obs []float32, info []float64) {
	blind := len(obs) - len(t.encoded)
	t.sensors.ObserveBlind(obs[:blind], info)
	copy(obs[blind:], t.encoded)
}
