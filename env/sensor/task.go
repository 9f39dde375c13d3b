package sensor

import (
	"errors"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Task wraps another. It observes what a blind agent does, and then a window of readings.
type Task struct {
	*Reader
	array    *Array
	inner    env.Task
	fallible env.Fallible // the inner task, if it is one
	whole    []float32    // room for a wrapper's observation; nil if the inner task is the field itself
}

func (a *Array) wrap(inner env.Task) *Task {
	t := &Task{Reader: NewReader(inner, a.Medium), array: a, inner: inner}
	t.fallible, _ = env.As[env.Fallible](inner)
	if _, direct := inner.(env.Measurable); !direct {
		t.whole = make([]float32, a.Inner.Spec.Observation.Size())
	}
	return t
}

// Unwrap returns the task that the sensors are on.
func (t *Task) Unwrap() env.Task { return t.inner }

// Spec implements [env.Task].
func (t *Task) Spec() env.Spec { return t.array.spec }

// Failed tells whether the inner task has, and so has no field to read.
func (t *Task) Failed() bool { return t.fallible != nil && t.fallible.Err() != nil }

// Reset fills the window from the field's past.
func (t *Task) Reset(seed uint64, options env.Values) {
	t.inner.Reset(seed, options)
	t.begin(seed)
	if !t.Failed() {
		x, y := t.Focus()
		t.Fill(0, x, y)
	}
}

func (t *Task) begin(seed uint64) {
	a := t.array
	t.Begin(a.Settings, seed)
	if a.Settings.Layout != Surrounding {
		a.makeStations.Do(func() { a.stations = t.stations(t.positions) })
		t.chunkStations = a.stations
	}
}

// Step implements [env.Task].
func (t *Task) Step(action []float32) env.Outcome {
	outcome := t.inner.Step(action)
	t.readNow()
	return outcome
}

// StepAll implements [env.Lockstepper].
func (t *Task) StepAll(turns []env.Turn) {
	env.StepWrapped(turns)
	for i := range turns {
		turns[i].Task.(*Task).readNow()
	}
}

// Company implements [env.Companion].
func (t *Task) Company() any { return env.WrappedCompany(t, nil) }

func (t *Task) readNow() {
	if !t.Failed() {
		x, y := t.Focus()
		t.Read(0, x, y)
	}
}

// Observe implements [env.Task].
func (t *Task) Observe(obs []float32, info []float64) {
	w := &t.Window
	blind := len(obs) - len(w.Values) - len(w.Positions) - len(w.Mask)
	t.ObserveBlind(obs[:blind], info)
	obs = obs[blind:]
	for _, table := range [...][]float32{w.Values, w.Positions, w.Mask} {
		obs = obs[copy(obs, table):]
	}
}

// ObserveBlind writes the fields that the agent keeps beside its sensors, and the info.
func (t *Task) ObserveBlind(obs []float32, info []float64) {
	if t.whole == nil {
		t.field.ObserveBlind(obs, info)
		return
	}
	t.inner.Observe(t.whole, info)
	for _, run := range t.array.kept {
		obs = obs[copy(obs, t.whole[run[0]:run[1]]):]
	}
}

// stateVersion begins a saved state. The random stream, the modalities, the window and
// the inner task's state follow.
const stateVersion = 1

// SaveState implements [env.Stateful], if the inner task does.
func (t *Task) SaveState() ([]byte, error) {
	inner, err := t.inner.(env.Stateful).SaveState()
	state, _ := t.random.Source.AppendBinary([]byte{stateVersion}) // it cannot fail
	state = appendParts(state, t.reads, t.Window.Positions, t.Window.Values, t.Window.Mask)
	return append(state, inner...), err
}

// LoadState implements [env.Stateful], if the inner task does.
func (t *Task) LoadState(state []byte) error {
	const streamEnd = 1 + 20
	damaged, w := errors.New("the sensors' state is damaged, or of a later release"), &t.Window
	t.begin(0)
	if len(state) < streamEnd || state[0] != stateVersion || t.random.Source.UnmarshalBinary(state[1:streamEnd]) != nil {
		return damaged
	}
	state, ok := cutParts(state[streamEnd:], t.reads, w.Positions, w.Values, w.Mask)
	row := slices.Concat(w.Values, w.Positions, w.Mask)
	if !ok || env.CheckRows(t.array.spec.Observation[len(t.medium.Blind):], row) != nil {
		return damaged
	}
	t.want(t.wanted, t.reads)
	return t.inner.(env.Stateful).LoadState(state)
}
