// Package agenttest holds the tests that every learning algorithm must pass.
package agenttest

import (
	"bytes"
	"context"
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/pool"
)

// Backend returns one of the test tasks, run in this process: Counter-v0, Aim-v0
// or Treadmill-v0.
func Backend(id string, options env.Values) agents.Backend {
	local := pool.Local(env.Registry{envtest.Counter(), Aim(), treadmill()})
	return agents.Backend{Make: local, Listing: env.Listing{ID: id}, Options: options}
}

// BackendOf returns a definition, run in this process.
func BackendOf(d env.Definition) agents.Backend {
	return agents.Backend{Make: pool.Local(env.Registry{d}), Listing: d.Listing}
}

// treadmill is Counter-v0 with nothing to see. Every state is alike, so under a
// discount γ each is worth 1 / (1 − γ), unless the time-out is taken for an end.
func treadmill() env.Definition {
	d := envtest.Wrapped(envtest.Counter(), func(task env.Task) env.Task { return blind{task} })
	d.ID = "Treadmill-v0"
	return d
}

type blind struct{ env.Task }

func (b blind) Observe(obs []float32, info []float64) {
	b.Task.Observe(obs, info)
	clear(obs)
}

// Learner returns a learner on the backend, and its collector.
func Learner(
	t testing.TB, a agents.Algorithm, backend agents.Backend, settings env.Values,
) (agents.Learner, *agents.Collector) {
	t.Helper()
	resolved, err := a.Options.Resolve(settings)
	must(t, err)
	common := env.Fill[agents.Common](resolved)
	e, err := backend.Open(env.Config{Size: common.Envs})
	must(t, err)
	t.Cleanup(func() { e.Close() })
	collector, err := agents.NewCollector(e, common.Gamma, 0, nil)
	must(t, err)
	learner, err := a.New(collector, resolved, 0)
	must(t, err)
	return learner, collector
}

// Iterate runs a learner until it has taken that many steps.
func Iterate(t testing.TB, learner agents.Learner, c *agents.Collector, steps int) {
	t.Helper()
	for c.Steps < steps {
		must(t, learner.Iterate())
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run runs every test. The settings must suffice to learn Aim-v0.
func Run(t *testing.T, a agents.Algorithm, settings env.Values) {
	full := agents.Job{Algorithm: a, Settings: settings.With(env.Values{"validations": 4, "validation_episodes": 50})}
	short := full
	short.Backend = Backend("Aim-v0", nil)
	short.Settings = full.Settings.With(env.Values{"steps": 3000})

	t.Run("it learns from numbers", func(t *testing.T) { learns(t, full, false) })
	t.Run("it learns from a picture", func(t *testing.T) { learns(t, full, true) })
	t.Run("the seed alone decides the policy", func(t *testing.T) { seedDecides(t, short) })
	t.Run("a resumed run ends like an unbroken one", func(t *testing.T) { resumes(t, short) })
	t.Run("it keeps what its first policy knows", func(t *testing.T) { fineTunes(t, full) })
	t.Run("it learns from a simulator that fails", func(t *testing.T) { survives(t, full) })
	t.Run("an iteration allocates nothing", func(t *testing.T) {
		learner, c := Learner(t, a, short.Backend, settings.With(env.Values{"steps": 1e6}))
		Iterate(t, learner, c, 6000)
		before := learner.Updates()
		allocations := testing.AllocsPerRun(10, func() { must(t, learner.Iterate()) })
		if allocations > 0 || learner.Updates() == before {
			t.Errorf("%v allocations per iteration, in %d updates", allocations, learner.Updates()-before)
		}
	})
}

func learns(t *testing.T, job agents.Job, picture bool) {
	job.Backend = Backend("Aim-v0", env.Values{"picture": picture})
	result, err := job.Train(t.Context())
	must(t, err)
	if convolves := result.Policy.Net.Arch().Image != nil; convolves != picture {
		t.Errorf("the policy convolves: %v", convolves)
	}
	score, _, err := job.Evaluate(t.Context(), result.Policy, env.Evaluation{FirstSeed: env.FirstTestSeed, Episodes: 200})
	must(t, err)
	if untrained := result.Curve[0].Validation.MeanReturn; !(math.Abs(score.MeanReturn) <= math.Abs(untrained)/20) {
		t.Errorf("the return went from %.3f to %.3f; the best is 0", untrained, score.MeanReturn)
	}
}

func fineTunes(t *testing.T, job agents.Job) {
	job.Backend = Backend("Aim-v0", nil)
	first, err := job.Train(t.Context())
	must(t, err)
	job.Algorithm, err = job.Algorithm.ForFineTuning()
	must(t, err)
	job.Init, job.Seed, job.Settings = first.Policy, 1, job.Settings.With(env.Values{"steps": 6000, "validations": 20})
	second, err := job.Train(t.Context())
	must(t, err)
	best := first.Curve[0].Validation.MeanReturn
	for _, point := range first.Curve {
		best = max(best, point.Validation.MeanReturn)
	}
	if start := second.Curve[0].Validation.MeanReturn; start != best {
		t.Errorf("it starts at a return of %v, and the first policy has %v", start, best)
	}
	floor := best + first.Curve[0].Validation.MeanReturn/20
	for _, point := range second.Curve {
		if !(point.Validation.MeanReturn >= floor) {
			t.Errorf("after %d steps the return has fallen from %.2f to %.2f", point.Steps, best, point.Validation.MeanReturn)
		}
	}
	resumes(t, job)
}

func survives(t *testing.T, job agents.Job) {
	job.Backend = BackendOf(Flaky(Aim(), func(step int64, _ uint64) bool { return step%400 == 1 }))
	job.Recovery = &agents.Recovery{Left: 1000}
	result, err := job.Train(t.Context())
	must(t, err)
	untrained, last := result.Curve[0], result.Curve[len(result.Curve)-1]
	if !(last.Validation.MeanReturn > untrained.Validation.MeanReturn/20) || result.Failures < last.Steps/400 {
		t.Errorf("the return went from %.3f to %.3f, with %d failures in %d steps",
			untrained.Validation.MeanReturn, last.Validation.MeanReturn, result.Failures, last.Steps)
	}
}

func train(t *testing.T, job agents.Job) []byte {
	t.Helper()
	result, err := job.Train(t.Context())
	must(t, err)
	// The best policy may be an early one, so add something that the last decides.
	file, err := result.Policy.Encode()
	must(t, err)
	return append(file, env.Format(result.Curve[len(result.Curve)-1].Validation.MeanReturn)...)
}

func seedDecides(t *testing.T, job agents.Job) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := train(t, job)
	runtime.GOMAXPROCS(3)
	if !bytes.Equal(train(t, job), want) {
		t.Error("one thread and three give different policies")
	}
	job.Seed++
	if bytes.HasSuffix(train(t, job), want[len(want)-100:]) {
		t.Error("two seeds give the same weights")
	}
}

func resumes(t *testing.T, job agents.Job) {
	want := train(t, job)
	path := filepath.Join(t.TempDir(), "checkpoint")
	job.Checkpoint = func() string { return path }
	for _, stopAt := range []int{0, 300, 1700} {
		ctx, stop := context.WithCancel(t.Context())
		job.Progress = func(steps, _ int) {
			if steps >= stopAt {
				stop()
			}
		}
		if _, err := job.Train(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping gives %v", err)
		}
		stop()
		job.ResumeFrom, job.Init = path, nil
	}
	job.Progress, job.Checkpoint = nil, nil
	if !bytes.Equal(train(t, job), want) {
		t.Error("the policies differ")
	}
}
