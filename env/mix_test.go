package env_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/pool"
)

func vary(lists env.Values) env.Values { return env.Values{env.Vary: lists} }

func problemOf(t *testing.T, d env.Definition, options env.Values) env.Problem {
	t.Helper()
	p, err := d.Problem(options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestVariedTasksKeepTheContract(t *testing.T) {
	envtest.Check(t, envtest.Counter(), vary(env.Values{"max_steps": []int{3, 9, 5}, "longest": []int{0, 7}}))
	var usage envtest.Usage
	t.Run("with saved states", func(t *testing.T) {
		envtest.Check(t, envtest.Simulator(&usage), vary(env.Values{"max_steps": []int{4, 8, 6}}))
	})
	if built, closed := usage.Built.Load(), usage.Closed.Load(); built != closed {
		t.Errorf("%d tasks were built, and %d closed", built, closed)
	}
}

// drawsOf returns what the info gives for a key, at each of the first test seeds.
func drawsOf(p env.Problem, key string, seeds int) (drawn []float64) {
	task := p.NewTask()
	obs, info := make([]float32, p.Spec.Observation.Size()), make([]float64, p.Spec.Info.Size())
	for i := range seeds {
		task.Reset(env.FirstTestSeed+uint64(i), nil)
		task.Observe(obs, info[1:])
		drawn = append(drawn, info[p.Spec.Info.Offset(env.VaryPrefix+key)])
	}
	return drawn
}

func TestKeysAreDrawnEvenlyAndIndependently(t *testing.T) {
	const seeds, cells = 9000, 9
	both := problemOf(t, envtest.Counter(), vary(env.Values{"max_steps": []int{1, 2, 3}, "longest": []int{1, 2, 3}}))
	limits, longest := drawsOf(both, "max_steps", seeds), drawsOf(both, "longest", seeds)
	counts := map[[2]float64]float64{}
	for i := range seeds {
		counts[[2]float64{limits[i], longest[i]}]++
	}
	chiSquare := 0.0
	for _, count := range counts {
		chiSquare += (count - seeds/cells) * (count - seeds/cells) / (seeds / cells)
	}
	if len(counts) != cells || chiSquare > 26 { // chance exceeds that once in a thousand
		t.Errorf("the combinations were drawn %v times", counts)
	}
	alone := problemOf(t, envtest.Counter(), vary(env.Values{"max_steps": []int{1, 2, 3}}))
	if !slices.Equal(drawsOf(alone, "max_steps", seeds), limits) {
		t.Error("what one key draws depends on another")
	}
	for i, limit := range limits[:50] {
		if got := both.Variant(env.FirstTestSeed + uint64(i)).Spec.MaxSteps; got != int(limit) {
			t.Fatalf("episode %d drew max_steps=%v, and its variant has %d", i, limit, got)
		}
	}
}

func TestSlotsReuseEachOthersTasks(t *testing.T) {
	const slots = 6
	var usage envtest.Usage
	p := problemOf(t, envtest.Simulator(&usage), vary(env.Values{"max_steps": []int{1, 2, 3}}))
	e, _, err := pool.Make(p, env.Config{Size: slots})
	if err != nil {
		t.Fatal(err)
	}
	out, actions := env.NewBatch(e), make([]float32, slots)
	err = e.Reset(env.Start{Seeds: env.TrainingSeeds(0, slots)}, out)
	for range 200 {
		err = errors.Join(err, e.Step(actions, nil, out))
		if open := usage.Built.Load() - usage.Closed.Load(); open > 2*slots+3 {
			t.Fatalf("%d tasks are open", open)
		}
	}
	if built := usage.Built.Load(); err != nil || built > 5*slots {
		t.Errorf("600 episodes took %d tasks (%v)", built, err)
	}

	failing := slices.Repeat([]uint64{envtest.SeedThatFailsToReset}, slots)
	if err := e.Reset(env.Start{Seeds: failing}, out); err != nil || len(out.Failures) != slots {
		t.Errorf("the failures are %v (%v)", out.Failures, err)
	}
	if built, closed := usage.Built.Load(), usage.Closed.Load(); built != closed {
		t.Errorf("%d tasks were built, and %d closed", built, closed)
	}
}

func TestADamagedStateOfAMixIsRefused(t *testing.T) {
	task := problemOf(t, envtest.Simulator(new(envtest.Usage)), vary(env.Values{"max_steps": []int{4, 8}})).NewTask()
	task.Reset(0, nil)
	state, _ := task.(env.Stateful).SaveState()
	for _, at := range []int{0, 1, 4, 5, 8} {
		damaged := slices.Clone(state)
		damaged[at] = 200
		wantError(t, task.(env.Stateful).LoadState(damaged), "damaged")
	}
}

// changed returns Counter-v0, with a change to the problem of each value of longest.
func changed(change func(longest int, p *env.Problem)) env.Definition {
	d := envtest.Counter()
	prepare := d.Prepare
	d.Prepare = func(resolved env.Values, assets env.Assets) (env.Problem, error) {
		p, err := prepare(resolved, assets)
		change(resolved["longest"].(int), &p)
		return p, err
	}
	return d
}

func TestAMixIsPreparedOnlyAsFarAsItIsWantedAndAllowed(t *testing.T) {
	options, prepared := vary(env.Values{"longest": []int{1, 2, 3, 4, 5, 6}}), 0
	ctx, cancel := context.WithCancel(t.Context())
	d := changed(func(int, *env.Problem) { prepared++; cancel() })
	d.Assets = d.Assets.WithContext(ctx)
	if _, err := d.Problem(options); !errors.Is(err, context.Canceled) || prepared != 1 {
		t.Errorf("after %d variants, a cancelled mix gives %v", prepared, err)
	}
	_, err := changed(func(_ int, p *env.Problem) { p.SharedBytes = 3 << 29 }).Problem(options)
	wantError(t, err, "the first 3 combinations already need more than 4 GiB")

	p := problemOf(t, changed(func(i int, p *env.Problem) { p.Bytes, p.SharedBytes = i*1000, 1e6 }), options)
	if p.Bytes < 6000 || p.SharedBytes < 6e6 {
		t.Errorf("the mix counts %d bytes for a task, and %d for all", p.Bytes, p.SharedBytes)
	}
}

func TestTheFingerprintCoversEveryVariantsData(t *testing.T) {
	seen := map[string]bool{}
	for marked := range 4 {
		d := changed(func(longest int, p *env.Problem) { p.Digest = map[int]string{marked: "other"}[longest] })
		seen[problemOf(t, d, vary(env.Values{"longest": []int{1, 2, 3}})).Spec.Fingerprint] = true
	}
	plain := problemOf(t, envtest.Counter(), nil).Spec.Fingerprint
	if len(seen) != 4 || problemOf(t, envtest.Counter(), vary(env.Values{})).Spec.Fingerprint != plain {
		t.Errorf("the fingerprints are %v, or an empty variation changes %s", seen, plain)
	}
}

func TestAMixSaysWhenOneVariantTrainsOnAnothersTestFrames(t *testing.T) {
	times := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20}
	d := changed(func(longest int, p *env.Problem) {
		digest, shares := "first", [3]float64{0.4, 0.2, 0.4}
		switch longest {
		case 0:
			return
		case 3:
			digest = "second"
		case 4:
			shares = [3]float64{0.8, 0.1, 0.1}
		}
		p.Spec.Record, _ = env.NewRecord(digest, times, shares)
	})
	for _, c := range []struct {
		longest         []int
		records         int
		shared, overlap bool
	}{
		{[]int{1, 2}, 1, true, false}, {[]int{0, 1}, 1, false, false},
		{[]int{1, 3}, 2, false, false}, {[]int{1, 4}, 2, false, true},
	} {
		spec := problemOf(t, d, vary(env.Values{"longest": c.longest})).Spec
		if len(spec.AllRecords()) != c.records || (spec.Record != nil) != c.shared || spec.InSample != c.overlap {
			t.Errorf("%v: the record is %v, the records are %v, and in_sample is %v",
				c.longest, spec.Record, spec.Records, spec.InSample)
		}
	}
}
