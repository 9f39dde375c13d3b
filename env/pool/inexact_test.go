package pool_test

import (
	"errors"
	"image"
	"sync"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

// A waiter's step returns when all the others have begun theirs. Its picture is one pixel wider for each step.
type waiter struct {
	others *sync.WaitGroup
	steps  int
}

func (w *waiter) Spec() env.Spec {
	row := env.Fields{env.FloatField("x", -1, 1, "")}
	return env.Spec{Observation: row, Action: row, MaxSteps: 10, Inexact: true}
}

func (w *waiter) Reset(uint64, env.Values)     {}
func (w *waiter) Observe([]float32, []float64) {}

func (w *waiter) Step([]float32) env.Outcome {
	w.others.Done()
	w.others.Wait()
	w.steps++
	return env.Outcome{Reward: 3}
}

func (w *waiter) Picture() (image.Image, error) {
	return image.NewGray(image.Rect(0, 0, 1+w.steps, 1)), nil
}

func TestInexactSlotsStepAtOnceAndAreNeverPlayedAgain(t *testing.T) {
	const slots = 300
	var others sync.WaitGroup
	others.Add(slots)
	problem := env.NewProblem(new(waiter).Spec(), func() *waiter { return &waiter{others: &others} })
	problem.Spec.Info, problem.Drawable = env.Fields{{Name: "seed"}}, true
	_, p, err := pool.Make(problem, env.Config{Size: slots})
	if err != nil {
		t.Fatal(err)
	}
	out := env.NewBatch(p)
	if err := errors.Join(p.Reset(env.Start{}, out), p.Step(make([]float32, slots), nil, out)); err != nil {
		t.Fatal(err)
	}

	problem.NewTask = nil
	viewer, _ := pool.NewViewer(problem)
	episode, err := p.Episode(7)
	if err := errors.Join(err, viewer.Seek(episode)); err != nil {
		t.Fatal(err)
	}
	if width := viewer.Scene().Image.Bounds().Dx(); width != 2 || viewer.Steps() != 1 || viewer.Return() != 3 {
		t.Errorf("the picture of step %d, with return %v, is %d wide", viewer.Steps(), viewer.Return(), width)
	}
	_, err = p.Snapshot(nil)
	for _, err := range []error{err, p.Restore(make([][]byte, slots), out)} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want a refusal as unsupported", err)
		}
	}
}
