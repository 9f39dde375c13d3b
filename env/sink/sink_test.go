package sink

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/pool"
)

func newTask(t testing.TB, options env.Values) *plume {
	t.Helper()
	problem, err := Definition().Problem(options)
	if err != nil {
		t.Fatal(err)
	}
	return problem.NewTask().(*plume)
}

func observe(p *plume) (obs []float32, info []float64) {
	spec := p.Spec()
	obs, info = make([]float32, spec.Observation.Size()), make([]float64, spec.Info.Size())
	p.Observe(obs, info)
	return obs, info
}

func randomActions(seed uint64, steps int) []float32 {
	random := env.NewRandom("actions", seed)
	actions := make([]float32, steps)
	for i := range actions {
		actions[i] = float32(random.Uniform(-1, 1))
	}
	return actions
}

// share returns an error in a return as a fraction of the tolerance, 1 % + 0.1.
func share(got, want float64) float64 { return math.Abs(got-want) / (0.01*math.Abs(want) + 0.1) }

func TestContract(t *testing.T) {
	envtest.Check(t, Definition(), nil)
}

func TestContractOnAnOddGrid(t *testing.T) {
	envtest.Check(t, Definition(), env.Values{"grid": 19, "steps": 4, "target_region": []float64{0.3, 0.2, 0.9, 0.55}})
}

func TestReferenceCases(t *testing.T) {
	folder := os.Getenv("WAKEGYM_REFERENCE")
	if folder == "" {
		t.Skip("WAKEGYM_REFERENCE does not name the folder of reference solutions")
	}
	text, err := os.ReadFile(filepath.Join(folder, "sink_cases.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Source, Sinks, Rewards []float64
		Phi, Return            float64
	}
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	p := newTask(t, nil)
	for i, c := range cases {
		p.Reset(0, env.Values{"source": c.Source, "phi": c.Phi})
		sum := 0.0
		for step, y := range c.Sinks {
			outcome := p.Step([]float32{float32(2*y - 1)})
			sum += outcome.Reward
			if !(share(outcome.Reward, c.Rewards[step]) <= 1) || outcome.Terminated != (step == len(c.Sinks)-1) {
				t.Errorf("case %d, step %d: got %+v, want reward %v", i, step, outcome, c.Rewards[step])
			}
		}
		t.Logf("case %d: return %.3f, want %.3f: %.2f of the tolerance", i, sum, c.Return, share(sum, c.Return))
		if !(share(sum, c.Return) <= 1) {
			t.Errorf("case %d is outside the tolerance", i)
		}
	}
}

// compareGrids plays episodes on the default grid and on a finer one.
func compareGrids(t *testing.T, grid, episodes int) {
	t.Helper()
	coarse, fine := newTask(t, nil), newTask(t, env.Values{"grid": grid})
	var worstReturn, worstNear, worstFar float64
	for episode := range episodes {
		seed := env.FirstTestSeed + uint64(episode)
		coarse.Reset(seed, nil)
		fine.Reset(seed, nil)
		got, source := observe(coarse)
		want, _ := observe(fine)
		peak := float64(slices.Max(want))
		for at := range fieldSide * fieldSide {
			x, y := (float64(at%fieldSide)+0.5)/fieldSide, (float64(at/fieldSide)+0.5)/fieldSide
			worst := &worstFar
			if math.Hypot(x-source[0], y-source[1]) < 0.1 {
				worst = &worstNear
			}
			*worst = max(*worst, math.Abs(float64(got[at]-want[at]))/peak)
		}

		actions := coarse.testActions(episode)
		worstReturn = max(worstReturn, share(coarse.play(actions), fine.play(actions)))
	}
	t.Logf("worst return: %.2f of the tolerance; worst square: %.1f %% of the peak near the source, %.2f %% elsewhere",
		worstReturn, 100*worstNear, 100*worstFar)
	if !(worstReturn <= 0.5 && worstNear <= 0.2 && worstFar <= 0.02) {
		t.Error("the default grid is too far from the finer one")
	}
}

func TestDefaultGridAgreesWithAFinerOne(t *testing.T) { compareGrids(t, 64, 40) }

func TestObservationShowsThePlume(t *testing.T) {
	p := newTask(t, nil)
	p.Reset(1, env.Values{"source": []float64{6.5 / fieldSide, 22.5 / fieldSide}, "phi": -0.1})
	obs, info := observe(p)
	peak := slices.Index(obs, slices.Max(obs))
	if row, column := peak/fieldSide, peak%fieldSide; row != 22 || column != 6 {
		t.Errorf("the peak is in row %d and column %d, away from the source", row, column)
	}
	if !slices.Equal(info, []float64{6.5 / fieldSide, 22.5 / fieldSide, -0.1}) || obs[len(obs)-1] != 0 {
		t.Errorf("info is %v and time %v", info, obs[len(obs)-1])
	}
	p.play(make([]float32, 5))
	if obs, _ := observe(p); obs[len(obs)-1] != 0.2 {
		t.Errorf("after 5 of 25 steps the time is %v", obs[len(obs)-1])
	}
}

func TestAPinChangesNothingElse(t *testing.T) {
	p := newTask(t, nil)
	p.Reset(5, nil)
	_, drawn := observe(p)
	p.Reset(5, env.Values{"source": []float64{0.5, 0.5}})
	if _, pinned := observe(p); pinned[2] != drawn[2] {
		t.Errorf("pinning the source moved φ from %v to %v", drawn[2], pinned[2])
	}
}

func TestActionsAreClipped(t *testing.T) {
	p := newTask(t, nil)
	p.Reset(2, nil)
	want := p.play([]float32{1, -1, 1, 0})
	p.Reset(2, nil)
	if got := p.play([]float32{1.5, -math.MaxFloat32, 1e9, 0}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Once the field has settled, the concentration, velocity and forcing that the
// task reports must satisfy the steady equation, here inside a wide sink.
func TestReportedQuantitiesObeyTheEquation(t *testing.T) {
	p := newTask(t, env.Values{"grid": 64, "time_step": 0.4, "sink_width": []float64{0.1, 0.1}})
	p.Reset(3, nil)
	p.play([]float32{0.1, -0.3})
	const h = 1.0 / 64
	for _, point := range [][2]float64{{38 * h, 29 * h}, {26 * h, 40 * h}} {
		x, y, u := point[0], point[1], p.concentration
		alongX, alongY := p.velocity(x)
		carried := (alongX*(u(x+h, y)-u(x-h, y)) + alongY*(u(x, y+h)-u(x, y-h))) / (2 * h)
		spread := (u(x+h, y) + u(x-h, y) + u(x, y+h) + u(x, y-h) - 4*u(x, y)) / (h * h)
		if got, want := carried-p.Diffusivity*spread, p.forcingAt(x, y); !(math.Abs(got/want-1) <= 0.03) {
			t.Errorf("at %v the left side is %v and the forcing %v", point, got, want)
		}
	}
}

func TestBaselineWithoutSinksIgnoresActions(t *testing.T) {
	p := newTask(t, Definition().Baselines[Definition().Reference].Options)
	p.Reset(4, nil)
	want := p.play(make([]float32, p.Steps))
	p.Reset(4, nil)
	if got := p.play(randomActions(0, p.Steps)); got != want || got >= 0 {
		t.Errorf("the returns are %v and %v", got, want)
	}
}

func TestScene(t *testing.T) {
	p := newTask(t, nil)
	p.Reset(1, env.Values{"source": []float64{0.2, 0.5}})
	p.play([]float32{-0.5, 0.5})
	scene := p.Scene()
	want := []env.Mark{
		{Kind: env.MarkSource, X: 0.2, Y: 0.5},
		{Kind: env.MarkSink, X: 0.5, Y: 0.25},
		{Kind: env.MarkSink, X: 0.5, Y: 0.75},
	}
	if *scene.Marks[0].Region != (env.Rect{X0: 0.75, X1: 1, Y1: 1}) || !slices.Equal(scene.Marks[1:], want) {
		t.Errorf("the marks are %+v", scene.Marks)
	}
	if atSource := scene.Field(0.2, 0.5); atSource < scene.Scale || atSource > 10*scene.Scale {
		t.Errorf("the scale %v does not suit a peak of %v", scene.Scale, atSource)
	}
}

func TestRefusals(t *testing.T) {
	for reason, options := range map[string]env.Values{
		"Péclet":        {"diffusivity": 0.1, "steps": 3},
		"sub-steps":     {"grid": 256, "time_step": 1},
		"slowing":       {"slowing": 13},
		"phi_range":     {"phi_range": []float64{0, -0.3}},
		"source_region": {"source_region": []float64{0.3, 0.1, 0.2, 0.9}},
		"target_region": {"target_region": []float64{0.75, 0, 0.75, 1}},
	} {
		_, err := Definition().Problem(options)
		refusal, ok := errors.AsType[*env.Error](err)
		if !ok || refusal.Code != env.BadOption ||
			!strings.Contains(refusal.Message, reason) {
			t.Errorf("%v: got %v, want a refusal that mentions %q", options, err, reason)
		}
	}
}

// extremeOptions moves a few of the options, each to an end of its range.
func extremeOptions(random *env.Random) env.Values {
	options := env.Values{"steps": 3, "grid": 16 + random.IntN(20)}
	for _, o := range Definition().Options {
		end := func() float64 { return [...]float64{o.Min, o.Max}[random.IntN(2)] }
		switch {
		case random.IntN(3) > 0:
		case o.Type == env.Float:
			options[o.Name] = end()
		case o.Type == env.Floats:
			options[o.Name] = []float64{end(), end(), end(), end()}[:o.Length]
		}
	}
	return options
}

func TestExtremeSettingsAreRefusedOrFinite(t *testing.T) {
	random := env.NewRandom("options", 0)
	for accepted := uint64(0); accepted < 150; {
		options := extremeOptions(random)
		problem, err := Definition().Problem(options)
		if err != nil {
			continue
		}
		accepted++
		p := problem.NewTask().(*plume)
		p.Reset(accepted, nil)
		reward := float32(p.play(randomActions(accepted, p.Steps)))
		obs, _ := observe(p)
		field := obs[:fieldSide*fieldSide]
		// Strict, to show that the bound holds without the clamp.
		largest := max(slices.Max(field), -slices.Min(field))
		if !(largest < float32(p.limit) && -math.MaxFloat32 < reward && reward <= 0) {
			t.Errorf("%v: reward %v, and the field reaches %v of %v", options, reward, largest, p.limit)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	p := newTask(t, nil)
	p.Reset(0, nil)
	obs, info := observe(p)
	action := []float32{0.3}
	// The race detector makes a sync.Pool drop some buffers, which would be counted.
	least := math.Inf(1)
	for range 50 {
		least = min(least, testing.AllocsPerRun(1, func() {
			p.Reset(1, nil)
			p.Step(action)
			p.Observe(obs, info)
		}))
	}
	if least != 0 {
		t.Errorf("a reset and a step allocate %v times", least)
	}
}

// BenchmarkStep times a batch, with its observations and autoresets.
func BenchmarkStep(b *testing.B) {
	for _, c := range []struct{ grid, size int }{{32, 1}, {32, 256}, {64, 1}} {
		b.Run(fmt.Sprintf("grid=%d/envs=%d", c.grid, c.size), func(b *testing.B) {
			config := env.Config{ID: "Sink-v0", Options: env.Values{"grid": c.grid}, Size: c.size}
			batch, err := pool.Local(env.Registry{Definition()})(config)
			if err != nil {
				b.Fatal(err)
			}
			defer batch.Close()
			out := env.NewBatch(batch)
			actions := randomActions(0, c.size)
			err = batch.Reset(env.Start{Seeds: env.TrainingSeeds(0, c.size)}, out)
			for err == nil && b.Loop() {
				err = batch.Step(actions, nil, out)
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.N*c.size)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}

func TestOnlySinksThatActAreDrawn(t *testing.T) {
	for strength, want := range map[float64]int{0: 0, 1: 2} {
		problem, err := Definition().Problem(env.Values{"sink_strength": strength})
		if err != nil {
			t.Fatal(err)
		}
		task, sinks := problem.NewTask(), 0
		task.Reset(0, nil)
		task.Step([]float32{0})
		task.Step([]float32{0.5})
		for _, mark := range task.(env.Illustrator).Scene().Marks {
			if mark.Kind == env.MarkSink {
				sinks++
			}
		}
		if sinks != want {
			t.Errorf("at the strength %v, %d sinks are drawn", strength, sinks)
		}
	}
}
