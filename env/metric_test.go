package env_test

import (
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestAScoreThatRoundsToZeroHasNoSign(t *testing.T) {
	for _, c := range []struct {
		percent bool
		value   float64
		want    string
	}{
		{true, -0.0004, "0.0 %"}, {true, -0.0006, "-0.1 %"}, {true, 0.081, "8.1 %"},
		{false, -0.0004, "0.000"}, {false, -0.0006, "-0.001"},
	} {
		if got := (env.Metric{Percent: c.percent}).Format(c.value); got != c.want {
			t.Errorf("%v is worded %q, not %q", c.value, got, c.want)
		}
	}
}
