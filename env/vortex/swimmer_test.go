package vortex_test

import (
	"math"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/env/vortex"
)

func TestSwimmersKeepTheContract(t *testing.T) {
	for _, d := range []env.Definition{vortex.Feng(), vortex.Gunnarson(), vortex.Chaos()} {
		for _, observe := range []string{"target", "velocity", "vorticity", "phase", "gradient"} {
			t.Run(d.ID+"/"+observe, func(t *testing.T) { envtest.Check(t, d, env.Values{"observe": observe}) })
		}
	}
}

// An episode is one pinned episode, seen through a batch.
type episode struct {
	t *testing.T
	env.Env
	*env.Batch
}

func begin(t *testing.T, d env.Definition, options env.Values, start, target [2]float64) episode {
	t.Helper()
	e, err := pool.Local(env.Registry{d})(env.Config{ID: d.ID, Options: options, Size: 1, ManualReset: true})
	if err != nil {
		t.Fatal(err)
	}
	out := env.NewBatch(e)
	resetOptions := env.Values{"start": start, "target": target, "phase": 0.25}
	if err := e.Reset(env.Start{Options: []env.Values{resetOptions}}, out); err != nil {
		t.Fatal(err)
	}
	return episode{t, e, out}
}

func (e episode) act(action float32) (x, y float64) {
	e.t.Helper()
	if err := e.Step([]float32{action}, nil, e.Batch); err != nil {
		e.t.Fatal(err)
	}
	position := e.Info[e.Spec().Info.Offset("position"):]
	return position[0], position[1]
}

func near[T float32 | float64](t *testing.T, what string, got T, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wake(t *testing.T, name string) *flow.Flow {
	t.Helper()
	f, err := flow.Builtin(name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAStepFollowsTheFlowPlusTheStroke(t *testing.T) {
	f := wake(t, "re100")
	for _, duration := range []float64{0.3, 1.5} {
		for _, action := range []float32{0, -0.5, 0.3, 1, 2.25, -7.5} {
			// Many small Euler steps stand in for the exact path.
			const steps = 20000
			x, y, heading := 4.0, -0.3, math.Pi*(1+float64(action))
			for i := range steps {
				u, v := f.Velocity(x, y, f.Period()/4+duration*float64(i)/steps)
				x, y = x+(u+0.8*math.Cos(heading))*duration/steps, y+(v+0.8*math.Sin(heading))*duration/steps
			}
			e := begin(t, vortex.Feng(), env.Values{"time_step": duration}, [2]float64{4, -0.3}, [2]float64{4, 1.5})
			gotX, gotY := e.act(action)
			near(t, "the error of a step", math.Hypot(gotX-x, gotY-y), 0, 0.005*duration)
		}
	}
}

func TestObservations(t *testing.T) {
	f := wake(t, "re100")
	for _, observe := range []string{"target", "velocity", "vorticity", "phase"} {
		e := begin(t, vortex.Feng(), env.Values{"observe": observe}, [2]float64{4, -0.3}, [2]float64{5, 1.5})
		x, y := e.act(0)
		before, now := f.Period()/4, f.Period()/4+0.3
		u, v := f.Velocity(x, y, now)
		want := append([]float64{5 - x, 1.5 - y}, map[string][]float64{
			"velocity":  {u, v},
			"vorticity": {f.Vorticity(x, y, now), f.Vorticity(4, -0.3, before)},
			"phase":     {math.Cos(2 * math.Pi * now / f.Period()), math.Sin(2 * math.Pi * now / f.Period())},
		}[observe]...)
		if len(e.Obs) != len(want) {
			t.Fatalf("%s observes %v", observe, e.Obs)
		}
		for i := range want {
			near(t, observe, e.Obs[i], want[i], 1e-5)
		}
	}
}

func TestRewardsAndEndings(t *testing.T) {
	feng := func(_, after float64) float64 { return -after - 0.1 }
	gunnarson := func(before, after float64) float64 { return -0.3 + 10*(before-after)/0.8 }
	for name, c := range map[string]struct {
		definition    env.Definition
		start, target [2]float64
		action        float32
		shaping       func(before, after float64) float64
		bonus         float64
		ends          bool
	}{
		"under way":         {vortex.Feng(), [2]float64{4, -1}, [2]float64{4, 1}, 0, feng, 0, false},
		"success":           {vortex.Feng(), [2]float64{2, 1.8}, [2]float64{2.1, 1.8}, 0, feng, 100, true},
		"leaving":           {vortex.Feng(), [2]float64{7.9, 1.8}, [2]float64{4, 1}, 1, feng, -100, true},
		"under way, Re 400": {vortex.Gunnarson(), [2]float64{4, -1}, [2]float64{4, 1}, 0, gunnarson, 0, false},
		"success, Re 400":   {vortex.Gunnarson(), [2]float64{2, 4}, [2]float64{2.1, 4}, 0, gunnarson, 200, true},
		"the cylinder":      {vortex.Gunnarson(), [2]float64{-0.6, 0}, [2]float64{4, 1}, 1, gunnarson, 0, true},
	} {
		e := begin(t, c.definition, nil, c.start, c.target)
		x, y := e.act(c.action)
		before, after := math.Hypot(c.target[0]-c.start[0], c.target[1]-c.start[1]), math.Hypot(c.target[0]-x, c.target[1]-y)
		near(t, name+": the reward", e.Reward[0], c.shaping(before, after)+c.bonus, 1e-4)
		if success := e.Info[e.Spec().Info.Offset("success")] == 1; e.Terminated[0] != c.ends || success != (c.bonus > 0) {
			t.Errorf("%s: terminated %v, success %v", name, e.Terminated[0], success)
		}
	}
}

// crowd returns a batch of Vortex-v0 that has been reset.
func crowd(t *testing.T, slots int) (env.Env, *env.Batch) {
	t.Helper()
	e, err := pool.Local(env.Registry{vortex.Feng()})(env.Config{ID: "Vortex-v0", Size: slots})
	if err != nil {
		t.Fatal(err)
	}
	out := env.NewBatch(e)
	if err := e.Reset(env.Start{Seeds: env.TrainingSeeds(0, slots)}, out); err != nil {
		t.Fatal(err)
	}
	return e, out
}

func TestStartsTargetsAndPhasesAreUniform(t *testing.T) {
	const slots = 4000
	e, out := crowd(t, slots)
	info := e.Spec().Info
	// In a disc, (r / R)² is uniform from 0 to 1.
	var sums [3]float64
	for slot := range slots {
		row, obs := env.Row(out.Info, slot, info.Size()), env.Row(out.Obs, slot, 4)
		x, y := row[info.Offset("position")]-4.5, row[info.Offset("position")+1]
		start, target := math.Hypot(x, y+1.25)/0.6, math.Hypot(x+float64(obs[0]), y+float64(obs[1])-1.25)/0.6
		for i, share := range []float64{start * start, target * target, row[info.Offset("phase")]} {
			near(t, "a share", share, 0.5, 0.50001)
			sums[i] += share / slots
		}
	}
	for _, mean := range sums {
		near(t, "a mean share", mean, 0.5, 0.02)
	}
}

func TestAStepDoesNotAllocate(t *testing.T) {
	e, out := crowd(t, 4000)
	actions := make([]float32, e.Size())
	var err error
	allocations := testing.AllocsPerRun(120, func() { err = e.Step(actions, nil, out) })
	if allocations > 0 || err != nil {
		t.Errorf("a step allocates %v times; error %v", allocations, err)
	}
}

func TestImpossibleCoursesAreRefused(t *testing.T) {
	for want, options := range map[string]env.Values{
		"arena is empty":              {"arena": []int{8, -2, 1, 2}},
		"outside the flow":            {"arena": []int{1, -2, 80, 2}},
		"start_disc reaches outside":  {"start_disc": []int{4, -1, 2}},
		"target_disc has a negative":  {"target_disc": []int{4, 1, -1}},
		"centre inside a solid":       {"arena": []int{-2, -2, 8, 2}, "start_disc": []float64{0, 0, 0.1}},
		"swim_speed must be a number": {"swim_speed": 1e9},
	} {
		if _, err := vortex.Feng().Problem(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gets %v", options, err)
		}
	}
	e := begin(t, vortex.Gunnarson(), nil, [2]float64{4, -1}, [2]float64{4, 1})
	for _, start := range [][]int{{0, 0}, {4, 9}} {
		if err := e.Reset(env.Start{Options: []env.Values{{"start": start}}}, e.Batch); err == nil {
			t.Errorf("a start at %v passes", start)
		}
	}
}
