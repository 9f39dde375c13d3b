package pirenc

import (
	"math"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/sensor"
)

func viscous(viscosity float64, sensors env.Values) *sensor.Array {
	return arrayOn(envtest.Ripple(), env.Values{"viscosity": viscosity}, sensors)
}

// The vortices decay as exp(−2νt), so a window's own readings show which viscosity its equations must have.
func TestEachWindowOfAMixHasItsOwnViscosity(t *testing.T) {
	viscosities := []float64{0.01, 0.05, 0.1, 0.15, 0.2, 0.25}
	sensors := env.Values{"modalities": "all", "sensor_positions": []float64{2, 1}}
	job := rippleJob(t, nil, env.Values{"batch_size": 4})
	job.EveryLayout = false
	for _, viscosity := range viscosities {
		job.Others = append(job.Others, arrayOn(envtest.Ripple(), env.Values{"viscosity": viscosity, "drift": 0}, sensors))
	}
	job.Array, job.Others = job.Others[0], job.Others[1:]
	trainer, met := trainerAfter(job, 0), map[float64]bool{}
	for step := range 8 {
		must(0, trainer.step(step))
		for _, sh := range trainer.shards {
			for i, w := range sh.windows {
				if w.Steps < 2 {
					continue
				}
				shown := -math.Log(float64(w.Step(1).Values[0]/w.Step(0).Values[0])) / (2 * trainer.TimeStep)
				terms := sh.sources[i].equations[0].Terms
				used := -terms[len(terms)-1].Scale
				if math.Abs(shown-used) > 1e-4 {
					t.Fatalf("a window decays with the viscosity %v, and its residual has %v", shown, used)
				}
				met[used] = true
			}
		}
	}
	if len(met) != len(viscosities) {
		t.Errorf("training met the viscosities %v", met)
	}
}

func TestAMixServesItsValuesAndThoseBetween(t *testing.T) {
	job := rippleJob(t, nil, nil)
	job.Array = viscous(0.01, env.Values{"window": 2})
	job.Others = []*sensor.Array{viscous(0.03, env.Values{"sensor_noise": 0.1})}
	m := must(job.Train(t.Context()))
	for _, c := range []struct {
		array           *sensor.Array
		caveat, refusal string
	}{
		{array: viscous(0.01, nil)},
		{array: viscous(0.03, env.Values{"sensor_noise": 0.1})},
		{array: viscous(0.02, nil), caveat: "viscosity 0.02 (it met 0.01 and 0.03)."},
		{array: viscous(0.03, env.Values{"sensor_noise": 0.2}), caveat: "sensor_noise=0.2"},
		{array: viscous(0.04, nil), refusal: "viscosity 0.01 and 0.03, and here that is 0.04"},
		{array: viscous(0.005, nil), refusal: "here that is 0.005"},
		{array: arrayOn(envtest.Ripple(), env.Values{"viscosity": 0.01, "drift": 2}, nil), refusal: "drift 1, and"},
	} {
		problem, err := m.Problem(c.array, false, "")
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("got the error %v, want %q", err, c.refusal)
		}
		caveats := strings.Join(problem.Spec.Caveats, " ")
		if (caveats != "") != (c.caveat != "") || !strings.Contains(caveats, c.caveat) {
			t.Errorf("got the caveats %q, want %q", caveats, c.caveat)
		}
	}

	medium := *job.Array.Medium
	medium.TimeStep *= 2
	job.Others[0].Medium = &medium
	if _, err := job.Train(t.Context()); err == nil || !strings.Contains(err.Error(), "one time step") {
		t.Errorf("two time steps give %v", err)
	}
}
