package scenario_test

import (
	"sync/atomic"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/scenario"
)

// A marcher is a Lockstepper that counts the tasks of other problems that it is given.
type marcher struct {
	env.Task
	limit     int // tells its problem
	strangers *atomic.Int64
}

func (m *marcher) self() *marcher { return m }

func (m *marcher) StepAll(turns []env.Turn) {
	for i, turn := range turns {
		if turn.Task.(interface{ self() *marcher }).self().limit != m.limit {
			m.strangers.Add(1)
		}
		turns[i].Outcome = turn.Task.Step(turn.Action)
	}
}

type companion struct{ *marcher }

func (companion) Company() any { return "all" }

func TestOnlyACompanionStepsOtherVariants(t *testing.T) {
	for _, sociable := range []bool{false, true} {
		var strangers atomic.Int64
		d := envtest.Counter()
		prepare := d.Prepare
		d.Prepare = func(options env.Values, assets env.Assets) (env.Problem, error) {
			inner, err := prepare(options, assets)
			return env.NewProblem(inner.Spec, func() env.Task {
				m := &marcher{inner.NewTask(), inner.Spec.MaxSteps, &strangers}
				if sociable {
					return companion{m}
				}
				return m
			}), err
		}
		options := env.Values{"history": 2, env.Vary: env.Values{"max_steps": []int{3, 5, 9}}}
		d, _ = scenario.Assemble(env.Registry{d}).Find(d.ID)
		e, out, _ := start(t, d, options, 200)
		for range 20 {
			step(t, e, make([]float32, e.Size()*e.Spec().Action.Size()), out)
		}
		if met := strangers.Load(); (met > 0) != sociable {
			t.Errorf("a task that is a companion (%v) met %d of other variants", sociable, met)
		}
	}
}
