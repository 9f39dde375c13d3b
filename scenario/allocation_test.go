//go:build !race

package scenario_test

import (
	"testing"

	"github.com/wakegym/wakegym/env"
)

// The race detector makes a sync.Pool drop some of what it is given.
func TestStepDoesNotAllocate(t *testing.T) {
	eachAssembly(t, func(t *testing.T, d env.Definition, options env.Values) {
		e, out, actions := start(t, d, options, env.MaxGroup+1)
		if allocations := testing.AllocsPerRun(60, func() { step(t, e, actions, out) }); allocations > 0 {
			t.Errorf("a step allocates %v times", allocations)
		}
	})
}
