package sensor

import (
	"encoding/binary"
	"errors"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// A filter turns a task's observations, one after another, into those that the agent gets.
// All instances of a problem share one, and each has a state of its own.
type filter interface {
	// begin takes in the first observation of an episode. Like add, it may change obs.
	begin(s *filterState, obs []float32)
	// add takes in an action and the observation that followed it.
	add(s *filterState, action, obs []float32)
	// settle overwrites any values that are left from an earlier episode, so that the state can be saved.
	settle(s *filterState)
}

// A filterState is what a filter remembers of an episode.
type filterState struct {
	seed, steps uint64
	// values begins with the observation that the agent gets.
	values []float32
	random *env.Random // scratch: a filter seeds it before each use
}

// A filteredTask wraps another, and observes it through a filter.
type filteredTask struct {
	filterState
	filter   filter
	spec     *env.Spec
	inner    env.Task
	fallible env.Fallible // the inner task, if it is one
	// The inner task is observed once in each step, into these.
	obs  []float32
	info []float64
}

// filterOverhead covers the fields of a filteredTask and its random stream.
const filterOverhead = 384

// filtered returns the problem whose tasks are observed through a filter, whose state has that many values.
func filtered(inner env.Problem, observation env.Fields, f filter, values int) env.Problem {
	spec, obsSize, infoSize := inner.Spec, inner.Spec.Observation.Size(), inner.Spec.Info.Size()
	spec.Observation = observation
	p := env.Wrap(inner, spec, func(task env.Task) *filteredTask {
		t := &filteredTask{
			filterState: filterState{values: make([]float32, values), random: env.NewRandom("observation noise", 0)},
			filter:      f, spec: &spec, inner: task, obs: make([]float32, obsSize), info: make([]float64, infoSize),
		}
		t.fallible, _ = env.As[env.Fallible](task)
		return t
	})
	p.Bytes += filterOverhead + 4*(values+obsSize) + 8*infoSize
	return p
}

func (t *filteredTask) Unwrap() env.Task { return t.inner }
func (t *filteredTask) Spec() env.Spec   { return *t.spec }

// observeInner returns false if the inner task has failed, and so has nothing to show.
func (t *filteredTask) observeInner() bool {
	if t.fallible != nil && t.fallible.Err() != nil {
		return false
	}
	t.inner.Observe(t.obs, t.info)
	return true
}

func (t *filteredTask) Reset(seed uint64, options env.Values) {
	t.inner.Reset(seed, options)
	if t.observeInner() {
		t.seed, t.steps = seed, 0
		t.filter.begin(&t.filterState, t.obs)
	}
}

func (t *filteredTask) Step(action []float32) env.Outcome {
	outcome := t.inner.Step(action)
	t.finishStep(action)
	return outcome
}

// StepAll implements [env.Lockstepper].
func (t *filteredTask) StepAll(turns []env.Turn) {
	env.StepWrapped(turns)
	for i := range turns {
		turns[i].Task.(*filteredTask).finishStep(turns[i].Action)
	}
}

// Company implements [env.Companion].
func (t *filteredTask) Company() any { return env.WrappedCompany(t, nil) }

func (t *filteredTask) finishStep(action []float32) {
	if t.observeInner() {
		t.steps++
		t.filter.add(&t.filterState, action, t.obs)
	}
}

func (t *filteredTask) Observe(obs []float32, info []float64) {
	copy(obs, t.values)
	copy(info, t.info)
}

// filterVersion begins a saved state. The filter's state and the inner task's follow.
const filterVersion = 1

// SaveState implements [env.Stateful], if the inner task does.
func (t *filteredTask) SaveState() ([]byte, error) {
	t.filter.settle(&t.filterState)
	inner, err := t.inner.(env.Stateful).SaveState()
	return append(appendParts([]byte{filterVersion}, t.seed, t.steps, t.values), inner...), err
}

// LoadState implements [env.Stateful], if the inner task does.
func (t *filteredTask) LoadState(state []byte) error {
	var version uint8
	state, ok := cutParts(state, &version, &t.seed, &t.steps, t.values)
	if !ok || version != filterVersion || !simd.Finite(t.values) {
		return errors.New("the state of the history or the delay is damaged, or of a later release")
	}
	err := t.inner.(env.Stateful).LoadState(state)
	if err == nil {
		t.observeInner() // for the info
	}
	return err
}

// appendParts appends numbers, and slices of them, to a saved state.
func appendParts(state []byte, parts ...any) []byte {
	for _, part := range parts {
		state, _ = binary.Append(state, binary.LittleEndian, part) // it cannot fail on these types
	}
	return state
}

// cutParts fills the parts from the start of a saved state, and returns the rest.
func cutParts(state []byte, parts ...any) (rest []byte, ok bool) {
	for _, part := range parts {
		used, err := binary.Decode(state, binary.LittleEndian, part)
		if err != nil {
			return nil, false
		}
		state = state[used:]
	}
	return state, true
}
