package vortex

import (
	"math"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func turner(t testing.TB, d env.Definition, options env.Values) *swimmer {
	t.Helper()
	return plannerFor(t, d, env.Values{"steering": byTurnRate}.With(options))
}

func TestPlansByTurnRateMatchBruteForceOnAShortHorizon(t *testing.T) {
	near := env.Values{"max_steps": 5, "start_disc": []float64{3, -0.3, 0.4}, "target_disc": []float64{3.5, 0.3, 0.5}}
	for _, d := range []env.Definition{Feng(), Gunnarson()} {
		checkAgainstExhaustive(t, turner(t, d, near), 25, 7, 1e-4)
	}
}

// checkAgainstFreeHeadings compares with the plans of a swimmer that takes any heading at once, which no turn rate
// can beat. Each episode begins with the first heading of that plan.
func checkAgainstFreeHeadings(t *testing.T, d env.Definition, options env.Values, episodes int) {
	t.Helper()
	free, s := plannerFor(t, d, options), turner(t, d, options)
	var planned, bound []int
	for k := range uint64(episodes) {
		best := planAndReplay(t, free, env.FirstTestSeed+k, nil, 1)
		aligned := env.Values{"heading": math.Pi * (1 + float64(best.Actions[0]))}
		plan := planAndReplay(t, s, env.FirstTestSeed+k, aligned, 1)
		if plan.Unreachable || best.Unreachable {
			t.Fatalf("episode %d is called unreachable", k)
		}
		planned, bound = append(planned, len(plan.Actions)), append(bound, len(best.Actions))
	}
	checkNoFaster(t, s, planned, bound)
}

func TestPlansByTurnRateMeetThoseByHeading(t *testing.T) {
	checkAgainstFreeHeadings(t, Feng(), env.Values{"time_step": 0.1, "max_steps": 300}, 6)
}

func TestAPlanByTurnRateMayBeginAtAnyStep(t *testing.T) {
	s := turner(t, Feng(), nil)
	whole := planAndReplay(t, s, env.FirstTestSeed, nil, 1)
	s.Reset(env.FirstTestSeed, nil)
	const taken = 5
	for _, action := range whole.Actions[:taken] {
		s.Step([]float32{action})
	}
	rest := s.Plan(1)
	for _, action := range rest.Actions {
		s.Step([]float32{action})
	}
	if !s.success || taken+len(rest.Actions) > len(whole.Actions)+1 {
		t.Errorf("the plan takes %d steps, and its rest %d; success is %v",
			len(whole.Actions), len(rest.Actions), s.success)
	}
}

func TestThePlannerDeclinesASwimmerThatTurnsSlowly(t *testing.T) {
	for _, c := range []struct {
		options env.Values
		plans   bool
	}{{nil, true}, {env.Values{"max_turn_rate": 2}, false}, {env.Values{"time_step": 1}, false}} {
		problem, err := Feng().Problem(env.Values{"steering": byTurnRate}.With(c.options))
		if err != nil || problem.Plans != c.plans {
			t.Errorf("with %v, Plans is %v: %v", c.options, problem.Plans, err)
		}
	}
}
