package vortex_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/env/flow/record"
	"github.com/wakegym/wakegym/env/vortex"
)

func turning(options env.Values) env.Values {
	return env.Values{"steering": "turn_rate", "time_step": 0.1}.With(options)
}

func TestTurningSwimmersKeepTheContract(t *testing.T) {
	for _, options := range []env.Values{
		{"observe": "target", "position": true},
		{"observe": "gradient", "gradient_spacing": 0.001},
		{"observe": "gradient", "frame": "egocentric", "max_turn_rate": 50},
		{"observe": "vorticity", "frame": "egocentric"},
	} {
		t.Run(options.String(), func(t *testing.T) { envtest.Check(t, vortex.Feng(), turning(options)) })
	}
}

// A steady is a steady velocity field.
type steady func(x, y float64) (u, v float64)

// A pose is a place and a heading.
type pose struct{ x, y, heading float64 }

// A dive is an episode of a swimmer that steers by turn rate, in a field on [−8, 8]² with a node at each integer.
type dive struct {
	env.Task
	obs  []float32
	info []float64
}

func newDive(t *testing.T, field steady, options env.Values, from pose, target [2]float64) *dive {
	t.Helper()
	var nodes []float64
	for x := -8.0; x <= 8; x++ {
		nodes = append(nodes, x)
	}
	r, err := record.New(nodes, nodes, []float64{0, 100}, false)
	if err != nil {
		t.Fatal(err)
	}
	for frame := range r.T {
		for i, x := range nodes {
			for j, y := range nodes {
				u, v := field(x, y)
				copy(r.Velocity[2*r.Sample(i, j, frame):], []float32{float32(u), float32(v)})
			}
		}
	}
	f, _, err := flow.Import(r, flow.Settings{Period: flow.Once})
	if err != nil {
		t.Fatal(err)
	}
	d := vortex.Feng()
	d.Assets = vortex.Flows.With(d.Assets, "tank", func() (*flow.Flow, error) { return f, nil })
	tank := env.Values{"flow": "tank", "split": env.NoSplit(), "arena": []float64{-8, -8, 8, 8}}
	problem, err := d.Problem(turning(tank.With(options)))
	if err != nil {
		t.Fatal(err)
	}
	task := problem.NewTask()
	task.Reset(0, env.Values{"start": []float64{from.x, from.y}, "target": target[:], "heading": from.heading})
	e := &dive{task, make([]float32, task.Spec().Observation.Size()), make([]float64, task.Spec().Info.Size())}
	e.Observe(e.obs, e.info)
	return e
}

func (e *dive) act(action float32) env.Outcome {
	outcome := e.Step([]float32{action})
	e.Observe(e.obs, e.info)
	return outcome
}

func (e *dive) pose() pose {
	position := e.info[e.Spec().Info.Offset("position"):]
	return pose{position[0], position[1], e.info[e.Spec().Info.Offset("heading")]}
}

// stream is uniform. Its speeds are exact in a flow's float32.
func stream(float64, float64) (u, v float64) { return 0.25, -0.125 }

// strain is linear, so that interpolation is exact, and has both rotation and shear.
func strain(x, y float64) (u, v float64) { return 0.3 + 0.1*x - 0.4*y, -0.2 + 0.25*x - 0.1*y }

func rotate(x, y, angle float64) (float64, float64) {
	sin, cos := math.Sincos(angle)
	return x*cos - y*sin, x*sin + y*cos
}

func TestASteadyTurnIsACircleThatDriftsWithTheStream(t *testing.T) {
	for _, c := range []struct {
		timeStep, most, rate float64
		action               float32
	}{{0.1, 4, 4, 1}, {0.1, 4, -1, -0.25}, {0.3, 2, 2, 7}, {1, 50, -50, -1e30}} {
		from := pose{1, -1, 2}
		e := newDive(t, stream, env.Values{"time_step": c.timeStep, "max_turn_rate": c.most}, from, [2]float64{7, 7})
		for step := 1.0; step <= 20; step++ {
			e.act(c.action)
			time, radius := step*c.timeStep, 0.8/c.rate
			got, heading := e.pose(), from.heading+c.rate*time
			near(t, "x", got.x, from.x+0.25*time+radius*(math.Sin(heading)-math.Sin(from.heading)), 1e-9)
			near(t, "y", got.y, from.y-0.125*time-radius*(math.Cos(heading)-math.Cos(from.heading)), 1e-9)
			near(t, "the heading", got.heading, math.Remainder(heading, 2*math.Pi), 1e-9)
		}
	}
}

func TestATurningStepFollowsTheFlowPlusTheStroke(t *testing.T) {
	const steps, duration = 20000, 0.3
	for _, action := range []float32{0, 1, -0.6} {
		want := pose{2, 1, -1}
		e := newDive(t, strain, env.Values{"time_step": duration}, want, [2]float64{7, 7})
		for range steps { // many small Euler steps stand in for the exact path
			u, v := strain(want.x, want.y)
			want.x += (u + 0.8*math.Cos(want.heading)) * duration / steps
			want.y += (v + 0.8*math.Sin(want.heading)) * duration / steps
			want.heading += 4 * float64(action) * duration / steps
		}
		e.act(action)
		near(t, "the error of a step", math.Hypot(e.pose().x-want.x, e.pose().y-want.y), 0, 0.001)
	}
}

func TestObservationsOfATurningSwimmer(t *testing.T) {
	// The swimmer faces +y, so its left is −x. The flow there is (0.1, 0.2), and
	// changes by (−0.1, −0.25) to the left.
	for _, c := range []struct {
		options env.Values
		want    []float64
	}{
		{env.Values{"observe": "target"}, []float64{3, 4, 0, 1}},
		{env.Values{"position": true}, []float64{3, 4, 2, 1, 0, 1, 0.1, 0.2}},
		{env.Values{"observe": "gradient"}, []float64{3, 4, 0, 1, 0.1, 0.2, -0.1, -0.25}},
		{env.Values{"frame": "egocentric"}, []float64{4, -3, 0.2, -0.1}},
		{env.Values{"frame": "egocentric", "observe": "gradient"}, []float64{4, -3, 0.2, -0.1, -0.25, 0.1}},
	} {
		e := newDive(t, strain, c.options, pose{2, 1, math.Pi / 2}, [2]float64{5, 5})
		if len(e.obs) != len(c.want) {
			t.Fatalf("%v observes %v", c.options, e.obs)
		}
		for i, want := range c.want {
			near(t, c.options.String(), e.obs[i], want, 1e-5)
		}
	}
}

func TestASwimmerThatSetsItsHeadingSensesAcrossTheLastOne(t *testing.T) {
	options := env.Values{"observe": "gradient", "steering": "heading"}
	e := newDive(t, strain, options, pose{2, 1, 0}, [2]float64{5, 5})
	for _, want := range [][4]float64{{-1, 0, 0.4, 0.1}, {0, 1, -0.1, -0.25}} { // upstream at first, and then along +y
		for i, at := range []int{2, 3, 6, 7} {
			near(t, "the heading or the gradient", e.obs[at], want[i], 1e-5)
		}
		e.act(-0.5)
	}
}

func TestTheGradientIsTheDifferenceOfTwoSensors(t *testing.T) {
	// Sensors 2 apart stand on the nodes y = 0 and y = 2, between which u = y³ rises by 8.
	cubic := func(_, y float64) (u, v float64) { return y * y * y / 64, 0 }
	e := newDive(t, cubic, env.Values{"observe": "gradient", "gradient_spacing": 2}, pose{0, 1, 0}, [2]float64{5, 5})
	near(t, "the mean", 64*e.obs[4], 4, 1e-5)
	near(t, "the gradient", 64*e.obs[6], 4, 1e-5)
}

func TestAnEgocentricSwimmerCannotTellThatItsWorldIsTurnedAndMoved(t *testing.T) {
	const angle, dx, dy = 2.2, -1.5, 0.7
	moved := func(x, y float64) (float64, float64) { x, y = rotate(x, y, angle); return x + dx, y + dy }
	movedStrain := func(x, y float64) (u, v float64) {
		u, v = strain(rotate(x-dx, y-dy, -angle))
		return rotate(u, v, angle)
	}
	for _, observe := range []string{"target", "velocity", "vorticity", "phase", "gradient"} {
		options := env.Values{"frame": "egocentric", "observe": observe}
		x, y := moved(1, 0.5)
		targetX, targetY := moved(-3, 2)
		first := newDive(t, strain, options, pose{1, 0.5, 0.3}, [2]float64{-3, 2})
		second := newDive(t, movedStrain, options, pose{x, y, 0.3 + angle}, [2]float64{targetX, targetY})
		for step := range 30 {
			for i, want := range first.obs {
				near(t, observe, second.obs[i], float64(want), 1e-4)
			}
			action := float32(math.Sin(float64(step) / 4))
			near(t, "the reward", second.act(action).Reward, first.act(action).Reward, 1e-4)
		}
	}
}

func TestTheFirstHeadingIsUniformAndChangesNothingElse(t *testing.T) {
	const episodes = 2000
	first := func(options env.Values) func(seed uint64) []float64 {
		problem, err := vortex.Feng().Problem(options)
		if err != nil {
			t.Fatal(err)
		}
		task := problem.NewTask()
		return func(seed uint64) []float64 {
			info := make([]float64, task.Spec().Info.Size())
			task.Reset(seed, nil)
			task.Observe(make([]float32, task.Spec().Observation.Size()), info)
			return info
		}
	}
	usual, turns := first(nil), first(turning(nil))
	var quarters [4]float64
	for seed := range uint64(episodes) {
		want, got := usual(seed), turns(seed)
		if !slices.Equal(got[:len(want)], want) {
			t.Fatalf("seed %d starts at %v, and by default at %v", seed, got, want)
		}
		quarters[int(2+2*got[len(want)]/math.Pi)] += 1.0 / episodes
	}
	for _, share := range quarters {
		near(t, "the share of a quarter", share, 0.25, 0.03)
	}
}

func TestStraightTurnsToItsTargetAndArrives(t *testing.T) {
	still := func(x, _ float64) (u, v float64) { return max(0, x-7), 0 }
	for _, options := range []env.Values{
		{}, {"frame": "egocentric"}, {"position": true, "max_turn_rate": 2}, {"time_step": 0.3, "max_turn_rate": 20},
	} {
		e := newDive(t, still, options, pose{0, 0, 3}, [2]float64{3, -1})
		spec, action := e.Spec(), []float32{0}
		spec.Options = turning(options)
		straight := vortex.Feng().Baselines["straight"].For(spec)
		for steps, ended := 0, false; !ended && steps < 70; steps++ {
			straight(e.obs, action)
			ended = e.act(action[0]).Terminated
		}
		if e.info[0] != 1 || math.Abs(float64(action[0])) > 0.05 {
			t.Errorf("with %v it ends at %v, turning at %v", options, e.pose(), action)
		}
	}
}

func TestSensesThatASwimmerCannotHaveAreRefused(t *testing.T) {
	for want, options := range map[string]env.Values{
		"max_turn_rate has no effect":     {"max_turn_rate": 2},
		"frame has no effect":             {"frame": "egocentric"},
		"gradient_spacing has no effect":  turning(env.Values{"gradient_spacing": 0.2}),
		"position needs frame=geocentric": turning(env.Values{"frame": "egocentric", "position": true}),
	} {
		if _, err := vortex.Feng().Problem(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gets %v", options, err)
		}
	}
}

func TestATurningSwimmerShowsItsHeadingAndItsSensorsFromTheStart(t *testing.T) {
	e := newDive(t, strain, env.Values{"observe": "gradient"}, pose{2, 1, math.Pi / 2}, [2]float64{5, 5})
	marks := e.Task.(env.Illustrator).Scene().Marks
	agent, left, right := marks[1], marks[2], marks[3]
	near(t, "the heading along y", agent.Heading[1], 0.8, 1e-12)
	near(t, "the left sensor's x", left.X, 1.95, 1e-12)
	near(t, "the right sensor's x", right.X, 2.05, 1e-12)
}
