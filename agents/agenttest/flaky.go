package agenttest

import (
	"errors"
	"sync/atomic"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
)

// Flaky returns the definition as an inexact simulator. It counts the steps of all its tasks, and fails in
// those for which fails returns true.
func Flaky(d env.Definition, fails func(step int64, seed uint64) bool) env.Definition {
	steps := new(atomic.Int64)
	return envtest.Wrapped(d, func(task env.Task) env.Task { return &flaky{Task: task, steps: steps, fails: fails} })
}

type flaky struct {
	env.Task
	steps *atomic.Int64
	fails func(step int64, seed uint64) bool
	seed  uint64
	err   error
}

func (f *flaky) Spec() env.Spec {
	spec := f.Task.Spec()
	spec.Inexact = true
	return spec
}

func (f *flaky) Err() error { return f.err }

func (f *flaky) Reset(seed uint64, options env.Values) {
	f.seed = seed
	f.Task.Reset(seed, options)
}

func (f *flaky) Step(action []float32) env.Outcome {
	if f.fails(f.steps.Add(1), f.seed) {
		f.err = errors.New("the solver crashed")
	}
	return f.Task.Step(action)
}
