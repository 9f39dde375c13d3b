package simd

import (
	"math"
	"slices"
	"testing"
)

func TestMaskReadings(t *testing.T) {
	for n := range 60 {
		onEveryPath(t, n, 0, func(a *arena) ([]float32, []float64) {
			values, mask, wanted, limits, want := a.slice(n), a.slice(n), a.slice(n), a.slice(n), make([]float64, 2*n)
			for i := range values {
				wanted[i], limits[i] = float32(a.rng.IntN(2)), a.rng.Float32()
				if a.rng.IntN(3) == 0 {
					values[i] = awkward[a.rng.IntN(len(awkward))]
				}
				if value, limit := float64(values[i]), float64(limits[i]); wanted[i] == 1 && !math.IsNaN(value) {
					want[i], want[n+i] = math.Max(-limit, math.Min(value, limit)), 1
				}
			}
			MaskReadings(values, mask, wanted, limits)
			return slices.Concat(values, mask), want
		})
	}
}
