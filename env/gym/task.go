package gym

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
	"github.com/wakegym/wakegym/internal/simd"
)

// A task plays its episodes on one worker, from its first reset until it fails or is closed.
type task struct {
	ctx       context.Context
	simulator *simulator
	layout    *layout
	spec      env.Spec

	worker *worker // nil before the first reset, and after a failure
	err    error
	seed   uint64
	steps  int
	// info is NaN where the simulator has given no number.
	info []float64
	// columns holds the index in info, or -1, for each of keys.
	keys    []string
	columns []int
}

func newTask(ctx context.Context, s *simulator, l *layout, spec env.Spec) *task {
	return &task{ctx: ctx, simulator: s, layout: l, spec: spec, info: make([]float64, len(spec.Info))}
}

func (t *task) Spec() env.Spec { return t.spec }

func (t *task) Err() error { return t.err }

func (t *task) Reset(seed uint64, _ env.Values) {
	if t.worker == nil {
		if t.worker, t.err = t.simulator.acquire(t.ctx, t.layout); t.err != nil {
			return
		}
	}
	if t.layout.shortSeeds {
		seed = shorten(seed)
	}
	t.seed, t.steps = seed, 0
	t.check(t.worker.reset(t.ctx, seed))
}

func (t *task) Step(action []float32) env.Outcome {
	if t.worker == nil {
		return env.Outcome{}
	}
	t.steps++
	if !t.check(t.worker.step(t.ctx, action)) {
		return env.Outcome{}
	}
	return t.worker.state.Outcome
}

// check takes in the result of a reset or a step, and tells whether it is sound. If not, the worker is ended.
func (t *task) check(err error) bool {
	if err == nil {
		t.readInfo()
		err = t.checkNumbers()
	}
	if err == nil {
		return true
	}
	when := fmt.Sprintf("in step %d after reset(seed=%d)", t.steps, t.seed)
	if t.steps == 0 {
		when = fmt.Sprintf("in reset(seed=%d)", t.seed)
	}
	t.worker, t.err = nil, t.simulator.fail(t.worker, when, err)
	return false
}

func (t *task) readInfo() {
	state := &t.worker.state
	if !slices.Equal(t.keys, state.infoKeys) {
		t.keys, t.columns = state.infoKeys, t.columns[:0]
		for _, key := range t.keys {
			column := t.spec.Info.Offset(fieldOf(key))
			if column < 0 && fieldOf(key) == "success" {
				t.simulator.remarkOnce(fmt.Sprintf(`%s has no success rate, because its first step gives no %s; `+
					`give that in every step, or list it in metadata["scores"]`, t.simulator.ID, key))
			}
			t.columns = append(t.columns, column)
		}
	}
	for i := range t.info {
		t.info[i] = math.NaN()
	}
	for i, column := range t.columns {
		if column >= 0 {
			t.info[column] = state.info[i]
		}
	}
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (t *task) checkNumbers() error {
	state := &t.worker.state
	if !simd.Finite(state.obs) {
		i := slices.IndexFunc(state.obs, func(x float32) bool { return !isFinite(float64(x)) })
		return fmt.Errorf("element %d of its observation is %v", i, state.obs[i])
	}
	if !isFinite(float64(float32(state.Reward))) {
		return fmt.Errorf("its reward is %v", state.Reward)
	}
	ended := state.Terminated || state.Truncated || t.steps >= t.spec.MaxSteps
	for _, metric := range t.spec.Metrics {
		if ended && !isFinite(t.info[t.spec.Info.Offset(metric.Info)]) {
			return fmt.Errorf("the episode has ended, and its info has no finite number for the score %s",
				errtext.Show(metric.Name))
		}
	}
	return nil
}

func (t *task) Observe(obs []float32, info []float64) {
	if t.worker == nil {
		return
	}
	copy(obs, t.worker.state.obs)
	for i, x := range t.info {
		switch {
		case math.IsNaN(x):
			x = 0
		case t.spec.Info[i].Type == env.Bool && x != 0:
			x = 1
		}
		info[i] = x
	}
}

// Picture asks the simulator to draw itself. If that raises an exception, the episode goes on.
func (t *task) Picture() (image.Image, error) {
	if t.worker == nil {
		return nil, errors.New("it has no episode")
	}
	picture, err := t.worker.render(t.ctx)
	if err != nil && t.worker.lost != nil {
		return nil, errors.New(report(err.Error(), t.worker.output.tail()))
	} else if err != nil {
		return nil, errors.New(report(err.Error(), ""))
	}
	return picture, nil
}

// Close hands the worker on to the next task.
func (t *task) Close() error {
	w := t.worker
	t.worker = nil
	if w != nil && w.lost != nil {
		_ = t.simulator.fail(w, "to draw", w.lost) // Picture has told of that
	} else if w != nil {
		t.simulator.release(w)
	}
	return nil
}
