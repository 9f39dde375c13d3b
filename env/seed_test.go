package env_test

import (
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestQuickDrawsAreThoseOfTheStandardLibrary(t *testing.T) {
	quick, standard := env.NewRandom("test", 1), &env.NewRandom("test", 1).Rand
	values, points := make([]uint64, 200), make([]float64, 200)
	for _, n := range []uint64{1, 2, 3, 7, 1 << 40, 1<<63 - 1, 1<<63 + 1} { // the last rejects half of its draws
		quick.FillBelow(values, n)
		for _, got := range values {
			if want := standard.Uint64N(n); got != want {
				t.Fatalf("below %d it draws %d, want %d", n, got, want)
			}
		}
		quick.FillUnitDisc(points)
		for rest := points; len(rest) > 0; {
			if x, y := 2*standard.Float64()-1, 2*standard.Float64()-1; x*x+y*y < 1 {
				if rest[0] != x || rest[1] != y {
					t.Fatalf("in the disc it draws %v, want %v and %v", rest[:2], x, y)
				}
				rest = rest[2:]
			}
		}
		if got, want := quick.Float64(), standard.Float64(); got != want {
			t.Fatalf("it draws %v, want %v", got, want)
		}
	}
}
