package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/scenario"
)

func TestSensorsServeATurningSwimmerInTheGeocentricFrameAlone(t *testing.T) {
	for _, observe := range []string{"sensors", "latent", "estimate"} {
		options := env.Values{"steering": "turn_rate", "observe": observe}
		problem, err := scenario.Builtin().Problem("Vortex-v0", options)
		if err != nil {
			t.Fatal(err)
		}
		first := func(problem env.Problem) []float32 {
			task, obs := problem.NewTask(), make([]float32, problem.Spec.Observation.Size())
			task.Reset(1, nil)
			task.Step([]float32{1})
			task.Observe(obs, make([]float64, problem.Spec.Info.Size()))
			return obs[:4]
		}
		blind, _ := scenario.Builtin().Problem("Vortex-v0", options.With(env.Values{"observe": "target"}))
		if got, want := first(problem), first(blind); !slices.Equal(got, want) {
			t.Errorf("with %s the target and the heading are %v, want %v", observe, got, want)
		}
		_, err = scenario.Builtin().Problem("Vortex-v0", options.With(env.Values{"frame": "egocentric"}))
		if err == nil || !strings.Contains(err.Error(), "option frame") {
			t.Errorf("an egocentric swimmer with %s gets %v", observe, err)
		}
	}
}
