package scenario_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/scenario"
)

// observations lists one task for each kind of observation, with the fields that are not sensed of the flow.
func observations() map[string][]string {
	const cylinder = "Cylinder-v0 grid=14 max_steps=5"
	return map[string][]string{
		"Vortex-v0 position=true":                       {"target", "position"},
		"Vortex-v0 observe=vorticity":                   {"target"},
		"Vortex-v0 observe=sensors sensors=surrounding": {"target"},
		"Vortex-v0 observe=estimate":                    {"target"},
		"Sink-v0 steps=6":                               {"time"},
		cylinder:                                        {"control"},
		cylinder + " observe=latent":                    {"control"},
	}
}

// A pair is the same episodes, played with and without some further options.
type pair struct {
	plain, changed         [][]frame
	plainSpec, changedSpec env.Spec
	seeds                  []uint64
}

// playPair also checks that the further options change nothing but the observation.
func playPair(t *testing.T, line string, further env.Values, episodes int) (p pair) {
	t.Helper()
	d, options := parsed(t, line)
	p.seeds = env.TrainingSeeds(2, episodes)
	p.plain, _ = playOnce(t, d, options, p.seeds)
	p.changed, _ = playOnce(t, d, options.With(further), p.seeds)
	plain, _ := d.Problem(options)
	changed, _ := d.Problem(options.With(further))
	p.plainSpec, p.changedSpec = plain.Spec, changed.Spec
	if task, _ := d.Options.Partition(further); len(task) > 0 || plain.Stateful != changed.Stateful {
		t.Fatalf("%s: %s count as options of the task, or change whether it saves its state", line, further)
	}
	sameCourse := func(a, b frame) bool { a.Obs, b.Obs = nil, nil; return reflect.DeepEqual(a, b) }
	for i := range p.seeds {
		if !slices.EqualFunc(p.plain[i], p.changed[i], sameCourse) {
			t.Fatalf("%s: %s change the episode", line, further)
		}
	}
	return p
}

func valuesOf(spec env.Spec, f frame, name string) []float32 {
	field := spec.Observation[slices.IndexFunc(spec.Observation, func(f env.Field) bool { return f.Name == name })]
	return f.Obs[spec.Observation.Offset(name):][:field.Size()]
}

func TestADelayHoldsBackOnlyWhatIsSensed(t *testing.T) {
	const delay = 2
	for line, blind := range observations() {
		p := playPair(t, line+" sensor_noise=0.05", env.Values{"sensor_delay": delay}, 3)
		for i, frames := range p.changed {
			for step, got := range frames {
				for _, field := range p.plainSpec.Observation {
					want := make([]float32, field.Size())
					if slices.Contains(blind, field.Name) {
						want = valuesOf(p.plainSpec, p.plain[i][step], field.Name)
					} else if step >= delay {
						want = valuesOf(p.plainSpec, p.plain[i][step-delay], field.Name)
					}
					if !slices.Equal(valuesOf(p.changedSpec, got, field.Name), want) {
						t.Fatalf("%s: at step %d, %s is not %v", line, step, field.Name, want)
					}
				}
			}
		}
	}
}

func TestAHistoryHoldsTheLastObservationsAndTheActionsBetween(t *testing.T) {
	const length = 4
	for line := range observations() {
		p := playPair(t, line+" sensor_delay=1", env.Values{"history": length}, 3)
		for i, frames := range p.changed {
			for step, got := range frames {
				want := slices.Clone(p.plain[i][step].Obs)
				for _, field := range p.plainSpec.Observation {
					for earlier := step - length + 1; earlier < step; earlier++ {
						want = append(want, valuesOf(p.plainSpec, p.plain[i][max(earlier, 0)], field.Name)...)
					}
				}
				want = append(want, make([]float32, max(0, length-1-step))...)
				for earlier := max(0, step-length+1); earlier < step; earlier++ {
					want = append(want, actionOf(p.seeds[i], earlier))
				}
				if !slices.Equal(got.Obs, want) {
					t.Fatalf("%s: at step %d the observation is\n%v, want\n%v", line, step, got.Obs, want)
				}
			}
		}
	}
}

func TestNoiseIsWhiteAndOnlyOnWhatIsSensed(t *testing.T) {
	const deviation = 0.1
	for _, line := range []string{"Vortex-v0", "Vortex-v0 observe=vorticity"} {
		p := playPair(t, line, env.Values{"sensor_noise": deviation}, 200)
		var noise []float64
		for i, frames := range p.changed {
			for step, got := range frames {
				plain := p.plain[i][step].Obs
				if !slices.Equal(got.Obs[:2], plain[:2]) {
					t.Fatalf("%s: the target has noise", line)
				}
				noise = append(noise, float64(got.Obs[2]-plain[2]), float64(got.Obs[3]-plain[3]))
			}
		}
		mean, spread := stat.MeanStdDev(noise, nil)
		tolerance := 4 / math.Sqrt(float64(len(noise)))
		if math.Abs(mean/deviation) > tolerance || math.Abs(spread/deviation-1) > tolerance {
			t.Errorf("%s: the noise has the mean %v and the deviation %v", line, mean, spread)
		}
		for lag := 1; lag <= 2; lag++ {
			if r := stat.Correlation(noise[lag:], noise[:len(noise)-lag], nil); math.Abs(r) > tolerance {
				t.Errorf("%s: values %d apart have the correlation %v", line, lag, r)
			}
		}
	}
}

func TestFiltersKeepTheContract(t *testing.T) {
	filters := env.Values{"history": 3, "sensor_delay": 2, "sensor_noise": 0.05}
	for line := range observations() {
		d, options := parsed(t, line)
		t.Run(line, func(t *testing.T) { envtest.Check(t, d, options.With(filters)) })
	}
	own := scenario.Assemble(scenario.Assemble(env.Registry{envtest.Counter(), envtest.Simulator(new(envtest.Usage))}))
	t.Run("without a field", func(t *testing.T) { envtest.Check(t, own[0], env.Values{"history": 3}) })
	t.Run("varied", func(t *testing.T) {
		delays := env.Values{"observe": "sensors", env.Vary: env.Values{"sensor_delay": []int{0, 1, 3}}}
		envtest.Check(t, own[1], filters.With(delays))
	})
}

func TestAHistoryClipsActionsToTheirBounds(t *testing.T) {
	d, options := parsed(t, "Vortex-v0 history=2")
	e, out, _ := start(t, d, options, 1)
	step(t, e, []float32{-7}, out)
	const fields = "target[2] velocity[2] past_target[1,2] past_velocity[1,2] past_actions[1,1]"
	if got := e.Spec().Observation.String(); got != fields || out.Obs[8] != -1 {
		t.Errorf("the observation is %s, and holds %v", got, out.Obs)
	}
}

func TestImperfectionsAreRefusedWhereNothingIsSensed(t *testing.T) {
	blind, _ := parsed(t, "Vortex-v0")
	for _, name := range []string{"sensor_delay", "sensor_noise"} {
		_, err := blind.Problem(env.Values{"observe": "target", name: 1})
		if err == nil || !strings.Contains(err.Error(), "option "+name+" has no effect") {
			t.Errorf("%s on a blind swimmer gives %v", name, err)
		}
		if _, err := scenario.Assemble(env.Registry{envtest.Counter()})[0].Problem(env.Values{name: 1}); err == nil {
			t.Errorf("a task without a field takes %s", name)
		}
	}
}

// At the front of the cylinder the inflow of about 1.5 comes to rest, so the pressure exceeds that at the side
// by more than ½ × 1.5². At the side it swings with the lift.
func TestATapOnTheCylindersWallReadsItsPressure(t *testing.T) {
	const tap = "Cylinder-v0 grid=14 max_steps=14 actuator=rotation observe=sensors modalities=pressure window=1 " +
		"sensor_noise=0 history=2 sensor_positions="
	pressures := func(position string) (series []float64) {
		d, options := parsed(t, tap+position)
		e, out, _ := start(t, d, options, 1)
		for range 13 {
			step(t, e, []float32{0}, out)
			if mask := valuesOf(e.Spec(), frame{Obs: out.Obs}, "mask"); !slices.Equal(mask, []float32{0, 0, 1}) {
				t.Fatalf("the mask at %s is %v", position, mask)
			}
			series = append(series, float64(valuesOf(e.Spec(), frame{Obs: out.Obs}, "readings")[2]))
		}
		return series
	}
	front, side := pressures("-0.5,0"), pressures("0,0.5")
	if rise := stat.Mean(front, nil) - stat.Mean(side, nil); rise < 1.125 || rise > 5 || stat.StdDev(side, nil) < 0.1 {
		t.Errorf("the pressures are %.2f at the front and %.2f at the side", front, side)
	}
}

func TestASavedDelayHoldsNothingOfAnEarlierEpisode(t *testing.T) {
	d, options := parsed(t, "Cylinder-v0 grid=14 sensor_delay=4")
	p, err := d.Problem(options)
	if err != nil {
		t.Fatal(err)
	}
	play := func(task env.Task, seed uint64, steps int) []byte {
		task.Reset(seed, nil)
		for range steps {
			task.Step([]float32{0.5})
		}
		state, err := task.(env.Stateful).SaveState()
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	used := p.NewTask()
	for steps := range 5 {
		play(used, 1, 5)
		if !slices.Equal(play(used, 2, steps), play(p.NewTask(), 2, steps)) {
			t.Errorf("after %d steps, the state depends on the episode before", steps)
		}
	}
}

func TestCylinderSensorsReadWhatMeasureGives(t *testing.T) {
	d, options := parsed(t, "Cylinder-v0 grid=14")
	p, err := d.Problem(options)
	if err != nil {
		t.Fatal(err)
	}
	task := p.NewTask()
	task.Reset(1, nil)
	field, _ := env.As[env.Measurable](task)
	positions := []float64{0.25, 0.433, 0, 0, 1, 0.3, -0.6, 0.1, 5, 2.1} // on the wall, in the cylinder, and around it
	station, got, want := field.(env.Surveyor).Station(positions), make([]float64, 15), make([]float64, 15)
	for _, time := range []float64{0, -1} {
		station(field.(env.Surveyor), time, got)
		for i := range len(positions) / 2 {
			field.Measure(positions[2*i], positions[2*i+1], time, want[3*i:])
		}
		if slices.Compare(got, want) != 0 { // which takes two NaNs as equal
			t.Errorf("at time %v the station reads %v, want %v", time, got, want)
		}
	}
}
