package server_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

func TestTheFieldIsTheExactSolution(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: env.Registry{envtest.Ripple()}})
	e, out := open(t, url, "Ripple-v0", 3)
	must(t, e.Step(make([]float32, 3), []bool{false, false, true}, out))
	random := env.NewRandom("points", 0)
	var points []float64
	for range 1000 {
		points = append(points, random.Uniform(-1, 7), random.Uniform(-1, 4))
	}
	field, err := e.(env.Oracle).Field(env.FieldQuery{Points: points, Mask: []bool{true, false, true}})
	must(t, err)
	if !slices.Equal(field.Channels, []string{"u", "v", "p"}) || field.Bounds != (env.Rect{X1: 2 * math.Pi, Y1: math.Pi}) {
		t.Fatalf("the field has %v in %v", field.Channels, field.Bounds)
	}
	for row, slot := range []int{0, 2} {
		shift, time := out.Info[3*slot+1], out.Info[3*slot+2]
		for i := range 1000 {
			x, y, got := points[2*i], points[2*i+1], float64(field.Values[3*(1000*row+i)+1])
			want := -math.Exp(-0.004*time) * math.Cos(x-shift-time) * math.Sin(y)
			none := x < 0 || x > 2*math.Pi || y < 0 || y > math.Pi || x < 1 && y < 1
			if none != math.IsNaN(got) || math.Abs(got-want) > 1e-6 && !none {
				t.Fatalf("slot %d has v = %v at %v, %v; want %v", slot, got, x, y, want)
			}
		}
	}
}

func TestTheReconstructionIsWhatTheAgentEstimates(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: scenario.Builtin()})
	e, out := begin(t, client.Client{URL: url}, "Vortex-v0", env.Values{"observe": "estimate"}, 5)
	must(t, e.Step([]float32{0.3}, nil, out))
	spec := e.Spec()
	points := slices.Concat(out.Info[spec.Info.Offset("position"):][:2], []float64{0.9, 1})
	for source, want := range map[env.FieldSource]float64{
		env.Reconstruction: float64(out.Obs[spec.Observation.Offset("estimate")]),
		env.TrueField:      out.Info[spec.Info.Offset("flow")],
	} {
		field, err := e.(env.Oracle).Field(env.FieldQuery{Source: source, Points: points})
		must(t, err)
		// The second point is in the flow, but outside the arena, on which the encoder was trained.
		if !(math.Abs(float64(field.Values[0])-want) < 1e-5) ||
			math.IsNaN(float64(field.Values[3])) != (source == env.Reconstruction) {
			t.Errorf("the %s is %v; want it to begin with %v", source, field.Values, want)
		}
	}
}

func TestADelayHoldsBackTheReconstructionAndNotTheTruth(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: scenario.Builtin()})
	read := func(delay, steps int, source env.FieldSource) []float32 {
		options := env.Values{"observe": "latent", "sensor_delay": delay, "history": 2}
		e, out := begin(t, client.Client{URL: url}, "Vortex-v0", options, 5)
		for range steps {
			must(t, e.Step([]float32{-0.4}, nil, out))
		}
		field, err := e.(env.Oracle).Field(env.FieldQuery{Source: source, Points: []float64{3, 0.5}})
		must(t, err)
		return field.Values
	}
	if !slices.Equal(read(2, 3, env.TrueField), read(0, 3, env.TrueField)) ||
		!slices.Equal(read(2, 3, env.Reconstruction), read(0, 1, env.Reconstruction)) {
		t.Error("the truth is late, or the reconstruction is not")
	}
}

// A planning task plans the actions 0, 1, 2, ... from the start only.
// An effort of 2 takes 1 GiB, and one of 3 never ends.
type planning struct {
	env.Task
	searches *atomic.Int64
}

func (p planning) Plan(effort int) env.Plan   { return p.Search(context.Background(), effort) }
func (p planning) SearchBytes(effort int) int { return map[int]int{2: 1 << 30}[effort] }

func (p planning) Search(ctx context.Context, effort int) env.Plan {
	p.searches.Add(1)
	if effort == 3 {
		<-ctx.Done()
	}
	return env.Plan{Actions: []float32{0, 1, 2}}
}

func servePlanner(t *testing.T, s *server.Server) (url string, searches *atomic.Int64) {
	searches = new(atomic.Int64)
	d := envtest.Wrapped(envtest.Ripple(), func(task env.Task) env.Task { return planning{task, searches} })
	s.Registry = env.Registry{d, scenario.Builtin()[0]}
	url, _ = start(t, s)
	return url, searches
}

func TestASlotThatFollowsItsPlanGetsTheRest(t *testing.T) {
	url, searches := servePlanner(t, &server.Server{})
	e, out := open(t, url, "Ripple-v0", 2)
	oracle := e.(env.Oracle)
	_, err := oracle.Plan(nil, 1)
	must(t, err)
	for step, want := range [][]float32{{1, 2}, {2}, {2}, {2}} {
		must(t, e.Step([]float32{float32(min(step, 2)), 0.5}, nil, out))
		plans, err := oracle.Plan([]bool{true, false}, 1)
		if err != nil || !slices.Equal(plans[0].Actions, want) || len(plans[1].Actions) > 0 || searches.Load() != 2 {
			t.Fatalf("after step %d and %d searches: %v, %v", step, searches.Load(), plans, err)
		}
	}
	_, err = oracle.Plan(nil, 1)
	wantRefusal(t, err, env.BadState, "slot 1 is at step 4 and follows no plan")
}

func TestFieldsAndPlansKeepToTheLimits(t *testing.T) {
	url, searches := servePlanner(t, &server.Server{Limits: server.Limits{SessionBytes: 16 << 20}})
	e, _ := open(t, url, "Ripple-v0", 100)
	_, err := e.(env.Oracle).Plan(nil, 2)
	wantRefusal(t, err, env.LimitExceeded, "effort")
	if searches.Load() > 0 {
		t.Error("a search that was refused has run")
	}
	e, _ = open(t, url, "Vortex-v0", 100)
	_, err = e.(env.Oracle).Field(env.FieldQuery{Points: make([]float64, 20_000)})
	wantRefusal(t, err, env.LimitExceeded, "points")
}

func TestASearchStopsWhenItsClientLeaves(t *testing.T) {
	url, searches := servePlanner(t, &server.Server{})
	conn, err := client.Client{URL: url}.Dial(t.Context(), nil)
	must(t, err)
	ask(t, conn, object{"op": "make", "env": "Ripple-v0", "num_envs": 1000}, "")
	ask(t, conn, object{"op": "reset"}, "")
	send(t, conn, object{"op": "plan", "effort": 3})
	eventually(t, "a search begins", func() bool { return searches.Load() > 0 })
	conn.Close()
	awaitUsage(t, url, server.Usage{})
	if searches.Load() == 1000 {
		t.Error("the other searches were still begun")
	}
}

func TestAServerThatGuardsItsBatchesShowsNoFieldAndNoPlan(t *testing.T) {
	wrap := func(_ env.Config, e env.Env) (env.Env, error) { return e, nil }
	for _, s := range []*server.Server{{NoPictures: true}, {Wrap: wrap}} {
		url, _ := servePlanner(t, s)
		e, _ := begin(t, client.Client{URL: url}, "Vortex-v0", env.Values{"observe": "latent"}, 1)
		oracle := e.(env.Oracle)
		_, plan := oracle.Plan(nil, 1)
		_, truth := oracle.Field(env.FieldQuery{Source: env.TrueField})
		_, reconstruction := oracle.Field(env.FieldQuery{Source: env.Reconstruction})
		for _, err := range []error{plan, truth, reconstruction} {
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("got %v", err)
			}
		}
	}
}
