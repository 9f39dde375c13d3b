package vortex

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

func plannerFor(t testing.TB, d env.Definition, options env.Values) *swimmer {
	t.Helper()
	problem, err := d.Problem(options)
	if err != nil {
		t.Fatal(err)
	}
	return problem.NewTask().(*swimmer)
}

// planAndReplay plans an episode and plays the plan through the task, which must
// succeed at the plan's last step exactly when the plan says so.
func planAndReplay(t *testing.T, s *swimmer, seed uint64, options env.Values, effort int) env.Plan {
	t.Helper()
	s.Reset(seed, options)
	before := *s
	plan := s.Plan(effort)
	if !reflect.DeepEqual(*s, before) {
		t.Fatal("planning changed the task")
	}
	if len(plan.Actions) < 1 || len(plan.Actions) > s.MaxSteps {
		t.Fatalf("seed %d: the plan has %d steps", seed, len(plan.Actions))
	}
	for step, action := range plan.Actions {
		ended := s.Step([]float32{action}).Terminated
		if ended && step < len(plan.Actions)-1 || !(-1 <= action && action <= 1) {
			t.Fatalf("seed %d: step %d of %d has action %v, and ends the episode: %v",
				seed, step, len(plan.Actions), action, ended)
		}
	}
	if s.success == plan.Unreachable {
		t.Fatalf("seed %d: unreachable is %v, and success %v", seed, plan.Unreachable, s.success)
	}
	return plan
}

// plannedSteps returns the steps to success for the first test seeds, or 0 where there is no way.
func plannedSteps(t *testing.T, s *swimmer, effort, episodes int) []int {
	t.Helper()
	steps := make([]int, episodes)
	for i := range steps {
		if plan := planAndReplay(t, s, env.FirstTestSeed+uint64(i), nil, effort); !plan.Unreachable {
			steps[i] = len(plan.Actions)
		}
	}
	return steps
}

// checkNoFaster fails if another search arrives 2 % sooner on average, or finds a way
// with 2 % of the steps to spare where the planner finds none.
func checkNoFaster(t *testing.T, s *swimmer, planned, other []int) {
	t.Helper()
	var plannedSum, otherSum, both float64
	for i, steps := range other {
		switch {
		case steps == 0, planned[i] == 0 && steps > s.MaxSteps-s.MaxSteps/50:
		case planned[i] == 0:
			t.Errorf("episode %d is called unreachable, but takes %d steps", i, steps)
		default:
			plannedSum, otherSum, both = plannedSum+float64(planned[i]), otherSum+float64(steps), both+1
		}
	}
	gain := 1 - otherSum/plannedSum
	t.Logf("%v episodes: %.2f steps, and the other search %.2f: a gain of %.2f %%",
		both, plannedSum/both, otherSum/both, 100*gain)
	if !(gain < 0.02) {
		t.Error("the other search gains 2 % or more")
	}
}

func TestPlannerEffortGainsLittle(t *testing.T) {
	s := plannerFor(t, Feng(), nil)
	checkNoFaster(t, s, plannedSteps(t, s, 1, 8), plannedSteps(t, s, 2, 8))
}

func TestPlansAreDeterministic(t *testing.T) {
	s, other := plannerFor(t, Gunnarson(), nil), plannerFor(t, Gunnarson(), nil)
	planAndReplay(t, other, env.FirstTestSeed+3, nil, 1)
	got := planAndReplay(t, s, env.FirstTestSeed+2, nil, 1)
	want := planAndReplay(t, other, env.FirstTestSeed+2, nil, 1)
	if got.Unreachable || !slices.Equal(got.Actions, want.Actions) {
		t.Errorf("the plans are %v and %v", got, want)
	}
}

// slowSwimmer returns a task whose targets lie downstream of its starts, so that a slow swimmer can reach some.
func slowSwimmer(t testing.TB, d env.Definition, speed float64) *swimmer {
	t.Helper()
	start, target := []float64{2, 0, 0.9}, []float64{6, 0, 1.5}
	if d.ID == Gunnarson().ID {
		start, target = []float64{2, 0, 1.3}, []float64{9, 0, 2.5}
	}
	return plannerFor(t, d, env.Values{"swim_speed": speed, "start_disc": start, "target_disc": target})
}

// A grid that is too coarse for the swimmer's speed loses the edge of the reachable set, and with it these targets.
func TestPlansOfASlowSwimmer(t *testing.T) {
	for _, c := range []struct {
		definition env.Definition
		speed      float64
		seeds      []uint64
	}{
		{Feng(), 0.02, []uint64{55, 72, 99}},
		{Feng(), 0.05, []uint64{79}},
		{Feng(), 0.1, []uint64{18, 83}},
		{Gunnarson(), 0.02, []uint64{2, 9, 27, 59, 66, 71}},
		{Gunnarson(), 0.05, []uint64{8, 17, 30, 33, 50}},
		{Gunnarson(), 0.05, []uint64{env.FirstTestSeed + 54, env.FirstTestSeed + 109}}, // these need polishing too
		{Gunnarson(), 0.1, []uint64{4, 61, 65, 78}},
	} {
		s := slowSwimmer(t, c.definition, c.speed)
		for _, seed := range c.seeds {
			if planAndReplay(t, s, seed, nil, 1).Unreachable {
				t.Errorf("%s at speed %v: seed %d is called unreachable", c.definition.ID, c.speed, seed)
			}
		}
	}
}

// exhaustiveSteps tries evenly spaced headings, or turn rates, from every state, and returns the
// first step that succeeds, or 0. It drops only the states that share a square
// of the given side with an earlier one and, if they steer by turn rate, a like heading.
func exhaustiveSteps(s *swimmer, headings int, side float64) int {
	alone := swimmerBatch{gait: s.gait}
	states := []state{s.now}
	for step := 1; step <= s.MaxSteps; step++ {
		var next []state
		taken := map[[3]int32]bool{}
		for heading := range headings {
			for _, from := range states {
				alone.size = 0
				action := 2 * float32(heading) / float32(headings)
				if s.turns {
					action = 2*float32(heading)/float32(headings-1) - 1
				}
				alone.add(s.config, &from, action)
				alone.steer()
				alone.advance()
				end, lost := alone.motions[0].state, alone.motions[0].exited
				if s.distanceFrom(end) < s.SuccessRadius {
					return step
				}
				square := [3]int32{
					int32(math.Floor(end.x / side)), int32(math.Floor(end.y / side)),
					int32(math.Floor(end.heading / (8 * side))),
				}
				if !lost && !taken[square] {
					taken[square], next = true, append(next, end)
				}
			}
		}
		states = next
	}
	return 0
}

func checkAgainstExhaustive(t *testing.T, s *swimmer, episodes, headings int, side float64) {
	t.Helper()
	steps := make([]int, episodes)
	for i := range steps {
		s.Reset(env.FirstTestSeed+uint64(i), nil)
		steps[i] = exhaustiveSteps(s, headings, side)
	}
	checkNoFaster(t, s, plannedSteps(t, s, 1, episodes), steps)
}

func TestPlansMatchBruteForceOnAShortHorizon(t *testing.T) {
	near := env.Values{"max_steps": 4, "start_disc": []float64{3, -0.3, 0.4}, "target_disc": []float64{3.5, 0.3, 0.5}}
	for _, d := range []env.Definition{Feng(), Gunnarson()} {
		checkAgainstExhaustive(t, plannerFor(t, d, near), 25, 16, 1e-4)
	}
}

// Far to the side of the wake the stream is nearly uniform. The reachable set is
// then a disc that drifts with it, and first touches the target at a known time.
func TestPlansMeetTheOptimumInAUniformStream(t *testing.T) {
	const timeStep = 0.01
	start, target := []float64{11, 4.8}, []float64{8, 4.2}
	for _, speed := range []float64{2.5, 5} {
		s := plannerFor(t, Gunnarson(), env.Values{"swim_speed": speed, "time_step": timeStep})
		u, v := s.flow.Velocity((start[0]+target[0])/2, (start[1]+target[1])/2, 0.5)
		want := 0.0
		for math.Hypot(target[0]-start[0]-u*want, target[1]-start[1]-v*want) > speed*want+s.SuccessRadius {
			want += timeStep
		}
		plan := planAndReplay(t, s, 0, env.Values{"start": start, "target": target, "phase": 0.0}, 1)
		if got := timeStep * float64(len(plan.Actions)); plan.Unreachable || math.Abs(got/want-1) > 0.02 {
			t.Errorf("at speed %v the plan takes %.2f, want %.2f", speed, got, want)
		}
	}
}

// Beside the wake the stream outruns the swimmer, and no eddy leads upstream of the cylinder.
func TestPlanForAnUpstreamTargetComesClosest(t *testing.T) {
	s := plannerFor(t, Gunnarson(), env.Values{"max_steps": 100000})
	start, target := []float64{1, 4}, []float64{-1.5, 2}
	plan := planAndReplay(t, s, 0, env.Values{"start": start, "target": target}, 1)
	if !plan.Unreachable || s.distance >= math.Hypot(start[0]-target[0], start[1]-target[1]) {
		t.Errorf("unreachable is %v, and the plan ends %v from the target", plan.Unreachable, s.distance)
	}
}

func TestPlansHeedTheStepLimit(t *testing.T) {
	steps := plannedSteps(t, plannerFor(t, Feng(), nil), 1, 2)[1]
	for limit, want := range map[int]int{steps: steps, steps - 1: 0} {
		if got := plannedSteps(t, plannerFor(t, Feng(), env.Values{"max_steps": limit}), 1, 2)[1]; got != want {
			t.Errorf("with max_steps %d the plan takes %d steps, want %d", limit, got, want)
		}
	}
}

func TestPlansWithOtherOptions(t *testing.T) {
	for _, c := range []struct {
		options   env.Values
		reachable bool
	}{
		{env.Values{"time_step": 0.02, "max_steps": 1500}, true},
		{env.Values{"time_step": 1.5}, true},
		{env.Values{"time_step": 3, "swim_speed": 1.5}, true},
		{env.Values{"swim_speed": 5}, true},
		{env.Values{"swim_speed": 1.2, "success_radius": 0.001}, true},
		{env.Values{"success_radius": 10}, true},
		{env.Values{"flow": "re400"}, true},
		// The way leads around the cylinder.
		{env.Values{
			"flow": "re400", "swim_speed": 2, "arena": []float64{-2, -2, 3, 2},
			"start_disc": []float64{1, 0, 0.1}, "target_disc": []float64{-1, 0, 0.1},
		}, true},
		{env.Values{"swim_speed": 0}, false},
		{env.Values{"swim_speed": 1e-9, "max_steps": 100000}, false},
		{env.Values{"swim_speed": 0.05}, false},
		{env.Values{"time_step": 0.001}, false},
		{env.Values{
			"arena": []float64{1, 0, 8, 1e-9}, "start_disc": []float64{2, 0, 0}, "target_disc": []float64{6, 0, 0},
		}, false},
	} {
		for _, steps := range plannedSteps(t, plannerFor(t, Feng(), c.options), 1, 3) {
			if steps > 0 != c.reachable {
				t.Errorf("%v: the plan takes %d steps", c.options, steps)
			}
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for _, d := range []env.Definition{Feng(), Gunnarson()} {
		b.Run(d.ID, func(b *testing.B) {
			s := plannerFor(b, d, nil)
			for seed := env.FirstTestSeed; b.Loop(); seed++ {
				s.Reset(seed, nil)
				s.Plan(1)
			}
		})
	}
}

// A flow without a period may open a way at any time, so only the step limit ends the search.
func TestThePlannerWaitsForALateChanceInTheChaoticWake(t *testing.T) {
	s := plannerFor(t, Chaos(), env.Values{"swim_speed": 0.4})
	if s.flow.Digest() != flow.PinballDigest {
		t.Skip("the episodes are those of the standard record")
	}
	if steps := plannedSteps(t, s, 1, 2); steps[0] < 100 || steps[1] != 0 {
		t.Errorf("the plans take %v steps, want over 100 and none", steps)
	}
}
