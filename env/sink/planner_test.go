package sink

import (
	"math"
	"slices"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// meanPlanned plays the plans for the first test seeds through the task.
func meanPlanned(p *plume, effort, episodes int) float64 {
	sum := 0.0
	for episode := range uint64(episodes) {
		p.Reset(env.FirstTestSeed+episode, nil)
		sum += p.play(p.Plan(effort).Actions)
	}
	return sum / float64(episodes)
}

func checkEffort(t *testing.T, options env.Values, effort, episodes int) {
	t.Helper()
	p := newTask(t, options)
	plain, finer := meanPlanned(p, 1, episodes), meanPlanned(p, effort, episodes)
	t.Logf("%d episodes %v: %.3f at effort 1, %.3f at effort %d: a gain of %.2f %%",
		episodes, options, plain, finer, effort, 100*(1-finer/plain))
	if !(math.Abs(1-finer/plain) < 0.02) {
		t.Error("the efforts differ by 2 % or more")
	}
}

func TestEffortGainsLittle(t *testing.T) { checkEffort(t, nil, 2, 4) }

func TestPlanIsPureAndLeavesTheTaskAlone(t *testing.T) {
	p, other := newTask(t, nil), newTask(t, nil)
	other.Reset(1, nil)
	other.Plan(1)
	p.Reset(9, nil)
	other.Reset(9, nil)
	plan := p.Plan(1)
	again := other.Plan(1)
	if !slices.Equal(plan.Actions, again.Actions) || len(plan.Actions) != p.Steps || plan.Unreachable {
		t.Errorf("the plans are %v and %v", plan, again)
	}
	other.Reset(9, nil)
	if got, want := p.play(plan.Actions), other.play(plan.Actions); got != want {
		t.Errorf("after planning the return is %v, and otherwise %v", got, want)
	}
}

func TestResponsesAddUpToTheEpisode(t *testing.T) {
	p := newTask(t, nil)
	p.Reset(3, nil)
	l := p.solveResponses(t.Context(), 10, p.Grid).newPlacement()
	actions := make([]float32, p.Steps)
	for step := range actions {
		l.positions[step] = 7 * step % 11
		actions[step] = l.action(l.positions[step])
	}
	l.rebuild()
	if got, want := -p.CostScale*p.TimeStep*float64(l.cost), p.play(actions); !(math.Abs(got/want-1) <= 1e-4) {
		t.Errorf("the responses give %v, and the task %v", got, want)
	}
}

// Every choice of three strong sinks among 11 positions is played through the task.
func TestPlanMatchesBruteForce(t *testing.T) {
	p := newTask(t, env.Values{
		"steps": 3, "time_step": 0.04, "sink_strength": 8, "grid": 20, "target_region": []float64{0.7, 0.1, 1, 0.8},
	})
	const choices = 11
	for seed := range uint64(4) {
		best := math.Inf(-1)
		for choice := range choices * choices * choices {
			action := func(digit int) float32 { return 2*float32(digit%choices)/(choices-1) - 1 }
			p.Reset(seed, nil)
			actions := []float32{action(choice), action(choice / choices), action(choice / choices / choices)}
			best = max(best, p.play(actions))
		}
		p.Reset(seed, nil)
		if got := p.play(p.Plan(1).Actions); !(got >= 1.001*best) {
			t.Errorf("seed %d: the plan returns %v, and brute force %v", seed, got, best)
		}
	}
}

// leastCost returns a cost that no layout can go below. If each step could share
// its sink out among the positions, the problem would be convex, and every
// iteration of Frank and Wolfe's method bounds that problem's minimum from below.
func leastCost(r *responses, iterations int) (bound float64) {
	vertex := r.newPlacement()
	vertex.placeGreedily()
	mixture := slices.Clone(vertex.history)
	excess := make([]float32, len(r.source))
	sinks := slices.Concat(r.sinks...)
	slopes := make([]float32, len(r.sinks))
	for iteration := range iterations {
		for i, value := range mixture {
			excess[i] = max(value, 0)
		}
		for step := range r.steps {
			later := excess[step*r.points:]
			responses := simd.Dense(sinks, len(r.sinks), len(excess)).Columns(0, len(later))
			simd.Gemm(simd.Dense(slopes, len(slopes), 1), responses.View(), simd.Dense(later, len(later), 1), simd.Fused{})
			vertex.positions[step] = slices.Index(slopes, slices.Min(slopes))
		}
		vertex.rebuild()
		tangent := 0.0
		for i, e := range excess {
			tangent += float64(e) * float64(2*vertex.history[i]-e)
		}
		bound = max(bound, tangent)
		simd.Lerp(mixture, vertex.history, 2/float32(iteration+8))
	}
	return bound
}

func checkBound(t *testing.T, episodes int) {
	t.Helper()
	p, bound := newTask(t, nil), 0.0
	for episode := range uint64(episodes) {
		p.Reset(env.FirstTestSeed+episode, nil)
		responses := p.solveResponses(t.Context(), 2*planIntervals, p.Grid)
		bound -= p.CostScale * p.TimeStep * leastCost(responses, 60) / float64(episodes)
	}
	got := meanPlanned(p, 1, episodes)
	t.Logf("%d episodes: the plans return %.3f, and none can beat %.3f: a gap of %.2f %%",
		episodes, got, bound, 100*(got/bound-1))
	if !(1.02*bound < got && got <= bound) {
		t.Error("the plans are not within 2 % below the bound")
	}
}

func TestPlanIsNearALowerBound(t *testing.T) { checkBound(t, 3) }

func TestPlanWithNothingToGain(t *testing.T) {
	p := newTask(t, env.Values{"sink_strength": 0, "steps": 1})
	p.Reset(0, nil)
	if plan := p.Plan(1); !slices.Equal(plan.Actions, []float32{0}) {
		t.Errorf("the plan is %v", plan)
	}
}

func BenchmarkPlan(b *testing.B) {
	p := newTask(b, nil)
	for seed := env.FirstTestSeed; b.Loop(); seed++ {
		p.Reset(seed, nil)
		p.Plan(1)
	}
}
