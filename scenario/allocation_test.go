//go:build !race

package scenario_test

import (
	"testing"

	"github.com/wakegym/wakegym/env"
)

// The race detector makes a sync.Pool drop some of what it is given.
func TestStepDoesNotAllocate(t *testing.T) {
	check := func(t *testing.T, d env.Definition, options env.Values) {
		e, out, actions := start(t, d, options, env.MaxGroup+1)
		for range 200 * len(options.Varied()) { // until there are enough tasks of each variant
			step(t, e, actions, out)
		}
		if allocations := testing.AllocsPerRun(60, func() { step(t, e, actions, out) }); allocations > 0 {
			t.Errorf("a step allocates %v times", allocations)
		}
	}
	eachAssembly(t, check)
	for _, line := range []string{"Vortex-v0", "Vortex-v0 observe=latent", "Vortex-v0 vary flow=re100,re400"} {
		d, options := parsed(t, line)
		filters := env.Values{"history": 4, "sensor_delay": 2, "sensor_noise": 0.1}
		t.Run(line, func(t *testing.T) { check(t, d, options.With(filters)) })
	}
}
