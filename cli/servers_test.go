package cli_test

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
)

// A doomed task crashes its session after some steps of all its kind.
type doomed struct {
	env.Task
	stepsLeft *atomic.Int64
}

func (d doomed) Step(action []float32) env.Outcome {
	if d.stepsLeft.Add(-1) < 0 {
		panic("the node has failed")
	}
	return d.Task.Step(action)
}

func TestSeveralServersTrainThePolicyOfOneEvenIfOneIsLost(t *testing.T) {
	sandbox(t)
	serve := func(steps int64) string {
		left := new(atomic.Int64)
		left.Store(steps)
		d := envtest.Wrapped(envtest.Ripple(), func(task env.Task) env.Task { return doomed{task, left} })
		return startServer(t, env.Registry{d})
	}
	a, b, c, failing := serve(1e9), serve(1e9), serve(1e9), serve(700)
	const line = "train --env Ripple-v0 --checkpoint-every 1ms" + brief
	one := result(t, line+" --out one --server "+a)
	_, _, err := try(t, line+" --out several --server "+failing+","+a)
	if err == nil || !strings.Contains(err.Error(), failing) {
		t.Fatalf("losing %s gives %v", failing, err)
	}
	several := result(t, "train --resume --out several --server "+a+","+b+","+c)
	if several["mean_return"] != one["mean_return"] ||
		!bytes.Equal(contents(t, "one/policy.safetensors"), contents(t, "several/policy.safetensors")) {
		t.Errorf("one server gives %v, and several give %v or another policy", one, several)
	}
}
